package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func autoscalerOn(metric string) string {
	return fmt.Sprintf(`{apiVersion: autoscaling.bellows.io/v1alpha1, kind: Autoscaler, metadata: {name: web}, spec: {
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 100,
  metrics: [{type: External, external: {metric: {name: %s}, target: {type: AverageValue, averageValue: 200m}}}]}}`, metric)
}

func TestTuneClaimsNoSavingFromAGuess(t *testing.T) {
	out, verdict, err := runOffline(t, newTuneCommand(), autoscalerOn("requests"), "-f", "-", "--trace", webLoad)
	require.NoError(t, err)
	assert.Contains(t, verdict, "no saving is claimed")
	assert.NotContains(t, out+verdict, "fewer")
}

func TestTuneRefusesABacklog(t *testing.T) {
	lag := autoscalerOn("kafka_consumergroup_lag")
	_, _, err := runOffline(t, newTuneCommand(), lag, "-f", "-", "--trace", webLoad, "--capacity=1")
	require.ErrorContains(t, err, "depends on the replica count and cannot be replayed")
	_, _, err = runOffline(t, newTuneCommand(), lag, "-f", "-", "--trace", webLoad, "--capacity=1", "--not-backlog")
	assert.NoError(t, err)
}

func TestTuneSaysWhatGotWorseAndStrictFails(t *testing.T) {
	const calmThenSpike = "t,cores\n0,1\n300,1\n600,1\n900,1\n1200,1\n1500,1\n1800,1\n2100,1\n2400,6\n2700,1\n"
	args := []string{"-f", webManifest, "--trace", "-", "--max-unserved=0.1%"}
	_, verdict, err := runOffline(t, newTuneCommand(), calmThenSpike, args...)
	require.NoError(t, err)
	assert.Contains(t, verdict, "The bound FAILS")
	assert.Regexp(t, "What gets worse: demand unserved from .* time overloaded from", verdict)
	out, _, err := runOffline(t, newTuneCommand(), calmThenSpike, append(args, "--strict")...)
	assert.ErrorIs(t, err, errNegative)
	assert.Contains(t, out, "apiVersion:", "the manifest is still printed")
}
