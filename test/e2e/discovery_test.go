package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

func TestAHealthyInstallLogsNoError(t *testing.T) {
	c := own(t, lab.Options{})
	var series []lab.Series
	for i := range 500 {
		series = append(series, lab.Gauge(fmt.Sprintf(`a_metric_with_a_name_of_ordinary_length_%d{namespace="$NS",pod="a",service="b"}`, i), 1))
	}
	c.write(series...)
	c.helmInstall("bellows")
	direct := &rest.Config{Host: "https://" + lab.Address(c.bellows.Port), BearerToken: c.Config.BearerToken}
	direct.Insecure = true
	require.Len(t, c.listed(t, &lab.Adapter{Config: direct}), 1500)
	client, err := rest.HTTPClientFor(direct)
	require.NoError(t, err)

	before := len(c.bellows.Log())
	// As kube-apiserver probes: it reads the status, and hangs up.
	for range 100 {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, direct.Host+customAPI, nil)
		require.NoError(t, err)
		response, err := client.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusOK, response.StatusCode)
		require.Equal(t, 2, response.ProtoMajor)
	}
	assert.NotRegexp(t, `(?m)^E\d{4} .*`, c.bellows.Log())
	assert.Less(t, strings.Count(c.bellows.Log()[before:], "\n"), 20)

	direct.BearerToken = ""
	assert.Equal(t, http.StatusForbidden, c.get(direct, customAPI).Status, "the list still needs a right")
}

func TestBackendWithAQuotaStillListsTheDefaultRules(t *testing.T) {
	c := shared(t)
	c.webPods()
	c.write(lab.Gauge(`under_quota{namespace="$NS",pod="web-1",service="a",job="a",node="a",ingress="a",deployment="a",secret="a"}`, 1))
	quota, proxy := rate.NewLimiter(5, 2), c.proxy()
	var refusals, scans atomic.Int32
	proxy.Inject(refuse(http.StatusTooManyRequests, func(r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/series") {
			scans.Add(1)
		}
		return strings.Contains(r.URL.Path, "/label") && (!quota.Allow() || refusals.Load() == 0) && refusals.Add(1) > 0
	}))
	a := c.sideAdapter(lab.AdapterOptions{Rules: c.chartRules(c.valuesFile("{}")), PrometheusURL: proxy.URL})
	c.awaitValues(a.Config, customAPI+"/namespaces/$NS/pods/*/under_quota", onlyWeb1(1))
	assert.Zero(t, scans.Load())
	assert.NotContains(t, a.Log(), "Cannot list")
}

func TestAReloadWhoseListHangsFailsNoRequest(t *testing.T) {
	c := shared(t)
	c.inflightOfOne()
	proxy := c.proxy()
	var hasHung atomic.Bool
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.Form.Get("match[]"), "hangs") {
			hasHung.Store(true)
			lab.Hang(w, r, next)
			return
		}
		next.ServeHTTP(w, r)
	})
	a := c.sideAdapter(lab.AdapterOptions{Rules: timesRule(1), PrometheusURL: proxy.URL})
	stop := hammer(func() lab.Reply { return c.get(a.Config, inflightPath) })
	writeFile(t, a.RulesPath, timesRule(2)+`- {seriesQuery: '{hangs!=""}', resources: {template: <<.Resource>>}, metricsQuery: "`+sumQuery+`"}`)
	c.awaitValues(a.Config, inflightPath, onlyWeb1(2))
	assert.True(t, hasHung.Load())
	_, failed := stop()
	assert.Empty(t, failed)
}

func TestResourceMetricsAreServedOnceAReloadAddsTheirRules(t *testing.T) {
	c := shared(t)
	pod := c.deployment("web", 1)[0]
	c.write(usage(pod, "app", 0.25)...)
	a := c.sideAdapter(lab.AdapterOptions{Rules: timesRule(1)})
	assert.NoError(t, c.get(a.Config, resourceAPI).Err(), "an APIService that comes before the rules is available")
	c.awaitFailure(a, resourceAPI+"/namespaces/$NS/pods", "no resourceRules")

	writeFile(t, a.RulesPath, standardRules(t))
	c.eventually(func(t *assert.CollectT) {
		assert.Contains(t, c.get(a.Config, resourceAPI+"/namespaces/$NS/pods").Body, `"cpu":"250m"`)
	})
}

// The stock HPA's client asks for an external metric in lower case, and the loop asks as the name is written.
func TestAnExternalMetricIsFoundInAnyCaseByBothCallers(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads, lab.StockHPA}})
	c.write(lab.Gauge(`jobs{namespace="$NS"}`, 30))
	rule := func(name string) string {
		return "- {seriesQuery: jobs, resources: {template: <<.Resource>>}, name: {as: " + name + "}, metricsQuery: 'jobs{<<.LabelMatchers>>}'}\n"
	}
	c.install(lab.AdapterOptions{Rules: "externalRules:\n" + rule("jobsWaiting") + rule("jobsready")})
	for _, metric := range []string{"jobsWaiting", "jobsReady"} {
		spec := `maxReplicas: 9, metrics: [{type: External, external: {metric: {name: ` + metric + `}, target: {type: AverageValue, averageValue: "10"}}}]`
		stock, ours := "stock-"+strings.ToLower(metric), "ours-"+strings.ToLower(metric)
		c.deployment(stock, 1)
		c.deployment(ours, 1)
		c.hpa(stock, spec)
		c.autoscaler(ours, spec)
		c.awaitReplicas(stock, 3)
		c.awaitReplicas(ours, 3)
	}
}
