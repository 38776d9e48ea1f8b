package tune

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/internal/cli/clitest"
	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/manifest"
)

func autoscalerOn(metric string) string {
	return fmt.Sprintf(`{apiVersion: autoscaling.bellows.io/v1alpha1, kind: Autoscaler, metadata: {name: web}, spec: {
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 100,
  metrics: [{type: External, external: {metric: {name: %s}, target: {type: AverageValue, averageValue: 200m}}}]}}`, metric)
}

func TestTuneClaimsNoSavingFromAGuess(t *testing.T) {
	out, verdict, err := clitest.Run(t, NewCommand(), autoscalerOn("requests"), "-f", "-", "--trace", webLoad)
	require.NoError(t, err)
	assert.Contains(t, verdict, "no saving is claimed")
	assert.NotContains(t, out+verdict, "fewer")
}

func TestTuneRefusesABacklog(t *testing.T) {
	lag := autoscalerOn("kafka_consumergroup_lag")
	_, _, err := clitest.Run(t, NewCommand(), lag, "-f", "-", "--trace", webLoad, "--capacity=1")
	require.ErrorContains(t, err, "depends on the replica count and cannot be replayed")
	_, _, err = clitest.Run(t, NewCommand(), lag, "-f", "-", "--trace", webLoad, "--capacity=1", "--not-backlog")
	assert.NoError(t, err)
}

func TestTuneSaysWhatGotWorseAndStrictFails(t *testing.T) {
	const calmThenSpike = "t,cores\n0,1\n300,1\n600,1\n900,1\n1200,1\n1500,1\n1800,1\n2100,1\n2400,6\n2700,1\n"
	args := []string{"-f", webManifest, "--trace", "-", "--max-unserved=0.1%"}
	_, verdict, err := clitest.Run(t, NewCommand(), calmThenSpike, args...)
	require.NoError(t, err)
	assert.Contains(t, verdict, "The bound FAILS")
	assert.Regexp(t, "What gets worse: demand unserved from .* time overloaded from", verdict)
	out, _, err := clitest.Run(t, NewCommand(), calmThenSpike, append(args, "--strict")...)
	assert.ErrorIs(t, err, console.ErrNegative)
	assert.Contains(t, out, "apiVersion:", "the manifest is still printed")
}

func TestTunePrintsTheKindThatItWasGiven(t *testing.T) {
	hpa, err := os.ReadFile(webManifest)
	require.NoError(t, err)
	autoscaler, _, err := manifest.Convert(hpa, manifest.Autoscaler)
	require.NoError(t, err)
	for kind, c := range map[manifest.Kind]struct{ input, period string }{manifest.HPA: {string(hpa), "15s"}, manifest.Autoscaler: {string(autoscaler), "2s"}} {
		out, progress, err := clitest.Run(t, NewCommand(), c.input, "-f", "-", "--trace", webLoad, "--max-unserved", "0.1%")
		require.NoError(t, err)
		assert.Contains(t, progress, "tuning: round 1, ")
		assert.Contains(t, progress, "on the unseen part")
		assert.Contains(t, out, "deciding every "+c.period)
		entries, err := manifest.Read([]byte(out))
		require.NoError(t, err, "the whole output is a manifest")
		require.Len(t, entries, 1)
		assert.Equal(t, kind, entries[0].Kind)
		assert.Greater(t, *entries[0].Autoscaler.Spec.Metrics[0].Resource.Target.AverageUtilization, int32(50))
	}
	_, _, err = clitest.Run(t, NewCommand(), "", "-f", webManifest, "--trace", webLoad, "--max-unserved", "0.1")
	assert.ErrorContains(t, err, "with its sign")
}

const webManifest, webLoad = "../simulate/testdata/web.yaml", "../simulate/testdata/load.csv"

func TestTuneDoubtsACapacityBelowTheTarget(t *testing.T) {
	for capacity, isDoubted := range map[string]bool{"199m": true, "200m": false} {
		out, verdict, err := clitest.Run(t, NewCommand(), autoscalerOn("requests"), "-f", "-", "--trace", webLoad, "--capacity", capacity)
		require.NoError(t, err)
		assert.Equal(t, isDoubted, strings.Contains(verdict, "The capacity looks TOO LOW"), capacity)
		assert.Equal(t, isDoubted, strings.Contains(out, "is below the target of 0.2"), capacity)
	}
}

func TestAnObjectiveIsRefusedBeforeItsLoadIsRead(t *testing.T) {
	withObjective := strings.Replace(autoscalerOn("requests"), "maxReplicas: 100,", "maxReplicas: 100, objective: {capacity: 1, maxUnserved: 1%},", 1)
	_, _, err := clitest.Run(t, NewCommand(), withObjective, "-f", "-", "--trace", "missing.csv")
	assert.ErrorContains(t, err, "an objective has nothing to tune")
}
