package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// rateRange is short, so that tests soon see a whole one.
const rateRange = 10 * time.Second

// onQuery is a spec that gives a replica to each 10 of a query's value, with no scale-down window.
func onQuery(query, more string) string {
	const metric = `{type: External, external: {metric: {name: own}, target: {type: AverageValue, averageValue: "10"}}}`
	return fmt.Sprintf("maxReplicas: 30, %s, metrics: [%s], queries: [{name: own, query: '%s', %s}]", noWindow, metric, query, more)
}

// splitFleet shares a demand among the running pods of the Deployment web. Each of two exporters has half of their counters.
type splitFleet struct {
	*cluster
	demand    atomic.Int64
	exporters [2]*httptest.Server
	isDown    [2]atomic.Bool

	mu        sync.Mutex
	pods      map[string]*servingPod
	countedAt time.Time
	placed    int
}

type servingPod struct {
	exporter int
	served   float64
}

func (c *cluster) startSplitFleet(replicas int, demand int64) *splitFleet {
	f := &splitFleet{cluster: c, pods: map[string]*servingPod{}, countedAt: time.Now()}
	f.demand.Store(demand)
	c.deployment("web", replicas)
	for i := range f.exporters {
		f.exporters[i] = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.export(i, w, r) }))
		c.t.Cleanup(f.exporters[i].Close)
	}
	return f
}

func (f *splitFleet) address(exporter int) string {
	return f.exporters[exporter].Listener.Addr().String()
}

func (f *splitFleet) export(exporter int, w http.ResponseWriter, r *http.Request) {
	running, err := f.Client.CoreV1().Pods(f.namespace).List(r.Context(), metav1.ListOptions{FieldSelector: "status.phase=Running"})
	if err != nil || f.isDown[exporter].Load() {
		http.Error(w, "down", http.StatusServiceUnavailable)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	for _, item := range running.Items {
		if f.pods[item.Name] == nil {
			f.pods[item.Name] = &servingPod{exporter: f.placed % 2, served: 1000}
			f.placed++
		}
		pod := f.pods[item.Name]
		pod.served += float64(f.demand.Load()) * now.Sub(f.countedAt).Seconds() / float64(len(running.Items))
		if pod.exporter == exporter {
			fmt.Fprintf(w, "served_total{namespace=%q,pod=%q} %f\n", f.namespace, item.Name, pod.served)
		}
	}
	f.countedAt = now
}

// scale gives the fleet an Autoscaler once its rate has a whole range, and waits until that has read the demand.
func (f *splitFleet) scale(backend string) {
	f.eventually(func(t *assert.CollectT) {
		query := fmt.Sprintf("count(served_total offset %s)", rateRange)
		reply := f.get(&rest.Config{Host: backend}, "/api/v1/query?query="+url.QueryEscape(query))
		assert.Contains(t, reply.Body, fmt.Sprintf(`"%d"]`, f.replicas(t, "web")))
	})
	f.autoscaler("web", onQuery(fmt.Sprintf("sum(rate(served_total[%s]))", rateRange), ""))
	f.awaitCondition("web", "ScalingActive True ValidMetricFound")
}

func isCensus(query string) bool { return strings.Contains(query, "bellows_part") }

func TestPodsThatAreNoLongerScrapedHoldTheCount(t *testing.T) {
	p := startPair(t)
	f := p.startSplitFleet(8, 78)
	require.NoError(t, p.Prometheus.Scrape("web", time.Second, f.address(0), f.address(1)))
	counts := p.track("web")
	f.scale(p.Prometheus.URL)
	p.staysAt("web", 8, fewPasses)
	assert.False(t, slices.ContainsFunc(p.proxy.Queries(), isCensus), "nothing is counted while no scale-down is due")

	f.isDown[1].Store(true)
	assert.Contains(t, p.awaitCondition("web", "ScaleDownHeld True PodSeriesMissing"), "while Ready pods have no series (web-")
	p.awaitEvent("web", "ScaleDownHeld")
	assert.Equal(t, v1alpha1.StateHolding, p.status(t, "web").State)
	out, _ := p.command("explain", "autoscaler/web", "-n", p.namespace)
	p.assertPrints(out, "But own has lost series, so the count does not fall")
	assert.True(t, slices.ContainsFunc(p.proxy.Queries(), isCensus))

	p.first.Signal(syscall.SIGTERM)
	p.awaitLeader(p.second)
	p.staysAt("web", 8, rateRange)

	// What is left of the sum still raises the count.
	f.demand.Store(230)
	p.eventually(func(t *assert.CollectT) { assert.Greater(t, p.replicas(t, "web"), 8) })
	raised, _ := counts.read()
	assert.True(t, slices.IsSorted(raised), raised)

	// The pods that then go take their series with them, which is no loss.
	f.demand.Store(35)
	f.isDown[1].Store(false)
	p.awaitReplicas("web", 4)
	f.demand.Store(15)
	p.awaitReplicas("web", 2)
	p.awaitCondition("web", "ScaleDownHeld False NotHeld")
}

func TestWhichSeriesThatGoHoldTheCount(t *testing.T) {
	c := shared(t)
	const ofService = `{type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: web}, metric: {name: load},
  target: {type: AverageValue, averageValue: "10"}}}`
	shard := func(name, shard string) string {
		series := cmp.Or(map[string]string{"external": "backlog", "object": "load"}[name], name+"_depth")
		return fmt.Sprintf(`%s{namespace="$NS",service="web",queue="mail",shard=%q}`, series, shard)
	}
	// A series that is only seconds old, and goes between a reading and its decision, is in neither count of the past.
	established := func(name string) lab.Series {
		return lab.Sampled(name, time.Now().Add(-2*time.Minute), time.Now(), 15*time.Second, func(time.Time) float64 { return 20 })
	}
	cases := map[string]struct {
		spec string
		gone []string
		want int
	}{
		"sum":      {onQuery("sum(sum_depth)", ""), []string{"b"}, 4},
		"external": {followsMail(noWindow), []string{"b"}, 4},
		"object":   {"maxReplicas: 10, metrics: [" + ofService + "], " + noWindow, []string{"b"}, 4},
		"rows":     {onQuery("rows_depth", ""), []string{"b"}, 4},
		"scalar":   {onQuery("scalar(sum(scalar_depth))", ""), []string{"b"}, 4},
		"partly":   {onQuery("sum(partly_depth)", "default: 0"), []string{"b"}, 4},
		"default":  {onQuery("sum(default_depth)", "default: 0"), []string{"a", "b"}, 1},
		"constant": {onQuery("sum(constant_depth) or vector(0)", ""), []string{"a", "b"}, 1},
		"count":    {onQuery("20 * count(count_depth)", ""), []string{"b"}, 2},
	}
	for name, test := range cases {
		c.apply(workload("Deployment", name, 4))
		c.write(established(shard(name, "a")), established(shard(name, "b")))
		c.autoscaler(name, test.spec)
	}
	for name := range cases {
		c.awaitCondition(name, "ScalingActive True ValidMetricFound")
	}
	for name, test := range cases {
		for _, gone := range test.gone {
			c.write(lab.Gone(shard(name, gone)))
		}
	}
	for name, test := range cases {
		if test.want == 4 {
			c.awaitCondition(name, "ScaleDownHeld True FewerSeries")
		}
		c.awaitReplicas(name, test.want)
	}

	c.write(lab.Gauge(shard("sum", "b"), 0), lab.Gauge(shard("object", "b"), 0))
	c.awaitReplicas("sum", 2)
	c.awaitReplicas("object", 2)
}

// A sender of remote writes that dies leaves no mark, and its series only fade from the rate.
func TestSeriesThatFadeFromARateHoldTheCount(t *testing.T) {
	c := shared(t)
	pods := c.deployment("web", 8)
	counts := c.track("web")
	const fadeAfter, window = 15 * time.Second, 30 * time.Second
	start := time.Now()
	counter := func(pod string, until time.Time) lab.Series {
		served := func(at time.Time) float64 { return 10 * (1000 + at.Sub(start).Seconds()) }
		return lab.Sampled(fmt.Sprintf(`served_total{namespace="$NS",pod=%q}`, pod), start.Add(-window), until, time.Second, served)
	}
	for i, pod := range pods {
		c.write(counter(pod, start.Add([]time.Duration{fadeAfter, 5 * time.Minute}[i%2])))
	}
	c.autoscaler("web", onQuery(fmt.Sprintf("sum(rate(served_total[%s]))", window), ""))
	c.awaitCondition("web", "ScaleDownHeld True PodSeriesMissing")
	c.awaitCounts(counts, 8)
}

func TestAnObjectiveHoldsTheCountWhenHalfOfItsSeriesGo(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	const kept, lost = `backlog{namespace="$NS",queue="mail",shard="a"}`, `backlog{namespace="$NS",queue="mail",shard="b"}`
	week := func(series string) lab.Series {
		return lab.Sampled(series, time.Now().Add(-7*24*time.Hour), time.Now(), time.Minute, func(time.Time) float64 { return 60 })
	}
	c.write(week(kept), week(lost))
	c.deployment("web", 12)
	c.start(lab.AdapterOptions{Rules: standardRules(t)})
	c.write(lab.Gauge(kept, 60), lab.Gauge(lost, 60))
	c.autoscaler("web", "maxReplicas: 30, metrics: ["+onBacklog("mail")+`], objective: {capacity: "14", maxUnserved: "0.5%"}, `+noWindow)
	c.awaitCondition("web", "ObjectiveActive True Forecasting")

	c.write(lab.Gone(lost))
	c.awaitCondition("web", "ScaleDownHeld True FewerSeries")
	held := c.replicas(t, "web")
	assert.GreaterOrEqual(t, held*14, 120, "the pods can serve the whole load")
	c.staysAt("web", held, fewPasses)
}

func TestThanosWithAStoreStoppedScalesNothingDown(t *testing.T) {
	if os.Getenv("BELLOWS_THANOS") == "" {
		t.Skip("run by make test-thanos")
	}
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	f := c.startSplitFleet(8, 78)
	var stores [2]*lab.ThanosStore
	for i := range stores {
		var err error
		job := fmt.Sprintf("{job_name: web, scrape_interval: 1s, static_configs: [{targets: [%q]}]}", f.address(i))
		stores[i], err = c.StartThanosStore(t.Context(), fmt.Sprint("store: s", i), job)
		require.NoError(t, err)
	}
	querier, err := c.StartThanos(t.Context(), stores[:]...)
	require.NoError(t, err)
	sidecar := stores[1].Sidecar
	c.install(lab.AdapterOptions{Rules: standardRules(t), PrometheusURL: querier.URL})
	counts := c.track("web")
	f.scale(querier.URL)
	c.staysAt("web", 8, fewPasses)

	sidecar.Kill()
	message := c.awaitCondition("web", "ScaleDownHeld True BackendLostData")
	t.Logf("%s: %s", c.status(t, "web").Targets, message)
	assert.EqualValues(t, 4, *c.status(t, "web").Decision.Metrics[0].Proposal, "Thanos gives half of the sum, with no warning")
	c.bellows.Kill()
	require.NoError(t, c.bellows.Start())
	c.eventually(func(t *assert.CollectT) {
		assert.GreaterOrEqual(t, c.ownMetric(t, c.bellows, "bellows_autoscaler_series_checks_total", "result", "success"), 2.0)
	})
	c.awaitCounts(counts, 8)

	require.NoError(t, sidecar.Start())
	c.awaitCondition("web", "ScaleDownHeld False NotHeld")
	c.awaitCounts(counts, 8)
	f.demand.Store(35)
	c.awaitReplicas("web", 4)
}
