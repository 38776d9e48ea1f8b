package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// onWrite applies a fault to the writes whose path ends as given.
func onWrite(suffix string, fault lab.Fault) lab.Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, suffix) {
			fault(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

func landsThenFails(w http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	w.WriteHeader(http.StatusBadGateway)
}

func dropsTheConnection(http.ResponseWriter, *http.Request, http.Handler) {
	panic(http.ErrAbortHandler)
}

// installBehindProxy starts a Bellows whose loop reaches the API server through a proxy.
func (c *cluster) installBehindProxy(options lab.AdapterOptions) *lab.Proxy {
	proxy, kubeconfig := c.apiProxy()
	options.Args = append(options.Args, "--lister-kubeconfig="+kubeconfig)
	c.install(options)
	return proxy
}

func TestAWritesReplyIsNotTakenForItsOutcome(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	api := c.installBehindProxy(lab.AdapterOptions{Rules: standardRules(t)})

	api.Inject(onWrite("/scale", landsThenFails))
	c.deployment("web", 1)
	c.write(backlog("mail", 0))
	counts := c.track("web")
	c.autoscaler("web", followsMail("minReplicas: 0",
		"behavior: {scaleDown: {stabilizationWindowSeconds: 0}, scaleUp: {policies: [{type: Pods, value: 2, periodSeconds: 600}]}}"))
	c.awaitCondition("web", "ScaledToZero True ScaledToZero")
	c.eventually(func(t *assert.CollectT) {
		assert.Regexp(t, `REPLICAS +STATE +AGE\nweb .* 10 +0 +Idle `, c.kubectl("get", "bas"))
	})

	api.Inject(onWrite("/scale", dropsTheConnection))
	c.write(backlog("mail", 90))
	c.awaitCondition("web", "Stuck True CannotScale")
	c.eventually(func(t *assert.CollectT) {
		assert.Greater(t, c.ownMetric(t, c.bellows, "bellows_autoscaler_scale_writes_total", "result", "failure"), 2.0)
	})
	out, code := c.command("explain", "autoscaler/web", "-n", c.namespace)
	assert.Equal(t, 1, code)
	c.assertPrints(out, "Stuck (CannotScale)")

	api.Inject(onWrite("/status", lab.Answer(http.StatusConflict, "")))
	c.awaitEvent("web", "FailedUpdateStatus")

	// The period began with one pod, so the whole budget gives three.
	api.Inject(nil)
	c.awaitCounts(counts, 1, 0, 3)
	c.awaitCondition("web", "Stuck False NotStuck")
	assert.NotContains(t, c.kubectl("get", "autoscaler", "web", "-o", "yaml"), "Contested")
}

func TestNoStepIsMadeOnAStaleCacheAndExplainNoticesADeadLoop(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	api := c.installBehindProxy(lab.AdapterOptions{Rules: standardRules(t)})
	c.deployment("web", 2)
	c.write(backlog("mail", 20))
	counts := c.track("web")
	c.autoscaler("web", followsMail())
	c.awaitCondition("web", "ScalingActive True ValidMetricFound")

	api.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/horizontalpodautoscalers") {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	api.CloseClientConnections()
	assert.Contains(t, c.awaitCondition("web", "Stuck True CannotWatch"), "the watch on horizontalpodautoscalers keeps failing")
	c.write(backlog("mail", 40))
	c.staysAt("web", 2, fewPasses)
	assert.Contains(t, c.bellows.Log(), "Cannot watch")
	assert.Greater(t, c.ownMetric(t, c.bellows, "bellows_watch_failures_total", "resource", "horizontalpodautoscalers"), 1.0)
	api.Inject(nil)
	c.awaitCounts(counts, 2, 4)

	out, code := c.command("explain", "autoscaler/web", "-n", c.namespace)
	require.Zero(t, code, out)
	c.bellows.Kill()
	time.Sleep(fewPasses)
	out, code = c.command("explain", "autoscaler/web", "-n", c.namespace)
	assert.Equal(t, 1, code)
	c.assertPrints(out, "No loop is running shop/web: the Lease default/bellows was last renewed at")
}
