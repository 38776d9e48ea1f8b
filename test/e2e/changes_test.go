package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const inflightPath = customAPI + "/namespaces/$NS/pods/*/inflight"

// inflightOfOne gives the pod web-1 an inflight of 1.
func (c *cluster) inflightOfOne() {
	c.webPods()
	c.write(lab.Gauge(`inflight{namespace="$NS",pod="web-1"}`, 1))
}

func timesRule(factor int) string { return inflightRule(fmt.Sprint(factor, " * ", sumQuery)) }

func onlyWeb1(value int) map[string]string { return map[string]string{"web-1": strconv.Itoa(value)} }

func writeFile(t *testing.T, path, text string) {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

// configMapVolume is a rule file as the kubelet mounts it: a link into a folder that is swapped whole.
type configMapVolume struct {
	t   *testing.T
	dir string
}

func mountConfigMap(t *testing.T, text string) configMapVolume {
	v := configMapVolume{t, t.TempDir()}
	v.swap(text)
	require.NoError(t, os.Symlink("..data/config.yaml", v.path()))
	return v
}

func (v configMapVolume) path() string { return filepath.Join(v.dir, "config.yaml") }

func (v configMapVolume) swap(text string) {
	link := filepath.Join(v.dir, "..data")
	old, _ := os.Readlink(link)
	next, err := os.MkdirTemp(v.dir, "..")
	require.NoError(v.t, err)
	writeFile(v.t, filepath.Join(next, "config.yaml"), text)
	require.NoError(v.t, os.Symlink(next, link+"_tmp"))
	require.NoError(v.t, os.Rename(link+"_tmp", link))
	require.NoError(v.t, os.RemoveAll(old))
}

// hammer asks for a path from several goroutines until the returned function is called, which gives the replies that failed.
func hammer(ask func() lab.Reply) (stop func() (asked int, failed []string)) {
	var (
		askers   sync.WaitGroup
		stopped  atomic.Bool
		mu       sync.Mutex
		count    int
		failures []string
	)
	for range 3 {
		askers.Go(func() {
			for ; !stopped.Load(); time.Sleep(20 * time.Millisecond) {
				reply := ask()
				mu.Lock()
				if count++; reply.Err() != nil || !strings.Contains(reply.Body, `"value"`) {
					failures = append(failures, fmt.Sprint(reply.Err(), reply.Body))
				}
				mu.Unlock()
			}
		})
	}
	return func() (int, []string) {
		stopped.Store(true)
		askers.Wait()
		return count, failures
	}
}

func TestBadRuleFileStopsTheStart(t *testing.T) {
	c := shared(t)
	for rules, parts := range map[string][]string{
		"rules:\n- seriesQuery: up\n  metricQuery: up\n": {"config.yaml", "line 3", "metricQuery", "metricsQuery"},
		"rules:\n- seriesQuery: {up\n  name: x\n":        {"config.yaml", "line "},
		"rules:\n  default: false\n  custom: []\n":       {"config.yaml", "Helm values"},
	} {
		a, err := c.LaunchAdapter(lab.AdapterOptions{Rules: rules})
		require.NoError(t, err)
		assert.NotZero(t, a.ExitCode())
		for _, part := range parts {
			assert.Contains(t, a.Log(), part)
		}
	}
}

func TestRuleFileIsReloadedAndABrokenEditIsNot(t *testing.T) {
	c := shared(t)
	c.inflightOfOne()
	a := c.sideAdapter(lab.AdapterOptions{})
	require.Equal(t, http.StatusNotFound, c.get(a.Config, inflightPath).Status)

	writeFile(t, a.RulesPath, timesRule(2))
	c.awaitValues(a.Config, inflightPath, onlyWeb1(2))
	for i, broken := range []string{
		"rules: [",
		strings.Replace(timesRule(3), "<<.Series>>", "<<.Series", 1),
		// These two could be another dialect's, until the backend refuses them.
		strings.Replace(timesRule(3), `pod!=""}`, `pod!=""`, 1),
		strings.Replace(timesRule(3), "sum(", "sum((", 1),
	} {
		writeFile(t, a.RulesPath, broken)
		c.eventually(func(t *assert.CollectT) {
			assert.EqualValues(t, i+1, c.ownMetric(t, a, "bellows_config_reloads_total", "result", "failure"))
		})
		assert.Zero(t, c.ownMetric(t, a, "bellows_config_last_reload_successful"))
		assert.Equal(t, onlyWeb1(2), values(t, c.get(a.Config, inflightPath)))
	}
	assert.Contains(t, a.Log(), "the old rules stay")

	writeFile(t, a.RulesPath, timesRule(4))
	c.awaitValues(a.Config, inflightPath, onlyWeb1(4))
	assert.EqualValues(t, 1, c.ownMetric(t, a, "bellows_config_last_reload_successful"))
	assert.EqualValues(t, 1, c.ownMetric(t, a, "bellows_rule_healthy"))
}

func TestHundredRuleSwapsFailNoRequest(t *testing.T) {
	c := shared(t)
	c.inflightOfOne()
	volume := mountConfigMap(t, timesRule(1))
	a := c.sideAdapter(lab.AdapterOptions{Args: []string{"--config=" + volume.path()}})
	stop := hammer(func() lab.Reply { return c.get(a.Config, inflightPath) })
	for factor := 2; factor <= 101; factor++ {
		// A new seriesQuery has to be listed afresh.
		volume.swap(strings.Replace(timesRule(factor), "inflight{", fmt.Sprintf(`inflight{edit!="%d",`, factor/2), 1))
		c.inflightOfOne()
		c.awaitValues(a.Config, inflightPath, onlyWeb1(factor))
	}
	asked, failed := stop()
	assert.Greater(t, asked, 100)
	assert.Empty(t, failed)
}

func TestSeriesAndCRDsThatAppearAfterTheStart(t *testing.T) {
	c := shared(t)
	a := c.sideAdapter(lab.AdapterOptions{Rules: `
rules:
- seriesQuery: '{__name__=~"late_.*"}'
  resources: {overrides: {namespace: {resource: namespace}, pod: {resource: pod}, pool: {group: example.com, resource: clusterpool}}}
  metricsQuery: ` + sumQuery})
	const podPath, poolPath = customAPI + "/namespaces/$NS/pods/web-1/late_pod", customAPI + "/clusterpools.example.com/*/late_pool"
	require.Equal(t, http.StatusNotFound, c.get(a.Config, podPath).Status)

	// The next list is ten minutes away, far past the test's patience.
	c.write(lab.Gauge(`late_pod{namespace="$NS",pod="web-1"}`, 1), lab.Gauge(`late_pool{pool="gpu"}`, 2))
	c.awaitValues(a.Config, podPath, onlyWeb1(1))
	require.Equal(t, http.StatusNotFound, c.get(a.Config, poolPath).Status)

	c.installCRD("example.com", "ClusterPool", "Cluster", "")
	c.apply(`{apiVersion: example.com/v1, kind: ClusterPool, metadata: {name: gpu}}`)
	c.awaitValues(a.Config, poolPath, map[string]string{"gpu": "2"})
	assert.Contains(t, c.get(a.Config, customAPI).Body, `"name":"clusterpools.example.com/late_pool","singularName":"","namespaced":false`)
}

// installCRD adds a kind in version v1 that takes any fields.
func (c *cluster) installCRD(group, kind, scope, subresources string) {
	plural := strings.ToLower(kind) + "s"
	c.apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.%[2]s}, spec: {
  group: %[2]s, scope: %[3]s, names: {kind: %[4]s, plural: %[1]s}, versions: [{name: v1, served: true, storage: true, subresources: {%[5]s},
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, plural, group, scope, kind, subresources))
	c.eventually(func(t *assert.CollectT) { assert.NoError(t, c.get(c.Config, "/apis/"+group+"/v1/"+plural).Err()) })
}
