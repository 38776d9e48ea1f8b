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

const (
	// fewPasses is long enough for the loop to have acted, had it meant to.
	fewPasses = 6 * time.Second
	noWindow  = "behavior: {scaleDown: {stabilizationWindowSeconds: 0}}"
	onLoad    = `{type: Pods, pods: {metric: {name: load}, target: {type: AverageValue, averageValue: "10"}}}`
)

// followsMail is a spec that gives a replica to each 10 in the queue mail.
func followsMail(more ...string) string {
	return strings.Join(append(more, "maxReplicas: 10", "metrics: ["+onBacklog("mail")+"]"), ", ")
}

func (c *cluster) writeLoad(each float64, pods ...string) {
	for _, pod := range pods {
		c.write(lab.Gauge(fmt.Sprintf(`load{namespace="$NS",pod=%q}`, pod), each))
	}
}

func TestWorkedCPUFigures(t *testing.T) {
	c := shared(t)
	c.write(usage(c.deployment("one", 1)[0], "app", 0.218)...)
	c.write(usage(c.deployment("hot", 1)[0], "app", 0.754)...)
	c.apply(strings.Replace(workload("Deployment", "two", 2), "200m", "100m", 1))
	two := c.awaitPods("two", 2)
	c.write(append(usage(two[0], "app", 0.150), usage(two[1], "app", 0.050)...)...)
	want, timelines := map[string][]int{"one": {1, 3}, "two": {2, 4}, "hot": {1, 4, 8}}, map[string]*timeline{}
	for name := range want {
		timelines[name] = c.track(name)
		c.autoscaler(name, "maxReplicas: 20, metrics: ["+onCPU(50)+"]")
	}
	for _, name := range []string{"hot", "one", "two"} {
		c.awaitCounts(timelines[name], want[name]...)
	}
	c.assertStepsApart("hot", 2, 15*time.Second)
}

func TestPodsMetricScalesUpAndDown(t *testing.T) {
	c := shared(t)
	c.writeLoad(15, c.deployment("web", 2)...)
	counts := c.track("web")
	c.autoscaler("web", "maxReplicas: 10, metrics: ["+onLoad+"], "+noWindow)
	c.writeLoad(10, c.awaitPods("web", 3)...)
	c.writeLoad(0, c.awaitPods("web", 3)...)
	c.awaitReplicas("web", 1)
	c.awaitCondition("web", "ScalingLimited True TooFewReplicas")
	history, _ := counts.read()
	assert.Equal(t, []int{2, 3}, history[:2])
	assert.IsDecreasing(t, history[1:])
	for name, want := range map[string]float64{"current_replicas": 1, "desired_replicas": 1, "min_replicas": 1, "max_replicas": 10} {
		c.eventually(func(t *assert.CollectT) {
			assert.Equal(t, want, c.ownMetric(t, c.bellows, "bellows_autoscaler_"+name, "namespace", c.namespace, "name", "web"), name)
		})
	}
}

func TestEveryKindOfTargetIsScaled(t *testing.T) {
	c := shared(t)
	c.write(backlog("mail", 30))
	c.installCRD("example.com", "Rollout", "Namespaced", withScale)
	c.apply(`{apiVersion: example.com/v1, kind: Rollout, metadata: {name: rollout}, spec: {replicas: 1}, status: {selector: app=rollout}}`)
	versions := map[string]string{"StatefulSet": "apps/v1", "ReplicaSet": "apps/v1", "ReplicationController": "v1", "Rollout": "example.com/v1"}
	for kind, version := range versions {
		name := strings.ToLower(kind)
		if kind != "Rollout" {
			c.apply(workload(kind, name, 1))
		}
		c.autoscaler(name, followsMail(fmt.Sprintf("scaleTargetRef: {apiVersion: %s, kind: %s, name: %s}", version, kind, name)))
	}
	for kind := range versions {
		name := strings.ToLower(kind)
		c.eventually(func(t *assert.CollectT) {
			assert.Equal(t, "3", c.kubectl("get", name, name, "-o", "jsonpath={.spec.replicas}"), kind)
		})
	}
}

func TestManagedHPAReadsAnotherProvider(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	// This one stands where metrics-server and KEDA would. The one with the loop has no rules.
	c.install(lab.AdapterOptions{Rules: standardRules(t), Args: []string{"--autoscaler=false"}})
	c.start(lab.AdapterOptions{Args: []string{"--manage-hpas"}})
	c.write(usage(c.deployment("web", 1)[0], "app", 0.218)...)
	c.kubectl("autoscale", "deployment", "web", "--cpu-percent=50", "--min=1", "--max=10")
	c.awaitReplicas("web", 3)
	c.eventually(func(t *assert.CollectT) {
		assert.Regexp(t, `web +Deployment/web +(cpu: )?109%/50% +1 +10 +3 `, c.kubectl("get", "hpa"))
	})
	c.awaitEvent("web", "SuccessfulRescale")

	c.write(backlog("mail", 30), lab.Gauge(`load{namespace="$NS",service="api"}`, 40))
	c.writeLoad(20, c.deployment("pods", 1)...)
	c.autoscaler("pods", "maxReplicas: 10, metrics: ["+onLoad+"]")
	c.deployment("external", 1)
	c.autoscaler("external", followsMail())
	c.deployment("object", 1)
	c.autoscaler("object", `maxReplicas: 10, metrics: [{type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: api},
  metric: {name: load}, target: {type: AverageValue, averageValue: "10"}}}]`)
	for name, want := range map[string]int{"pods": 2, "external": 3, "object": 4} {
		c.awaitReplicas(name, want)
	}
}

func TestSpecAndGenerationNeverChange(t *testing.T) {
	c := shared(t)
	c.deployment("web", 1)
	c.write(backlog("mail", 30))
	c.autoscaler("web", followsMail(noWindow, "syncPeriod: 1000ms", "fallback: {after: 90s, replicas: 2}"))
	read := func() string {
		return c.kubectl("get", "autoscaler", "web", "-o", "jsonpath={.metadata.generation} {.metadata.annotations} {.spec}")
	}
	before := read()
	c.awaitReplicas("web", 3)
	c.write(backlog("mail", 10))
	c.awaitReplicas("web", 1)
	assert.Equal(t, before, read())
	assert.Regexp(t, `^1 .*"after":"90s".*"syncPeriod":"1000ms"`, before)
	assert.NotContains(t, before, "minReplicas", "the CRD sets no default")
}

func TestAutoscalerStaysInItsNamespace(t *testing.T) {
	c := shared(t)
	other := c.in(t, "")
	other.deployment("theirs", 1)
	other.write(backlog("mail", 90), lab.Gauge(`load{namespace="$NS",node="n1"}`, 90))
	c.write(lab.Gauge(`load{namespace="$NS"}`, 20))
	onObject := func(kind, name string) string {
		return fmt.Sprintf(`maxReplicas: 10, metrics: [{type: Object, object: {describedObject: {apiVersion: v1, kind: %s, name: %q},
  metric: {name: load}, target: {type: AverageValue, averageValue: "10"}}}]`, kind, name)
	}
	for name, test := range map[string]struct{ spec, condition string }{
		"theirs":    {followsMail(), "AbleToScale False FailedGetScale"},
		"path":      {followsMail(`scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "../../` + other.namespace + `/deployments/theirs"}`), "AbleToScale False InvalidSpec"},
		"selector":  {strings.Replace(followsMail(), "queue: mail", "namespace: "+other.namespace, 1), "ScalingActive False FailedGetExternalMetric"},
		"node":      {onObject("Node", "n1"), "ScalingActive False FailedGetObjectMetric"},
		"namespace": {onObject("Namespace", other.namespace), "ScalingActive True ValidMetricFound"},
	} {
		if name != "theirs" {
			c.deployment(name, 1)
		}
		c.autoscaler(name, test.spec)
		c.awaitCondition(name, test.condition)
	}
	c.awaitReplicas("namespace", 2)
	assert.Equal(t, 1, other.replicas(t, "theirs"))
}

func TestBadSpecsAreRefusedOrBecomeAConditionOfTheirOwn(t *testing.T) {
	c := shared(t)
	for spec, message := range map[string]string{
		followsMail("minReplicas: 11"):                              "must not be above maxReplicas",
		"minReplicas: 0, maxReplicas: 2, metrics: [" + onLoad + "]": "needs an Object or External metric",
		followsMail("syncPeriod: 10ms"):                             "from 1s to 1h",
		followsMail("warmUp: 2h"):                                   "from 0s to 1h",
		followsMail(scheduleEnding("0 25 * * *")):                   "hour 0-23",
		followsMail(scheduleEnding("0 9 * *")):                      "five cron fields",
		followsMail(scheduleEnding("0 9 * * 1-8")):                  "weekday 0-7",
		followsMail("mode: dryrun"):                                 "DryRun",
		"maxReplicas: 2, metrics: [{type: Pods}]":                   "set the one block that type names",
		`maxReplicas: 2, metrics: [{type: Pods, pods: {metric: {name: load}, target: {type: Utilization, averageUtilization: 50}}}]`: "Pods target",
	} {
		assert.ErrorContains(t, c.Apply(t.Context(), c.namespace, scalerManifest("autoscaling.bellows.io/v1alpha1", "Autoscaler", "bad", "web", spec)), message)
	}
	for name, test := range map[string]struct{ spec, reason, field string }{
		"activation": {followsMail(`zero: {activation: [{metric: typo, above: "5"}]}`), "InvalidSpec", "spec.zero.activation[0].metric"},
		"quantity":   {strings.Replace(followsMail(), `"10"`, `"1e1.5"`, 1), "InvalidSpec", "spec"},
		"missing":    {followsMail(), "FailedGetScale", "spec.scaleTargetRef"},
	} {
		c.autoscaler(name, test.spec)
		assert.Contains(t, c.awaitCondition(name, "AbleToScale False "+test.reason), test.field)
	}
	c.deployment("web", 1)
	c.write(backlog("mail", 30))
	c.autoscaler("web", followsMail(scheduleEnding("0 0 30 2 *")))
	c.awaitReplicas("web", 3)
	assert.Contains(t, c.awaitCondition("web", "InvalidSchedule True InvalidSchedule"), "spec.schedules[0].end")
	require.Regexp(t, `(?s)missing .* NoTarget .*quantity .* Invalid .*web .* BadSchedule `, c.kubectl("get", "bas"))

	for _, line := range []string{"0 0 * * 7", "@daily", " 05,59  09-23/12 1-31 JAN-dec ? ", "*/90 * * * fri-sun"} {
		c.autoscaler("web", followsMail(scheduleEnding(line)))
		c.awaitCondition("web", "InvalidSchedule False SchedulesValid")
	}
}

func scheduleEnding(line string) string {
	return fmt.Sprintf(`schedules: [{start: "0 8 * * *", end: %q, minReplicas: 2}]`, line)
}

// The schema refuses this line now, but an earlier one stored it.
func TestAStoredCronLineThatIsNowRefusedStopsNothing(t *testing.T) {
	needsKubernetes(t, "1.30", "writes to an object that a newer rule refuses")
	c := own(t, lab.Options{})
	const rule = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/schedules/items/properties/end/x-kubernetes-validations"
	c.kubectl("patch", "crd", "autoscalers.autoscaling.bellows.io", "--type=json", "-p", `[{"op":"remove","path":"`+rule+`"}]`)
	apply := func(name string, flags ...string) error {
		manifest := scalerManifest("autoscaling.bellows.io/v1alpha1", "Autoscaler", name, "web", followsMail(scheduleEnding("0 25 * * *")))
		_, err := c.Command(t.Context(), "kubectl", append([]string{"apply", "-n", c.namespace, "-f", c.file("# YAML\n" + manifest)}, flags...)...)
		return err
	}
	c.eventually(func(t *assert.CollectT) { assert.NoError(t, apply("web")) })
	require.NoError(t, c.InstallCRD(t.Context()))
	c.eventually(func(t *assert.CollectT) { assert.ErrorContains(t, apply("new", "--dry-run=server"), "hour 0-23") })

	c.apply(workload("Deployment", "web", 1))
	c.write(backlog("mail", 30))
	c.install(lab.AdapterOptions{Rules: standardRules(t)})
	c.awaitReplicas("web", 3)
	c.awaitCondition("web", "InvalidSchedule True InvalidSchedule")
	c.kubectl("patch", "autoscaler", "web", "--type=merge", "-p", `{"spec":{"maxReplicas":2}}`)
	c.awaitReplicas("web", 2)
}
