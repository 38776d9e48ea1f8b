package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// scalingWeb makes a Deployment of 2 that follows the queue mail, and returns its timeline.
func (p *pair) scalingWeb(more ...string) *timeline {
	p.deployment("web", 2)
	p.write(backlog("mail", 20))
	p.autoscaler("web", followsMail(more...))
	p.awaitCondition("web", "ScalingActive True ValidMetricFound")
	return p.track("web")
}

func TestAPIServerRestart(t *testing.T) {
	p := startPair(t)
	counts := p.scalingWeb(noWindow)
	p.APIServer.Kill()
	p.write(backlog("mail", 40))
	p.eventually(func(t *assert.CollectT) { assert.False(t, p.leads(t, p.first), "the outage outlasts the Lease") })
	require.NoError(t, p.APIServer.Start())
	require.NoError(t, p.AwaitAPIServer(t.Context()))

	p.awaitCounts(counts, 2, 4)
	p.awaitValues(p.Config, backlogPath, map[string]string{"queue=mail": "40"})
	// The watches deliver again.
	p.autoscaler("web", followsMail("minReplicas: 5"))
	p.awaitCounts(counts, 2, 4, 5)
	p.assertWritesCameFrom(map[*lab.Adapter]int{p.leader(): 2})
}

// grantAllBut lets the ServiceAccount bellows do what Bellows does, but for one resource.
func (c *cluster) grantAllBut(withdrawn string) {
	var resources []string
	for resource := range strings.FieldsSeq(`pods nodes configmaps events leases tokenreviews subjectaccessreviews
		replicasets deployments deployments/scale autoscalers autoscalers/status horizontalpodautoscalers`) {
		if resource != withdrawn {
			resources = append(resources, resource)
		}
	}
	c.apply(fmt.Sprintf(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: bellows}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: bellows}, rules: [{apiGroups: ["*"], verbs: ["*"], resources: [%s]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: bellows},
 roleRef: {kind: ClusterRole, name: bellows}, subjects: [{kind: ServiceAccount, namespace: $NS, name: bellows}]}`, strings.Join(resources, ", ")))
}

func TestWithdrawnPermissionHoldsTheCountUntilItIsBack(t *testing.T) {
	underAccount := func(c *cluster, o *lab.AdapterOptions) {
		c.grantAllBut("")
		o.Kubeconfig = c.accountKubeconfig(c.namespace, "bellows")
	}
	p := startPair(t, underAccount, underAccount)
	counts, count := p.scalingWeb(), 2
	for resource, noticed := range map[string]func(){
		"deployments/scale": func() {
			assert.Contains(t, p.awaitCondition("web", "AbleToScale False FailedUpdateScale"), "forbidden")
		},
		"autoscalers/status": func() { assert.Contains(t, p.awaitEvent("web", "FailedUpdateStatus").Message, "forbidden") },
		"leases": func() {
			p.eventually(func(t *assert.CollectT) { assert.Contains(t, p.second.Log(), "The autoscaler is idle") })
		},
	} {
		p.grantAllBut(resource)
		p.eventually(func(t *assert.CollectT) {
			name, subresource, _ := strings.Cut(resource, "/")
			verdict, _ := p.Command(p.t.Context(), "kubectl", "auth", "can-i", "update", name, "--subresource="+subresource, "--as=system:serviceaccount:shop:bellows")
			assert.Equal(t, "no\n", verdict)
			assert.False(t, resource == "leases" && (p.leads(t, p.first) || p.leads(t, p.second)))
		})
		p.write(backlog("mail", float64(10*count+10)))
		noticed()
		p.staysAt("web", count, fewPasses)
		p.awaitValues(p.Config, backlogPath, map[string]string{"queue=mail": fmt.Sprint(10*count + 10)})

		p.grantAllBut("")
		count++
		p.awaitReplicas("web", count)
	}
	p.awaitCounts(counts, 2, 3, 4, 5)
}

func TestTargetAndCRDAreDeletedAndMadeAgain(t *testing.T) {
	p := startPair(t)
	counts := p.scalingWeb()
	p.kubectl("delete", "deployment", "web")
	p.awaitCondition("web", "AbleToScale False FailedGetScale")
	// The new one waits out a window of its own.
	p.apply(workload("Deployment", "web", 5))
	p.awaitCondition("web", "AbleToScale True ScaleDownStabilized")

	p.kubectl("delete", "crd", "autoscalers.autoscaling.bellows.io")
	p.write(backlog("mail", 70))
	p.staysAt("web", 5, fewPasses)
	p.awaitValues(p.Config, backlogPath, map[string]string{"queue=mail": "70"})
	require.NoError(t, p.InstallCRD(t.Context()))
	p.autoscaler("web", followsMail())
	p.awaitCounts(counts, 2, 5, 7)
	p.assertWritesCameFrom(map[*lab.Adapter]int{p.leader(): 1})
}

func TestSurgePodsDoNotBecomeTheCount(t *testing.T) {
	p := startPair(t)
	counts := p.scalingWeb()
	stuck := withPodState(workload("Deployment", "web", 2), "Starting") + "  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}\n"
	p.apply(stuck)
	p.write(backlog("mail", 38))
	p.awaitCounts(counts, 2, 4)
	p.eventually(func(t *assert.CollectT) {
		assert.Equal(t, "5", p.kubectl("get", "deployment", "web", "-o", "jsonpath={.status.replicas}"))
	})
	// That is within tolerance of 4. The stock controller would divide by all 5 pods, and ask for 5.
	p.write(backlog("mail", 43))
	p.staysAt("web", 4, fewPasses)
	p.assertWritesCameFrom(map[*lab.Adapter]int{p.first: 1})
}

func TestScalingByHandAtTheSameMomentIsNotOverwritten(t *testing.T) {
	var raced atomic.Bool
	p := startPair(t, func(c *cluster, o *lab.AdapterOptions) {
		api, kubeconfig := c.apiProxy()
		o.Args = append(o.Args, "--lister-kubeconfig="+kubeconfig)
		api.Inject(onWrite("/scale", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if !raced.Swap(true) {
				c.scaleByHand("web", 0)
			}
			next.ServeHTTP(w, r)
		}))
	})
	counts := p.scalingWeb()
	p.write(backlog("mail", 40))
	p.awaitCondition("web", "ScalingActive False ScalingDisabled")
	p.awaitCounts(counts, 2, 0)
	assert.EqualValues(t, 1, p.ownMetric(t, p.first, "bellows_autoscaler_scale_writes_total", "result", "conflict"))
	p.assertWritesCameFrom(nil)
}
