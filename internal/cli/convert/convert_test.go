package convert

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/internal/cli/clitest"
	"github.com/bellows-k8s/bellows/internal/cli/console"
)

const webManifest, samples = "../simulate/testdata/web.yaml", "../manifest/testdata/convert/"

func TestConvertJoinsFiles(t *testing.T) {
	const other = "kind: HorizontalPodAutoscaler\napiVersion: autoscaling/v1\nmetadata: {name: api}\nspec: {maxReplicas: 3}"
	out, warnings, err := clitest.Run(t, NewCommand(), other, "-f", webManifest, "-")
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(out, "---\n"))
	assert.Equal(t, 2, strings.Count(out, "kind: Autoscaler\n"))
	assert.Contains(t, warnings, `warning: standard input: line 1: HorizontalPodAutoscaler "api"`)

	back, _, err := clitest.Run(t, NewCommand(), out, "--to", "hpa")
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(back, "apiVersion: autoscaling/v2\n"))
}

func TestConvertPrintsNothingOnAnError(t *testing.T) {
	out, _, err := clitest.Run(t, NewCommand(), "a: b: c", webManifest, "-")
	assert.ErrorContains(t, err, "standard input: yaml:")
	assert.Empty(t, out)
	_, _, err = clitest.Run(t, NewCommand(), "", "--to", "keda")
	assert.ErrorContains(t, err, "not autoscaler or hpa")
}

func TestConvertFailsIfAnObjectStaysAndSaysThatFirst(t *testing.T) {
	const onRedis = "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: a}, spec: {scaleTargetRef: {name: a}, triggers: [{type: redis}]}}"
	out, warnings, err := clitest.Run(t, NewCommand(), onRedis, samples+"v1-from-kubectl.yaml", samples+"owned.yaml", "-")
	require.ErrorIs(t, err, console.ErrNegative)
	assert.Contains(t, out, onRedis)
	assert.Contains(t, out, "kind: Autoscaler")
	lines := strings.Split(warnings, "\n")
	assert.Contains(t, lines[0], "NOT CONVERTED")
	assert.Contains(t, lines[1], "spec.zero.wake", "what changes scaling comes before the first file's remarks")
}

func TestAnObjectiveWithNoMetricsDoesNotBecomeAnHPA(t *testing.T) {
	autoscaler := func(more string) string {
		return `{apiVersion: autoscaling.bellows.io/v1alpha1, kind: Autoscaler, metadata: {name: web}, spec: {maxReplicas: 9,
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, ` + more + "}}"
	}
	const latency = "objective: {latency: {histogram: took_seconds, under: 1s, share: 99%}}"
	for _, objective := range []string{latency, "objective: {queue: {backlog: lag}}"} {
		out, warnings, err := clitest.Run(t, NewCommand(), autoscaler(objective), "--to", "hpa")
		require.ErrorIs(t, err, console.ErrNegative)
		assert.Equal(t, autoscaler(objective), strings.TrimSpace(out))
		assert.Regexp(t, "NOT CONVERTED.*add a metric", warnings)
	}

	withMetric := autoscaler(latency + ", metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]")
	list := "{apiVersion: autoscaling.bellows.io/v1alpha1, kind: AutoscalerList, items: [" + withMetric + ", " + autoscaler(latency) + "]}"
	out, _, err := clitest.Run(t, NewCommand(), list, "--to", "hpa")
	require.ErrorIs(t, err, console.ErrNegative)
	assert.Regexp(t, `(?s)kind: List.*kind: HorizontalPodAutoscaler.*kind: Autoscaler`, out)
}
