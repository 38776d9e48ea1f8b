package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	acceptancePath = customAPI + "/namespaces/ns1/services/svc1/requests_per_second"
	// The value beside averageValue is the dummy that people add to quiet Argo CD.
	acceptanceSpec = `minReplicas: 1, maxReplicas: 20, metrics: [{type: Object, object: {
  describedObject: {apiVersion: v1, kind: Service, name: svc1}, metric: {name: requests_per_second},
  target: {type: AverageValue, averageValue: "5", value: "1"}}}]`
)

// writeIstioTraffic reports 34.857 requests a second to svc1 in ns1, from both sides.
func (c *cluster) writeIstioTraffic() {
	for _, reporter := range []string{"source", "destination"} {
		const series = `istio_requests_total{reporter=%q,destination_service_namespace="ns1",destination_service_name="svc1",response_code=%q}`
		c.write(lab.Counter(fmt.Sprintf(series, reporter, "200"), 34), lab.Counter(fmt.Sprintf(series, reporter, "500"), 0.857))
	}
}

func TestIstioTrafficScalesADeployment(t *testing.T) {
	c := shared(t).in(t, "ns1")
	c.writeIstioTraffic()
	c.awaitValues(c.Config, acceptancePath, map[string]string{"svc1": "34857m"})
	raw := c.kubectl("get", "--raw", acceptancePath)
	for _, part := range []string{`"kind":"MetricValueList"`, `"kind":"Service","namespace":"ns1","name":"svc1","apiVersion":"/v1"`, `"value":"34857m"`} {
		assert.Contains(t, raw, part)
	}
	assert.Equal(t, map[string]string{"svc1": "34857m"}, values(t, c.get(c.Config, strings.Replace(acceptancePath, "v1beta1", "v1beta2", 1))))

	for _, name := range []string{"dummy", "plain", "stock"} {
		c.deployment(name, 1)
	}
	c.autoscaler("dummy", acceptanceSpec)
	c.autoscaler("plain", strings.Replace(acceptanceSpec, `, value: "1"`, "", 1))
	c.hpa("stock", acceptanceSpec)
	for _, name := range []string{"dummy", "plain", "stock"} {
		c.awaitReplicas(name, 7)
	}

	c.awaitCondition("dummy", "AbleToScale True ReadyForNewScale")
	c.awaitCondition("dummy", "ScalingActive True ValidMetricFound")
	c.awaitCondition("dummy", "ScalingLimited False DesiredWithinRange")
	assert.Contains(t, c.awaitEvent("dummy", "SuccessfulRescale").Message, "New size: 4; reason: requests_per_second of Service/svc1")
	c.eventually(func(t *assert.CollectT) { assert.EqualValues(t, 7, c.status(t, "dummy").CurrentReplicas) })
	ours := strings.Split(c.kubectl("get", "autoscalers", "dummy"), "\n")
	stock := strings.Split(c.kubectl("get", "hpa", "stock"), "\n")
	assert.Equal(t, strings.Fields(stock[0]), strings.Fields(strings.Replace(ours[0], "STATE", "", 1)), "the HPA's columns, and one more")
	assert.Equal(t, []string{"dummy", "Deployment/dummy", "4.98/5", "(avg)", "1", "20", "7"}, strings.Fields(ours[1])[:7])
}

func TestDiscoveryOpenAPIAndHealth(t *testing.T) {
	c := shared(t)
	c.write(lab.Gauge(`load{namespace="$NS",pod="a"}`, 1), backlog("mail", 1))
	c.awaitValues(c.Config, customAPI+"/namespaces/$NS/pods/a/load", map[string]string{"a": "1"})
	c.awaitValues(c.Config, externalAPI+"/namespaces/$NS/backlog", map[string]string{"queue=mail": "1"})
	for path, want := range map[string]string{
		customAPI:                             `{"name":"pods/load","singularName":"","namespaced":true,"kind":"MetricValueList","verbs":["get"]}`,
		"/apis/custom.metrics.k8s.io/v1beta2": `{"name":"namespaces/load","singularName":"","namespaced":false,`,
		externalAPI:                           `{"name":"backlog","singularName":"","namespaced":true,"kind":"ExternalMetricValueList","verbs":["get"]}`,
		"/apis/metrics.k8s.io":                `"preferredVersion":{"groupVersion":"metrics.k8s.io/v1beta1"`,
		"/openapi/v2":                         "io.k8s.metrics.pkg.apis.metrics.v1beta1.PodMetrics",
		"/openapi/v3/apis/custom.metrics.k8s.io/v1beta2":   "MetricValueList",
		"/openapi/v3/apis/external.metrics.k8s.io/v1beta1": "ExternalMetricValueList",
		"/openapi/v3/apis/metrics.k8s.io/v1beta1":          "NodeMetrics",
		"/healthz": "ok", "/livez": "ok", "/readyz": "ok",
	} {
		reply := c.get(c.bellows.Config, path)
		require.NoError(t, reply.Err(), path)
		assert.Contains(t, reply.Body, want, path)
	}
	// A group that the API server's own discovery calls stale would block namespace deletion.
	c.eventually(func(t *assert.CollectT) {
		_, _, err := c.Client.Discovery().ServerGroupsAndResources()
		assert.NoError(t, err)
	})
}
