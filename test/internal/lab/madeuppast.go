package lab

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/prompb"
)

// PastRules serve a PastWorkload's load: as the Pods metric requests, and as the External metric demand{app}.
const PastRules = `
- seriesQuery: 'requests_total{namespace!="",pod!=""}'
  resources: {template: <<.Resource>>}
  name: {as: requests}
  metricsQuery: 'sum(rate(<<.Series>>{<<.LabelMatchers>>}[3m])) by (<<.GroupBy>>)'
externalRules:
- seriesQuery: demand
  resources: {template: <<.Resource>>}
  metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>})'
`

// PastWorkload makes up what Prometheus would have scraped, once a minute, of a Deployment under an autoscaler.
// It works out the count by itself, so that a test does not compare Bellows's replay with Bellows's own code.
type PastWorkload struct {
	Namespace, Name string
	// Load is the requests a second, and Target those for each pod.
	Load     func(time.Time) float64
	Target   float64
	Min, Max int
	// Window is the scale-down window in minutes.
	Window int
	// CoresPerRequest is the CPU that one request a second takes, and Bytes the memory of each pod.
	CoresPerRequest, Bytes float64
	// IsAutoscaler gives Bellows's own series in place of kube-state-metrics's.
	IsAutoscaler bool
	// MissShare, if set, gives the pods http_request_duration_seconds. It is the share over 250ms at a load per pod.
	MissShare func(perPod float64) float64
	// Hash is that in the pods' names; 7c9d8b6f54 if empty.
	Hash string
	// Kind is Deployment if empty.
	Kind string
	// HasSidecar adds a container that takes a tenth as much CPU. NeverShrinks is an HPA whose memory target holds the count.
	HasSidecar, NeverShrinks bool
	// HasStackLabels gives cAdvisor's series as kube-prometheus-stack stores them, with a row for the whole pod.
	HasStackLabels bool
	// KEDAMetric, if set, is the name under which KEDA exports the load.
	KEDAMetric string

	pods      []pastPod
	started   int
	proposals []int
}

type pastPod struct {
	name           string
	served, onTime float64
}

type addSample func(value float64, format string, args ...any)

// DailyLoad swings between low and high each day, with a ripple that differs for each seed.
func DailyLoad(low, high float64, seed int) func(time.Time) float64 {
	return func(t time.Time) float64 {
		minutes, phase := float64(t.Unix())/60, float64(seed)
		day := (1 - math.Cos(2*math.Pi*(minutes-120)/1440)) / 2
		return (low + (high-low)*day) * (1 + 0.03*math.Sin(minutes/17+phase) + 0.02*math.Sin(minutes/5.3+2*phase))
	}
}

// WriteWorkloads stores the past of some workloads, and of any other series. Like WritePast it needs an empty Prometheus.
func (p *Prometheus) WriteWorkloads(ctx context.Context, since time.Duration, workloads []*PastWorkload, others ...Series) error {
	const slice = 55 * time.Minute
	end := time.Now()
	for from := end.Add(-since); from.Before(end); from = from.Add(slice) {
		samples := map[string][]prompb.Sample{}
		for at := from; at.Before(from.Add(slice)) && at.Before(end); at = at.Add(time.Minute) {
			for _, w := range workloads {
				w.scrape(at, func(number float64, format string, args ...any) {
					name := fmt.Sprintf(format, args...)
					samples[name] = append(samples[name], prompb.Sample{Timestamp: at.UnixMilli(), Value: number})
				})
			}
		}
		batch := takeBefore(others, from.Add(slice).UnixMilli())
		for name := range samples {
			batch = append(batch, Series{name, samples[name]})
		}
		if err := p.Write(ctx, batch...); err != nil {
			return err
		}
	}
	return p.WritePast(ctx, others...)
}

var stale = math.Float64frombits(value.StaleNaN)

func (w *PastWorkload) scrape(at time.Time, add addSample) {
	load, before := w.Load(at), len(w.pods)
	proposal := int(math.Ceil(load / w.Target))
	if math.Abs(load/w.Target/float64(before)-1) <= 0.1 {
		proposal = before
	}
	w.proposals = append(w.proposals[max(0, len(w.proposals)-w.Window):], proposal)
	count := min(max(proposal, min(slices.Max(w.proposals), before), w.Min), w.Max)
	if w.NeverShrinks {
		count = max(count, before)
	}

	for _, gone := range w.pods[min(count, before):] {
		for labels := range w.cgroups(gone.name) {
			add(stale, "container_memory_working_set_bytes%s", labels)
		}
	}
	w.pods = w.pods[:min(count, before)]
	for i := range w.pods {
		w.serve(&w.pods[i], load/float64(len(w.pods)), time.Minute)
	}
	for ; len(w.pods) < count; w.started++ {
		name := fmt.Sprintf("%s-%s-%05d", w.Name, cmp.Or(w.Hash, pastHash), w.started)
		if w.Kind == "StatefulSet" {
			name = fmt.Sprint(w.Name, "-", len(w.pods))
		}
		w.pods = append(w.pods, pastPod{name: name})
	}
	for _, pod := range w.pods {
		w.addUsage(pod, add)
		w.addHistogram(pod, add)
	}
	w.addTotals(load, count, add)
	if w.IsAutoscaler {
		w.export(at, load, proposal, before, add)
	}
}

// serve counts the requests that a pod gets in some time.
func (w *PastWorkload) serve(pod *pastPod, perSecond float64, length time.Duration) {
	requests := length.Seconds() * perSecond
	pod.served += requests
	if w.MissShare != nil {
		pod.onTime += requests * (1 - w.MissShare(perSecond))
	}
}

const pastHash = "7c9d8b6f54"

// cgroups has the labels of each of a pod's rows, and its use as a share of the app's.
func (w *PastWorkload) cgroups(pod string) map[string]float64 {
	labelsOf := func(container string) string {
		labels := fmt.Sprintf("namespace=%q,pod=%q,container=%q", w.Namespace, pod, container)
		if w.HasStackLabels {
			labels += `,job="kubelet",service="kube-prometheus-stack-kubelet",endpoint="https-metrics",metrics_path="/metrics/cadvisor",node="node-1"`
		}
		return "{" + labels + "}"
	}
	shares, whole := map[string]float64{labelsOf("app"): 1}, 1.0
	if w.HasSidecar {
		shares[labelsOf(sidecarName)], whole = 0.1, 1.1
	}
	if w.HasStackLabels {
		shares[labelsOf("")] = whole
	}
	return shares
}

func (w *PastWorkload) addUsage(pod pastPod, add addSample) {
	add(math.Round(pod.served), "requests_total{namespace=%q,pod=%q}", w.Namespace, pod.name)
	for labels, share := range w.cgroups(pod.name) {
		add(math.Round(share*pod.served*w.CoresPerRequest*1000)/1000, "container_cpu_usage_seconds_total%s", labels)
		add(math.Round(share*w.Bytes), "container_memory_working_set_bytes%s", labels)
	}
}

func (w *PastWorkload) addTotals(load float64, count int, add addSample) {
	add(load, "%s", w.Demand())
	if w.KEDAMetric != "" {
		add(load, `keda_scaler_metrics_value{namespace="keda",exported_namespace=%q,scaledObject=%q,metric=%q}`, w.Namespace, w.Name, w.KEDAMetric)
	}
	series := map[string]string{
		"":            "kube_deployment_spec_replicas{namespace=%q,deployment=%q}",
		"StatefulSet": "kube_statefulset_replicas{namespace=%q,statefulset=%q}",
		"Rollout":     "kube_horizontalpodautoscaler_status_current_replicas{namespace=%q,horizontalpodautoscaler=%q}",
	}
	if !w.IsAutoscaler {
		add(float64(count), series[w.Kind], w.Namespace, w.Name)
	}
}

func (w *PastWorkload) addHistogram(pod pastPod, add addSample) {
	if w.MissShare == nil {
		return
	}
	const series = `http_request_duration_seconds_%s{namespace=%q,job=%q,pod=%q%s}`
	add(math.Round(pod.served), series, "count", w.Namespace, w.Name, pod.name, "")
	add(math.Round(pod.onTime), series, "bucket", w.Namespace, w.Name, pod.name, `,le="0.25"`)
	add(math.Round(pod.served), series, "bucket", w.Namespace, w.Name, pod.name, `,le="+Inf"`)
}

// Demand is the series of the workload's whole load.
func (w *PastWorkload) Demand() string {
	return fmt.Sprintf("demand{namespace=%q,app=%q}", w.Namespace, w.Name)
}

// export adds the leader's series. One that is absent gets the marker that Prometheus would write.
func (w *PastWorkload) export(at time.Time, load float64, proposal, before int, add addSample) {
	set := func(isThere bool, number float64, name, labels string) {
		if !isThere {
			number = stale
		}
		add(number, `bellows_autoscaler_%s{namespace=%q,name=%q,kind="Autoscaler"%s}`, name, w.Namespace, w.Name, labels)
	}
	count, metric := len(w.pods), fmt.Sprintf(`,metric="demand{app=%s}"`, w.Name)
	set(true, float64(count), "current_replicas", "")
	set(true, float64(w.Min), "min_replicas", "")
	set(true, float64(w.Max), "max_replicas", "")
	set(true, load/float64(count), "metric_value", metric+`,position="1"`)
	set(true, w.Target, "metric_target", metric+`,position="1"`)
	set(true, float64(proposal), "metric_proposal", metric+`,position="1"`)

	stepped := before > 0 && count != before
	for reason, applies := range map[string]bool{
		"":                    proposal == count,
		"TooManyReplicas":     proposal > count,
		"TooFewReplicas":      proposal < count && count == w.Min,
		"ScaleDownStabilized": proposal < count && count > w.Min,
	} {
		set(applies && reason != "", float64(count), "limited_replicas", fmt.Sprintf(",reason=%q", reason))
		set(applies && stepped, float64(at.Unix()), "step_timestamp_seconds", fmt.Sprintf("%s,reason=%q", metric, reason))
	}
	set(stepped, float64(before), "step_from_replicas", "")
	set(stepped, float64(count), "step_to_replicas", "")
	set(stepped, load/float64(before), "step_value", "")
	set(stepped, w.Target, "step_target", "")
	set(stepped, float64(proposal), "step_proposal", "")
}
