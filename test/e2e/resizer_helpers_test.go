package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// workloadWith is a Deployment with the given containers. more is further entries of the pod's spec.
func workloadWith(name string, replicas int, containers, more string) string {
	manifest, _, _ := strings.Cut(workload("Deployment", name, replicas), "    spec: {containers")
	return manifest + fmt.Sprintf("    spec: {containers: [%s], %s}\n", containers, more)
}

func resizerManifest(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: autoscaling.bellows.io/v1alpha1, kind: Resizer, metadata: {name: %s},
  spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}, %s}}`, name, spec)
}

// resizer applies a Resizer for the Deployment of the same name. spec is the inside of a YAML flow mapping.
func (c *cluster) resizer(name, spec string) {
	c.t.Helper()
	c.apply(resizerManifest(name, spec))
}

// firstWithResize is the first Kubernetes that resizes running pods.
const firstWithResize = "1.33"

// resizingLab skips the test on a Kubernetes that cannot resize.
func resizingLab(t *testing.T, controllers ...string) *cluster {
	needsKubernetes(t, firstWithResize, "resizing")
	return own(t, lab.Options{Resizes: true, Controllers: append(controllers, lab.Workloads)})
}

// usedBy is two days in which a container of a Deployment used 500m and 200Mi, and so should have 550m and 230Mi.
func (c *cluster) usedBy(deployment, container string) []lab.Series {
	use := func(time.Time) (float64, float64) { return 0.5, 200 << 20 }
	return lab.ContainerUsage(c.namespace, deployment+"-5d8f7c6b9d-b2b2b", container, time.Now().Add(-48*time.Hour), time.Now(), time.Minute, use)
}

func (c *cluster) pods(t require.TestingT, app string) []corev1.Pod {
	pods, err := c.Client.CoreV1().Pods(c.namespace).List(c.t.Context(), metav1.ListOptions{LabelSelector: "app=" + app})
	require.NoError(t, err)
	return pods.Items
}

// sizes has each pod's containers as "cpu memory" or, with limits, "cpu/limit memory/limit".
func (c *cluster) sizes(t require.TestingT, app string) (sizes []string) {
	for _, pod := range c.pods(t, app) {
		var parts []string
		for _, container := range append(pod.Spec.Containers, pod.Spec.InitContainers...) {
			for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
				request, limit := container.Resources.Requests[name], container.Resources.Limits[name]
				parts = append(parts, strings.TrimSuffix(request.String()+"/"+limit.String(), "/0"))
			}
		}
		sizes = append(sizes, strings.Join(parts, " "))
	}
	return sizes
}

func (c *cluster) awaitSizes(app string, want ...string) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) { assert.ElementsMatch(t, want, c.sizes(t, app), app) })
}

// awaitResizer waits for a condition, written as "ResizeLimited True NodeSize", and returns the status.
func (c *cluster) awaitResizer(name, want string) (status v1alpha1.ResizerStatus) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		status = getOwn[struct{ Status v1alpha1.ResizerStatus }](t, c, "namespaces/$NS/resizers/"+name).Status
		var conditions []string
		for _, condition := range status.Conditions {
			conditions = append(conditions, fmt.Sprint(condition.Type, " ", condition.Status, " ", condition.Reason))
		}
		assert.Contains(t, conditions, want, "%+v", status)
	})
	return status
}

func (c *cluster) addNode(name, cpu string) {
	c.t.Helper()
	c.apply(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {allocatable: {cpu: %q, memory: 8Gi}}}`, name, cpu))
	c.kubectl("patch", "node", name, "--subresource=status", "--type=merge", fmt.Sprintf(`-p={"status":{"allocatable":{"cpu":%q,"memory":"8Gi"}}}`, cpu))
}

func (c *cluster) registerWebhook(port int) {
	c.t.Helper()
	c.apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: bellows}, webhooks: [
  {name: resizer.autoscaling.bellows.io, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore,
   clientConfig: {url: "https://%s/size-pod", caBundle: %s}, rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}]}`,
		lab.Address(port), base64.StdEncoding.EncodeToString([]byte(readFile(c.t, c.Config.CAFile)))))
}

// oomKill has a pod's status show that its first container has just been killed, after running for a time.
func (c *cluster) oomKill(pod string, ranFor time.Duration) {
	c.t.Helper()
	now := time.Now().UTC()
	c.kubectl("patch", "pod", pod, "--subresource=status", "--type=json", fmt.Sprintf(`-p=[{"op": "add", "path": "/status/containerStatuses/0/lastState",
  "value": {"terminated": {"reason": "OOMKilled", "exitCode": 137, "startedAt": %q, "finishedAt": %q}}}]`,
		now.Add(-ranFor).Format(time.RFC3339), now.Format(time.RFC3339)))
}
