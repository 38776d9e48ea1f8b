package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const replyStart = `{"status":"success","data":{"resultType":"vector","result":[`

func cutOff(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.Header().Set("Content-Length", "1000")
	_, _ = io.WriteString(w, replyStart)
}

func endless(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	rows := bytes.Repeat([]byte(`{"metric":{},"value":[1,"0"]},`), 2000)
	for _, err := io.WriteString(w, replyStart); err == nil; {
		_, err = w.Write(rows)
	}
}

// emptied is a fault that answers from a Prometheus which has lost its data.
func (c *cluster) emptied() lab.Fault {
	empty, err := c.StartPrometheus(c.t.Context(), lab.PrometheusOptions{})
	require.NoError(c.t, err)
	target, err := url.Parse(empty.URL)
	require.NoError(c.t, err)
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}
}

func (c *cluster) assertAPIServicesAreAvailable() {
	c.t.Helper()
	assert.Equal(c.t, "True True True True", c.kubectl(append([]string{"get", "apiservices", "-o", `jsonpath={.items[*].status.conditions[?(@.type=="Available")].status}`}, allAPIServices...)...))
}

func (c *cluster) assertANamespaceCanBeDeleted() {
	doomed := c.in(c.t, "")
	doomed.webPods()
	require.NoError(c.t, c.Client.CoreV1().Namespaces().Delete(c.t.Context(), doomed.namespace, metav1.DeleteOptions{}))
	c.eventually(func(t *assert.CollectT) {
		_, err := c.Client.CoreV1().Namespaces().Get(c.t.Context(), doomed.namespace, metav1.GetOptions{})
		assert.True(t, apierrors.IsNotFound(err), "the namespace is still there")
	})
}

func TestPrometheusFaultsScaleNothingDown(t *testing.T) {
	const window, behavior = 5 * time.Second, "behavior: {scaleDown: {stabilizationWindowSeconds: 5}}"
	p := startPair(t)
	specs := map[string]string{"queue": followsMail(behavior), "pods": "maxReplicas: 10, metrics: [" + onLoad + "], " + behavior, "cpu": "maxReplicas: 10, metrics: [" + onCPU(50) + "], " + behavior}
	timelines, pods := map[string]*timeline{}, map[string][]string{}
	for name := range specs {
		pods[name], timelines[name] = p.deployment(name, 4), p.track(name)
	}
	restore := func() {
		p.write(backlog("mail", 40))
		p.writeLoad(10, pods["pods"]...)
		for _, pod := range pods["cpu"] {
			p.write(usage(pod, "app", 0.1)...)
		}
		p.proxy.Inject(nil)
		for name, spec := range specs {
			p.autoscaler(name, spec)
			p.awaitCondition(name, "ScalingActive True ValidMetricFound")
		}
	}
	// endure lets a fault outlast the window.
	endure := func(cause string) {
		t.Helper()
		for name, source := range map[string]string{"queue": "External", "pods": "Pods", "cpu": "Resource"} {
			p.eventually(func(t *assert.CollectT) {
				assert.Contains(t, p.awaitCondition(name, "ScalingActive False FailedGet"+source+"Metric"), cause)
			})
		}
		time.Sleep(window + 2*time.Second)
		p.assertAPIServicesAreAvailable()
		for name, l := range timelines {
			counts, _ := l.read()
			require.Equal(t, []int{4}, counts, "%s, while Prometheus %s", name, cause)
		}
	}
	for cause, fault := range map[string]lab.Fault{
		"timed out":          lab.Hang,
		"(429":               lab.Answer(http.StatusTooManyRequests, ""),
		"(503":               lab.Answer(http.StatusServiceUnavailable, ""),
		"not a query result": lab.Answer(http.StatusOK, "<html>Sign in</html>"),
		"cut off":            cutOff,
		"partial response":   amend(`"isPartial":true`),
		"no value":           p.emptied(),
		// The size limit ends this reply, or on a busy machine the timeout does.
		"Prometheus": endless,
	} {
		restore()
		p.proxy.Inject(fault)
		endure(cause)
	}

	restore()
	for _, pod := range pods["pods"][1:] {
		p.write(lab.Gone(`load{namespace="$NS",pod="` + pod + `"}`))
	}
	p.writeLoad(1, pods["pods"][0])
	p.staysAt("pods", 4, window+fewPasses)

	restore()
	p.Prometheus.Kill()
	endure("(502")
	p.assertANamespaceCanBeDeleted()
	p.restartBoth()
	endure("(502")
	p.assertANamespaceCanBeDeleted()

	// It comes back with a low reading. The outage has not used up the window.
	p.proxy.Inject(lab.Answer(http.StatusBadGateway, ""))
	require.NoError(t, p.Prometheus.Start())
	require.NoError(t, p.Prometheus.AwaitReady(t.Context()))
	p.write(backlog("mail", 10))
	back := time.Now()
	p.proxy.Inject(nil)
	p.awaitCounts(timelines["queue"], 4, 1)
	_, times := timelines["queue"].read()
	assert.Greater(t, times[1].Sub(back), window-time.Second)
	p.assertWritesCameFrom(map[*lab.Adapter]int{p.leader(): 1})
}
