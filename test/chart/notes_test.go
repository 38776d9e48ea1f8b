package chart_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The API server refuses requests for a moment after the pods turn ready.
func TestTheNotesWaitForEachAPIServiceBeforeTheyAskIt(t *testing.T) {
	const values = "rules: {default: false, external: [{seriesQuery: backlog}], resource: {window: 1m}}"
	out, err := runHelm(t, values, "install", "bellows", chartDir, "--dry-run=client")
	require.NoError(t, err)

	_, notes, _ := strings.Cut(string(out), "\nNOTES:\n")
	assert.Contains(t, notes, `rollout status deployment/bellows
  kubectl wait --for=condition=Available --timeout=2m apiservice/v1beta1.external.metrics.k8s.io
  kubectl wait --for=condition=Available --timeout=2m apiservice/v1beta1.metrics.k8s.io
  kubectl get --raw /apis/external.metrics.k8s.io/v1beta1
  kubectl top pods --all-namespaces
`)
}
