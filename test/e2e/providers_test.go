package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// The other provider is a second Bellows, which is built on the same server library as KEDA's.
const otherProvidersRules = `
rules:
- {seriesQuery: 'load', name: {as: s0-load}, resources: {template: '<<.Resource>>'}, metricsQuery: 'sum(load{<<.LabelMatchers>>}) by (<<.GroupBy>>)'}
externalRules:
- {seriesQuery: 'lag', name: {as: s0-kafka}, resources: {template: '<<.Resource>>'}, metricsQuery: 'sum(lag{<<.LabelMatchers>>})'}
- {seriesQuery: 'lag', name: {as: backlog}, resources: {template: '<<.Resource>>'}, metricsQuery: 'vector(1000)'}
`

// This rule could give any name, as far as its text shows.
const anyNameRule = `{seriesQuery: '{__name__=~"back.*"}', resources: {template: '<<.Resource>>'}, metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>})'}`

const onKafka = `maxReplicas: 10, metrics: [{type: External, external: {metric: {name: s0-kafka}, target: {type: AverageValue, averageValue: "10"}}}]`

func lag(depth float64) lab.Series { return lab.Gauge(`lag{namespace="$NS"}`, depth) }

func TestOneAPIGroupHasSeveralProviders(t *testing.T) {
	c := own(t, lab.Options{NoCRD: true, Controllers: []string{lab.Workloads, lab.StockHPA}})
	c.write(backlog("mail", 20), lag(30), lab.Gauge(`load{namespace="$NS",service="api"}`, 5))
	other := c.sideAdapter(lab.AdapterOptions{Rules: otherProvidersRules})
	prometheus := c.proxy()
	// With no loop Bellows's own account may read no metric, so a provider answers only if it is shown the other's token.
	c.helmInstall("bellows", c.valuesFile(fmt.Sprintf(`
autoscaler: {enabled: false}
backends: [{name: default, url: %q, timeout: 2s}]
rules: {default: false, external: [%s]}
providers:
- {name: keda, group: external.metrics.k8s.io, url: %q, ca: %q, metrics: ['s[0-9]+-.*'], timeout: 2s}
- {name: rest, group: custom.metrics.k8s.io, url: %[3]q, ca: %[4]q}
`, prometheus.URL, anyNameRule, other.Config.Host, readFile(t, filepath.Join(c.Dir, "ca.crt")))))
	const kafka = externalAPI + "/namespaces/$NS/s0-kafka"
	assertListed := func(t assert.TestingT) {
		list := c.get(c.Config, externalAPI).Body
		assert.Equal(t, 1, strings.Count(list, `"backlog"`), list)
		assert.Contains(t, list, `"s0-kafka"`)
		assert.Contains(t, c.get(c.Config, customAPI).Body, `"services/s0-load"`)
	}
	c.eventually(func(t *assert.CollectT) { assertListed(t) })
	for _, api := range []string{customAPI, strings.Replace(customAPI, "v1beta1", "v1beta2", 1)} {
		c.awaitValues(c.Config, api+"/namespaces/$NS/services/api/s0-load", map[string]string{"api": "5"})
	}

	t.Log("The caller is authorized before anything is passed on")
	reader := c.account("reader", `{apiGroups: [external.metrics.k8s.io], resources: [s0-kafka], verbs: [list]}`)
	direct := withToken(c.Config, c.account("nobody", ""))
	direct.Host, direct.CAFile, direct.Insecure = "https://"+lab.Address(c.bellows.Port), "", true
	c.awaitValues(withToken(direct, reader), kafka, map[string]string{"": "30"})
	received := func() float64 { return c.ownMetric(t, other, "bellows_api_requests_total") }
	before := received()
	assert.Equal(t, http.StatusForbidden, c.get(direct, kafka).Status)
	assert.Equal(t, http.StatusForbidden, c.get(withToken(direct, reader), externalAPI+"/namespaces/default/s0-kafka").Status)
	assert.Equal(t, before, received())

	t.Log("A stock HPA scales on each provider")
	c.deployment("ours", 1)
	c.hpa("ours", followsMail())
	c.deployment("theirs", 1)
	c.hpa("theirs", onKafka)
	c.awaitReplicas("ours", 2)
	c.awaitReplicas("theirs", 3)
	out, code := c.command("check", c.bellows.RulesPath, "--cluster", "--prometheus-url="+c.Prometheus.URL)
	assert.Zero(t, code, out)
	c.assertPrints(out, "provider keda gets that name")
	out, code = c.command("explain", "hpa/theirs", "-n", c.namespace, "--config="+c.bellows.RulesPath, "--prometheus-url="+c.Prometheus.URL)
	assert.Zero(t, code, out)
	c.assertPrints(out, "provider keda gets that name")

	assert.EqualValues(t, 1, c.ownMetric(t, c.bellows, "bellows_provider_healthy", "provider", "keda"))

	t.Log("The other provider hangs")
	other.Signal(syscall.SIGSTOP)
	c.write(backlog("mail", 40), lag(50))
	c.awaitReplicas("ours", 4)
	c.eventually(func(t *assert.CollectT) {
		assert.Contains(t, c.kubectl("get", "hpa", "theirs", "-o", "yaml"), "provider keda")
		assert.Zero(t, c.ownMetric(t, c.bellows, "bellows_provider_healthy", "provider", "keda"))
	})
	assertListed(t)
	assert.Equal(t, 3, c.replicas(t, "theirs"))

	t.Log("Bellows's Prometheus hangs, also while Bellows starts")
	other.Signal(syscall.SIGCONT)
	prometheus.Inject(lab.Hang)
	c.awaitReplicas("theirs", 5)
	c.bellows.Kill()
	require.NoError(t, c.bellows.Start())
	c.write(lag(70))
	c.awaitReplicas("theirs", 7)
	assert.Equal(t, 4, c.replicas(t, "ours"))
	c.assertNothingForbidden()
}

func TestTheLoopReadsItsOwnRulesFirstAndThenTheAPIService(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	c.write(backlog("mail", 20), lag(30))
	c.install(lab.AdapterOptions{Rules: otherProvidersRules, Args: []string{"--autoscaler=false"}})
	prometheus := c.proxy()
	c.start(lab.AdapterOptions{Rules: "externalRules: [" + anyNameRule + "]", PrometheusURL: prometheus.URL})
	for name, spec := range map[string]string{"ours": followsMail(), "theirs": onKafka, "later": strings.Replace(onKafka, "s0-kafka", "backfill", 1)} {
		c.deployment(name, 1)
		c.autoscaler(name, spec)
	}
	c.awaitReplicas("ours", 2)
	c.awaitReplicas("theirs", 3)

	c.awaitCondition("later", "ScalingActive False FailedGetExternalMetric")
	c.write(lab.Gauge(`backfill{namespace="$NS"}`, 40))
	c.awaitReplicas("later", 4)

	// The other provider has a backlog too, of 1000. It must not stand in.
	prometheus.Inject(lab.Answer(http.StatusServiceUnavailable, ""))
	c.write(lag(50))
	c.awaitReplicas("theirs", 5)
	c.awaitCondition("ours", "ScalingActive False FailedGetExternalMetric")
	assert.Equal(t, 2, c.replicas(t, "ours"))

	prometheus.Inject(nil)
	c.bellows.Kill()
	c.write(backlog("mail", 40))
	c.awaitReplicas("ours", 4)
}
