package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/internal/cli/review/reviewer"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	oneCore = "{requests: {cpu: 1, memory: 1Gi}}"
	onCPUAt = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: %d}}}"
	vpaCRD  = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: verticalpodautoscalers.autoscaling.k8s.io, annotations: {api-approved.kubernetes.io: unapproved}},
  spec: {group: autoscaling.k8s.io, scope: Namespaced, names: {kind: VerticalPodAutoscaler, plural: verticalpodautoscalers},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
)

// setUpForReview gives the namespace four days of history, and an HPA for each thing that review should say.
func (c *cluster) setUpForReview() {
	past := map[string]*lab.PastWorkload{}
	var all []*lab.PastWorkload
	for i, name := range []string{"roomy", "oncpu", "edited", "capped", "idle", "jumpy", "unread"} {
		past[name] = &lab.PastWorkload{
			Namespace: c.namespace, Name: name, Load: lab.DailyLoad(150, 600, i), Target: 40, Min: 2, Max: 30, Window: 5,
			CoresPerRequest: 0.01, Bytes: 200 << 20,
		}
		all = append(all, past[name])
	}
	// An objective's first days depend on the hour at which it starts, so this history always ends at noon.
	roomyLoad, toNoon := past["roomy"].Load, time.Until(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))
	past["roomy"].Load = func(t time.Time) float64 { return roomyLoad(t.Add(toNoon)) }
	past["capped"].Max = 12
	past["idle"].Min = 25
	past["jumpy"].Window = 0
	past["jumpy"].Load = func(t time.Time) float64 { return float64(200 + 200*(t.Minute()/3%2)) }
	require.NoError(c.t, c.Prometheus.WriteWorkloads(c.t.Context(), 4*24*time.Hour, all))
	past["edited"].Target = 80

	c.apply(past["roomy"].Manifests(oneCore, past["roomy"].OnRequests()))
	c.apply(past["oncpu"].Manifests("{requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 4}}", fmt.Sprintf(onCPUAt, 40)))
	for _, w := range all[2:] {
		c.apply(w.Manifests(oneCore, w.OnDemand()))
	}
	onCPU := "maxReplicas: 5, metrics: [" + fmt.Sprintf(onCPUAt, 50) + "]"
	for _, name := range []string{"pinned", "twice", "sized"} {
		c.apply(workload("Deployment", name, 0))
	}
	c.apply(workloadWith("bare", 0, app("{}"), ""))
	c.hpa("lost", onCPU)
	c.hpa("bare", onCPU)
	c.hpa("pinned", "minReplicas: 5, "+onCPU)
	c.hpa("twice", onCPU)
	c.apply(scalerManifest("autoscaling/v2", "HorizontalPodAutoscaler", "twice-too", "twice", onCPU))
	c.hpa("sized", onCPU)
	c.apply(vpaCRD)
	c.kubectl("wait", "--for=condition=Established", "crd/verticalpodautoscalers.autoscaling.k8s.io")
	c.apply(`{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: sized},
  spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: sized}}}`)
}

func (c *cluster) review(args ...string) (report reviewer.Report, byName map[string]reviewer.Workload) {
	c.t.Helper()
	out, code := c.command(append([]string{"review", "-o", "json"}, args...)...)
	require.Zero(c.t, code, out)
	require.NoError(c.t, json.Unmarshal([]byte(out), &report))
	byName = map[string]reviewer.Workload{}
	for _, w := range report.Workloads {
		byName[w.Name] = w
	}
	return report, byName
}

func findingCodes(workloads map[string]reviewer.Workload) map[string]string {
	codes := map[string]string{}
	for name, w := range workloads {
		for _, f := range w.Findings {
			codes[name] = strings.TrimSpace(codes[name] + " " + string(f.Code))
		}
	}
	return codes
}

func TestReview(t *testing.T) {
	// Nothing of Bellows is installed, and the caller may only read.
	c := own(t, lab.Options{NoCRD: true, Prometheus: lab.PrometheusOptions{Engine: engine}})
	c.setUpForReview()
	viewer, err := c.KubeconfigFor(c.account("viewer",
		`{apiGroups: ["", apps, batch, autoscaling, autoscaling.k8s.io], verbs: [get, list], resources: ["*"]}`), c.namespace)
	require.NoError(t, err)
	proxy, rules := c.proxy(), c.file("rules:"+lab.PastRules)
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.Form.Get("query"), `app="unread"`) {
			next = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
		}
		next.ServeHTTP(w, r)
	})
	args := []string{"--kubeconfig", viewer, "--config", rules, "--prometheus-url", proxy.URL, "--capacity", "roomy=100,shop/edited=100"}

	c.install(lab.AdapterOptions{Rules: "rules:" + lab.PastRules})
	report, got := c.review(append(args, "--cpu-price", "0.04", "--memory-price", "0.005")...)
	assert.Empty(t, report.Warnings)
	assert.Equal(t, map[string]string{
		"lost": "MissingTarget", "bare": "MissingRequest", "pinned": "FixedCount", "twice": "TwoScalers", "twice-too": "TwoScalers",
		"sized": "VerticalConflict", "capped": "AtMaximum", "idle": "AtMinimum", "jumpy": "Flapping",
	}, findingCodes(got))
	for name, missing := range map[string]string{
		"edited": "the replay does not match what ran", "idle": "give --capacity shop/idle=AMOUNT", "unread": "the past load of demand",
		"pinned": "no record of its replica count", "twice": "another autoscaler has the same workload",
	} {
		assert.Zero(t, cmp.Or(got[name].Savings, &reviewer.Savings{}).FromObjective.CPUCores, name)
		assert.Contains(t, strings.Join(got[name].Missing, "; "), missing, name)
	}
	assert.InDelta(t, -0.5, got["edited"].Replay.Bias, 0.1)

	roomy := got["roomy"]
	require.NotNil(t, roomy.Savings, roomy.Missing)
	assert.Greater(t, *report.Workloads[0].Savings.MoneyPerMonth, *report.Workloads[1].Savings.MoneyPerMonth)
	assert.InDelta(t, 375.0/40, roomy.Ran.MeanReplicas, 1)
	assert.InDelta(t, 375.0/92+1, roomy.Objective.MeanReplicas, 0.8, "pods are planned at 92% of their capacity")
	// Each of the pods that are left carries more, so its CPU is sized for that, and not for the 0.4 cores that it used.
	assert.Greater(t, roomy.Requests.Recommended.CPUCores, 0.01*375/roomy.Objective.MeanReplicas)
	before := roomy.Objective.RanMeanReplicas * roomy.Requests.Present.MemoryGiB
	after := roomy.Objective.MeanReplicas * roomy.Requests.Recommended.MemoryGiB
	assert.InDelta(t, before-after, roomy.Savings.MemoryGiB, 0.05*before, "nothing is counted twice")
	assert.InDelta(t, 730*(0.04*roomy.Savings.CPUCores+0.005*roomy.Savings.MemoryGiB), *roomy.Savings.MoneyPerMonth, 1e-6)

	// With no resourceRules, CPU is read from cAdvisor. A pod is planned no more than its request, whatever its limit.
	assert.Equal(t, &reviewer.Capacity{Value: 1, Source: "limit"}, got["oncpu"].Capacity)
	assert.Equal(t, 1.0, got["oncpu"].Requests.Recommended.CPUCores)

	page := filepath.Join(t.TempDir(), "review.html")
	text, code := c.command(append([]string{"review", "--strict", "--report", page}, args...)...)
	assert.Equal(t, 1, code)
	c.assertPrints(text, "hpa/roomy", "An objective would run", "No saving is claimed: its target does not exist")
	assert.Equal(t, 7, strings.Count(readFile(t, page), "<svg"))

	// The admin may ask for metrics. With no Prometheus, the objects are still reviewed.
	c.hpa("capped", "maxReplicas: 12, metrics: ["+onBacklog("none")+"]")
	report, got = c.review("-A", "--prometheus-url", "http://"+lab.Address(lab.FreePort()))
	assert.Contains(t, report.Warnings[0], "no history is read")
	assert.Nil(t, report.Savings)
	assert.Equal(t, "MetricFails", findingCodes(got)["capped"])
	assert.Equal(t, "MissingTarget", findingCodes(got)["lost"])

	manifests, _ := c.command(append([]string{"review", "-o", "manifests"}, args...)...)
	require.NoError(t, c.InstallCRD(t.Context()))
	c.assertPrints(c.kubectl("apply", "--validate=strict", "-f", c.file(manifests)),
		"autoscaler.autoscaling.bellows.io/roomy created", "resizer.autoscaling.bellows.io/roomy created")
}
