package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

func reserveManifest(name, spec string) string {
	return fmt.Sprintf("{apiVersion: autoscaling.bellows.io/v1alpha1, kind: NodeReserve, metadata: {name: %s}, spec: {%s}}", name, spec)
}

// onPool is a Deployment whose pods ask for a core each on one pool.
func onPool(name, pool string, replicas int) string {
	return workloadWith(name, replicas, "{name: app, image: none, resources: {requests: {cpu: 1, memory: 230Mi}}}",
		"terminationGracePeriodSeconds: 0, nodeSelector: {pool: "+pool+"}")
}

// pastOfPool is kube-state-metrics's series for a pool whose pods asked for so many cores, beside a DaemonSet's that do not count.
func pastOfPool(pool string, since time.Duration, cores func(time.Time) float64) []lab.Series {
	from, to := time.Now().Add(-since), time.Now()
	sampled := func(at func(time.Time) float64, format string) lab.Series {
		return lab.Sampled(strings.ReplaceAll(format, "POOL", pool), from, to, time.Minute, at)
	}
	one := func(time.Time) float64 { return 1 }
	return []lab.Series{
		sampled(cores, `kube_pod_container_resource_requests{resource="cpu",namespace="POOL",pod="all",node="POOL"}`),
		sampled(func(t time.Time) float64 { return float64(t.Minute()) }, `kube_pod_container_resource_requests{resource="cpu",namespace="POOL",pod="agent",node="POOL"}`),
		sampled(one, `kube_pod_info{namespace="POOL",pod="agent",created_by_kind="DaemonSet"}`),
		sampled(one, `kube_node_labels{node="POOL",label_pool="POOL"}`),
	}
}

func (c *cluster) reserve(t require.TestingT, name string) v1alpha1.NodeReserveStatus {
	return getOwn[v1alpha1.NodeReserve](t, c, "nodereserves/"+name).Status
}

// awaitReserve takes the state, the units that are held and those that are wanted, such as "Active 3 3".
func (c *cluster) awaitReserve(name, want string) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		status := c.reserve(t, name)
		assert.Equal(t, want, fmt.Sprint(status.State, " ", ptr.Deref(status.Units, 0), " ", ptr.Deref(status.WantedUnits, 0)), "%+v", status)
	})
}

// awaitPlaced waits until so many of a namespace's pods with a label have a node, and so many have none.
func (c *cluster) awaitPlaced(namespace, label string, placed, waiting int) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		for fields, want := range map[string]int{"spec.nodeName!=": placed, "spec.nodeName=": waiting} {
			pods, err := c.Client.CoreV1().Pods(namespace).List(c.t.Context(), metav1.ListOptions{LabelSelector: label, FieldSelector: fields})
			require.NoError(t, err)
			assert.Equal(t, want, len(pods.Items), fields)
		}
	})
}

func TestPlaceholdersHoldRoomUntilRealPodsNeedIt(t *testing.T) {
	c := own(t, lab.Options{NoCRD: true, Scheduler: true, Controllers: []string{lab.Workloads}})
	// Ten pods come at once each half hour, which only a reserve of ten can take.
	steps := func(at time.Time) float64 { return float64(1 + 10*(at.Minute()/15%2)) }
	require.NoError(t, c.Prometheus.WritePast(t.Context(), pastOfPool("a", 6*time.Hour, steps)...))
	c.addNode("one", "1")
	c.kubectl("label", "node", "one", "pool=a")
	c.kubectl("patch", "node", "one", "--subresource=status", "--type=merge", `-p={"status":{"allocatable":{"cpu":"1","pods":"50"}}}`)
	c.kubectl("taint", "node", "one", "node.kubernetes.io/not-ready-")
	c.helmInstall("bellows", c.valuesFile("{nodeReserve: {enabled: true}, nodeSelector: {pool: elsewhere}, autoscaler: {namespaces: [shop]}}"))
	const placeholders, spec = "autoscaling.bellows.io/node-reserve", "nodeSelector: {pool: a}, unit: {cpu: 1}, "

	for state, fields := range map[string]string{
		"NoNodes": "nodeSelector: {pool: typo}, unit: {cpu: 1}", "UnitTooLarge": "unit: {cpu: 64}", "Invalid": "unit: {memory: 512m}",
	} {
		c.apply(reserveManifest(strings.ToLower(state), fields+", maxUnits: 5"))
		c.awaitReserve(strings.ToLower(state), state+" 0 0")
		out, code := c.command("explain", "nodereserve/"+strings.ToLower(state))
		assert.Contains(t, out, "Stuck: ")
		assert.Equal(t, 1, code)
	}
	c.apply(reserveManifest("a", spec+"maxUnits: 20, mode: DryRun"))
	c.awaitReserve("a", "DryRun 0 10")
	assert.Equal(t, "deployment.apps/bellows\n", c.kubectl("get", "deployments", "--namespace="+releaseNamespace, "--output=name"))

	c.kubectl("patch", "node", "one", "--subresource=status", "--type=merge", `-p={"status":{"allocatable":{"cpu":"4"}}}`)
	c.apply(reserveManifest("a", spec+"maxUnits: 4"))
	c.awaitReserve("a", "AtMaximum 4 4")
	c.awaitPlaced(releaseNamespace, placeholders, 4, 0)
	c.apply(onPool("web", "a", 3))
	c.awaitPlaced(c.namespace, "app=web", 3, 0)
	c.awaitPlaced(releaseNamespace, placeholders, 1, 3)
	c.eventually(func(t *assert.CollectT) {
		assert.EqualValues(t, 3, c.ownMetric(t, c.bellows, "bellows_node_reserve_requested_units", "name", "a"), "placeholders are no demand")
		assert.Equal(t, "0%", c.reserve(t, "a").Waited)
	})
	assert.Contains(t, c.succeeds("explain", "nodereserve/a"), "0 of 3 new pods waited")
	assert.Regexp(t, `it\s+holds\s+room\s+for\s+a\s+NodeReserve`, c.succeeds("review", "-n", releaseNamespace, "--prometheus-url", c.Prometheus.URL))
	c.apply(reserveManifest("a", spec+"maxUnits: 4, via: CapacityBuffer"))
	c.awaitReserve("a", "CannotHold 4 0")
	c.awaitPlaced(releaseNamespace, placeholders, 1, 3)
	c.assertNothingForbidden()

	// The next leader has no history, and lowers nothing but for the maximum.
	c.succeeds("pause", "-A")
	c.apply(reserveManifest("a", spec+"maxUnits: 3"))
	c.eventually(func(t *assert.CollectT) { assert.Less(t, ptr.Deref(c.reserve(t, "a").WantedUnits, 4), int32(4)) })
	assert.EqualValues(t, 4, *c.reserve(t, "a").Units)
	c.Prometheus.Kill()
	c.bellows.Signal(syscall.SIGTERM)
	c.start(lab.AdapterOptions{Args: []string{
		"--leader-election-namespace=" + releaseNamespace, "--node-reserve", "--node-reserve-image=none", "--node-reserve-priority-class=bellows-placeholder",
	}})
	c.succeeds("resume", "-A")
	c.awaitReserve("a", "Holding 3 3")
	assert.Equal(t, "0%", c.reserve(t, "a").Waited)

	c.kubectl("delete", "nodereserve", "a")
	c.awaitPlaced(releaseNamespace, placeholders, 0, 0)
}
