package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// metricRule is a manifest. spec is the inside of a YAML flow mapping.
func metricRule(name, spec string) string {
	return fmt.Sprintf("{apiVersion: autoscaling.bellows.io/v1alpha1, kind: MetricRule, metadata: {name: %s}, spec: {%s}}", name, spec)
}

// sumOf is the spec of a MetricRule that serves the sum of some series as an external metric.
func sumOf(selector string) string {
	return fmt.Sprintf(`externalRules: [{seriesQuery: '%s', metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>})'}]`, selector)
}

// onExternal is a metric that asks for one replica for each 10. metric is the inside of its identifier.
func onExternal(metric string) string {
	return fmt.Sprintf(`{type: External, external: {metric: {%s}, target: {type: AverageValue, averageValue: "10"}}}`, metric)
}

func (c *cluster) ruleStatus(t require.TestingT, name string) v1alpha1.MetricRuleStatus {
	object := getOwn[v1alpha1.MetricRule](t, c, "namespaces/$NS/metricrules/"+name)
	require.Equal(t, object.Generation, object.Status.ObservedGeneration)
	return object.Status
}

// awaitRule waits for the condition Ready, written as "False InvalidRule".
func (c *cluster) awaitRule(name, want string) (status v1alpha1.MetricRuleStatus) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		status = c.ruleStatus(t, name)
		assert.Equal(t, want, fmt.Sprint(status.Conditions[0].Status, " ", status.Conditions[0].Reason), status)
	})
	return status
}

func TestAnAutoscalerCarriesItsOwnQuery(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	hits := func(namespace, route string, value float64) lab.Series {
		series := fmt.Sprintf(`hits{namespace=%q,route=%q}`, namespace, route)
		return lab.Sampled(series, time.Now().Add(-40*time.Minute), time.Now().Add(8*time.Minute), time.Minute, func(time.Time) float64 { return value })
	}
	c.write(hits("shop", "/cart/add", 30), hits("shop", "/", 10), hits("bank", "/cart/add", 900), lab.Gauge(`vault{namespace="bank"}`, 900))
	proxy := c.proxy()
	// There is no rule, and no APIService.
	c.bellows = c.start(lab.AdapterOptions{PrometheusURL: proxy.URL})
	spec := func(metric, query string) string {
		return fmt.Sprintf("maxReplicas: 20, metrics: [%s], queries: [{name: load, %s}]", onExternal(metric), query)
	}
	const cart = "name: load, selector: {matchLabels: {route: /cart/add}}"
	specs := map[string]string{
		"web":      spec("name: load", "query: sum(hits)"),
		"twin":     spec("name: load", "query: sum(hits)") + `, objective: {capacity: "20", maxUnserved: "1%"}`,
		"cart":     spec(cart, "query: hits"),
		"idle":     spec("name: load", "query: vault, default: 20, defaultIf: hits"),
		"blind":    spec("name: load", "query: vault, default: 20, defaultIf: vault"),
		"other":    spec("name: load", `query: 'vault{namespace="bank"}'`),
		"misspelt": spec("name: laod", "query: hits"),
		"ruled":    "maxReplicas: 20, metrics: [" + onExternal(strings.Replace(cart, "load", "hits", 1)) + "]",
	}
	c.apply(metricRule("hits", sumOf(`{__name__=~"hit.*"}`)))
	for name, spec := range specs {
		c.apply(workload("Deployment", name, 1))
		c.autoscaler(name, spec)
	}
	for name, want := range map[string]int{"web": 4, "twin": 4, "cart": 3, "idle": 2, "ruled": 3} {
		c.awaitReplicas(name, want)
	}
	for name, cause := range map[string]string{
		"blind": "defaultIf has no result", "other": "tenants.shared", "misspelt": `spec.queries has ["load"]`,
	} {
		assert.Contains(t, c.awaitCondition(name, "ScalingActive False FailedGetExternalMetric"), cause)
		assert.Equal(t, 1, c.replicas(t, name))
	}
	assert.Contains(t, c.awaitRule("hits", "True Serving").Findings[0].Cause, "no APIService serves external.metrics.k8s.io")

	out, code := c.command("explain", "autoscaler/cart", "-n", c.namespace)
	assert.Zero(t, code, out)
	c.assertPrints(out, "asks for 3", `Its query: hits{namespace="shop",route="/cart/add"}`)

	// Two Autoscalers have the first query and one has the second, so each is sent once a period.
	proxy.Queries()
	sent := map[string]int{}
	c.eventually(func(t *assert.CollectT) {
		for _, query := range proxy.Queries() {
			sent[query]++
		}
		assert.GreaterOrEqual(t, sent[`hits{namespace="shop",route="/cart/add"}`], 4)
	})
	assert.InDelta(t, sent[`hits{namespace="shop",route="/cart/add"}`], sent[`sum(hits{namespace="shop"})`], 2)
	assert.Positive(t, c.ownMetric(t, c.bellows, "bellows_autoscaler_history_queries_total", "result", "success"))

	replayed := c.simulate("-f", c.autoscalerFile(specs["cart"]), "--prometheus-url", c.Prometheus.URL, "--since=30m", "-n", c.namespace)
	assert.EqualValues(t, 3, replayed.PeakReplicas, "the other namespace's 900 are left out")
}

func TestATeamNeedsOnlyTheEditRole(t *testing.T) {
	c := own(t, lab.Options{NoCRD: true, Controllers: []string{lab.Workloads, lab.StockHPA, "clusterrole-aggregation"}})
	bank := c.in(t, "bank")
	pod := c.deployment("web", 1)[0]
	c.deployment("worker", 1)
	c.write(
		lab.Counter(fmt.Sprintf(`orders_total{namespace="shop",pod=%q}`, pod), 3), lab.Counter(fmt.Sprintf(`orders_total{namespace="bank",pod=%q}`, pod), 90),
		lab.Gauge(`jobs{namespace="shop"}`, 30), lab.Gauge(`jobs{namespace="bank"}`, 900),
	)
	c.helmInstall("bellows", c.valuesFile("apis: {external: true}"))
	c.kubectl("create", "serviceaccount", "dev")
	c.kubectl("create", "rolebinding", "dev", "--clusterrole=edit", "--serviceaccount=shop:dev")
	kubeconfig := "--kubeconfig=" + c.accountKubeconfig("shop", "dev")
	token, err := c.Token(t.Context(), "shop", "dev")
	require.NoError(t, err)
	dev := withToken(c.Config, token)

	rate := func(name string) string {
		return `rules: [{seriesQuery: orders_total, resources: {overrides: {pod: {resource: pod}}}, name: {as: ` + name + `},
  metricsQuery: 'sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[2m]))'}]`
	}
	manifest := c.file("# kubectl takes a file that starts with a brace for JSON.\n" + metricRule("orders", rate("orders_per_second")+", "+sumOf("jobs")))
	out, code := c.command("check", manifest, "-n", "shop", "--strict", "--prometheus-url", c.Prometheus.URL)
	assert.Zero(t, code, out)
	c.assertPrints(out, "pods/orders_per_second", "jobs")
	c.eventually(func(t *assert.CollectT) {
		_, err := c.Command(c.t.Context(), "kubectl", kubeconfig, "apply", "-f", manifest)
		assert.NoError(t, err)
	})
	const perPod = customAPI + "/namespaces/$NS/pods/*/orders_per_second"
	c.awaitValues(dev, perPod, map[string]string{pod: "3"})
	c.awaitValues(dev, externalAPI+"/namespaces/$NS/jobs", map[string]string{"": "30"})
	assert.Equal(t, http.StatusForbidden, bank.get(dev, externalAPI+"/namespaces/$NS/jobs").Status)
	assert.Equal(t, http.StatusNotFound, bank.get(c.Config, externalAPI+"/namespaces/$NS/jobs").Status)
	assert.NotContains(t, c.get(c.Config, customAPI).Body, "orders_per_second", "every user can read this list")

	const query = `sum by (pod) (rate(orders_total{namespace="shop",pod="NAME"}[2m]))`
	status := c.awaitRule("orders", "True Serving")
	assert.Empty(t, status.Findings)
	assert.Contains(t, status.Metrics, v1alpha1.ServedMetric{Name: "orders_per_second", Resource: "pods", Rule: "rules[0]", Query: query})
	assert.Contains(t, c.kubectl(kubeconfig, "get", "metricrules"), "orders_per_second,jobs")
	out, code = c.command("explain", "pods/orders_per_second", kubeconfig)
	assert.Zero(t, code, out)
	c.assertPrints(out, "a caller gets 3", query)
	out, code = c.command("explain", "external/jobs", "-n", "shop", "--config", c.bellows.RulesPath, "--prometheus-url", c.Prometheus.URL)
	assert.Zero(t, code, out)
	c.assertPrints(out, "of MetricRule shop/orders", `sum(jobs{namespace="shop"})`)

	c.hpa("worker", "maxReplicas: 9, metrics: ["+onExternal("name: jobs")+"]")
	c.hpa("web", `maxReplicas: 2, metrics: [{type: Pods, pods: {metric: {name: orders_per_second}, target: {type: AverageValue, averageValue: "1"}}}]`)
	c.awaitReplicas("worker", 3)
	c.awaitReplicas("web", 2)

	// The chart's default rules give orders already.
	c.apply(metricRule("taken", strings.Replace(rate("orders"), "[2m]))", "[2m])) * 100", 1)))
	assert.Contains(t, c.awaitRule("taken", "False InvalidRule").Conditions[0].Message, "taken by the cluster's rule file")
	c.awaitValues(dev, customAPI+"/namespaces/$NS/pods/"+pod+"/orders", map[string]string{pod: "3"})

	c.kubectl(kubeconfig, "delete", "metricrule", "orders")
	c.eventually(func(t *assert.CollectT) { assert.Equal(t, http.StatusNotFound, c.get(dev, perPod).Status) })
	c.assertNothingForbidden()
}

func TestMetricRulesFollowTheCRDAndThePolicy(t *testing.T) {
	c := own(t, lab.Options{NoCRD: true})
	bank, proxy := c.in(t, "bank"), c.proxy()
	c.write(backlog("mail", 1), lab.Gauge(`jobs{namespace="shop"}`, 30), lab.Gauge(`lag{namespace="kafka"}`, 7))
	options := lab.AdapterOptions{Rules: standardRules(t), PrometheusURL: proxy.URL, Args: []string{"--autoscaler=false"}}
	c.install(options)
	require.NoError(t, c.get(c.Config, externalAPI+"/namespaces/$NS/backlog").Err())
	require.NoError(t, c.InstallCRD(t.Context()))

	c.apply(metricRule("jobs", sumOf(`{__name__=~"job.*"}`)))
	c.apply(metricRule("lag", `externalRules: [{seriesQuery: 'lag{namespace="kafka"}', metricsQuery: 'sum(lag{namespace="kafka"})'}]`))
	bank.apply(metricRule("broken", `externalRules: [{seriesQuery: jobs, metricsQuery: 'sum(jobs'}]`))
	bank.apply(metricRule("slow", sumOf("slow")))
	listed := c.awaitRule("jobs", "True Serving")
	assert.Equal(t, "jobs", listed.Summary)
	assert.Contains(t, c.awaitRule("lag", "False InvalidRule").Findings[0].Cause, "tenants.shared")
	assert.Contains(t, bank.awaitRule("broken", "False InvalidRule").Findings[0].Cause, "not PromQL")
	assert.Equal(t, 1, strings.Count(c.bellows.Log(), "MetricRules are not served"))

	// A new copy serves at once, and neither asks the backend about teams' rules nor forgets what the first was told.
	var teamCalls, hanging atomic.Int32
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.Form.Encode(), "job") {
			teamCalls.Add(1)
		}
		if strings.Contains(r.Form.Get("query"), "slow") {
			hanging.Add(1)
			lab.Hang(w, r, next)
			return
		}
		next.ServeHTTP(w, r)
	})
	second := c.start(options)
	for i := range 60 {
		go bank.get(second.Config, fmt.Sprintf("%s/namespaces/$NS/slow?labelSelector=n%%3D%d", externalAPI, i))
	}
	c.eventually(func(t *assert.CollectT) { assert.GreaterOrEqual(t, hanging.Load(), int32(3)) })
	assert.Zero(t, teamCalls.Load())
	assert.Equal(t, listed, c.ruleStatus(t, "jobs"))
	assert.Equal(t, map[string]string{"": "30"}, values(t, c.get(second.Config, externalAPI+"/namespaces/$NS/jobs")))
	assert.NoError(t, bank.get(second.Config, externalAPI+"/namespaces/shop/backlog").Err())
	second.Kill()

	writeFile(t, c.bellows.RulesPath, options.Rules+"\ntenants: {shared: [{selector: lag, namespaces: [shop]}]}")
	c.awaitRule("lag", "True Serving")
	c.awaitValues(c.Config, externalAPI+"/namespaces/$NS/lag", map[string]string{"": "7"})
	writeFile(t, c.bellows.RulesPath, options.Rules+"\ntenants: {limits: {rules: 1}}")
	c.awaitRule("lag", "False OverLimit")
	writeFile(t, c.bellows.RulesPath, options.Rules+"\ntenants: {enabled: false}")
	assert.Empty(t, c.awaitRule("jobs", "False Disabled").Metrics)
	assert.Equal(t, http.StatusNotFound, c.get(c.Config, externalAPI+"/namespaces/$NS/jobs").Status)
}
