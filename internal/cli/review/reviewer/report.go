package reviewer

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
	"github.com/bellows-k8s/bellows/internal/cli/rightsize"
	"github.com/bellows-k8s/bellows/internal/diag"
)

// Report is what `bellows review -o json` prints.
type Report struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Workloads are in the order of their savings, the largest first.
	Workloads []Workload `json:"workloads"`
	// Savings is the sum over the workloads that have any.
	Savings *Amounts `json:"savings,omitempty"`
	// Requests are the totals of bellows recommend: for the pods that run now, with no objective.
	Requests *rightsize.Totals `json:"requests,omitempty"`
	LeftOut  []LeftOut         `json:"leftOut,omitempty"`
	Events   []Event           `json:"events,omitempty"`
	Prices   Prices            `json:"prices,omitzero"`
	Warnings []string          `json:"warnings,omitempty"`
}

// LeftOut is a pod or a workload that is not reviewed, and what it requests.
type LeftOut struct {
	Namespace string `json:"namespace"`
	Target    string `json:"target"`
	Reason    string `json:"reason"`
	Size
}

// Event sums up the rehearsals of one event. Each workload counts at its own peak.
type Event struct {
	Name      string `json:"name"`
	Workloads int    `json:"workloads"`
	Pods      int32  `json:"pods"`
	PodsNow   int32  `json:"podsNow"`
	Size
	// Obstacles are the maximums and quotas that are too low. NotRehearsed names the workloads that the totals lack.
	Obstacles    []string `json:"obstacles,omitempty"`
	NotRehearsed []string `json:"notRehearsed,omitempty"`
}

// DryRun is what an Autoscaler decided while something else set the count, beside what ran in that time.
type DryRun struct {
	Seconds         float64 `json:"seconds"`
	MeanReplicas    float64 `json:"meanReplicas"`
	PeakReplicas    int32   `json:"peakReplicas"`
	RanMeanReplicas float64 `json:"ranMeanReplicas"`
	RanPeakReplicas int32   `json:"ranPeakReplicas"`
	// SameShare is the part of the time in which the two were equal.
	SameShare float64 `json:"sameShare"`
}

// Workload is one HPA or Autoscaler and what it scales, or a workload that has neither.
type Workload struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	// Target is a kind and a name, as in Deployment/web.
	Target   string   `json:"target"`
	Findings Findings `json:"findings"`

	Ran      *Ran      `json:"ran,omitempty"`
	Replay   *Replay   `json:"replay,omitempty"`
	DryRun   *DryRun   `json:"dryRun,omitempty"`
	Capacity *Capacity `json:"capacity,omitempty"`
	Latency  *Latency  `json:"latency,omitempty"`
	// Queue is the queue objective on offer.
	Queue     *v1alpha1.Queue `json:"queue,omitempty"`
	Objective *Objective      `json:"objective,omitempty"`
	Requests  *Requests       `json:"requests,omitempty"`

	Rehearsals []*replay.Rehearsal `json:"rehearsals,omitempty"`

	// Savings is nil if there is nothing to save. While Missing has any entry, it is from requests alone.
	Savings *Savings `json:"savings,omitempty"`
	// Missing is what keeps a saving of pods from being claimed or, with no autoscaler, any saving. Notes say why a part of one is left out.
	Missing []string `json:"missing,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Manifest is the YAML that would bring the savings about, or that has the latency or queue objective on offer.
	Manifest string `json:"manifest,omitempty"`

	Chart *Chart `json:"-"`
}

// Ref names it as kubectl and bellows explain take it, as in hpa/web.
func (w Workload) Ref() string {
	if w.Kind == cluster.HPAKind {
		return "hpa/" + w.Name
	}
	return strings.ToLower(w.Kind) + "/" + w.Name
}

func (w Workload) namespacedName() types.NamespacedName {
	return types.NamespacedName{Namespace: w.Namespace, Name: w.Name}
}

// IsScaled is false for a workload with no autoscaler.
func (w Workload) IsScaled() bool { return w.Kind == cluster.HPAKind || w.Kind == v1alpha1.Kind }

// HasAnswer reports whether the review knows what could be saved, which may be nothing.
func (w Workload) HasAnswer() bool { return w.Savings != nil || len(w.Missing) == 0 }

// Findings are about one live autoscaler, so in JSON they have no file, line or object.
type Findings []diag.Finding

// Errors counts those that are no mere warning.
func (f Findings) Errors() (count int) {
	for _, one := range f {
		if one.Severity == diag.Error {
			count++
		}
	}
	return count
}

// MarshalJSON leaves it to the caller's encoder whether to escape HTML.
func (f Findings) MarshalJSON() ([]byte, error) {
	type placeless struct {
		Severity diag.Severity `json:"severity"`
		Code     diag.Code     `json:"code"`
		Cause    string        `json:"cause"`
		Fix      string        `json:"fix,omitempty"`
	}
	all := make([]placeless, len(f))
	for i, finding := range f {
		all[i] = placeless{finding.Severity, finding.Code, finding.Cause, finding.Fix}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(all)
	return text.Bytes(), err
}

// Ran is the replica count that Prometheus has on record.
type Ran struct {
	// Seconds is the time that has samples.
	Seconds        float64 `json:"seconds"`
	ReplicaHours   float64 `json:"replicaHours"`
	MeanReplicas   float64 `json:"meanReplicas"`
	PeakReplicas   int32   `json:"peakReplicas"`
	ScaleEvents    int     `json:"scaleEvents"`
	ShareAtMinimum float64 `json:"shareAtMinimum"`
	ShareAtMaximum float64 `json:"shareAtMaximum"`
}

// Replay is what the present settings give on the recorded load, over the time in which both that and the count are known.
type Replay struct {
	Metric         string  `json:"metric"`
	StartupSeconds float64 `json:"startupSeconds"`
	Seconds        float64 `json:"seconds"`
	MeanReplicas   float64 `json:"meanReplicas"`
	// Bias is how far the replay's replica-hours are above those that ran, as a share of them.
	Bias float64 `json:"bias"`
	// Error is the mean distance between the two counts, as a share of the mean count that ran.
	Error   float64 `json:"error"`
	Matches bool    `json:"matches"`
}

// Capacity is the most that one pod serves, in the metric's unit.
type Capacity struct {
	Value float64 `json:"value"`
	// Source is given, limit or observed, or fitted for an Autoscaler with a latency objective.
	Source string `json:"source"`
}

// Latency is what the history of a workload's histogram shows for one threshold.
type Latency struct {
	Histogram     string  `json:"histogram"`
	UnderSeconds  float64 `json:"underSeconds"`
	Share         float64 `json:"share"`
	AttainedShare float64 `json:"attainedShare"`
	// Capacity is in requests a second for one pod, and 0 if no load is known to meet the objective.
	Capacity       float64 `json:"capacity"`
	CapacityReason string  `json:"capacityReason"`
	// IsOffered is true if the manifest has this objective.
	IsOffered bool `json:"offered"`
}

// Objective is the replay of an objective, after the two days that it learns from, beside what ran in the same time.
type Objective struct {
	Seconds          float64 `json:"seconds"`
	MaxUnservedShare float64 `json:"maxUnservedShare"`
	MeanReplicas     float64 `json:"meanReplicas"`
	UnservedShare    float64 `json:"unservedShare"`
	RanMeanReplicas  float64 `json:"ranMeanReplicas"`
	RanUnservedShare float64 `json:"ranUnservedShare"`
	// SurgeShare is the sudden rise of the load that the pods have room for, at all but the busiest 5% of times.
	SurgeShare    float64 `json:"surgeShare"`
	RanSurgeShare float64 `json:"ranSurgeShare"`
}

// Requests are those of one pod.
type Requests struct {
	Present Size `json:"present"`
	// Recommended is nil if the pods' past use is not known.
	Recommended *Size `json:"recommended,omitempty"`
}

// Size is CPU and memory.
type Size struct {
	CPUCores  float64 `json:"cpuCores"`
	MemoryGiB float64 `json:"memoryGiB"`
}

// SizeOf turns bytes into GiB.
func SizeOf(a rightsize.Amounts) Size { return Size{a.CPUCores, a.MemoryBytes / gibibyte} }

// Savings is a total and its two parts, which add up to it. A negative amount is a cost.
type Savings struct {
	Amounts
	// FromObjective is the pods that no longer run, at their present size.
	FromObjective Amounts `json:"fromObjective"`
	// FromRequests is the change in size of the pods that still run.
	FromRequests Amounts `json:"fromRequests"`
}

// Amounts are rates. Cores and GiB are what is requested, on average.
type Amounts struct {
	ReplicaHoursPerDay float64 `json:"replicaHoursPerDay"`
	Size
	// MoneyPerMonth is for 730 hours, and is nil without prices.
	MoneyPerMonth *float64 `json:"moneyPerMonth,omitempty"`
}

func (a Amounts) plus(b Amounts) Amounts {
	a.ReplicaHoursPerDay += b.ReplicaHoursPerDay
	a.CPUCores += b.CPUCores
	a.MemoryGiB += b.MemoryGiB
	if a.MoneyPerMonth == nil {
		a.MoneyPerMonth = b.MoneyPerMonth
	} else if b.MoneyPerMonth != nil {
		a.MoneyPerMonth = new(*a.MoneyPerMonth + *b.MoneyPerMonth)
	}
	return a
}

// Chart has mean counts for equal parts of the report's time. NaN is a part with no data, and a line that is not known is nil.
type Chart struct {
	Ran, Replay, Objective, DryRun []float64
}
