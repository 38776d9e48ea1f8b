package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/internal/cli/replay"
	"github.com/bellows-k8s/bellows/internal/cli/review/reviewer"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// quickScaleDown spares a test the default window of five minutes.
const quickScaleDown = "  behavior: {scaleDown: {stabilizationWindowSeconds: 10}}\n"

// readmesAutoscaler is the README's first manifest, on the lab's series.
func readmesAutoscaler(t *testing.T) string {
	const written, inTheLab = `http_server_request_duration_seconds{job="web"}`, `http_request_duration_seconds{service="web"}`
	manifest := yamlBlocks(t, "README.md", "# Bellows")[0]
	require.Contains(t, manifest, written)
	return strings.Replace(manifest, written, inTheLab, 1)
}

// startWeb runs pods that serve 20 requests a second each, at half of that.
func (c *cluster) startWeb(kind lab.ServiceKind) *lab.Service {
	web := c.NewService(lab.ServiceOptions{
		Namespace: c.namespace, Name: "web", Kind: kind, Replicas: 3, Load: lab.Steady(30),
		Workers: 2, Cost: 100 * time.Millisecond, Under: 250 * time.Millisecond, Startup: 3 * time.Second,
	})
	require.NoError(c.t, lab.StartServices(c.t.Context(), web))
	return web
}

func (c *cluster) capacityOf(t require.TestingT, autoscaler string) float64 {
	objective := c.status(t, autoscaler).Objective
	require.NotNil(t, objective)
	require.NotNil(t, objective.Capacity)
	return objective.Capacity.AsApproximateFloat64()
}

func TestTheREADMEsExampleComesThroughASurgeAndAChangeOfLeader(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	web := c.startWeb(lab.Web)
	first := c.start(lab.AdapterOptions{Rules: "rules: []"})
	c.apply(readmesAutoscaler(t))
	c.awaitCondition("web", "LatencyMet True OnTime")
	c.eventually(func(t *assert.CollectT) {
		assert.InDelta(t, 10, c.capacityOf(t, "web"), 1, "it starts from the load that pods carry")
	})
	assert.Equal(t, 3, c.replicas(t, "web"))

	// The histogram counts only what is served, which is half of this.
	web.SetLoad(lab.Steady(120))
	c.awaitCondition("web", "LatencyMet False TooFewPods")
	c.awaitCondition("web", "LatencyMet True OnTime")
	assert.Zero(t, tallyOver(web, 3*time.Second).Unserved)
	assert.Less(t, c.replicas(t, "web"), 25)
	c.eventually(func(t *assert.CollectT) { assert.NotEmpty(t, c.status(t, "web").Objective.AttainedPercent) })
	attained := c.ownMetric(t, first, "bellows_autoscaler_objective_attained_ratio", "name", "web")
	assert.Positive(t, attained)
	assert.Less(t, attained, 0.99)
	out, _ := c.command("explain", "autoscaler/web", "-n", c.namespace)
	assert.Contains(t, out, "requests a second for one pod")
	assert.Contains(t, out, "of the week's is left")

	// With so few requests, a leader that started afresh would know no capacity for minutes.
	learned := c.capacityOf(t, "web")
	first.Kill()
	web.SetLoad(lab.Steady(1))
	time.Sleep(20 * time.Second)
	second := c.start(lab.AdapterOptions{Rules: "rules: []"})
	c.eventually(func(t *assert.CollectT) {
		assert.InEpsilon(t, learned, c.ownMetric(t, second, "bellows_autoscaler_objective_capacity", "name", "web"), 0.15)
	})
}

func TestASlowDependencyGetsOneTrialOfMorePods(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	web := c.startWeb(lab.Web)
	c.start(lab.AdapterOptions{Rules: "rules: []"})
	counts := c.track("web")
	c.apply(readmesAutoscaler(t) + quickScaleDown)
	c.awaitCondition("web", "LatencyMet True OnTime")
	c.eventually(func(t *assert.CollectT) { assert.InDelta(t, 10, c.capacityOf(t, "web"), 1) })

	web.SetDelay(500 * time.Millisecond)
	assert.Contains(t, c.awaitCondition("web", "LatencyMet False SlowDependency"), "more pods did not help")
	c.eventually(func(t *assert.CollectT) { assert.LessOrEqual(t, c.replicas(t, "web"), 4) })
	seen, _ := counts.read()
	assert.Subset(t, []int{3, 4, 5, 6}, seen, "the pods are doubled at most")

	web.SetDelay(0)
	c.awaitCondition("web", "LatencyMet True OnTime")
	assert.InDelta(t, 10, c.capacityOf(t, "web"), 1, "nothing was learned from it")
}

func TestBackendHasANativeHistogram(t *testing.T) {
	if engine != lab.Prometheus3 {
		t.Skip("it needs Prometheus 3, as under make test-backends")
	}
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}, Prometheus: lab.PrometheusOptions{Engine: engine}})
	web := c.startWeb(lab.NativeWeb)
	c.start(lab.AdapterOptions{Rules: "rules: []"})
	c.apply(readmesAutoscaler(t))
	c.awaitCondition("web", "LatencyMet True OnTime")
	assert.Contains(t, c.status(t, "web").Decision.Metrics[0].Query, "histogram_fraction")
	web.SetLoad(lab.Steady(90))
	c.awaitCondition("web", "LatencyMet False TooFewPods")
	c.awaitCondition("web", "LatencyMet True OnTime")
	assert.GreaterOrEqual(t, web.ReadyPods(), 5)
}

// histogram is a classic one in which so many requests a second fall within each bound.
func histogram(name, labels string, within map[string]float64) []lab.Series {
	all := []lab.Series{lab.Counter(fmt.Sprintf(`%s_count{namespace="$NS",%s}`, name, labels), within["+Inf"])}
	for le, rate := range within {
		all = append(all, lab.Counter(fmt.Sprintf(`%s_bucket{namespace="$NS",%s,le=%q}`, name, labels, le), rate))
	}
	return all
}

func TestBackendsHistogramIsReadOrItsFaultNamed(t *testing.T) {
	c := shared(t)
	c.write(histogram("took_milliseconds", `code="200"`, map[string]float64{"100": 70, "500": 90, "+Inf": 90})...)
	c.write(histogram("took_milliseconds", `code="503"`, map[string]float64{"100": 10, "500": 10, "+Inf": 10})...)
	c.write(histogram("took", `job="web"`, map[string]float64{"0.25": 0.1, "+Inf": 0.1})...)
	c.write(lab.Counter(`failed_total{namespace="$NS"}`, 5), lab.Counter(`summary_seconds_count{namespace="$NS"}`, 5), backlog("mail", 40))
	c.in(t, "").write(histogram("theirs_seconds", `job="web"`, map[string]float64{"0.25": 9, "+Inf": 9})...)
	apply := func(name, latency, more string) {
		c.deployment(name, 2)
		c.autoscaler(name, fmt.Sprintf(`maxReplicas: 9, %s objective: {latency: {share: "99%%", %s}}`, more, latency))
	}

	for latency, want := range map[string]string{
		`histogram: took_milliseconds, under: 500ms`:                       "90%/99% under 500ms",
		`histogram: took_milliseconds_bucket, under: 250ms`:                "70%/99% under 250ms",
		`histogram: took_milliseconds, under: 500ms, errors: failed_total`: "95%/99% under 500ms",
		`histogram: took_milliseconds, under: 100ms, errors: none_total`:   "80%/99% under 100ms",
	} {
		name := "read-" + want[:2]
		apply(name, latency, "mode: DryRun,")
		c.eventually(func(t *assert.CollectT) { assert.Equal(t, want, c.status(t, name).Targets) })
	}
	assert.Equal(t, "250ms lies between two buckets, so it is read as 100ms", c.status(t, "read-70").Objective.Note)
	assert.Contains(t, c.status(t, "read-80").Objective.Note, "errors matched no series")

	for i, bad := range []struct{ latency, reason, message string }{
		{`histogram: summary_seconds, under: 1s`, "NotAHistogram", "as a summary does"},
		{`histogram: failed_total, under: 1s, unit: seconds`, "NotAHistogram", "is a counter"},
		{`histogram: theirs_seconds, under: 250ms`, "NoSeries", "that this namespace may read"},
		{`histogram: took_milliseconds, under: 50ms`, "ThresholdOutsideBuckets", "from 100 to 500"},
		{`histogram: took_milliseconds, under: 2s`, "ThresholdOutsideBuckets", "from 100 to 500"},
		{`histogram: took, under: 250ms`, "UnknownUnit", "set unit"},
		{`histogram: took, under: 250ms, unit: fortnights`, "UnknownUnit", "fortnights"},
		{`histogram: "rate(took[1m])", under: 250ms`, "InvalidSelector", "no function or range"},
		{`histogram: took, under: 250ms, unit: Seconds`, "TooFewRequests", "300 requests"},
	} {
		held, following := fmt.Sprint("held-", i), fmt.Sprint("following-", i)
		apply(held, bad.latency, "")
		apply(following, bad.latency, "metrics: ["+onBacklog("mail")+"],")
		assert.Contains(t, c.awaitCondition(held, "LatencyMet False "+bad.reason), bad.message)
		c.awaitReplicas(following, 4)
		assert.Equal(t, 2, c.replicas(t, held), bad.latency)
	}

	for objective, want := range map[string]string{
		`latency: {histogram: h, under: 0s, share: "99%"}`:               "above 0",
		`latency: {histogram: h, under: 1s, share: "100%"}`:              "under 100%",
		`latency: {histogram: h, under: 1s, share: "0.99"}`:              "such as 99%",
		`latency: {histogram: h, under: 1s, share: "99%"}, capacity: 10`: "takes the place of",
		`startup: 1m`: "needs latency, queue, or capacity",
	} {
		manifest := scalerManifest("autoscaling.bellows.io/v1alpha1", "Autoscaler", "bad", "bad", "maxReplicas: 9, objective: {"+objective+"}")
		assert.ErrorContains(t, c.Apply(t.Context(), c.namespace, manifest), want)
	}
}

func TestAHistoryGivesTheCapacityToTheLoopToReviewAndToSimulate(t *testing.T) {
	const capacity = 50
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	// The maximum keeps the HPA from covering the daily peak, which shows where latency rises.
	web := &lab.PastWorkload{
		Namespace: c.namespace, Name: "web", Load: lab.DailyLoad(60, 420, 1), Target: 25, Min: 2, Max: 8, Window: 5, CoresPerRequest: 0.001, Bytes: 1 << 20,
		MissShare: func(perPod float64) float64 { return min(1, 0.001+0.009*math.Pow(perPod/capacity, 20)) },
	}
	deployment, _, _ := strings.Cut(strings.TrimPrefix(web.Manifests("{}", ""), "---\n"), "---")
	c.apply(deployment)
	web.Hash = strings.Split(c.awaitPods("web", 2)[0], "-")[1]
	require.NoError(t, c.Prometheus.WriteWorkloads(t.Context(), 4*24*time.Hour, []*lab.PastWorkload{web}))
	c.apply(web.Manifests("{}", web.OnDemand()))

	connection := []string{"-n", c.namespace, "--config", c.file("rules:" + lab.PastRules), "--prometheus-url", c.Prometheus.URL, "--since=4d"}
	out, _ := c.command(append([]string{"review", "-o", "json"}, connection...)...)
	var report reviewer.Report
	require.NoError(t, json.Unmarshal([]byte(out[strings.Index(out, "{"):]), &report), out)
	found := report.Workloads[0]
	require.NotNil(t, found.Latency, out)
	assert.Equal(t, `http_request_duration_seconds{job="web"}`, found.Latency.Histogram)
	assert.InEpsilon(t, capacity, found.Latency.Capacity, 0.05)
	assert.Contains(t, found.Latency.CapacityReason, "measured")
	require.NotNil(t, found.Objective, out)
	require.Contains(t, found.Manifest, "under: 250ms")
	assert.NotContains(t, found.Manifest, "averageValue")

	offered, _, _ := strings.Cut(found.Manifest, "---")
	result := c.simulate(append([]string{"-f", c.file(offered), "--score-from=2d"}, connection...)...)
	assert.Equal(t, replay.CapacityFitted, result.Setup.CapacitySource)
	assert.InEpsilon(t, capacity, result.Setup.Capacity, 0.05)
	assert.Less(t, result.ReplicaHours, 48*0.95*found.Ran.MeanReplicas)

	c.start(lab.AdapterOptions{Rules: "rules: []"})
	c.apply(offered)
	c.eventually(func(t *assert.CollectT) { assert.InEpsilon(t, capacity, c.capacityOf(t, "web"), 0.05) })
	c.eventually(func(t *assert.CollectT) { assert.NotNil(t, c.status(t, "web").Objective.ExpectedLoad) })
}
