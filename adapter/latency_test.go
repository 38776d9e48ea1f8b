package adapter

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/internal/prom/promtest"
	"github.com/bellows-k8s/bellows/internal/promql/merge"
)

const firstPod, secondPod = `pod="web-7c9d8b6f54-bbbbb"`, `pod="web-5d8f7b6c49-ccccc"`

var webDeployment = autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: "web"}

func adapterWith(t *testing.T, series ...string) *Adapter {
	server := httptest.NewServer(promtest.New(t, series...))
	t.Cleanup(server.Close)
	return adapterOn(t, server.URL, "rules: []")
}

// tookSeconds is a histogram of 100 requests a second, with the given buckets beside +Inf.
func tookSeconds(pod, more string, buckets map[string]string) []string {
	own := `namespace="shop",job="web",` + pod
	series := []string{"took_seconds_count{" + own + "} 100/s" + more, "took_seconds_bucket{" + own + `,le="+Inf"} 100/s` + more}
	for le, rate := range buckets {
		series = append(series, "took_seconds_bucket{"+own+`,le="`+le+`"} `+rate+more)
	}
	return series
}

func under(threshold time.Duration) *metric.Query {
	return &metric.Query{Latency: metric.Latency{Histogram: `took_seconds{job="web"}`, Under: threshold}}
}

func readLatency(t *testing.T, a *Adapter, query *metric.Query) metric.Result {
	result, err := a.Read(t.Context(), metric.Request{Namespace: "shop", Query: query, Selector: labels.Everything()}, metric.Freshness{})
	require.NoError(t, err)
	return result
}

func TestALatencyIsReadFromABucketThatAllPodsHave(t *testing.T) {
	a := adapterWith(t, append(
		tookSeconds(firstPod, "", map[string]string{"1": "90/s", "2": "95/s", "5": "99/s"}),
		tookSeconds(secondPod, "", map[string]string{"1.0": "80/s", "5.0": "99/s"})...)...)
	result := readLatency(t, a, under(2*time.Second))
	assert.Equal(t, []metric.Value{{Milli: 200_000}}, result.Values)
	assert.Equal(t, int64(30_000), result.Misses)
	assert.Equal(t, "2s lies between two buckets, so it is read as 1s", result.Note)
	assert.Contains(t, result.Sent, `namespace="shop"`)
	shape, _ := merge.Of(result.Sent, merge.Objects{})
	require.NotNil(t, shape)
	assert.Equal(t, []string{"job", "namespace"}, shape.Labels, "objectives that differ in these share a query")
}

func TestALatencysWindowFollowsTheScrapeInterval(t *testing.T) {
	for interval, want := range map[string]time.Duration{"5s": 15 * time.Second, "15s": time.Minute, "30s": 90 * time.Second, "1m": 3 * time.Minute} {
		a := adapterWith(t, tookSeconds(firstPod, " every "+interval, map[string]string{"1": "90/s"})...)
		assert.Equal(t, int64(10_000), readLatency(t, a, under(time.Second)).Misses)
		origin, err := a.OriginOf(t.Context(), metric.Metric{Namespace: "shop", Query: under(time.Second), Selector: labels.Everything()})
		require.NoError(t, err)
		assert.Equal(t, want, origin.Window, interval)
	}
}

func TestErrorsThatTheHistogramLacksAreNoFallOfTheLoad(t *testing.T) {
	a := adapterWith(t, append(tookSeconds(firstPod, "", map[string]string{"1": "100/s"}), `failed_total{namespace="shop"} 400/s`)...)
	query := under(time.Second)
	query.Latency.Errors = "failed_total"
	result := readLatency(t, a, query)
	assert.Equal(t, int64(400_000), result.Values[0].Milli)
	assert.Equal(t, int64(400_000), result.Misses)
}

func TestACounterIsNoHistogram(t *testing.T) {
	_, err := adapterWith(t, `took_seconds{namespace="shop",job="web"} 5/s`).TryLatency(t.Context(), "shop", *under(time.Second))
	var fault *metric.ObjectiveError
	require.ErrorAs(t, err, &fault)
	assert.Equal(t, metric.NotAHistogram, fault.Reason)
}

func TestThePodsOfAnEarlierTemplateAreLeftOutOfAHistory(t *testing.T) {
	buckets := map[string]string{"1": "90/s"}
	a := adapterWith(t, append(tookSeconds(firstPod, "", buckets), tookSeconds(secondPod, " until 30m", buckets)...)...)
	podsSince := func(prefix string) (counts []float64) {
		query := under(time.Second).WithFigure(metric.ReadyPods)
		query.Latency.PodPrefix = prefix
		end := time.Now().Truncate(time.Minute)
		span := history.Span{Start: end.Add(-40 * time.Minute), End: end, Step: 30 * time.Minute}
		points, err := a.History(t.Context(), metric.Metric{Namespace: "shop", Workload: webDeployment, Query: query}, span)
		require.NoError(t, err)
		for _, point := range points {
			counts = append(counts, point.Total)
		}
		return counts
	}
	assert.Equal(t, []float64{2, 1}, podsSince(""))
	assert.Equal(t, []float64{1}, podsSince("web-7c9d8b6f54-"))
}

func TestAWorkloadsHistogramsAreFound(t *testing.T) {
	a := adapterWith(t,
		`app_request_seconds_bucket{namespace="shop",job="all",le="1",`+firstPod+`} 1/s`,
		`app_request_seconds_bucket{namespace="shop",job="all",le="1",pod="db-0"} 1/s`,
		`http_server_request_duration_seconds_bucket{namespace="shop",job="web",le="1",`+firstPod+`} 1/s`,
		`http_client_request_duration_seconds_bucket{namespace="shop",job="web",le="1",`+firstPod+`} 1/s`,
		`grpc_server_handling_seconds_bucket{namespace="bank",job="web",le="1",`+firstPod+`} 1/s`)
	found, err := a.FindHistograms(t.Context(), "shop", webDeployment)
	require.NoError(t, err)
	require.Len(t, found, 2)
	assert.Equal(t, `http_server_request_duration_seconds{job="web"}`, found[0])
	assert.Contains(t, found[1], `app_request_seconds{pod=~"web-`)
}

func TestACounterIsNoHistogramOnABackendWithNoNativeOnes(t *testing.T) {
	backend := promtest.New(t, `took_seconds{namespace="shop",job="web"} 5/s`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.FormValue("query"), "histogram_count") {
			backend.ServeHTTP(w, r)
			return
		}
		const refusal = `{"status":"error","errorType":"bad_data","error":"1:9: parse error: unknown function with name \"histogram_count\""}`
		http.Error(w, refusal, http.StatusBadRequest)
	}))
	t.Cleanup(server.Close)
	_, err := adapterOn(t, server.URL, "rules: []").TryLatency(t.Context(), "shop", *under(time.Second))
	var fault *metric.ObjectiveError
	require.ErrorAs(t, err, &fault)
	assert.Equal(t, metric.NotAHistogram, fault.Reason)
}

func TestAHistogramThatHasStoppedStillHasAHistory(t *testing.T) {
	a := adapterWith(t, tookSeconds(firstPod, " until 30m", map[string]string{"1": "90/s"})...)
	end := time.Now().Truncate(time.Minute)
	span := history.Span{Start: end.Add(-50 * time.Minute), End: end, Step: time.Minute}
	m := metric.Metric{Namespace: "shop", Workload: webDeployment, Query: under(time.Second), LookBack: time.Hour}
	points, err := a.History(t.Context(), m, span)
	require.NoError(t, err)
	require.NotEmpty(t, points)
	assert.InDelta(t, 100, points[0].Total, 0.1)

	_, err = a.TryLatency(t.Context(), "shop", *m.Query)
	assert.True(t, hasNoSeries(err), "a reading goes by the present: %v", err)
}

func TestAHistoryOutlastsAShorterScrapeInterval(t *testing.T) {
	buckets := map[string]string{"1": "90/s"}
	a := adapterWith(t, append(tookSeconds(firstPod, " every 1m since 30h until 20m", buckets), tookSeconds(secondPod, " every 15s since 20m", buckets)...)...)
	end := time.Now().Add(-time.Hour).Truncate(time.Minute).Add(20 * time.Second)
	points, err := a.History(t.Context(), metric.Metric{Namespace: "shop", Workload: webDeployment, Query: under(time.Second)},
		history.Span{Start: end.Add(-59 * time.Minute), End: end, Step: time.Minute})
	require.NoError(t, err)
	require.Len(t, points, 60)
	assert.InDelta(t, 100, points[0].Total, 0.1)
	assert.Contains(t, readLatency(t, a, under(time.Second)).Sent, "[1m]", "a reading goes by the present")
}

func TestAHistogramThatHasJustStoppedIsFound(t *testing.T) {
	a := adapterWith(t, `app_request_seconds_bucket{namespace="shop",job="web",le="1",`+firstPod+`} 1/s every 1m since 2h until 30m`)
	found, err := a.FindHistograms(t.Context(), "shop", webDeployment)
	require.NoError(t, err)
	assert.Equal(t, []string{`app_request_seconds{job="web"}`}, found)
}
