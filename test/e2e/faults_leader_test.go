package e2e

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const backlogPath = externalAPI + "/namespaces/$NS/backlog"

func TestKilledLeaderLeavesItsWindowsAndBudgetsToTheOther(t *testing.T) {
	p := startPair(t)
	p.write(backlog("mail", 20), backlog("held", 60), backlog("limited", 90))
	p.deployment("web", 2)
	p.deployment("held", 6)
	p.deployment("limited", 1)
	web, held, limited := p.track("web"), p.track("held"), p.track("limited")
	p.autoscaler("web", followsMail())
	p.autoscaler("held", "maxReplicas: 10, metrics: ["+onBacklog("held")+"], behavior: {scaleDown: {stabilizationWindowSeconds: 600}}")
	p.autoscaler("limited", "maxReplicas: 10, metrics: ["+onBacklog("limited")+"], behavior: {scaleUp: {policies: [{type: Pods, value: 2, periodSeconds: 600}]}}")
	p.awaitCounts(limited, 1, 3)
	p.awaitCondition("held", "ScalingActive True ValidMetricFound")
	p.write(backlog("held", 10))
	p.awaitCondition("held", "AbleToScale True ScaleDownStabilized")
	before := p.status(t, "held").Decision

	p.first.Kill()
	p.write(backlog("mail", 40))
	p.awaitCounts(web, 2, 4)
	after := p.status(t, "held").Decision
	assert.True(t, after.Time.After(before.Time.Time))
	assert.Equal(t, before.ScaleDownAt, after.ScaleDownAt, "the window goes on where it was")
	p.awaitCounts(held, 6)
	p.awaitCounts(limited, 1, 3)
	p.assertWritesCameFrom(map[*lab.Adapter]int{p.first: 1, p.second: 1})
}

func TestSIGTERMHandsOverAndFinishesRequests(t *testing.T) {
	p := startPair(t, func(_ *cluster, o *lab.AdapterOptions) { o.Args = []string{"--prometheus-timeout=2m"} })
	p.write(backlog("slow", 7))
	arrived, release := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	p.proxy.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.Form.Get("query"), "slow") {
			arrive()
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		next.ServeHTTP(w, r)
	})
	p.awaitValues(p.first.Config, backlogPath, map[string]string{"queue=slow": "7"})
	reply := make(chan lab.Reply, 1)
	go func() { reply <- p.get(p.first.Config, backlogPath+"?labelSelector=queue=slow") }()
	receive(t, arrived)
	leases, err := p.Client.CoordinationV1().Leases("default").Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	defer leases.Stop()

	p.first.Signal(syscall.SIGTERM)
	p.awaitLeader(p.second)
	close(release)
	assert.Equal(t, map[string]string{"queue=slow": "7"}, values(t, receive(t, reply)))
	assert.Zero(t, p.first.ExitCode())
	for deadline := time.Now().Add(patience); ; {
		if *receive(t, leases.ResultChan()).Object.(*coordinationv1.Lease).Spec.HolderIdentity == "" {
			break
		}
		require.True(t, time.Now().Before(deadline), "the Lease is given up, not left to run out")
	}
}

func TestFrozenLeaderWritesNothingAndServesOn(t *testing.T) {
	var ownProxy *lab.Proxy
	p := startPair(t, func(c *cluster, o *lab.AdapterOptions) {
		ownProxy = c.proxy()
		o.PrometheusURL, o.Args = ownProxy.URL, []string{"--prometheus-timeout=2m"}
	})
	p.deployment("web", 2)
	p.write(backlog("mail", 20))
	counts := p.track("web")
	p.autoscaler("web", followsMail())
	p.awaitCondition("web", "ScalingActive True ValidMetricFound")

	// It is frozen in the middle of a pass, and wakes to a reading that calls for more replicas.
	frozen := make(chan struct{})
	freeze := sync.OnceFunc(func() {
		p.first.Signal(syscall.SIGSTOP)
		close(frozen)
	})
	ownProxy.Inject(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		freeze()
		_, _ = io.WriteString(w, replyStart+`{"metric":{},"value":[1,"90"]}]}}`)
	})
	receive(t, frozen)
	p.write(backlog("mail", 30))
	p.awaitCounts(counts, 2, 3)

	p.first.Signal(syscall.SIGCONT)
	p.staysAt("web", 3, 2*fewPasses)
	assert.Same(t, p.second, p.leader())
	assert.EqualValues(t, 3, p.status(t, "web").DesiredReplicas)
	p.assertWritesCameFrom(map[*lab.Adapter]int{p.second: 1})
	assert.Equal(t, map[string]string{"": "90"}, values(t, p.get(p.first.Config, backlogPath)))

	p.second.Signal(syscall.SIGTERM)
	p.awaitLeader(p.first)
}
