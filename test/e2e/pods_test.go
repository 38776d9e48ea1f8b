package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheTargetsOwnPodsCount(t *testing.T) {
	c := shared(t)
	c.writeLoad(10, c.deployment("web", 2)...)
	// Its selector is narrower, so its pods match both.
	canary := strings.ReplaceAll(workload("Deployment", "canary", 1), "{app: canary}", "{app: web, track: canary}")
	c.apply(canary)
	var busy string
	for _, pod := range c.awaitPods("web", 3) {
		if strings.HasPrefix(pod, "canary-") {
			busy = pod
		}
	}
	c.writeLoad(40, busy)
	web, other := c.track("web"), c.track("canary")
	c.autoscaler("web", "maxReplicas: 10, metrics: ["+onLoad+"]")
	assert.Contains(t, c.awaitCondition("web", "ForeignPods True SelectorOverlaps"), busy)

	c.autoscaler("canary", "maxReplicas: 10, metrics: ["+onLoad+"]")
	c.awaitCounts(other, 1, 4)
	c.awaitCounts(web, 2)
}

func (c *cluster) patchPodStatus(pod, status string) {
	c.kubectl("patch", "pod", pod, "--subresource=status", "--type=merge", "-p", `{"status":`+status+`}`)
}

func TestAPodThatIsWarmingUpAsksForNoMore(t *testing.T) {
	c := shared(t)
	pods := c.deployment("web", 3)
	c.writeLoad(10, pods...)
	c.writeLoad(40, pods[2])
	c.patchPodStatus(pods[2], fmt.Sprintf(`{"startTime":%q,"conditions":[{"type":"Ready","status":"True","lastTransitionTime":%[1]q}]}`,
		time.Now().Add(-time.Minute).UTC().Format(time.RFC3339)))
	counts := c.track("web")
	c.autoscaler("web", "warmUp: 30m, maxReplicas: 10, metrics: ["+onLoad+"]")
	c.awaitCondition("web", "ScalingActive True ValidMetricFound")
	c.awaitCounts(counts, 3)
	c.autoscaler("web", "warmUp: 50s, maxReplicas: 10, metrics: ["+onLoad+"]")
	c.awaitCounts(counts, 3, 6)
}

func TestUtilizationIsTakenAgainstTheSizeThatAPodWasGiven(t *testing.T) {
	needsKubernetes(t, firstWithResize, "resizing")
	c := shared(t)
	pod := c.deployment("web", 1)[0]
	// The spec says 200m, as after a resize that is deferred.
	c.patchPodStatus(pod, `{"containerStatuses":[{"name":"app","image":"none","imageID":"","ready":true,"restartCount":0,
		"state":{"running":{}},"resources":{"requests":{"cpu":"100m"}}}]}`)
	c.write(usage(pod, "app", 0.1)...)
	counts := c.track("web")
	c.autoscaler("web", "maxReplicas: 10, metrics: ["+onCPU(50)+"]")
	c.awaitCounts(counts, 1, 2)
}
