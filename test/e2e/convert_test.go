package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

func TestAnHPAConvertedFromAnAutoscalerReadsItsQueries(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads, lab.StockHPA}})
	c.write(
		lab.Gauge(`hits{namespace="shop",route="/cart/add"}`, 30), lab.Gauge(`hits{namespace="shop",route="/"}`, 10),
		lab.Gauge(`hits{namespace="bank",route="/cart/add"}`, 900), lab.Gauge(`quiet{namespace="shop",kind="<<{{.odd}}"}`, 0),
	)
	c.install(lab.AdapterOptions{Rules: standardRules(t)})
	// All three call their query Load, and the last is NaN.
	cases := map[string]struct {
		metric, query string
		replicas      int
	}{
		"all":   {"name: Load", "query: hits", 4},
		"cart":  {"name: Load, selector: {matchLabels: {route: /cart/add}}", "query: sum(hits)", 3},
		"ratio": {"name: Load", `query: 'quiet{kind="<<{{.odd}}"} / quiet', default: 20`, 2},
	}
	for name, test := range cases {
		c.apply(workload("Deployment", name, 1))
		spec := fmt.Sprintf("minReplicas: 0, maxReplicas: 9, metrics: [%s], queries: [{name: Load, %s}]", onExternal(test.metric), test.query)
		out, code := c.command("convert", "--to", "hpa", c.file(scalerManifest("autoscaling.bellows.io/v1alpha1", "Autoscaler", name, name, spec)))
		require.Zero(t, code, out)
		report, code := c.command("check", c.file(out), "-n", "shop", "--strict", "--prometheus-url", c.Prometheus.URL)
		assert.Zero(t, code, report)
		c.apply(out)
	}
	for name, test := range cases {
		c.awaitReplicas(name, test.replicas)
	}
}

// Whatever convert prints, the API server takes. What it refuses, it names.
func TestConvertPrintsOnlyWhatTheAPIServerAccepts(t *testing.T) {
	c := shared(t)
	const web = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9, "
	external := func(metric, target string) string {
		return fmt.Sprintf("metrics: [{type: External, external: {metric: {%s}, target: {%s}}}]", metric, target)
	}
	sound := external("name: a", "type: Value, value: 0.5")
	for _, test := range []struct{ name, spec, notAutoscaler, notHPA string }{
		{spec: web + "minReplicas: 0, " + sound},
		{spec: "scaleTargetRef: {kind: StatefulSet, name: web}, maxReplicas: 9"},
		{spec: web + external("name: a", "type: Value, value: 1, averageValue: 2")},
		{spec: web + external("name: a", "type: Utilization, value: 1")},
		{spec: web + "metrics: [{type: Pods, pods: {metric: {name: a}, target: {type: Utilization, averageValue: 1}}}]"},
		{spec: web + "metrics: [{type: Resource, resource: {name: cpu, target: {averageUtilization: 50, averageValue: null}}}]"},
		{spec: web + "behavior: {scaleUp: {policies: []}, scaleDown: null}"},
		{spec: "scaleTargetRef: {kind: Rollout, name: web}, maxReplicas: 9", notHPA: "apiVersion must name"},
		{spec: web + external("name: a, selector: {matchLabels: {route: /a}}", "type: Value, value: 1"), notHPA: "a Kubernetes label can have"},
		{spec: web + "minReplicas: 10", notAutoscaler: "above maxReplicas", notHPA: "above maxReplicas"},
		{spec: web + external("name: a", "type: Value, value: 0"), notAutoscaler: "above 0", notHPA: "above 0"},
		{spec: web + "behavior: {scaleUp: {stabilizationWindowSeconds: 7200}}", notAutoscaler: "0 to 3600", notHPA: "0 to 3600"},
		{spec: web + "schedules: [{start: '0 8 * * *', end: '0 9 * * *', minReplicas: 10}]", notAutoscaler: "a schedule's minReplicas"},
		{spec: web + "mode: dryrun", notAutoscaler: "spec.mode"},
		{name: "Web_1", spec: web + sound, notAutoscaler: "metadata.name", notHPA: "metadata.name"},
	} {
		manifest := fmt.Sprintf("apiVersion: autoscaling.bellows.io/v1alpha1\nkind: Autoscaler\nmetadata: {name: %s}\nspec: {%s}\n",
			cmp.Or(test.name, "web"), strings.TrimSuffix(test.spec, ", "))
		for to, refusal := range map[string]string{"autoscaler": test.notAutoscaler, "hpa": test.notHPA} {
			out, code := c.command("convert", "--to", to, c.file(manifest))
			if refusal != "" {
				assert.Equal(t, 2, code, out)
				assert.Contains(t, out, refusal)
				continue
			}
			require.Zero(t, code, out)
			_, err := c.Command(t.Context(), "kubectl", "apply", "-n", c.namespace, "--dry-run=server", "--validate=strict", "-f", c.file(out))
			assert.NoError(t, err, out)
		}
	}
}

// These are the steps of the guide to a fleet.
func TestTheWayBackDeletesOnlyAutoscalersThatHaveAnHPA(t *testing.T) {
	c := shared(t)
	for name, spec := range map[string]string{
		"plain": "metrics: [" + onExternal("name: load") + "]", "timed": "objective: {latency: {histogram: took_seconds, under: 1s, share: 99%}}",
	} {
		c.apply(scalerManifest("autoscaling.bellows.io/v1alpha1", "Autoscaler", name, name, "maxReplicas: 9, "+spec))
	}
	_, code := c.command("convert", "--to", "hpa", c.file(c.kubectl("get", "autoscalers", "-o", "yaml")))
	assert.Equal(t, 1, code)
	c.apply(c.succeeds("convert", "--to", "hpa", c.file(c.kubectl("get", "autoscaler", "plain", "-o", "yaml"))))

	c.kubectl("delete", "--ignore-not-found", "-f", c.file(c.succeeds("convert", c.file(c.kubectl("get", "hpa", "-o", "yaml")))))
	left := strings.Fields(c.kubectl("get", "autoscalers,hpa", "-o", "name"))
	assert.Equal(t, []string{"autoscaler.autoscaling.bellows.io/timed", "horizontalpodautoscaler.autoscaling/plain"}, left)
}
