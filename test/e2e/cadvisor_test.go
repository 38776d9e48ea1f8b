package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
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

// scrapedAgain gives the series that a second Service for the same kubelet adds.
func scrapedAgain(series []lab.Series) []lab.Series {
	for i := range series {
		series[i].Name = strings.Replace(series[i].Name, "{", `{service="second-kubelet",`, 1)
	}
	return series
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
	c.write(scrapedAgain(cadvisorPod(api, 0.5, 10*mebibyte))...)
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
	c.write(scrapedAgain(cgroup(`id="/"`, -6*time.Minute, 9*time.Minute, 1.5, 512*mebibyte))...)
	await("/nodes/$NS", `{"cpu":"1500m","memory":"512Mi"}`)
}

// ran is one series of a pod, with a sample every 15 s. A counter grows by value each second.
func ran(name, labels string, from, to time.Duration, value float64) lab.Series {
	start := time.Now().Add(from)
	return lab.Sampled(name+"{"+labels+"}", start, time.Now().Add(to), 15*time.Second, func(t time.Time) float64 {
		if strings.HasSuffix(name, "_total") {
			return value * (1000 + t.Sub(start).Seconds())
		}
		return value
	})
}

func TestDefaultRulesGiveTrueValuesForCAdvisorsSeries(t *testing.T) {
	const from, to = -6 * time.Minute, 9 * time.Minute
	const sidecar, sandbox = `/51de",name="51de",image="proxy:1",container="proxy"`, `/8f49",name="8f49",image="pause:1"`
	c := shared(t)
	pod := func(name string) []lab.Series { return cadvisorPod(name, 0.25, 25*mebibyte) }
	// Each of these pods uses 250m and 25Mi.
	pods := map[string][]lab.Series{
		"plain":     pod("plain"),
		"restarted": slices.Concat(pod("restarted"), killedContainer("restarted")),
		"initialized": slices.Concat(pod("initialized"),
			cgroup(podLabels("initialized", `/1717",name="1717",container="init"`), from, -2*time.Minute, 0, 63*mebibyte)),
		"with-sidecar": slices.Concat(cadvisorPod("with-sidecar", 0.2, 20*mebibyte), cgroup(podLabels("with-sidecar", sidecar), from, to, 0.05, 5*mebibyte)),
		"on-cri-o":     slices.Concat(pod("on-cri-o"), cgroup(podLabels("on-cri-o", `/c410",name="c410",container="POD"`), from, to, 0.01, mebibyte)),
		"twice":        slices.Concat(pod("twice"), scrapedAgain(pod("twice"))),
		"both-paths": slices.Concat(pod("both-paths"),
			cgroup(`namespace="$NS",pod="both-paths",container="app",metrics_path="/metrics/resource"`, from, to, 0.25, 25*mebibyte)),
		// A runtime with a kernel of its own shows no containers.
		"sandboxed": slices.Concat(cgroup(podLabels("sandboxed", `"`), from, to, 0.25, 25*mebibyte),
			cgroup(podLabels("sandboxed", sandbox), from, to, 0.24, 24*mebibyte)),
	}
	for _, series := range pods {
		c.write(series...)
	}
	c.write(
		ran("container_network_receive_bytes_total", podLabels("plain", sandbox+`,interface="eth0"`), from, to, 100),
		ran("container_network_receive_bytes_total", podLabels("plain", sandbox+`,interface="eth1"`), from, to, 20),
		ran("container_network_receive_bytes_total", podLabels("on-cri-o", sandbox+`,container="POD",interface="eth0"`), from, to, 100),
		ran("container_fs_usage_bytes", podLabels("plain", sidecar+`,device="a"`), from, to, 1),
		ran("container_fs_usage_bytes", podLabels("plain", sidecar+`,device="b"`), from, to, 2),
		ran("container_memory_failures_total", podLabels("plain", sidecar+`,scope="container"`), from, to, 7),
		ran("container_memory_failures_total", podLabels("plain", sidecar+`,scope="hierarchy"`), from, to, 7),
	)
	a := c.sideAdapter(lab.AdapterOptions{Rules: c.chartRules(c.valuesFile("{}"))})
	want := map[string]string{
		"plain/network_receive_bytes": "120", "on-cri-o/network_receive_bytes": "100", "plain/fs_usage_bytes": "3", "plain/memory_failures": "7",
		"with-sidecar/cpu_usage?metricLabelSelector=container%3Dproxy": "50m",
	}
	for name := range pods {
		want[name+"/cpu_usage"], want[name+"/memory_working_set_bytes"] = "250m", fmt.Sprint(25*mebibyte)
	}
	for path, value := range want {
		name, _, _ := strings.Cut(path, "/")
		c.awaitValues(a.Config, customAPI+"/namespaces/$NS/pods/"+path, map[string]string{name: value})
	}
	c.awaitValues(a.Config, customAPI+"/namespaces/$NS/metrics/cpu_usage", map[string]string{c.namespace: "2"})
}

func TestEachTargetThatTheDefaultRulesHalveIsNamed(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	on := func(metric, target string) string {
		return fmt.Sprintf(`maxReplicas: 9, metrics: [{type: Pods, pods: {metric: {name: %s}, target: {type: AverageValue, averageValue: %s}}}]`, metric, target)
	}
	for _, name := range []string{"web", "cache", "lean", "own"} {
		pod := c.deployment(name, 1)[0]
		if name == "lean" {
			// This pod's total is not scraped.
			c.write(cgroup(podLabels(pod, `/cce1",container="app"`), -6*time.Minute, 9*time.Minute, 0.25, mebibyte)...)
		} else {
			c.write(cadvisorPod(pod, 0.25, 99*mebibyte)...)
		}
	}
	c.hpa("web", on("cpu_usage", "500m"))
	c.autoscaler("cache", "mode: DryRun, "+on("memory_working_set_bytes", "200Mi"))
	c.hpa("lean", on("cpu_usage", "500m"))
	c.hpa("own", on("cpu_count", "5"))
	c.install(lab.AdapterOptions{Rules: readFile(t, filepath.Join(lab.Root(), "internal/cli/retarget/former-rules.yaml"))})
	c.awaitValues(c.Config, customAPI+"/namespaces/$NS/metrics/cpu_usage", map[string]string{c.namespace: "1750m"})

	values, prometheus := c.valuesFile("replicas: 2"), "--prometheus-url="+c.Prometheus.URL
	assertNames := func(wantCode int, when string, args ...string) {
		t.Helper()
		out, code := c.command(append(args, prometheus)...)
		out = strings.Join(strings.Fields(out), " ")
		assert.Equal(t, wantCode, code, out)
		assert.Regexp(t, `(shop/web|web in shop).*cpu_usage .*`+when+`, change the target from 500m to 250m`, out)
		assert.Contains(t, out, when+", change the target from 200Mi to 99Mi")
		assert.Equal(t, 2, strings.Count(out, "change the target"), out)
	}
	const ahead, past = "when you upgrade to those rules", "if the target was chosen for those rules"
	assertNames(1, ahead, "check", values, "--cluster")
	assertNames(0, ahead, "review", "-A", "--config="+c.bellows.RulesPath)
	assertNames(0, ahead, "review", "-A")
	out, _ := c.command("check", c.bellows.RulesPath, "--cluster", prometheus)
	assert.Contains(t, out, "cpu_usage")
	assert.NotContains(t, out, "change the target", "rules that stay as they are change nothing")

	// The chart's notes name them too.
	install := []string{"upgrade", "--install", "bellows", filepath.Join(deployDir, "chart"), "--create-namespace", "--skip-crds", "--set=apis.custom=false"}
	c.helm(append(install, "--values="+c.valuesFile(`rules: {default: false, custom: [{metricsQuery: 'sum(x{<<.LabelMatchers>>,container!="POD"})'}]}`))...)
	assert.Contains(t, c.helm(append(install, "--reset-values")...), "shop/web, on cpu_usage")
	assert.NotContains(t, c.helm(install...), "cpu_usage")

	writeFile(t, c.bellows.RulesPath, c.chartRules(values))
	c.awaitValues(c.Config, customAPI+"/namespaces/$NS/metrics/cpu_usage", map[string]string{c.namespace: "1"})
	assertNames(0, past, "check", values, "--cluster")
	assertNames(0, past, "review", "-A", "--config="+values)
}
