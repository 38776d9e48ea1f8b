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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const withScale = "scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}"

// totalReplicas adds up the counts of the namespace's Deployments.
func (c *cluster) totalReplicas(t require.TestingT) (total int) {
	deployments, err := c.Client.AppsV1().Deployments(c.namespace).List(c.t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	for _, d := range deployments.Items {
		total += int(*d.Spec.Replicas)
	}
	return total
}

func (c *cluster) assertNoWarnings() {
	c.t.Helper()
	assert.Empty(c.t, c.kubectl("get", "events", "--field-selector=type=Warning", "-o", "jsonpath={.items[*].message}"))
}

// Both queues here hold far more than a timeout's worth of work.
func TestQueuesMakeDecisionsLaterAndFailNothing(t *testing.T) {
	const count = 40
	c := own(t, lab.Options{})
	backend := c.proxy()
	backend.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/query") {
			time.Sleep(2500 * time.Millisecond)
		}
		next.ServeHTTP(w, r)
	})
	for i := range count {
		name := fmt.Sprint("q", i)
		c.apply(workload("Deployment", name, 1))
		c.write(backlog(name, 20))
		c.autoscaler(name, "maxReplicas: 10, fallback: {replicas: 9}, metrics: ["+onBacklog(name)+"]")
	}
	args := []string{"--prometheus-timeout=8s", "--autoscaler-qps=4"}
	c.install(lab.AdapterOptions{Rules: standardRules(t), PrometheusURL: backend.URL, Args: args})

	c.eventually(func(t *assert.CollectT) {
		assert.Positive(t, c.ownMetric(t, c.bellows, "bellows_autoscaler_condition", "condition", "Late"))
	})
	c.eventually(func(t *assert.CollectT) { assert.Equal(t, 2*count, c.totalReplicas(t)) })
	time.Sleep(fewPasses)
	assert.Equal(t, 2*count, c.totalReplicas(t))
	assert.Zero(t, c.ownMetric(t, c.bellows, "bellows_autoscaler_scale_writes_total", "result", "failure"))
	assert.Zero(t, c.ownMetric(t, c.bellows, "bellows_autoscaler_condition", "condition", "Stuck"))
	c.assertNoWarnings()
}

func TestReadsOfOtherProvidersAreSharedAndTakeTurns(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	// This one stands where metrics-server and KEDA would. The one with the loop has no rules.
	c.install(lab.AdapterOptions{Rules: standardRules(t), Args: []string{"--autoscaler=false"}})
	api, kubeconfig := c.apiProxy()
	var usageReads, scaleReads atomic.Int32
	api.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/apis/metrics.k8s.io/v1beta1/namespaces/"):
			usageReads.Add(1)
		case strings.HasSuffix(r.URL.Path, "/scale"):
			scaleReads.Add(1)
		}
		next.ServeHTTP(w, r)
	})
	c.installCRD("example.com", "Rollout", "Namespaced", withScale)
	// The scale client cannot convert a selector with != in it.
	c.apply(`{apiVersion: example.com/v1, kind: Rollout, metadata: {name: web}, spec: {replicas: 1}, status: {selector: "app=web,track!=canary"}}`)
	c.write(backlog("mail", 10))
	c.autoscaler("web", followsMail("scaleTargetRef: {apiVersion: example.com/v1, kind: Rollout, name: web}"))
	for i := range 10 {
		name := fmt.Sprint("cpu", i)
		c.write(usage(c.deployment(name, 1)[0], "app", 0.1)...)
		c.autoscaler(name, "maxReplicas: 9, metrics: ["+onCPU(50)+"]")
	}
	// One round of this namespace's reads takes over three minutes.
	noisy := c.in(t, "noisy")
	for i := range 30 {
		var metrics []string
		for j := range 64 {
			metrics = append(metrics, onBacklog(fmt.Sprint("q", i, "-", j)))
		}
		noisy.apply(workload("Deployment", fmt.Sprint("n", i), 0))
		noisy.autoscaler(fmt.Sprint("n", i), "minReplicas: 0, maxReplicas: 9, zero: {wake: Always}, metrics: ["+strings.Join(metrics, ",")+"]")
	}
	c.start(lab.AdapterOptions{Args: []string{"--lister-kubeconfig=" + kubeconfig, "--autoscaler-qps=10"}})
	c.awaitCondition("cpu9", "ScalingActive True ValidMetricFound")
	c.awaitCondition("web", "ScalingActive True ValidMetricFound")

	usageReads.Store(0)
	scaleReads.Store(0)
	time.Sleep(14 * time.Second)
	assert.LessOrEqual(t, usageReads.Load(), int32(2), "ten Autoscalers share one read in 15 s")
	assert.LessOrEqual(t, scaleReads.Load(), int32(4), "one reading in 15 s, of two requests for this selector")

	c.write(backlog("mail", 30))
	c.eventually(func(t *assert.CollectT) {
		assert.Equal(t, "3", c.kubectl("get", "rollout", "web", "-o", "jsonpath={.spec.replicas}"))
	})
	c.assertNoWarnings()
}
