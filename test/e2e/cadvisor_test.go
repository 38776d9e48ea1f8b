package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const mebibyte = 1 << 20

// cgroup is the series that a kubelet with containerd and cgroup v2 exports for one cgroup. They carry
// their own timestamps, so Prometheus never marks them stale, and shows one that has ended for five minutes.
func cgroup(labels string, from, to time.Duration, cores, bytes float64) []lab.Series {
	start, end := time.Now().Add(from), time.Now().Add(to)
	return []lab.Series{
		lab.Sampled(`container_cpu_usage_seconds_total{cpu="total",node="$NS",`+labels+`}`, start, end, 15*time.Second,
			func(t time.Time) float64 { return cores * (1000 + t.Sub(start).Seconds()) }),
		lab.Sampled(`container_memory_working_set_bytes{node="$NS",`+labels+`}`, start, end, 15*time.Second,
			func(time.Time) float64 { return bytes }),
	}
}

func podLabels(pod, rest string) string {
	return fmt.Sprintf(`namespace="$NS",pod=%q,id="/kubepods/burstable/pod-%[1]s%s`, pod, rest)
}

// cadvisorPod has three cgroups: the pod's own, which is the total; the sandbox's; and the container's.
// The first two have no container label.
func cadvisorPod(pod string, cores, bytes float64) (series []lab.Series) {
	const from, to = -6 * time.Minute, 9 * time.Minute
	series = append(series, cgroup(podLabels(pod, `"`), from, to, cores, bytes+mebibyte)...)
	series = append(series, cgroup(podLabels(pod, `/8f49",name="8f49",image="pause:1"`), from, to, 0, mebibyte)...)
	return append(series, cgroup(podLabels(pod, `/cce1",name="cce1",image="app:1",container="app"`), from, to, cores, bytes)...)
}

// killedContainer is an earlier run of the pod's container, which the kernel killed at 63Mi.
func killedContainer(pod string) []lab.Series {
	return cgroup(podLabels(pod, `/01d0",name="01d0",image="app:1",container="app"`), -6*time.Minute, -45*time.Second, 0, 63*mebibyte)
}

// chartRules is the rule file that the chart makes from values.
func (c *cluster) chartRules(values string) string {
	configMap := c.helm("template", filepath.Join(deployDir, "chart"), "--show-only=templates/configmap.yaml", "--values="+values)
	_, file, found := strings.Cut(configMap, "config.yaml: |")
	require.True(c.t, found, configMap)
	return strings.TrimLeft(file, "-")
}

func TestResourceMetricsCountARestartedContainerOnce(t *testing.T) {
	c := shared(t)
	web, api := c.deployment("web", 1)[0], c.deployment("api", 1)[0]
	c.apply(`{apiVersion: v1, kind: Node, metadata: {name: $NS}}`)
	c.write(cadvisorPod(web, 0.25, 25*mebibyte)...)
	c.write(cadvisorPod(api, 0.5, 10*mebibyte)...)
	c.write(killedContainer(web)...)
	proxy := c.proxy()
	a := c.sideAdapter(lab.AdapterOptions{Rules: c.chartRules(filepath.Join(deployDir, "examples/cpu/values.yaml")), PrometheusURL: proxy.URL})
	await := func(path, usage string) {
		c.eventually(func(t *assert.CollectT) { assert.Contains(t, c.get(a.Config, resourceAPI+path).Body, usage) })
	}
	c.eventually(func(t *assert.CollectT) {
		await("/namespaces/$NS/pods/"+web, `[{"name":"app","usage":{"cpu":"250m","memory":"25Mi"}}]`)
		await("/namespaces/$NS/pods/"+api, `[{"name":"app","usage":{"cpu":"500m","memory":"10Mi"}}]`)
		assert.Regexp(t, `topk[^\n]*`+api+`\|`+web, strings.Join(proxy.Queries(), "\n"), "one memory query serves both")
	})

	// With no series for the root cgroup, as under kube-prometheus-stack, a node is the sum of its containers.
	await("/nodes/$NS", `{"cpu":"750m","memory":"35Mi"}`)
	c.write(cgroup(`id="/"`, -6*time.Minute, 9*time.Minute, 1.5, 512*mebibyte)...)
	await("/nodes/$NS", `{"cpu":"1500m","memory":"512Mi"}`)
}

func TestDefaultRulesKeepTheirValuesAndTheDocumentedOnesAreTrue(t *testing.T) {
	c := shared(t)
	c.webPods()
	c.write(cadvisorPod("web-1", 0.25, 25*mebibyte)...)
	c.write(killedContainer("web-1")...)
	_, section, _ := strings.Cut(readFile(t, filepath.Join(lab.Root(), "docs/rules.md")), "## The default rules")
	documented := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(section)
	require.NotNil(t, documented)
	a := c.sideAdapter(lab.AdapterOptions{Rules: c.chartRules(c.valuesFile(documented[1]))})
	for metric, want := range map[string]string{
		"cpu_usage": "500m", "memory_working_set_bytes": fmt.Sprint((26 + 1 + 25 + 63) * mebibyte),
		"cpu_cores_used": "250m", "memory_bytes_used": fmt.Sprint(25 * mebibyte),
	} {
		c.awaitValues(a.Config, customAPI+"/namespaces/$NS/pods/web-1/"+metric, map[string]string{"web-1": want})
	}
}
