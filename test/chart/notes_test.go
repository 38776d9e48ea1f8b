package chart_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// The API server refuses requests for a moment after the pods turn ready.
func TestTheNotesWaitForEachAPIServiceBeforeTheyAskIt(t *testing.T) {
	helm, err := lab.Program("helm")
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), helm, "install", "bellows", chartDir, "--dry-run=client", "--values=-")
	command.Stdin = strings.NewReader("rules: {default: false, external: [{seriesQuery: backlog}], resource: {window: 1m}}")
	out, err := command.CombinedOutput()
	require.NoError(t, err, "%s", out)

	_, notes, _ := strings.Cut(string(out), "\nNOTES:\n")
	assert.Contains(t, notes, `rollout status deployment/bellows
  kubectl wait --for=condition=Available --timeout=2m apiservice/v1beta1.external.metrics.k8s.io
  kubectl wait --for=condition=Available --timeout=2m apiservice/v1beta1.metrics.k8s.io
  kubectl get --raw /apis/external.metrics.k8s.io/v1beta1
  kubectl top pods --all-namespaces
`)
}
