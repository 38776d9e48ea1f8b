package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// adapterRelease is the pod that prometheus-adapter's chart 5.3.0 runs, with two flags that values
// files still pass though that adapter has dropped them. It takes the port and the Prometheus URL.
const adapterRelease = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: adapter}
spec:
  selector: {matchLabels: {app: adapter}}
  template:
    metadata: {labels: {app: adapter}}
    spec:
      serviceAccountName: adapter
      volumes: [{name: config, configMap: {name: adapter}}]
      containers:
      - name: adapter
        image: bellows
        args: [/adapter, --secure-port=%[1]d, --cert-dir=/tmp/cert, "--prometheus-url=%[2]s", --metrics-relist-interval=1m, --v=4,
               --config=/etc/adapter/config.yaml, --logtostderr=true, --stderrthreshold=INFO]
        ports: [{name: https, containerPort: %[1]d}]
        livenessProbe: {httpGet: {path: /healthz, port: https, scheme: HTTPS}}
        readinessProbe: {httpGet: {path: /healthz, port: https, scheme: HTTPS}}
        volumeMounts: [{name: config, mountPath: /etc/adapter/}]
`

// grantAdapterRights gives an account all that the same chart does: nothing on Autoscalers, Leases or /scale.
func (c *cluster) grantAdapterRights(account string) {
	c.kubectl("create", "serviceaccount", account)
	c.apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: adapter}
rules:
- {apiGroups: [""], resources: [configmaps, namespaces, pods, services], verbs: [get, list, watch]}
- {apiGroups: [custom.metrics.k8s.io], resources: ["*"], verbs: ["*"]}`)
	subject := "--serviceaccount=" + c.namespace + ":" + account
	c.kubectl("create", "clusterrolebinding", "adapter", "--clusterrole=adapter", subject)
	c.kubectl("create", "clusterrolebinding", "adapter-auth", "--clusterrole=system:auth-delegator", subject)
	c.kubectl("create", "rolebinding", "adapter-auth", "--namespace=kube-system", "--role=extension-apiserver-authentication-reader", subject)
}

func TestImageSwapServesHPAsWithAnIdleLoop(t *testing.T) {
	c := own(t, lab.Options{NoCRD: true, Controllers: []string{lab.Workloads, lab.StockHPA}}).in(t, "ns1")
	c.writeIstioTraffic()
	c.apply(labelledService)
	c.grantAdapterRights("adapter")
	c.kubectl("create", "configmap", "adapter", "--from-file=config.yaml=testdata/istio.yaml")
	c.apply(fmt.Sprintf(adapterRelease, lab.FreePort(), c.Prometheus.URL))
	c.bellows = c.runPod("ns1", "adapter")
	require.NoError(t, c.Register(t.Context(), c.bellows.Port, lab.CustomV1beta1))

	c.awaitValues(c.Config, customAPI+"/namespaces/ns1/services/*/requests_per_second?labelSelector=tier%3Dfront", map[string]string{"svc1": "34857m"})
	c.deployment("web", 1)
	c.hpa("web", acceptanceSpec)
	c.awaitReplicas("web", 7)
	// Long enough for the loop to have looked for its CRD and rights twice more.
	c.staysAt("web", 7, 11*time.Second)

	var idle, unserved []string
	for line := range strings.Lines(c.bellows.Log()) {
		switch {
		case strings.Contains(line, "autoscaler is idle"):
			idle = append(idle, line)
		case strings.Contains(line, "MetricRules are not served"):
			unserved = append(unserved, line)
		default:
			assert.NotContains(t, line, denial)
		}
	}
	assert.Len(t, unserved, 1)
	require.Len(t, idle, 1)
	assert.Contains(t, idle[0], "CRD")
	for _, flag := range []string{"logtostderr", "stderrthreshold"} {
		assert.Contains(t, c.bellows.Log(), "--"+flag+" has been deprecated")
	}
}
