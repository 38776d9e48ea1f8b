package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/internal/casetest"
	"github.com/bellows-k8s/bellows/internal/cli/clitest"
	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/review/reviewer"
	"github.com/bellows-k8s/bellows/internal/prom/promtest"
)

const (
	ruleFile = `externalRules: [{seriesQuery: '{__name__=~"load|backlog|latency_seconds"}', resources: {namespaced: false}, metricsQuery: 'sum(<<.Series>>)'}]`
	web      = `{kind: Deployment, metadata: {name: web}, spec: {replicas: 10, selector: {matchLabels: {app: web}},
		template: {spec: {containers: [{name: app, resources: {requests: {cpu: "2", memory: 4Gi}}}]}}}}`
	hpa = `{kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web},
		%s, metrics: [%s]}}`
	onLoad    = `{type: External, external: {metric: {name: load}, target: {type: AverageValue, averageValue: "50"}}}`
	someValue = `{"apiVersion": "external.metrics.k8s.io/v1beta1", "kind": "ExternalMetricValueList", "items": [{"value": "1"}]}`
)

// reviewCase has the Deployment web, and an HPA that gives it a pod for each 50 of the metric load.
type reviewCase struct {
	clitest.Cluster `yaml:",inline"`
	// Limits and Metrics replace the HPA's, and NoHPA leaves it out.
	Limits, Metrics string
	NoHPA           bool `yaml:"noHPA"`
	// Ran and Load are the lines of two series, without their names.
	Ran, Load, Series []string
	NoPrometheus      bool `yaml:"noPrometheus"`
	NoRuleFile        bool `yaml:"noRuleFile"`
	Args              string

	// Reports are the lines of summaryOf, and Manifest is parts of the first workload's.
	Reports, Manifest []string
	ExitsWith1        bool `yaml:"exitsWith1"`
}

func (c reviewCase) run(t *testing.T) (report reviewer.Report) {
	c.Objects = append(slices.Clone(c.Objects), web)
	if !c.NoHPA {
		c.Objects = append(c.Objects, fmt.Sprintf(hpa, cmp.Or(c.Limits, "maxReplicas: 40"), cmp.Or(c.Metrics, onLoad)))
	}
	if c.Replies == nil {
		c.Replies = map[string]string{"/shop/load": someValue, "/shop/backlog": someValue, "/shop/latency_seconds": someValue}
	}
	args := append([]string{"--kubeconfig", c.Start(t), "-o", "json", "--since", "25h"}, strings.Fields(c.Args)...)
	if !c.NoPrometheus {
		backend := promtest.New(t, c.Series...)
		for _, line := range c.Ran {
			backend.Add(`kube_deployment_spec_replicas{namespace="shop",deployment="web"} ` + line)
		}
		for _, line := range c.Load {
			backend.Add("load " + line)
		}
		args = append(args, "--prometheus-url", backend.Serve())
	}
	if !c.NoPrometheus && !c.NoRuleFile {
		args = append(args, "--config", clitest.File(t, ruleFile))
	}
	out, _, err := clitest.Run(t, NewCommand(), "", args...)
	require.ErrorIs(t, err, console.NegativeUnless(!c.ExitsWith1, nil))
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	return report
}

// summaryOf has a line for each thing that a report says, but for its figures.
func summaryOf(report reviewer.Report) (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, warning := range report.Warnings {
		say("warning: %s", warning)
	}
	for _, w := range report.Workloads {
		if len(report.Workloads) > 1 {
			say("%s %s", w.Kind, w.Name)
		}
		for _, f := range w.Findings {
			say("%s %s: %s", f.Severity, f.Code, f.Cause)
		}
		for _, missing := range w.Missing {
			say("missing: %s", missing)
		}
		if w.Capacity != nil {
			say("capacity: %.3g, %s", w.Capacity.Value, w.Capacity.Source)
		}
		for _, note := range w.Notes {
			if !strings.Contains(note, "less than a day of its containers") {
				say("note: %s", note)
			}
		}
		if s := w.Savings; s != nil {
			say("saves pods: %v", s.ReplicaHoursPerDay > 0)
		}
	}
	return lines
}

func TestReviews(t *testing.T) {
	casetest.Each(t, "*.yaml", func(t *testing.T, c reviewCase) {
		report := c.run(t)
		casetest.AssertLines(t, c.Reports, summaryOf(report))
		for _, part := range c.Manifest {
			assert.Contains(t, report.Workloads[0].Manifest, part)
		}
		for _, w := range report.Workloads {
			assert.Equal(t, w.Savings != nil, w.Manifest != "", "a saving comes with what to apply")
			assert.True(t, w.Savings == nil || len(w.Missing) == 0, "no saving is claimed while something is missing")
		}
	})
}

func TestFlappingTakes24ReversalsADay(t *testing.T) {
	for changes, flaps := range map[int]bool{24: false, 25: true} {
		// The count goes up and down every 5 minutes. Each change but the first undoes the last.
		var ran []string
		for i := range changes + 1 {
			ago := 5 * (changes + 1 - i)
			ran = append(ran, fmt.Sprintf("%d every 1m since %dm until %dm", 10+i%2, ago, ago-4))
		}
		w := reviewCase{Ran: ran}.run(t).Workloads[0]
		assert.Equal(t, changes, w.Ran.ScaleEvents)
		assert.Equal(t, flaps, strings.Contains(fmt.Sprint(w.Findings), "undid its last step"), changes)
	}
}

func TestNothingIsCountedTwice(t *testing.T) {
	const container, always = `{namespace="shop",pod="web-5d9c7b8f6d-x2x2x",container="app",image="web:1"} `, " every 1m since 74h"
	w := reviewCase{
		Cluster: clitest.Cluster{Objects: []string{
			`{kind: ReplicaSet, metadata: {name: web-5d9c7b8f6d, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]}}`,
			`{kind: Pod, status: {phase: Running}, spec: {containers: [{name: app, image: "web:1", resources: {requests: {cpu: "2", memory: 4Gi}}}]},
				metadata: {name: web-5d9c7b8f6d-x2x2x, labels: {app: web},
				ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d9c7b8f6d, controller: true}]}}`,
		}},
		Ran: []string{"10" + always}, Load: []string{"500" + always},
		Series: []string{"container_cpu_usage_seconds_total" + container + "0.5/s" + always, "container_memory_working_set_bytes" + container + "1e9" + always},
		Args:   "--since 73h --capacity web=100 --cpu-price 0.04 --memory-price 0.005",
	}.run(t).Workloads[0]
	require.NotNil(t, w.Savings, w.Missing)
	require.NotNil(t, w.Requests.Recommended, w.Notes)

	left, size := w.Objective.MeanReplicas, w.Requests.Recommended
	assert.GreaterOrEqual(t, left, 5.0, "the load needs as many")
	assert.InDelta(t, 24*(10-left), w.Savings.ReplicaHoursPerDay, 1e-6)
	assert.GreaterOrEqual(t, size.CPUCores, 0.5*10/left, "fewer pods each need more CPU")
	assert.Less(t, size.CPUCores, 2.0)
	assert.InDelta(t, 10*2-left*size.CPUCores, w.Savings.CPUCores, 1e-6)
	assert.InDelta(t, 10*4-left*size.MemoryGiB, w.Savings.MemoryGiB, 1e-6)
	assert.InDelta(t, 730*(0.04*w.Savings.CPUCores+0.005*w.Savings.MemoryGiB), *w.Savings.MoneyPerMonth, 1e-6)
	assert.Contains(t, w.Manifest, "kind: Resizer")
	assert.Contains(t, w.Manifest, "minAllowed:")
}

func TestADryRunIsShownBesideWhatRan(t *testing.T) {
	const decided = `bellows_autoscaler_desired_replicas{namespace="shop",name="web",kind="Autoscaler"} `
	report := reviewCase{
		Cluster: clitest.Cluster{Objects: []string{`{kind: Autoscaler, metadata: {name: web},
			spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 40, metrics: [` + onLoad + `]},
			status: {state: DryRun, fleetPolicy: {name: trial, mode: DryRun}, conditions: [{type: AbleToScale, status: "False", reason: DryRun}]}}`}},
		Ran: []string{"10 every 1m since 26h"}, Series: []string{decided + "10 every 1m since 120m until 61m", decided + "14 every 1m since 60m"},
	}.run(t)
	i := slices.IndexFunc(report.Workloads, func(w reviewer.Workload) bool { return w.Kind == "Autoscaler" })
	dryRun := report.Workloads[i].DryRun
	require.NotNil(t, dryRun, report.Workloads[i].Missing)
	assert.Empty(t, report.Workloads[i].Findings)
	assert.InDelta(t, 12, dryRun.MeanReplicas, 0.1)
	assert.InDelta(t, 0.5, dryRun.SameShare, 0.02)
	assert.Equal(t, []string{"autoscaler/web in shop: 12.0 pods where 10.0 ran"}, describeDryRun(report.Workloads).Items)
}

func TestAPolicysEventIsRehearsedOrSaidToBeLeftOut(t *testing.T) {
	c := reviewCase{Ran: []string{"10 every 1m since 26h"}, Load: []string{"500 every 1m since 26h"}}
	c.Objects = []string{`{kind: Namespace, metadata: {name: shop, labels: {tier: web}}}`,
		`{kind: FleetPolicy, metadata: {name: all}, spec: {namespaceSelector: {matchLabels: {tier: web}}, events: [
			{name: past, start: "2020-01-01T00:00:00Z", end: "2020-01-02T00:00:00Z", factor: "3"},
			{name: sale, start: "2100-01-01T00:00:00Z", end: "2100-01-02T00:00:00Z", factor: "2"}]}}`}
	rehearsals := c.run(t).Workloads[0].Rehearsals
	require.Len(t, rehearsals, 1)
	assert.Equal(t, "all/sale", rehearsals[0].Event)
	assert.Equal(t, []float64{20, 40, 80}, []float64{float64(rehearsals[0].Pods), rehearsals[0].CPUCores, rehearsals[0].MemoryGiB})

	c.Replies = map[string]string{"/namespaces/shop": "403", "/shop/load": someValue}
	w := c.run(t).Workloads[0]
	assert.Empty(t, w.Rehearsals)
	assert.Contains(t, fmt.Sprint(w.Notes), "FleetPolicies that select by namespace are left out")
}

func TestAnEventMultipliesTheMetricsLoadAndNotAHistogramsRequests(t *testing.T) {
	const always = " every 1m since 26h"
	c := reviewCase{Ran: []string{"10" + always}, Load: []string{"500" + always}, Args: "--factor 2"}
	for _, series := range []string{`bucket{le="0.25",`, `bucket{le="+Inf",`, "count{"} {
		c.Series = append(c.Series, "http_request_duration_seconds_"+series+`namespace="shop",pod="web-5d9c7b8f6d-x2x2x"} 30/s`+always)
	}
	w := c.run(t).Workloads[0]
	require.NotNil(t, w.Latency, w.Notes)
	require.True(t, w.Latency.IsOffered, w.Latency)
	require.Len(t, w.Rehearsals, 1)
	assert.EqualValues(t, 20, w.Rehearsals[0].Pods)
}

func TestWithNoRuleFileAMetricIsNotSaidToHaveNoRule(t *testing.T) {
	w := reviewCase{Ran: []string{"10 every 1m since 26h"}, Load: []string{"500 every 1m since 26h"}, NoRuleFile: true}.run(t).Workloads[0]
	assert.Contains(t, fmt.Sprint(w.Missing), "the rule file could not be read")
	assert.NotContains(t, fmt.Sprint(w.Missing), "no rule gives")
}

func TestARehearsalWithNoRequestsGivesOnlyPods(t *testing.T) {
	assert.Contains(t, describeEvent(reviewer.Event{Name: "sale", Pods: 9, Workloads: 1}).Text, "takes 9 pods in 1 workloads")
	assert.Equal(t, "9 pods and 4.5 cores", describeTaken(9, 4.5, 0))
	assert.Equal(t, "9 pods, 4.5 cores and 1.5 GiB", describeTaken(9, 4.5, 1.5))
}

func TestADryRunSharesItsHPAsRow(t *testing.T) {
	dryRun := &reviewer.DryRun{MeanReplicas: 3}
	alone := reviewer.Workload{Kind: "Autoscaler", Target: "Deployment/db"}
	rows := foldDryRuns([]reviewer.Workload{
		{Kind: "Autoscaler", Target: "Deployment/web", DryRun: dryRun}, alone, {Kind: "HorizontalPodAutoscaler", Target: "Deployment/web"},
	})
	assert.Equal(t, []reviewer.Workload{alone, {Kind: "HorizontalPodAutoscaler", Target: "Deployment/web", DryRun: dryRun}}, rows)
}
