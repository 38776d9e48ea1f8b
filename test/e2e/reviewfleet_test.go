package e2e

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/internal/cli/manifest"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
	"github.com/bellows-k8s/bellows/internal/cli/rightsize"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// storeServes is the requests a second that any pod of the store can serve, if its CPU limit lets it.
const storeServes = 100

func TestReviewOfAWholeFleet(t *testing.T) {
	c := resizingLab(t).in(t, lab.StoreNamespace)
	store := lab.NewStore()
	require.NoError(t, c.Prometheus.WriteWorkloads(t.Context(), 76*time.Hour, store.Past()))
	require.NoError(t, store.Start(t.Context(), c.Lab))
	rules := "rules:" + lab.PastRules + lab.StoreRules
	c.install(lab.AdapterOptions{Rules: rules})
	before := map[string]*corev1.PodSpec{}
	for _, w := range store {
		c.eventually(func(t *assert.CollectT) {
			pods := c.pods(t, w.Name)
			require.Len(t, c.runningPods(t, w.Name), w.Count())
			before[w.Name] = &pods[0].Spec
		})
	}
	c.apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: cores}, spec: {hard: {requests.cpu: "100"}}}`)
	start := time.Now().Add(30 * 24 * time.Hour).UTC()
	c.apply(fleetEvent("friday", start, start.Add(48*time.Hour), "factor: 3"))

	from := []string{"-n", c.namespace, "--prometheus-url", c.Prometheus.URL, "--since", "76h"}
	report, got := c.review(append(from, "--config", c.file(rules), "--capacity", "api=100,keda-hpa-mailer=100")...)

	require.Len(t, got, len(store))
	for name, w := range got {
		assert.True(t, w.HasAnswer(), "%s: %q", name, w.Missing)
		assert.True(t, !w.IsScaled() || w.Replay.Matches, "%s: %+v", name, w.Replay)
	}
	assert.Contains(t, findingCodes(got)["orders-jvm"], "MemoryHoldsCount")
	assert.NotContains(t, findingCodes(got)["cart"], "MemoryHoldsCount")
	assert.Contains(t, got["cart"].Manifest, "objective:")
	assert.Contains(t, got["keda-hpa-mailer"].Manifest, `query: sum(demand{app="mailer"})`)
	assert.NotContains(t, got["keda-hpa-ingest"].Manifest, "kind: Autoscaler")
	require.Len(t, report.LeftOut, 1)
	assert.Equal(t, "Pod/debug", report.LeftOut[0].Target)

	require.Len(t, report.Events, 1)
	assert.Equal(t, 10, report.Events[0].Workloads)
	assert.InDelta(t, 3*450/50, got["api"].Rehearsals[0].Pods, 2)
	c.assertPrints(strings.Join(report.Events[0].Obstacles, "\n"), "store/checkout needs", "the quota cores allows 100")

	var recommended rightsize.Report
	require.NoError(t, json.Unmarshal([]byte(c.succeeds(append([]string{"recommend", "-o", "json"}, from...)...)), &recommended))
	assert.InEpsilon(t, recommended.Totals.Recommendation.CPUCores, report.Requests.Recommendation.CPUCores, 0.01)
	for _, w := range recommended.Workloads {
		var spare float64
		for _, container := range w.Containers {
			spare += float64(container.Pods) * (container.Request.CPUCores - container.Recommendation.CPUCores)
		}
		if reviewed, isThere := got[w.Name]; isThere && !reviewed.IsScaled() {
			assert.InEpsilon(t, spare, reviewed.Savings.CPUCores, 0.01, w.Name)
		}
	}

	old, err := manifest.Read([]byte(c.kubectl("get", "hpa,autoscalers", "-o", "yaml")))
	require.NoError(t, err)
	c.kubectl("delete", "resourcequota", "cores")
	for _, w := range report.Workloads {
		c.apply(w.Manifest)
	}
	for _, w := range store {
		name := w.Name
		if w.Trigger != "" {
			name = "keda-hpa-" + name
		}
		if strings.Contains(got[name].Manifest, "kind: Resizer") {
			c.awaitEvent(w.Name, "SuccessfulResize")
		}
		offered, err := manifest.Read([]byte(got[name].Manifest))
		require.NoError(t, err)
		c.assertNoWorseAtTwiceTheLoad(w, before[w.Name], specOf(old, name), specOf(offered, w.Name))
	}
}

func specOf(entries []manifest.Entry, name string) *v1alpha1.Autoscaler {
	if i := slices.IndexFunc(entries, func(e manifest.Entry) bool { return e.Autoscaler.Name == name }); i >= 0 {
		return entries[i].Autoscaler
	}
	return nil
}

// assertNoWorseAtTwiceTheLoad takes the pods as the real Resizer has left them, and models what they serve under each autoscaler.
func (c *cluster) assertNoWorseAtTwiceTheLoad(w *lab.StoreWorkload, before *corev1.PodSpec, old, offered *v1alpha1.Autoscaler) {
	for _, pod := range c.pods(c.t, w.Name) {
		for i, container := range pod.Spec.Containers {
			for name, limit := range before.Containers[i].Resources.Limits {
				assert.GreaterOrEqual(c.t, container.Resources.Limits.Name(name, "").MilliValue(), limit.MilliValue(), "the %s limit of %s", name, pod.Name)
			}
		}
	}
	if offered == nil {
		return
	}
	gradual := func(a *v1alpha1.Autoscaler) replay.Figures { return doubled(c.t, w, before, a, 20*time.Minute) }
	// Under a latency objective slow requests count too, and some always are.
	promised := 0.0
	if offered.Spec.HasLatencyObjective() {
		promised = 0.01
	}
	assert.LessOrEqual(c.t, gradual(offered).UnservedShare, max(gradual(old).UnservedShare, promised), "%s, within 20 minutes", w.Name)
	// Spare pods are what is saved, so a sudden doubling does wait for new ones. review says so.
	sudden := func(a *v1alpha1.Autoscaler) replay.Figures { return doubled(c.t, w, before, a, time.Minute) }
	assert.LessOrEqual(c.t, sudden(offered).OverloadedSeconds, sudden(old).OverloadedSeconds+180, "%s, at once", w.Name)
	c.t.Logf("%s: unserved %.4f for %.4f within 20 minutes; short for %.0f s for %.0f s at once", w.Name,
		gradual(offered).UnservedShare, gradual(old).UnservedShare, sudden(offered).OverloadedSeconds, sudden(old).OverloadedSeconds)
}

// doubled scores two hours of twice the load, which begin in the middle of the fourth day.
func doubled(t *testing.T, w *lab.StoreWorkload, pod *corev1.PodSpec, a *v1alpha1.Autoscaler, within time.Duration) replay.Figures {
	const calm = 3*24*time.Hour + 12*time.Hour
	policy, err := decide.Compile(&a.Spec, decide.StockPeriod)
	require.NoError(t, err)
	model, unit := replay.Model{Startup: 30 * time.Second, ScrapeInterval: 15 * time.Second, RateWindow: time.Minute, Pod: pod, ScoreFrom: calm}, 1.0
	if slices.ContainsFunc(policy.Metrics, func(m decide.Metric) bool { return m.Name == "cpu" }) {
		model.Metric, unit = "cpu", w.CoresPerRequest
	}
	model.Capacity = storeServes * unit
	if w.MissShare != nil {
		model.Capacity = 60
	}
	if policy.HasLatencyObjective() {
		model.FullAt = 75
	}
	var points []replay.Point
	for at, start := time.Duration(0), time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC); at < calm+2*time.Hour; at += time.Minute {
		factor := 1 + math.Min(math.Max(float64(at-calm)/float64(within), 0), 1)
		points = append(points, replay.Point{Time: start.Add(at), Value: unit * factor * w.Load(start.Add(at))})
	}
	trace, err := replay.NewTrace(points, 0)
	require.NoError(t, err)
	scenario, err := replay.NewScenario(a, model)
	require.NoError(t, err)
	result, err := scenario.Replay(t.Context(), trace)
	require.NoError(t, err)
	return result.Figures
}
