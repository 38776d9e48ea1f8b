// Package e2e runs the real binary against a real API server and Prometheus.
//
// Most tests share one lab, each in a namespace of its own. A test that breaks things, or needs
// other controllers, starts its own.
package e2e

import (
	"context"
	"os"
	"regexp"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/klog/v2"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

var (
	allAPIServices = []string{lab.CustomV1beta1, lab.CustomV1beta2, lab.External, lab.Resource}
	// engine lets make test-backends run the same tests on each backend.
	engine = lab.Engine(os.Getenv("BELLOWS_ENGINE"))
	// These keep a small machine from running more than it can bear. Tests mostly wait, so that is more than its cores.
	labSlots, longSlots, sharedSlots = make(chan struct{}, 6), make(chan struct{}, 3), make(chan struct{}, 3)
	// longTests wait for over two minutes. With slots of their own, they do not all come last or all at once.
	longTests = regexp.MustCompile(`ThatLevelOff|CertificatesSource|CertificateRotates|PrometheusFaults|READMEsExampleComes|OnRealConsumers|NoCredentialLeaves`)
	// startSlots has labs start in turn, since a start takes a whole core.
	startSlots = make(chan struct{}, 2)
	sharedLab  *lab.Lab
	pool       lab.Pool
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	m.Run()
	pool.Stop()
	if sharedLab != nil {
		sharedLab.Stop()
	}
}

// cluster is a lab as one test sees it.
type cluster struct {
	*lab.Lab
	t *testing.T
	// namespace is the test's own.
	namespace string
	// bellows is the registered copy, if there is one.
	bellows *lab.Adapter
	// chart and binary are what helmInstall installs; the checkout's if empty.
	chart, binary string
	// written has when each series last got samples, by name.
	written sync.Map
}

// standardRules are the Istio rule, and the gauges load, backlog, latency, cpu_cores and memory_bytes.
func standardRules(t *testing.T) string {
	return readFile(t, "testdata/istio.yaml") + readFile(t, "testdata/gauges.yaml")
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

var (
	sharedOnce    sync.Once
	sharedBellows *lab.Adapter
	errShared     error
)

// shared returns the common lab: workload controllers, the stock HPA controller, and a Bellows with
// the standard rules that is registered for all three APIs. The test runs in parallel with others.
func shared(t *testing.T) *cluster {
	t.Parallel()
	takeSlot(t, sharedSlots)
	rules := standardRules(t)
	sharedOnce.Do(func() {
		ctx := context.Background()
		options := lab.Options{Controllers: []string{lab.Workloads, lab.StockHPA}, Prometheus: lab.PrometheusOptions{Engine: engine}}
		if sharedLab, errShared = lab.Start(ctx, options); errShared != nil {
			return
		}
		if sharedBellows, errShared = sharedLab.StartAdapter(ctx, lab.AdapterOptions{Rules: rules}); errShared == nil {
			errShared = sharedLab.Register(ctx, sharedBellows.Port, allAPIServices...)
		}
	})
	require.NoError(t, errShared)
	c := (&cluster{Lab: sharedLab, t: t, bellows: sharedBellows}).in(t, "")
	c.logOnFailure(sharedBellows)
	return c
}

// own returns a lab for this test alone, with no Bellows yet. The test runs in parallel with others.
func own(t *testing.T, options lab.Options) *cluster {
	t.Parallel()
	if longTests.MatchString(t.Name()) {
		takeSlot(t, longSlots)
	} else {
		takeSlot(t, labSlots)
	}
	startSlots <- struct{}{}
	l, err := pool.Start(t.Context(), options)
	<-startSlots
	require.NoError(t, err)
	t.Cleanup(l.Stop)
	return (&cluster{Lab: l, t: t}).in(t, "shop")
}

func takeSlot(t *testing.T, slots chan struct{}) {
	slots <- struct{}{}
	t.Log("started")
	t.Cleanup(func() { <-slots })
}

// needsKubernetes skips the test on an older one.
func needsKubernetes(t *testing.T, lowest, feature string) {
	if !lab.KubernetesIsAtLeast(lowest) {
		t.Skipf("it needs Kubernetes %s for %s", lowest, feature)
	}
}

// start runs a Bellows until the test ends.
func (c *cluster) start(options lab.AdapterOptions) *lab.Adapter {
	c.t.Helper()
	a, err := c.StartAdapter(c.t.Context(), options)
	require.NoError(c.t, err)
	c.t.Cleanup(a.Kill)
	c.logOnFailure(a)
	return a
}

// sideAdapter runs a Bellows with no loop beside the registered one, to be asked directly.
func (c *cluster) sideAdapter(options lab.AdapterOptions) *lab.Adapter {
	c.t.Helper()
	options.Args = append(options.Args, "--autoscaler=false")
	return c.start(options)
}

// install starts a Bellows, and registers it for all three APIs.
func (c *cluster) install(options lab.AdapterOptions) {
	c.t.Helper()
	c.bellows = c.start(options)
	require.NoError(c.t, c.Register(c.t.Context(), c.bellows.Port, allAPIServices...))
}

func (c *cluster) logOnFailure(a *lab.Adapter) {
	c.t.Cleanup(func() {
		if c.t.Failed() {
			c.t.Logf("the end of Bellows's log:\n%s", a.Tail())
		}
	})
}

// proxy returns a proxy in front of the lab's Prometheus.
func (c *cluster) proxy() *lab.Proxy {
	p, err := lab.NewProxy(c.Prometheus.URL)
	require.NoError(c.t, err)
	c.t.Cleanup(p.Close)
	return p
}

// apiProxy returns a proxy in front of the API server, and a kubeconfig that leads through it.
func (c *cluster) apiProxy() (_ *lab.Proxy, kubeconfig string) {
	p, kubeconfig, err := c.NewAPIProxy()
	require.NoError(c.t, err)
	c.t.Cleanup(p.Close)
	return p, kubeconfig
}
