package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	inPlace       = "mode: InPlace"
	asCreated     = "200m 100Mi"
	asRecommended = "550m 230Mi"
)

func app(resources string) string { return "{name: app, image: none, resources: " + resources + "}" }

func TestAResizerNeedsOnlyTheRightsThatAreAskedFor(t *testing.T) {
	c := own(t, lab.Options{NoCRD: true, Resizes: true, Controllers: []string{lab.Workloads}})
	require.NoError(t, c.Prometheus.WritePast(t.Context(), c.usedBy("web", "app")...))
	c.helmInstall("bellows")
	pods := c.deployment("web", 2)
	c.resizer("web", "")
	c.awaitResizer("web", "RecommendationProvided True Recommended")
	assert.Regexp(t, `SIZED +STATE +AGE\nweb +Deployment/web +Recommend +550m +230Mi +2 +0 +Recommending `, c.kubectl("get", "brs"))
	out, code := c.command("explain", "resizer/web", "-n", c.namespace)
	assert.Zero(t, code, out)
	c.assertPrints(out, "0 of 2 pods of Deployment/web", "app: cpu 550m, memory 230Mi", "CPU p95", "the mode is Recommend")
	c.assertNothingForbidden()

	c.resizer("web", inPlace)
	if !lab.KubernetesIsAtLeast(firstWithResize) {
		c.awaitResizer("web", "ResizeRefused True Unresizable")
		return
	}
	c.awaitResizer("web", "Stuck True CannotResize")
	assert.Contains(t, c.awaitEvent("web", "CannotResize").Message, "resizer.allowResize")
	out, code = c.command("explain", "brs/web", "-n", c.namespace)
	assert.Equal(t, 1, code, out)

	c.helm("upgrade", "bellows", deployDir+"/chart", "--reuse-values", "--set=resizer.allowResize=true", "--server-side=false")
	c.awaitSizes("web", asRecommended, asRecommended)
	c.awaitEvent("web", "SuccessfulResize")
	assert.ElementsMatch(t, pods, c.runningPods(t, "web"))
	deployment, err := c.Client.AppsV1().Deployments(c.namespace).Get(t.Context(), "web", metav1.GetOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 1, deployment.Generation, "the template is untouched")
	c.eventually(func(t *assert.CollectT) {
		assert.EqualValues(t, 2, c.ownMetric(t, c.bellows, "bellows_resizer_sized_pods"))
	})
	assert.Equal(t, 0.55, c.ownMetric(t, c.bellows, "bellows_resizer_recommended_cpu_cores", "container", "app"))
}

// Each case is one Deployment of one replica, under the API server's own rules for a resize.
func TestResizingInPlace(t *testing.T) {
	c := resizingLab(t, lab.StockHPA, "resourcequota")
	c.addNode("only", "2")
	c.apply(vpaCRD)
	c.kubectl("wait", "--for=condition=Established", "crd/verticalpodautoscalers.autoscaling.k8s.io")
	const target = "{apiVersion: apps/v1, kind: Deployment, name: web}"
	usual := app("{requests: {cpu: 200m, memory: 100Mi}}")
	cases := map[string]struct{ containers, podSpec, beside, spec, want, condition string }{
		"up":         {containers: usual, want: asRecommended},
		"down":       {containers: app("{requests: {cpu: 1500m, memory: 1Gi}, limits: {memory: 2Gi}}"), want: "550m 820Mi/2Gi"},
		"guaranteed": {containers: app("{limits: {cpu: 300m, memory: 100Mi}}"), want: "660m/660m 276Mi/276Mi"},
		"kept": {
			containers: app("{limits: {cpu: 1500m, memory: 200Mi}}"), want: "1500m/1500m 276Mi/276Mi", condition: "ResizeLimited True KeptLimit",
		},
		"proportional": {
			containers: app("{limits: {cpu: 1500m, memory: 1Gi}}"), spec: "containers: [{name: app, limits: Proportional}]",
			want: "660m/660m 1Gi/1Gi", condition: "ResizeLimited True KeptLimit",
		},
		"cores": {
			containers: app("{limits: {cpu: 2, memory: 276Mi}}"), spec: "containers: [{name: app, limits: Proportional}]", want: "1/1 276Mi/276Mi",
		},
		"ceiling": {
			containers: app("{requests: {cpu: 200m, memory: 50Mi}, limits: {memory: 50Mi}}"), want: "550m 200Mi/200Mi",
			condition: "MemoryExhausted True SuspectedLeak",
		},
		"burstable": {
			containers: app("{requests: {cpu: 100m, memory: 50Mi}, limits: {cpu: 300m, memory: 100Mi}}"),
			spec:       "containers: [{name: app, limits: Fixed}]", want: "299m/300m 100Mi/100Mi", condition: "ResizeLimited True FixedLimit",
		},
		"besteffort": {containers: app("{}"), want: "0 0", condition: "ResizeRefused True Unresizable"},
		"sidecar": {
			containers: usual, podSpec: "initContainers: [{name: proxy, image: none, restartPolicy: Always}]", want: asRecommended + " " + asRecommended,
		},
		"restarts": {
			containers: strings.Replace(usual, "image", "resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}], image", 1),
			want:       "550m 100Mi", condition: "ResizeLimited True RestartNotAllowed",
		},
		"range": {
			containers: app("{requests: {cpu: 200m, memory: 100Mi}, limits: {cpu: 300m}}"), want: "400m/400m 230Mi",
			beside:    "{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, max: {cpu: 400m}}]}}",
			condition: "ResizeLimited True LimitRange",
		},
		"quota": {
			containers: usual, want: "300m 230Mi", condition: "ResizeLimited True ResourceQuota",
			beside: "{apiVersion: v1, kind: ResourceQuota, metadata: {name: a}, spec: {hard: {requests.cpu: 500m}}}",
		},
		"node": {
			containers: usual, spec: "containers: [{name: app, minAllowed: {cpu: 5}}]", want: "1800m 230Mi", condition: "ResizeLimited True NodeSize",
		},
		"pernode": {
			containers: usual, want: "45m 44Mi",
			spec: "containers: [{name: app, perNode: {cpu: {base: 40m, each: 5m}, memory: {base: 40Mi, each: 4Mi}}}]",
		},
		"hpa": {
			containers: usual, want: "200m 230Mi", condition: "ResourceContested True HorizontalPodAutoscaler",
			beside: scalerManifest("autoscaling/v2", "HorizontalPodAutoscaler", "web", "web", "maxReplicas: 3"),
		},
		"vpa": {
			containers: usual, want: "550m 100Mi", condition: "ResourceContested True VerticalPodAutoscaler",
			beside: `{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: old}, spec: {targetRef: ` + target +
				`, resourcePolicy: {containerPolicies: [{containerName: app, controlledResources: [memory]}]}}}`,
		},
		"invalid": {
			containers: usual, spec: "containers: [{name: app, minAllowed: {cpu: 2}, maxAllowed: {cpu: 1}}]", want: asCreated, condition: "Stuck True Invalid",
		},
	}
	var past []lab.Series
	for name, tc := range cases {
		ns := c.in(t, name)
		past = slices.Concat(past, ns.usedBy("web", "app"), ns.usedBy("web", "proxy"))
		ns.apply(tc.beside)
		ns.apply(workloadWith("web", 1, tc.containers, tc.podSpec))
		ns.resizer("web", inPlace+", "+tc.spec)
	}
	require.NoError(t, c.Prometheus.WritePast(t.Context(), past...))
	c.bellows = c.start(lab.AdapterOptions{})
	for name, tc := range cases {
		ns := c.in(t, name)
		ns.awaitSizes("web", tc.want)
		if tc.condition != "" {
			ns.awaitResizer("web", tc.condition)
		} else {
			c.eventually(func(t *assert.CollectT) { assert.Contains(t, ns.kubectl("get", "brs"), " Active ", name) })
		}
	}
	assert.Zero(t, c.ownMetric(t, c.bellows, "bellows_resizer_pod_writes_total", "result", "failure"))

	for spec, cause := range map[string]string{
		"mode: Auto": "Unsupported value", "warmUp: 2d": "duration", "containers: [{name: app, resources: [gpu]}]": "Unsupported value",
		"containers: [{name: app, maxAllowed: {cpu: lots}}]":     "should match",
		"containers: [{name: app, allowLowerMemoryLimit: true}]": "needs limits: Proportional",
	} {
		assert.ErrorContains(t, c.Apply(t.Context(), c.namespace, resizerManifest("bad", spec)), cause)
	}
}

func TestAKillAndARefusalOutliveTheLeader(t *testing.T) {
	c := resizingLab(t)
	require.NoError(t, c.Prometheus.WritePast(t.Context(), c.usedBy("web", "app")...))
	c.apply(workloadWith("web", 1, app("{requests: {cpu: 200m, memory: 100Mi}, limits: {memory: 500Mi}}"), ""))
	pod := c.awaitPods("web", 1)[0]
	c.kubectl("annotate", "pod", pod, lab.RoomAnnotation+"=400m")
	first := c.start(lab.AdapterOptions{})
	c.resizer("web", inPlace)
	c.awaitResizer("web", "ResizeRefused True Infeasible")
	c.awaitEvent("web", "ResizeUndone")
	c.awaitSizes("web", "200m 230Mi/500Mi")

	c.oomKill(pod, time.Hour)
	c.awaitSizes("web", "200m 625Mi/625Mi")
	assert.Contains(t, c.awaitEvent("web", "OOMKilled").Message, "at 500Mi")

	first.Kill()
	c.bellows = c.start(lab.AdapterOptions{})
	c.scaleByHand("web", 2)
	c.awaitSizes("web", "200m 625Mi/625Mi", "550m 625Mi/625Mi")
	assert.Equal(t, v1alpha1.StateRefused, c.awaitResizer("web", "RecommendationProvided True Recommended").State)
	assert.LessOrEqual(t, c.ownMetric(t, c.bellows, "bellows_resizer_pod_writes_total", "result", "success"), 2.0, "only the new pod is resized")
}

func TestResizingCausesNoScaleEvent(t *testing.T) {
	c := resizingLab(t)
	require.NoError(t, c.Prometheus.WritePast(t.Context(), c.usedBy("web", "app")...))
	use := func(cores float64) {
		for _, pod := range c.runningPods(t, "web") {
			labels := fmt.Sprintf(`{namespace="$NS",pod=%q,container="app"}`, pod)
			c.write(lab.Gauge("cpu_cores"+labels, cores), lab.Gauge("memory_bytes"+labels, 1))
		}
	}
	c.deployment("web", 3)
	use(0.5)
	c.install(lab.AdapterOptions{Rules: standardRules(t)})
	counts := c.track("web")
	c.autoscaler("web", `maxReplicas: 6, behavior: {scaleDown: {stabilizationWindowSeconds: 0}},
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 250}}}]`)
	c.awaitCondition("web", "ScalingActive True ValidMetricFound")

	// Against the new request, utilization is 91%, and would take two pods away.
	c.resizer("web", inPlace)
	c.awaitSizes("web", asRecommended, asRecommended, asRecommended)
	c.staysAt("web", 3, 6*time.Second)
	c.bellows.Kill()
	c.install(lab.AdapterOptions{Rules: standardRules(t)})
	c.staysAt("web", 3, 4*time.Second)

	// The pods stay as they are, so neither this leader nor the next may measure against their new requests.
	c.kubectl("delete", "resizer", "web")
	c.staysAt("web", 3, 6*time.Second)
	c.bellows.Kill()
	c.install(lab.AdapterOptions{Rules: standardRules(t)})
	c.eventually(func(t *assert.CollectT) {
		assert.EqualValues(t, 3, c.ownMetric(t, c.bellows, "bellows_autoscaler_desired_replicas"))
	})
	c.resizer("web", inPlace)
	originals := c.awaitResizer("web", "RecommendationProvided True Recommended").History.Originals
	require.Len(t, originals, 1)
	assert.Equal(t, "200m", originals[0].Containers[0].Requests.CPU.String())
	c.staysAt("web", 3, 6*time.Second)
	use(1)
	c.awaitCounts(counts, 3, 6)
}

func TestTheWebhookSizesNewPodsAndFailsOpen(t *testing.T) {
	c := own(t, lab.Options{Resizes: true, Controllers: []string{lab.Workloads, "disruption"}})
	require.NoError(t, c.Prometheus.WritePast(t.Context(), slices.Concat(c.usedBy("web", "app"), c.usedBy("first", "app"))...))
	c.bellows = c.start(lab.AdapterOptions{Args: []string{"--resizer-webhook"}})
	c.deployment("first", 1)
	// These pods have no requests, so they cannot be resized in place.
	c.apply(workloadWith("web", 2, app("{}"), ""))
	c.awaitPods("web", 2)
	c.apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}}`)

	c.registerWebhook(c.bellows.Port)
	c.resizer("first", "mode: Initial")
	c.resizer("web", "mode: InPlaceOrRecreate")
	c.awaitResizer("first", "RecommendationProvided True Recommended")
	c.awaitResizer("web", "EvictionBlocked True DisruptionBudget")
	c.scaleByHand("first", 2)
	c.awaitSizes("first", asCreated, asRecommended)

	c.registerWebhook(lab.FreePort())
	c.eventually(func(t *assert.CollectT) {
		before := c.ownMetric(t, c.bellows, "bellows_resizer_admissions_total")
		c.kubectl("run", "probe", "--image=none", "--dry-run=server")
		assert.Equal(t, before, c.ownMetric(t, c.bellows, "bellows_resizer_admissions_total"))
	})
	c.kubectl("delete", "pdb", "web")
	c.awaitResizer("web", "EvictionBlocked True ReplacementUnsized")
	assert.Equal(t, []string{"0 0", "0 0"}, c.sizes(t, "web"))
	assert.EqualValues(t, 1, c.ownMetric(t, c.bellows, "bellows_resizer_pod_writes_total", "action", "evict", "result", "success"))

	c.registerWebhook(c.bellows.Port)
	c.resizer("web", "mode: InPlaceOrRecreate, warmUp: 1m")
	c.awaitSizes("web", "0 0", asRecommended)
	c.awaitSizes("web", asRecommended, asRecommended)
}
