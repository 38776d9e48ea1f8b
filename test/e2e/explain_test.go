package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const shopRules = `rules:
- seriesQuery: 'visits_total{namespace!=""}'
  resources: &pods {overrides: {namespace: {resource: namespace}, pod: {resource: pod}}}
  name: {as: visits_per_second}
  metricsQuery: sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[2m]))
- seriesQuery: sessions
  resources: {overrides: {namespace: {resource: namespace}, service: {resource: service}}}
  metricsQuery: sum by (<<.GroupBy>>) (<<.Series>>{<<.LabelMatchers>>})
- seriesQuery: 'threads{namespace!=""}'
  resources: *pods
  metricsQuery: sum by (<<.GroupBy>>) (<<.Series>>{<<.LabelMatchers>>})
externalRules:
- seriesQuery: jobsWaiting
  resources: {namespaced: false}
  metricsQuery: sum by (queue) (<<.Series>>)
`

func (c *cluster) explain(config, what string) (string, int) {
	c.t.Helper()
	out, code := c.command(append([]string{"explain", "-n", c.namespace, "--config", config, "--prometheus-url", c.Prometheus.URL},
		strings.Fields(what)...)...)
	c.t.Log(out)
	return out, code
}

var nextCommand = regexp.MustCompile(`Next: bellows (.*)`)

func TestExplainIsNeverADeadEnd(t *testing.T) {
	all := own(t, lab.Options{Controllers: []string{lab.Workloads}, Prometheus: lab.PrometheusOptions{Engine: engine}})
	pod := all.deployment("web", 1)[0]
	all.apply(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}`)
	all.write(
		lab.Counter(`visits_total{namespace="$NS",pod="`+pod+`"}`, 2), lab.Counter(`orders_total{k8s_namespace="$NS",k8s_pod="`+pod+`"}`, 5),
		lab.Gauge(`sessions{namespace="$NS",service="web"}`, 3), lab.Gauge(`threads{kubernetes_namespace="$NS",pod="`+pod+`"}`, 4),
		lab.Gauge(`jobsWaiting{queue="mail"}`, 20), lab.Gauge(`jobsWaiting{queue="post"}`, 7), lab.Gauge(`disk_free{mount="/"}`, 1),
	)
	all.install(lab.AdapterOptions{Rules: shopRules})
	all.autoscaler("worker", followsMail())
	config := all.bellows.RulesPath

	for what, want := range map[string]struct {
		code  int
		parts []string
		// leadsTo is a part of what the suggested command prints, where that is explain.
		leadsTo string
	}{
		"pods/visits_total -l app=web":         {1, []string{"renames the series visits_total", "pods/visits_per_second -n shop -l app=web"}, pod + " = 2"},
		"pods/visits_per_secnod":               {1, []string{"similar name: pods/visits_per_second"}, pod + " = 2"},
		"pods/jobsWaiting":                     {1, []string{"as external/jobsWaiting", "type: External"}, "a caller gets 27"},
		"external/visits_per_second":           {1, []string{"as pods/visits_per_second", "type: Pods"}, pod + " = 2"},
		"pods/SESSIONS":                        {1, []string{"another letter case: services/sessions", "type: Object"}, "web = 3"},
		"pods/threads":                         {1, []string{"rules[2] (line 9) does not serve it", "kubernetes_namespace: {resource: namespace}"}, ""},
		"pods/ordres_total":                    {1, []string{`the backend has the series orders_total{k8s_namespace="shop"`}, ""},
		"pods/disk_free":                       {1, []string{"serve it as an external metric", "namespaced: false"}, ""},
		"pods/zebras":                          {1, []string{"no recent series has the name zebras", "pods/visits_per_second", "Next: bellows check"}, ""},
		"pods/visits_per_second -l a=b":        {1, []string{"Next: kubectl get pods -n shop --show-labels"}, ""},
		"pdos/sessions":                        {2, []string{"kubectl api-resources"}, ""},
		"hpa/worker":                           {2, []string{"it is an Autoscaler. Next: bellows explain autoscaler/worker -n shop"}, ""},
		"external/jobswaiting -l queue=mail":   {0, []string{"the selector queue=mail has no effect", "a caller gets 27"}, ""},
		"services/web/sessions -l app=nothing": {0, []string{"the selector app=nothing has no effect"}, ""},
		"namespaces/shop/sessions":             {0, []string{"a caller gets 3"}, ""},
	} {
		t.Run(what, func(t *testing.T) {
			c := all.in(t, all.namespace)
			out, code := c.explain(config, what)
			assert.Equal(t, want.code, code)
			c.assertPrints(out, want.parts...)
			assert.Equal(t, code == 1, strings.Contains(out, "\nNext: "))
			if want.leadsTo != "" {
				out, code = c.command(strings.Fields(nextCommand.FindStringSubmatch(out)[1])...)
				assert.Zero(t, code, out)
				c.assertPrints(out, want.leadsTo)
			}
		})
	}

	t.Run("the rule that it proposes serves the series", func(t *testing.T) {
		c := all.in(t, all.namespace)
		out, _ := c.explain(config, "pods/orders_total")
		proposed := regexp.MustCompile(`(?m)^ {14}([- ] .*)$`).FindAllStringSubmatch(out, -1)
		require.Len(t, proposed, 3)
		writeFile(t, config, "rules:\n"+proposed[0][1]+"\n"+proposed[1][1]+"\n"+proposed[2][1]+"\n")
		c.awaitValues(c.Config, customAPI+"/namespaces/$NS/pods/*/orders_total", map[string]string{pod: "5"})
		_, code := c.explain(config, "pods/orders_total")
		assert.Zero(t, code)
	})
}

func TestExplainAnswersForWhatTheHPAGets(t *testing.T) {
	c := shared(t)
	c.deployment("web", 1)
	c.write(backlog("mail", 20), lab.Gauge(`unserved{namespace="$NS",queue="mail"}`, 9))
	c.hpa("web", "maxReplicas: 1, metrics: ["+onBacklog("mail")+"]")
	c.hpa("other", "maxReplicas: 1, metrics: ["+strings.Replace(onBacklog("mail"), "backlog", "unserved", 1)+"]")
	c.awaitValues(c.Config, backlogPath, map[string]string{"queue=mail": "20"})
	// The provider that is registered runs the standard rules, and so is another one than these describe.
	rulesFor := func(series string) string {
		return c.file("externalRules: [{seriesQuery: " + series + ", resources: {template: <<.Resource>>}, " +
			"metricsQuery: '2 * sum(<<.Series>>{<<.LabelMatchers>>})'}]")
	}

	out, code := c.explain(rulesFor("unserved"), "hpa/other")
	assert.Equal(t, 1, code)
	c.assertPrints(out, "the HPA gets NO value from Service kube-system/adapter", "NOT what the rules below give (18)",
		`empty at the step "provider"`, "Next: kubectl")

	out, code = c.explain(rulesFor("backlog"), "hpa/web")
	assert.Zero(t, code)
	c.assertPrints(out, "the HPA gets 20 from", "NOT what the rules below give (40)")

	out, code = c.explain(rulesFor("unserved"), "hpa/web")
	assert.Zero(t, code, "the HPA has its value, whatever these rules lack")
	c.assertPrints(out, "the HPA gets 20 from")

	out, code = c.command("explain", "hpa/other", "-n", c.namespace)
	assert.Equal(t, 1, code)
	c.assertPrints(out, "Next: kubectl exec -n kube-system service/adapter -- bellows explain hpa/other -n $NS")
}

func TestExplainSuggestsNoCommandWithCredentialsInIt(t *testing.T) {
	c := shared(t)
	url := strings.Replace(c.Prometheus.URL, "//", "//user:hunter2@", 1)
	out, code := c.command("explain", "pods/zebras", "--config", c.bellows.RulesPath, "--prometheus-url", url, "--prometheus-header", "X-Key=hunter2")
	assert.Equal(t, 1, code)
	assert.Regexp(t, `\nNext: bellows check \S+ --prometheus-header=X-Key=VALUE --prometheus-url=URL\n`, out)
}
