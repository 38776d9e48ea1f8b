package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	nodeDelay, settling, waveLength = time.Minute, 4 * time.Minute, 20 * time.Minute
	// The wave asks for fewestPods to mostPods, at loadPerPod each. A node holds fixedUnits of them.
	fewestPods, mostPods, loadPerPod, fixedUnits = 6, 40, 10, 7
)

// startKarpenter gives each pool nodes of 8 cores that take nodeDelay to come.
func (c *cluster) startKarpenter(pools ...string) {
	karpenter, kwok := os.Getenv("BELLOWS_KARPENTER"), os.Getenv("BELLOWS_KWOK")
	c.kubectl("apply", "--server-side", "-f", filepath.Join(karpenter, "pkg/apis/crds"), "-f", filepath.Join(karpenter, "kwok/apis/crds"))
	c.kubectl("wait", "crds", "--all", "--for=condition=Established")
	c.apply(fmt.Sprintf("{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: slow}, spec: {nodeRegistrationDelay: %s}}", nodeDelay))
	for _, pool := range pools {
		c.apply(fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s}, spec: {
  disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 30s, budgets: [{nodes: 100%%}]},
  template: {metadata: {labels: {pool: %[1]s}}, spec: {nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: slow},
    requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c-8x-amd64-linux]},
                   {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}}}`, pool))
	}
	args := []string{"--kubeconfig=" + c.Kubeconfig, "--manage-nodes-with-annotation-selector=kwok.x-k8s.io/node=fake", "--node-lease-duration-seconds=40"}
	for _, stage := range []string{"node/fast/node-initialize", "node/heartbeat-with-lease/node-heartbeat-with-lease", "pod/fast/pod-ready", "pod/fast/pod-delete"} {
		args = append(args, "--config="+filepath.Join(kwok, "kustomize/stage", stage+".yaml"))
	}
	_, err := c.Run(filepath.Join(kwok, "bin/kwok"), nil, args...)
	require.NoError(c.t, err)
	_, err = c.Run(filepath.Join(karpenter, "bin/karpenter"), []string{"KUBECONFIG=" + c.Kubeconfig}, "--disable-leader-election", "--feature-gates=CapacityBuffer=true")
	require.NoError(c.t, err)
}

// wavePool is one way to meet the wave, on a pool and with a Deployment of its name, and what came of it.
type wavePool struct {
	name string
	// waits has those of the pods that the wave brought.
	waits                   map[types.UID]time.Duration
	nodeMinutes, podMinutes float64
	mostReplicas            int
}

func (w *wavePool) autoscaler() string {
	metrics := `metrics: [{type: Pods, pods: {metric: {name: load}, target: {type: AverageValue, averageValue: "10"}}}]`
	if strings.HasPrefix(w.name, "objective") {
		metrics = "metrics: [" + onBacklog("wave") + `], objective: {capacity: "11", maxUnserved: 1%}`
	}
	return "minReplicas: 2, maxReplicas: 200, " + metrics
}

func (w *wavePool) manifests() string {
	all := []string{onPool(w.name, w.name, fewestPods)}
	spec := "nodeSelector: {pool: " + w.name + "}, unit: {cpu: 1}, maxUnits: 30"
	switch w.name {
	case "reserve-placeholders", "objective-reserve":
		all = append(all, reserveManifest(w.name, spec))
	case "reserve-buffer":
		all = append(all, reserveManifest(w.name, spec+", via: CapacityBuffer"))
	case "fixed-placeholders":
		all = append(all, strings.Replace(onPool("fixed", w.name, fixedUnits), "nodeSelector:", "priorityClassName: bellows-placeholder, nodeSelector:", 1))
	case "fixed-buffer":
		all = append(all, `{apiVersion: v1, kind: PodTemplate, metadata: {name: fixed},
  template: {spec: {nodeSelector: {pool: fixed-buffer}, containers: [{name: app, image: none, resources: {requests: {cpu: 1}}}]}}}`,
			fmt.Sprintf("{apiVersion: autoscaling.x-k8s.io/v1beta1, kind: CapacityBuffer, metadata: {name: fixed}, spec: {podTemplateRef: {name: fixed}, replicas: %d}}", fixedUnits))
	}
	return strings.Join(all, "\n---\n")
}

// step spreads the load over the pods that run, and returns their series. It keeps score from start on.
func (w *wavePool) step(c *cluster, load float64, start time.Time, elapsed time.Duration) (series []lab.Series) {
	pods := c.pods(c.t, w.name)
	running := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
	for _, pod := range running {
		series = append(series, lab.Gauge(fmt.Sprintf(`load{namespace=%q,pod=%q}`, c.namespace, pod.Name), load/float64(len(running))))
	}
	if time.Now().Before(start) {
		return series
	}
	for _, pod := range pods {
		if pod.CreationTimestamp.After(start) {
			w.waits[pod.UID] = podmodel.Of(&pod).Placement.Waited
			if pod.Spec.NodeName == "" {
				w.waits[pod.UID] = time.Since(pod.CreationTimestamp.Time)
			}
		}
	}
	w.mostReplicas = max(w.mostReplicas, len(pods))
	w.podMinutes += float64(len(pods)) * elapsed.Minutes()
	w.nodeMinutes += float64(c.nodesIn(w.name)) * elapsed.Minutes()
	return series
}

func (w *wavePool) waited() (count int, mean, longest time.Duration) {
	for _, wait := range w.waits {
		mean, longest = mean+wait/time.Duration(len(w.waits)), max(longest, wait)
		if wait > 15*time.Second {
			count++
		}
	}
	return count, mean.Round(time.Second), longest.Round(time.Second)
}

func (c *cluster) nodesIn(pool string) int {
	nodes, err := c.Client.CoreV1().Nodes().List(c.t.Context(), metav1.ListOptions{LabelSelector: "pool=" + pool})
	require.NoError(c.t, err)
	return len(nodes.Items)
}

func TestKarpenterHasNodesReadyThroughAWave(t *testing.T) {
	if os.Getenv("BELLOWS_KARPENTER") == "" {
		t.Skip("make test-karpenter runs this")
	}
	require.NoError(t, lab.CheckIsolated())
	c := own(t, lab.Options{Scheduler: true, Resizes: true, Controllers: []string{lab.Workloads, "nodelifecycle,podgc"}})
	start := time.Now().Add(settling)
	podsAt := func(at time.Time) float64 {
		return fewestPods + (mostPods-fewestPods)*(1-math.Cos(2*math.Pi*float64(at.Sub(start))/float64(waveLength)))/2
	}
	names := []string{"none", "fixed-placeholders", "fixed-buffer", "reserve-placeholders", "reserve-buffer", "objective-none", "objective-reserve"}
	const since = 4 * 24 * time.Hour
	demand := fmt.Sprintf(`backlog{namespace=%q,queue="wave"}`, c.namespace)
	past := append(c.usedBy("oversized", "app"), lab.Sampled(demand, time.Now().Add(-since), time.Now(), time.Minute, func(at time.Time) float64 { return loadPerPod * podsAt(at) }))
	for _, name := range names {
		past = append(past, pastOfPool(name, since, podsAt)...)
	}
	require.NoError(t, c.Prometheus.WritePast(t.Context(), past...))
	c.startKarpenter(append(names, "oversized")...)
	c.apply("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: bellows-placeholder}, value: -10, preemptionPolicy: Never}")
	c.bellows = c.start(lab.AdapterOptions{Rules: standardRules(t), Args: []string{
		"--resizer-webhook", "--node-reserve", "--node-reserve-image=none", "--node-reserve-priority-class=bellows-placeholder",
	}})
	c.registerWebhook(c.bellows.Port)
	c.apply(onPool("oversized", "oversized", 20))
	pools := map[string]*wavePool{}
	for _, name := range names {
		pools[name] = &wavePool{name: name, waits: map[types.UID]time.Duration{}}
		c.apply(pools[name].manifests())
	}

	// The first pods of every pool wait for its first node, which says nothing of a reserve. So they are replaced.
	time.Sleep(time.Until(start.Add(-30 * time.Second)))
	c.kubectl("delete", "pods", "--selector=app in (objective-none,objective-reserve)")
	for _, pool := range pools {
		c.autoscaler(pool.name, pool.autoscaler())
	}
	var nodesBeforeResizer int
	for last := time.Now(); last.Before(start.Add(waveLength)); time.Sleep(3 * time.Second) {
		now := time.Now()
		load := loadPerPod * podsAt(slices.MaxFunc([]time.Time{now, start}, time.Time.Compare))
		series := []lab.Series{lab.Gauge(demand, load)}
		for _, pool := range pools {
			series = append(series, pool.step(c, load, start, now.Sub(last))...)
		}
		for _, pod := range c.runningPods(t, "oversized") {
			labels := fmt.Sprintf(`{namespace=%q,pod=%q,container="app"}`, c.namespace, pod)
			series = append(series, lab.Gauge("container_cpu_usage_seconds_total"+labels, 0.5*(now.Sub(start)+settling).Seconds()),
				lab.Gauge("container_memory_working_set_bytes"+labels, 200<<20))
		}
		require.NoError(t, c.Prometheus.Write(t.Context(), series...))
		if last = now; now.After(start) && nodesBeforeResizer == 0 {
			nodesBeforeResizer = c.nodesIn("oversized")
			c.resizer("oversized", "mode: InPlace, warmUp: 10s")
		}
	}

	waited := map[string]int{}
	for _, name := range names {
		pool := pools[name]
		count, mean, longest := pool.waited()
		waited[name] = count
		t.Logf("%-21s %3d of %3d pods waited; mean %-5s longest %-6s %4.0f node-minutes, %4.0f pod-minutes, at most %d pods",
			name, count, len(pool.waits), mean, longest, pool.nodeMinutes, pool.podMinutes, pool.mostReplicas)
	}
	t.Log(c.kubectl("get", "nodereserves"), c.succeeds("explain", "nodereserve/reserve-placeholders"))
	assert.Less(t, waited["reserve-placeholders"], waited["none"]/2)
	assert.Less(t, waited["reserve-buffer"], waited["none"]/2)
	assert.LessOrEqual(t, pools["none"].mostReplicas, mostPods*5/4, "pods that wait must not make the count run away")
	assert.LessOrEqual(t, pools["objective-none"].mostReplicas, 2*mostPods, "an objective doubles the pods that serve, and no more")
	assert.InDelta(t, 1.25*nodeDelay.Seconds(), c.reserve(t, "reserve-placeholders").NodeTime.Seconds(), nodeDelay.Seconds()/2)

	alone, reserved := c.status(t, "objective-none").Objective.Startup.Duration, c.status(t, "objective-reserve").Objective.Startup.Duration
	t.Logf("an objective learned a start-up time of %v with no reserve, and %v with one", alone, reserved)
	assert.Less(t, reserved, alone/2)
	t.Logf("a Resizer took its pool from %d nodes to %d", nodesBeforeResizer, c.nodesIn("oversized"))
	assert.Less(t, c.nodesIn("oversized"), nodesBeforeResizer)
}
