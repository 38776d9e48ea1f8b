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

func mailGone() lab.Series { return lab.Gone(backlog("mail", 0).Name) }

func TestToZeroAndBackButAZeroByHandStays(t *testing.T) {
	c := shared(t)
	c.deployment("web", 3)
	c.write(backlog("mail", 0))
	counts := c.track("web")
	c.autoscaler("web", followsMail("minReplicas: 0", `behavior: {
  scaleDown: {stabilizationWindowSeconds: 2, policies: [{type: Pods, value: 2, periodSeconds: 4}]},
  scaleUp: {policies: [{type: Percent, value: 100, periodSeconds: 2}]}}`))
	c.awaitCounts(counts, 3, 1, 0)
	c.assertStepsApart("web", 2, 4*time.Second)
	c.awaitCondition("web", "ScaledToZero True ScaledToZero")

	c.write(backlog("mail", 20))
	c.awaitCounts(counts, 3, 1, 0, 1, 2)
	c.awaitCondition("web", "ScaledToZero False NotScaledToZero")

	c.scaleByHand("web", 0)
	c.awaitCondition("web", "ScalingActive False ScalingDisabled")
	c.awaitCondition("web", "Stuck True StuckAtZero")
	assert.Contains(t, c.awaitEvent("web", "StuckAtZero").Message, "spec.zero.wake")
	c.staysAt("web", 0, fewPasses)
}

func TestAWorkerLeftAtZeroWakesAboveItsActivation(t *testing.T) {
	c := shared(t)
	c.deployment("web", 0)
	c.write(backlog("mail", 15))
	counts := c.track("web")
	c.autoscaler("web", followsMail("minReplicas: 0", noWindow, `zero: {wake: Always, activation: [{metric: backlog, above: "15"}]}`))
	c.awaitCondition("web", "ScalingActive True ValidMetricFound")
	c.awaitCounts(counts, 0)
	c.write(backlog("mail", 16))
	c.awaitCounts(counts, 0, 2)
	c.write(backlog("mail", 15))
	c.awaitCounts(counts, 0, 2, 0)
}

func TestFallbackIsAFloorWhileAMetricFails(t *testing.T) {
	c := shared(t)
	c.deployment("web", 1)
	c.deployment("parked", 0)
	c.write(backlog("mail", 0))
	counts := c.track("web")
	spec := strings.Replace(followsMail("minReplicas: 0", "fallback: {after: 3s, replicas: 12}",
		"behavior: {scaleDown: {stabilizationWindowSeconds: 0}, scaleUp: {policies: [{type: Pods, value: 3, periodSeconds: 3}]}}"), "maxReplicas: 10", "maxReplicas: 5", 1)
	c.autoscaler("web", spec)
	c.autoscaler("parked", spec)
	c.awaitCounts(counts, 1, 0)

	c.write(mailGone())
	c.awaitCounts(counts, 1, 0, 3, 5)
	c.awaitCondition("web", "FallbackActive True MetricsFailing")
	c.awaitEvent("web", "FailedGetExternalMetric")
	assert.Equal(t, 0, c.replicas(t, "parked"))

	c.write(backlog("mail", 10))
	c.awaitCounts(counts, 1, 0, 3, 5, 1)
	c.awaitCondition("web", "FallbackActive False NotNeeded")
}

func TestSchedulesMoveTheLimits(t *testing.T) {
	c := shared(t)
	seoul, err := time.LoadLocation("Asia/Seoul")
	require.NoError(t, err)
	// Read as UTC, this window would be closed.
	window := func(name string, hoursAhead int, limit string) string {
		hour := time.Now().In(seoul).Hour() + hoursAhead
		return fmt.Sprintf(`{name: %s, start: "0 %d * * *", end: "0 %d * * *", timeZone: Asia/Seoul, %s}`, name, hour%24, (hour+2)%24, limit)
	}
	c.deployment("web", 1)
	c.write(backlog("mail", 10))
	counts := c.track("web")
	c.autoscaler("web", followsMail(noWindow, "schedules: ["+window("day", 0, "minReplicas: 4")+", "+window("later", 4, "minReplicas: 9")+"]"))
	c.awaitCounts(counts, 1, 4)
	assert.Contains(t, c.awaitCondition("web", "ScalingLimited True TooFewReplicas"), "schedule day")

	c.autoscaler("web", followsMail(noWindow, "schedules: ["+window("day", 0, "minReplicas: 4")+", "+window("batch", 0, "maxReplicas: 2")+"]"))
	c.awaitCounts(counts, 1, 4, 2)
	c.autoscaler("web", followsMail(noWindow, "schedules: ["+window("later", 4, "minReplicas: 9")+"]"))
	c.awaitCounts(counts, 1, 4, 2, 1)
}

func TestDryRunAndPausedDoNotScale(t *testing.T) {
	c := shared(t)
	c.deployment("web", 1)
	c.write(backlog("mail", 30))
	c.autoscaler("web", followsMail("mode: Paused"))
	c.awaitCondition("web", "AbleToScale False Paused")
	assert.Nil(t, c.status(t, "web").Decision)

	c.autoscaler("web", followsMail("mode: DryRun"))
	c.awaitCondition("web", "AbleToScale False DryRun")
	c.eventually(func(t *assert.CollectT) { assert.EqualValues(t, 3, c.status(t, "web").DesiredReplicas) })
	c.staysAt("web", 1, fewPasses)

	c.autoscaler("web", followsMail("mode: Active", "syncPeriod: 1s"))
	c.awaitReplicas("web", 3)
}

func TestYieldsAndTakesOverWithNoJump(t *testing.T) {
	c := shared(t)
	c.deployment("web", 1)
	c.write(backlog("mail", 40))
	counts := c.track("web")
	c.hpa("web", followsMail())
	c.awaitReplicas("web", 4)
	// The Autoscalers would have fewer, and have thought so for longer than their window.
	frugal := strings.Replace(followsMail("behavior: {scaleDown: {stabilizationWindowSeconds: 10}}"), `"10"`, `"20"`, 1)
	c.autoscaler("web", frugal)
	c.autoscaler("younger", followsMail("scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}"))
	assert.Contains(t, c.awaitCondition("web", "AbleToScale False Yielding"), "HorizontalPodAutoscaler web")
	c.eventually(func(t *assert.CollectT) { assert.EqualValues(t, 2, c.status(t, "web").DesiredReplicas) })

	deleted := time.Now()
	c.kubectl("delete", "hpa", "web")
	c.awaitCounts(counts, 1, 4, 2)
	_, times := counts.read()
	assert.GreaterOrEqual(t, times[2].Sub(deleted), 10*time.Second, "the window starts again at the takeover")
	assert.Regexp(t, "^Autoscaler web", c.awaitCondition("younger", "AbleToScale False Yielding"))
}

// withPodState makes a workload's new pods stay in a state.
func withPodState(manifest, state string) string {
	return strings.Replace(manifest, "metadata: {labels:", "metadata: {annotations: {"+lab.StateAnnotation+": "+state+"}, labels:", 1)
}

func TestUnschedulablePodsCauseNoRunaway(t *testing.T) {
	c := shared(t)
	// A ReplicaSet keeps its pods when its template changes.
	c.apply(workload("ReplicaSet", "web", 2))
	c.writeLoad(20, c.awaitPods("web", 2)...)
	c.apply(withPodState(workload("ReplicaSet", "web", 2), "Unschedulable"))
	c.write(lab.Gauge(`latency{namespace="$NS",queue="web"}`, 2))
	c.autoscaler("web", `scaleTargetRef: {apiVersion: apps/v1, kind: ReplicaSet, name: web}, maxReplicas: 50, metrics: [`+onLoad+`,
  {type: External, external: {metric: {name: latency}, target: {type: Value, value: "1"}}}]`)
	c.eventually(func(t *assert.CollectT) {
		assert.Contains(t, c.awaitCondition("web", "PodsUnschedulable True Unschedulable"), "2 pods have no node")
	})
	// Past the 15 s for which any further step would be held.
	time.Sleep(15*time.Second + fewPasses)
	assert.Equal(t, "4", c.kubectl("get", "replicaset", "web", "-o", "jsonpath={.spec.replicas}"))
}

func TestAnotherManagerThatResetsTheCountShowsInACondition(t *testing.T) {
	c := shared(t)
	c.deployment("web", 1)
	c.write(backlog("mail", 30))
	c.autoscaler("web", followsMail("behavior: {scaleUp: {policies: [{type: Pods, value: 100, periodSeconds: 1}]}}"))
	for range 3 {
		c.awaitReplicas("web", 3)
		c.scaleByHand("web", 1)
	}
	assert.Contains(t, c.awaitCondition("web", "ReplicasContested True ReplicasOverwritten"), "GitOps")
	c.awaitReplicas("web", 3)
	c.assertStepsApart("web", 2, 15*time.Second)
}
