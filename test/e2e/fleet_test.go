package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

func (c *cluster) succeeds(args ...string) string {
	out, code := c.command(args...)
	require.Zero(c.t, code, out)
	return out
}

func TestAFleetPolicyStopsWhatItSelectsUntilItIsResumed(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	c.start(lab.AdapterOptions{Rules: standardRules(t)})
	c.write(backlog("mail", 20))
	for _, name := range []string{"web", "db"} {
		c.deployment(name, 1)
		c.autoscaler(name, followsMail(noWindow))
		c.kubectl("label", "autoscaler", name, "tier="+name)
		c.awaitReplicas(name, 2)
	}

	assert.Contains(t, c.succeeds("pause", "-n", c.namespace, "-l", "tier!=db"), "Of the 1 objects")
	c.succeeds("pause", "trial", "-A", "--mode", "dry-run")
	assert.Contains(t, c.awaitCondition("db", "AbleToScale False DryRun"), "FleetPolicy trial")
	c.write(backlog("mail", 40))
	c.eventually(func(t *assert.CollectT) { assert.EqualValues(t, 4, c.status(t, "db").DesiredReplicas) })
	assert.Equal(t, 2, c.replicas(t, "db"))
	policy := c.status(t, "web").FleetPolicy.Name
	out, _ := c.command("explain", "autoscaler/web", "-n", c.namespace)
	assert.Contains(t, out, "FleetPolicy "+policy+" has the mode Paused")

	assert.Contains(t, c.succeeds("resume", "trial"), policy+" still has the mode Paused")
	c.awaitReplicas("db", 4)
	c.staysAt("web", 2, fewPasses)
	c.kubectl("label", "autoscaler", "db", "tier-")
	c.awaitCondition("db", "AbleToScale False Paused")
	c.succeeds("resume", "-n", c.namespace, "-l", "tier notin (db)")
	c.awaitReplicas("web", 4)
	assert.Nil(t, c.status(t, "web").FleetPolicy)

	for want, args := range map[string][]string{
		"give -A":             {"pause"},
		"Paused or DryRun":    {"pause", "-A", "--mode=Active"},
		"--selector":          {"pause", "-A", "-l", "a b"},
		"NOTHING IS PAUSED":   {"pause", "-A", "-l", "app=typo"},
		"nothing was resumed": {"resume", "-A"},
	} {
		out, code := c.command(args...)
		assert.Contains(t, out, want)
		assert.NotZero(t, code)
	}
	const active = "{apiVersion: autoscaling.bellows.io/v1alpha1, kind: FleetPolicy, metadata: {name: a}, spec: {mode: Active}}"
	assert.ErrorContains(t, c.Apply(t.Context(), "", active), "delete the policy")
}

func TestAPausedResizerChangesNoPodAndItsWebhookSizesNone(t *testing.T) {
	c := own(t, lab.Options{Resizes: true, Controllers: []string{lab.Workloads}})
	if !lab.KubernetesIsAtLeast("1.33") {
		t.Skip("pods cannot be resized in place")
	}
	require.NoError(t, c.Prometheus.WritePast(t.Context(), c.usedBy("web", "app")...))
	c.bellows = c.start(lab.AdapterOptions{Args: []string{"--resizer-webhook"}})
	c.registerWebhook(c.bellows.Port)
	c.deployment("web", 1)
	c.apply("{apiVersion: autoscaling.bellows.io/v1alpha1, kind: FleetPolicy, metadata: {name: freeze}, spec: {mode: Paused}}")
	c.resizer("web", "mode: InPlace")
	assert.EqualValues(t, "Paused", c.awaitResizer("web", "RecommendationProvided True Recommended").State)
	c.scaleByHand("web", 2)
	c.awaitPods("web", 2)
	time.Sleep(fewPasses)
	assert.Equal(t, []string{asCreated, asCreated}, c.sizes(t, "web"))
	out, _ := c.command("explain", "resizer/web", "-n", c.namespace)
	assert.Contains(t, out, "FleetPolicy freeze")

	c.succeeds("resume", "freeze")
	c.eventually(func(t *assert.CollectT) { assert.Contains(t, c.sizes(t, "web"), asRecommended) })
}

func TestALeaderThatMayNotReadPoliciesResumesNothing(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	first := c.start(lab.AdapterOptions{Rules: standardRules(t)})
	c.write(backlog("mail", 20))
	for _, name := range []string{"held", "free"} {
		c.deployment(name, 2)
		c.autoscaler(name, followsMail())
	}
	c.kubectl("label", "autoscaler", "held", "tier=web")
	c.succeeds("pause", "freeze", "-A", "-l", "tier=web")
	first.Kill()

	c.grantAllBut("")
	c.write(backlog("mail", 40))
	c.start(lab.AdapterOptions{Rules: standardRules(t), Kubeconfig: c.accountKubeconfig(c.namespace, "bellows")})
	c.awaitReplicas("free", 4)
	c.staysAt("held", 2, fewPasses)
	assert.Contains(t, c.awaitCondition("held", "AbleToScale False Paused"), "when policies could last be read")
	out, code := c.command("pause", "-A", "-l", "!tier")
	assert.Contains(t, out, "NOT CONFIRMED")
	assert.Equal(t, 1, code)
}

func eventAt(start, end time.Time, more string) string {
	return fmt.Sprintf("events: [{name: sale, start: %q, end: %q, %s}]", start.Format(time.RFC3339), end.Format(time.RFC3339), more)
}

func fleetEvent(name string, start, end time.Time, more string) string {
	return fmt.Sprintf("{apiVersion: autoscaling.bellows.io/v1alpha1, kind: FleetPolicy, metadata: {name: %s}, spec: {%s}}", name, eventAt(start, end, more))
}

func TestPodsAreReadyWhenAnEventStarts(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}, StartupDelay: 2 * time.Second})
	first := c.start(lab.AdapterOptions{Rules: standardRules(t)})
	c.write(backlog("mail", 20))
	start := time.Now().Add(5 * time.Minute)
	for name, events := range map[string]string{"web": "", "db": ", " + eventAt(start, start.Add(time.Hour), `factor: "2.5"`)} {
		c.deployment(name, 2)
		c.autoscaler(name, "maxReplicas: 5, metrics: ["+onBacklog("mail")+"], "+noWindow+events)
	}
	c.awaitPods("db", 5)
	c.apply(fleetEvent("friday", start, start.Add(time.Hour), "factor: 4, maxReplicas: 20"))
	c.awaitPods("web", 8)
	c.awaitPods("db", 8)
	c.eventually(func(t *assert.CollectT) {
		assert.Contains(t, c.succeeds("explain", "autoscaler/db", "-n", c.namespace), "the event friday/sale keeps 8, for 4 times the 2 that ran before it")
	})

	first.Signal(syscall.SIGTERM)
	first.ExitCode()
	c.start(lab.AdapterOptions{Rules: standardRules(t)})
	c.write(backlog("mail", 120))
	c.awaitReplicas("web", 12)
	c.write(backlog("mail", 20))
	c.awaitReplicas("web", 8)

	out, _ := c.command("pause", "friday", "-A")
	assert.Contains(t, out, "has events")
	c.kubectl("patch", "fleetpolicy", "friday", "--type=merge", `-p={"spec": {"mode": "Paused"}}`)
	c.awaitCondition("web", "AbleToScale False Paused")
	assert.Contains(t, c.succeeds("resume", "friday"), "keeps its events")
	c.kubectl("delete", "fleetpolicy", "friday")
	c.awaitReplicas("web", 2)

	const day = `start: "2027-11-26T06:00:00Z", end: "2027-11-27T06:00:00Z", `
	for want, fields := range map[string]string{
		"end must be after start": `start: "2027-11-26T06:00:00Z", end: "2027-11-26T06:30:00+01:00"`,
		"a time zone":             `start: "2027-11-26T06:00:00", end: "2027-11-27T06:00:00Z"`,
		"up to 31 days":           `start: "2027-11-26T06:00:00Z", end: "2028-11-27T06:00:00Z"`,
		"from 1 to 100":           day + `factor: "0.5"`,
		"number from 1 to":        day + `factor: 101`,
		"be a number":             day + `factor: lots`,
	} {
		for _, object := range []string{
			"{apiVersion: autoscaling.bellows.io/v1alpha1, kind: FleetPolicy, metadata: {name: a}, spec: {events: [{name: a, " + fields + "}]}}",
			scalerManifest("autoscaling.bellows.io/v1alpha1", "Autoscaler", "a", "a", "maxReplicas: 2, events: [{name: a, "+fields+"}]"),
		} {
			assert.ErrorContains(t, c.Apply(t.Context(), c.namespace, object), want)
			_, code := c.command("check", c.file(object))
			assert.Equal(t, 1, code, object)
		}
	}
	c.succeeds("check", c.file(fleetEvent("friday", start, start.Add(time.Hour), "factor: 4")))
}
