package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	// patience is how long something that must happen may take on a busy machine.
	patience = 90 * time.Second
	poll     = 200 * time.Millisecond

	customAPI   = "/apis/custom.metrics.k8s.io/v1beta1"
	externalAPI = "/apis/external.metrics.k8s.io/v1beta1"
)

// in returns the cluster as seen by a subtest, or from another namespace, which it makes. "" is a new one.
func (c *cluster) in(t *testing.T, namespace string) *cluster {
	if namespace == "" {
		namespace = "test-" + rand.String(6)
	}
	next := &cluster{Lab: c.Lab, t: t, namespace: namespace, bellows: c.bellows}
	next.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}`)
	return next
}

// expand puts the test's namespace in place of $NS.
func (c *cluster) expand(text string) string { return strings.ReplaceAll(text, "$NS", c.namespace) }

func (c *cluster) apply(manifests string) {
	c.t.Helper()
	require.NoError(c.t, c.Apply(c.t.Context(), c.namespace, c.expand(manifests)))
}

func (c *cluster) kubectl(args ...string) string {
	c.t.Helper()
	out, err := c.Command(c.t.Context(), "kubectl", append([]string{"--namespace", c.namespace}, args...)...)
	require.NoError(c.t, err)
	return out
}

// write lets a series' last value stand over a whole second of the clock, as a scraped one does. Bellows reads the
// past by the second, and holds the count if a value that it has seen is not there.
func (c *cluster) write(series ...lab.Series) {
	c.t.Helper()
	for i := range series {
		series[i].Name = c.expand(series[i].Name)
		if at, wasWritten := c.written.Load(series[i].Name); wasWritten {
			time.Sleep(time.Until(at.(time.Time).Truncate(time.Second).Add(time.Second + 5*time.Millisecond)))
		}
	}
	require.NoError(c.t, c.Prometheus.Write(c.t.Context(), series...))
	for _, one := range series {
		c.written.Store(one.Name, time.Now())
	}
}

func (c *cluster) get(from *rest.Config, path string) lab.Reply {
	return lab.Get(c.t.Context(), from, c.expand(path))
}

func (c *cluster) eventually(check func(t *assert.CollectT)) {
	c.t.Helper()
	require.EventuallyWithT(c.t, check, patience, poll)
}

// receive waits for a value, or for the channel to be closed.
func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		require.FailNow(t, "nothing came in time")
	}
	return value
}

// values returns a metrics API reply's quantities, by object or by the labels of an external item.
func values(t require.TestingT, reply lab.Reply) map[string]string {
	require.NoError(t, reply.Err())
	var list struct {
		Items []struct {
			DescribedObject struct{ Name string }
			MetricLabels    map[string]string
			Value           string
		}
	}
	require.NoError(t, json.Unmarshal([]byte(reply.Body), &list))
	found := map[string]string{}
	for _, item := range list.Items {
		key := item.DescribedObject.Name
		if key == "" {
			key = strings.TrimPrefix(metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: item.MetricLabels}), "<none>")
		}
		found[key] = item.Value
	}
	require.Len(t, found, len(list.Items), "an item is there twice")
	return found
}

func (c *cluster) awaitValues(from *rest.Config, path string, want map[string]string) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) { assert.Equal(t, want, values(t, c.get(from, path))) })
}

// workload is the manifest of a workload whose pods carry app=name, and request 200m and 100Mi.
func workload(kind, name string, replicas int) string {
	version, selector := "apps/v1", "{matchLabels: {app: "+name+"}}"
	if kind == "ReplicationController" {
		version, selector = "v1", "{app: "+name+"}"
	}
	return fmt.Sprintf(`
apiVersion: %s
kind: %s
metadata: {name: %s}
spec:
  replicas: %d
  selector: %s
  template:
    metadata: {labels: {app: %[3]s}}
    spec: {containers: [{name: app, image: none, resources: {requests: {cpu: 200m, memory: 100Mi}}}]}
`, version, kind, name, replicas, selector)
}

// deployment makes a Deployment, and returns its pods' names once they run.
func (c *cluster) deployment(name string, replicas int) []string {
	c.t.Helper()
	c.apply(workload("Deployment", name, replicas))
	return c.awaitPods(name, replicas)
}

func (c *cluster) awaitPods(app string, count int) (names []string) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		names = c.runningPods(t, app)
		assert.Len(t, names, count)
	})
	return names
}

func (c *cluster) runningPods(t require.TestingT, app string) (names []string) {
	pods, err := c.Client.CoreV1().Pods(c.namespace).List(c.t.Context(), metav1.ListOptions{LabelSelector: "app=" + app, FieldSelector: "status.phase=Running"})
	require.NoError(t, err)
	for _, pod := range pods.Items {
		names = append(names, pod.Name)
	}
	return names
}

// autoscaler applies an Autoscaler for the Deployment of the same name. spec is the inside of a YAML flow mapping.
func (c *cluster) autoscaler(name, spec string) {
	c.t.Helper()
	c.apply(scalerManifest(v1alpha1.GroupVersion.String(), v1alpha1.Kind, name, name, spec))
}

// hpa is autoscaler for an HPA.
func (c *cluster) hpa(name, spec string) {
	c.t.Helper()
	c.apply(scalerManifest("autoscaling/v2", "HorizontalPodAutoscaler", name, name, spec))
}

func scalerManifest(apiVersion, kind, name, deployment, spec string) string {
	if !strings.Contains(spec, "scaleTargetRef") {
		spec = fmt.Sprintf("scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %s}, %s", deployment, spec)
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", apiVersion, kind, name, spec)
}

// onBacklog is a metric that asks for one replica for each 10 in the queue.
func onBacklog(queue string) string {
	return fmt.Sprintf(`{type: External, external: {metric: {name: backlog, selector: {matchLabels: {queue: %s}}}, target: {type: AverageValue, averageValue: "10"}}}`, queue)
}

func backlog(queue string, depth float64) lab.Series {
	return lab.Gauge(fmt.Sprintf(`backlog{namespace="$NS",queue=%q}`, queue), depth)
}

func (c *cluster) replicas(t require.TestingT, deployment string) int {
	scale, err := c.Client.AppsV1().Deployments(c.namespace).GetScale(c.t.Context(), deployment, metav1.GetOptions{})
	require.NoError(t, err)
	return int(scale.Spec.Replicas)
}

func (c *cluster) awaitReplicas(deployment string, want int) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) { assert.Equal(t, want, c.replicas(t, deployment)) })
}

// staysAt checks that a count holds for a while.
func (c *cluster) staysAt(deployment string, want int, during time.Duration) {
	c.t.Helper()
	for end := time.Now().Add(during); time.Now().Before(end); time.Sleep(poll) {
		require.Equal(c.t, want, c.replicas(c.t, deployment))
	}
}

func (c *cluster) scaleByHand(deployment string, replicas int) {
	c.t.Helper()
	patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas)
	_, err := c.Client.AppsV1().Deployments(c.namespace).Patch(c.t.Context(), deployment, types.MergePatchType, patch, metav1.PatchOptions{})
	require.NoError(c.t, err)
}

// getOwn reads an object of one of Bellows's kinds.
func getOwn[T any](t require.TestingT, c *cluster, path string) (object T) {
	reply := c.get(c.Config, "/apis/autoscaling.bellows.io/v1alpha1/"+path)
	require.NoError(t, reply.Err())
	require.NoError(t, json.Unmarshal([]byte(reply.Body), &object))
	return object
}

func (c *cluster) status(t require.TestingT, autoscaler string) v1alpha1.AutoscalerStatus {
	return getOwn[struct{ Status v1alpha1.AutoscalerStatus }](t, c, "namespaces/$NS/autoscalers/"+autoscaler).Status
}

// awaitCondition waits for a condition, written as "ScalingActive False FailedGetPodsMetric", and returns its message.
func (c *cluster) awaitCondition(autoscaler, want string) (message string) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		messages := map[string]string{}
		for _, condition := range c.status(t, autoscaler).Conditions {
			messages[fmt.Sprint(condition.Type, " ", condition.Status, " ", condition.Reason)] = condition.Message
		}
		assert.Contains(t, messages, want)
		message = messages[want]
	})
	return message
}

// awaitEvent waits for an event about an object, and returns it.
func (c *cluster) awaitEvent(object, reason string) (event corev1.Event) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		events, err := c.Client.CoreV1().Events(c.namespace).List(c.t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + object + ",reason=" + reason})
		require.NoError(t, err)
		require.NotEmpty(t, events.Items)
		event = events.Items[0]
	})
	return event
}

// ownMetric reads one of a Bellows's own metrics.
func (c *cluster) ownMetric(t require.TestingT, a *lab.Adapter, name string, labels ...string) float64 {
	samples, err := a.Metrics(c.t.Context())
	require.NoError(t, err)
	return samples.Sum(name, labels...)
}
