package rightsize

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/size"
	"github.com/bellows-k8s/bellows/internal/promql"
)

// Report is the recommendations for some workloads. Its JSON is what `bellows recommend -o json` prints.
type Report struct {
	// Start and End bound the history that was asked for.
	Start     time.Time  `json:"start"`
	End       time.Time  `json:"end"`
	Workloads []Workload `json:"workloads"`
	Totals    Totals     `json:"totals"`
	Warnings  []string   `json:"warnings,omitempty"`
	Strays    []Stray    `json:"-"`
}

// Stray is a running pod that belongs to no workload which can be sized.
type Stray struct {
	Namespace, Name, Reason string
	Request                 Amounts
}

// Workload is one workload's part of a report.
type Workload struct {
	Namespace  string `json:"namespace"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	// ManagedBy is the kind and name of the custom resource that owns a built-in workload, where its requests are set.
	ManagedBy  string      `json:"managedBy,omitempty"`
	Containers []Container `json:"containers"`
	// Pods is how many run now. HasPodResources is true if their requests are set for the whole pod.
	Pods            int  `json:"-"`
	HasPodResources bool `json:"-"`
	// Failure is why the history could not be read, and Error says the same.
	Failure error  `json:"-"`
	Error   string `json:"error,omitempty"`
}

// Container has amounts for one pod.
type Container struct {
	Name    string `json:"name"`
	Sidecar bool   `json:"sidecar,omitempty"`
	// Pods is how many pods have the container now.
	Pods int `json:"pods"`
	// Request and Limit are zero for a resource that has none.
	Request Amounts `json:"request"`
	Limit   Amounts `json:"limit"`
	Sizing
	// StartCPUCores is the most that a pod was seen to use in its first minutes, where that is well above the recommendation.
	StartCPUCores float64 `json:"startCpuCores,omitempty"`
	// OwnSizes has the pods that steadily use less than the busiest, by name.
	OwnSizes map[string]Amounts `json:"ownSizes,omitempty"`

	// Need is the recommendation before it is raised to Least, below which a Resizer's defaults would not go.
	Need, Least Amounts `json:"-"`
	// Restarts is true for a resource that a Resizer would leave alone by default, since resizing it restarts the container.
	Restarts podsize.Flags `json:"-"`
	// History is what the recommendation rests on, if Options.KeepHistory is set.
	History size.History `json:"-"`
	// CPUIsKept and MemoryIsKept are true for a request that stays as it is because an autoscaler divides by it.
	CPUIsKept, MemoryIsKept bool `json:"-"`

	// Requested is the sum over the pods, whose requests differ during a rollout or a resize.
	Requested Amounts `json:"-"`
}

// Sizing is what follows from a history.
type Sizing struct {
	// HistorySeconds is the time that has samples. Use is nil if there is none.
	HistorySeconds float64 `json:"historySeconds"`
	Use            *Use    `json:"use,omitempty"`
	// Recommendation is nil if the history is too little, and Reason then says so.
	Recommendation *Amounts `json:"recommendation,omitempty"`
	Reason         string   `json:"reason"`
}

// Use is that of the busiest pod at each time.
type Use struct {
	// Typical is the median. High is the 95th percentile of the busiest day's CPU, and the peak of memory.
	Typical Amounts `json:"typical"`
	High    Amounts `json:"high"`
}

// Totals add up the running pods of the containers that have a recommendation, so that like is compared with like.
type Totals struct {
	Containers  int `json:"containers"`
	Recommended int `json:"recommended"`
	// WithoutRequest counts those of the recommended containers that lack a CPU or a memory request.
	WithoutRequest int     `json:"withoutRequest"`
	Request        Amounts `json:"request"`
	Use            Use     `json:"use"`
	Recommendation Amounts `json:"recommendation"`
}

// Amounts are CPU and memory.
type Amounts struct {
	CPUCores    float64 `json:"cpuCores"`
	MemoryBytes float64 `json:"memoryBytes"`
}

func amountsFrom(s size.Size) Amounts { return Amounts{s.CPU, s.Memory}.rounded() }

// rounded drops the noise of floating point, which would otherwise be printed. JSON has no infinity, which a request of 1e999 would be.
func (a Amounts) rounded() Amounts {
	return Amounts{math.Round(min(a.CPUCores, size.MaxUse)*1e6) / 1e6, math.Round(min(a.MemoryBytes, size.MaxUse))}
}

func (a Amounts) plus(b Amounts, times int) Amounts {
	return Amounts{a.CPUCores + b.CPUCores*float64(times), a.MemoryBytes + b.MemoryBytes*float64(times)}.rounded()
}

func (a Amounts) atLeast(b Amounts) Amounts {
	return Amounts{max(a.CPUCores, b.CPUCores), max(a.MemoryBytes, b.MemoryBytes)}
}

func (w Workload) ref() string { return strings.ToLower(w.Kind) + "/" + w.Name }

// Err returns why some workloads' usage could not be read, or nil.
func (r *Report) Err() error {
	failed := slices.DeleteFunc(slices.Clone(r.Workloads), func(w Workload) bool { return w.Failure == nil })
	if len(failed) == 0 {
		return nil
	}
	first := failed[0]
	what := first.ref() + " in namespace " + first.Namespace
	switch {
	case len(failed) == len(r.Workloads) && first.Namespace == failed[len(failed)-1].Namespace:
		what = "namespace " + first.Namespace
	case len(failed) > 1:
		what += fmt.Sprintf(" (and %d more)", len(failed)-1)
	}
	return fmt.Errorf("reading the usage of %s: %w", what, first.Failure)
}

// HasAnswer reports whether any workload's usage could be read, if there are workloads.
func (r *Report) HasAnswer() bool {
	return len(r.Workloads) == 0 || slices.ContainsFunc(r.Workloads, func(w Workload) bool { return w.Failure == nil })
}

func (r *Report) sumUp(names promql.UsageNames) {
	t, anyUse := &r.Totals, false
	for _, w := range r.Workloads {
		for _, c := range w.Containers {
			t.Containers++
			anyUse = anyUse || c.Use != nil
			if c.Recommendation == nil {
				continue
			}
			t.Recommended++
			if c.Request.CPUCores == 0 || c.Request.MemoryBytes == 0 {
				t.WithoutRequest++
			}
			t.Request, t.Recommendation = t.Request.plus(c.Requested, 1), t.Recommendation.plus(*c.Recommendation, c.Pods-len(c.OwnSizes))
			for _, own := range c.OwnSizes {
				t.Recommendation = t.Recommendation.plus(own, 1)
			}
			t.Use = Use{t.Use.Typical.plus(c.Use.Typical, c.Pods), t.Use.High.plus(c.Use.High, c.Pods)}
		}
	}
	if t.Containers > 0 && !anyUse {
		r.Warnings = append(r.Warnings, fmt.Sprintf("Prometheus has no %s for these pods, with the labels %s, %s and %s. "+
			"Check that it scrapes this cluster's kubelets at /metrics/cadvisor, or name other series with --config",
			names.Memory.Name, names.NamespaceLabel, names.PodLabel, names.ContainerLabel))
	}
}
