package decision

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

func TestAQuantityIsPrintedWithoutAFloatsError(t *testing.T) {
	var status v1alpha1.AutoscalerStatus
	require.NoError(t, json.Unmarshal([]byte(`{"objective": {"ceiling": "5818m", "capacity": "7"}}`), &status))
	var out strings.Builder
	printObjective(&out, &status)
	assert.Contains(t, out.String(), "at most 5.818.\n")
}
