package reviewer

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
	"github.com/bellows-k8s/bellows/internal/diag"
	"github.com/bellows-k8s/bellows/internal/history"
)

const chartPoints = 336

// workload is one subject's review, and what its stages leave for later ones.
type workload struct {
	Workload
	subject *subject
	span    span

	// policy is nil if the spec is invalid, and pod if the pods are not known.
	policy *decide.Policy
	pod    *corev1.PodSpec
	// startup is zero if no pod shows it.
	startup time.Duration

	// Each of these is nil if its stage was not reached.
	ran, load, replayed, withObjective, dryRun series
	trace                                      *replay.Trace
	// present is the replay of the present settings, and others the metrics that it has beside the load.
	present *replay.Scenario
	others  []replay.OtherMetric
	// loads has the totals of the metrics that have been read, by their names.
	loads map[string][]history.Point
	// noObjective says why none can be tried, if a metric stands in the way.
	noObjective string
	// events are those still to come, and podsNow the count that they would add to.
	events  event.List
	podsNow int32
	// metric is the one that load is of, and place its index in the policy.
	metric *decide.Metric
	place  int
	// latency is nil unless some load is known to meet a latency objective.
	latency *pastLatency
	// floors keep a Resizer from shrinking pods to their past use while an objective gives each more to do.
	floors []v1alpha1.ContainerPolicy
	// lowLimits has a sentence for each container that would need more memory than it may have.
	lowLimits []string
}

func (w *workload) find(severity diag.Severity, code diag.Code, cause, fix string) {
	w.Findings = append(w.Findings, diag.Finding{Severity: severity, Code: code, Cause: cause, Fix: fix})
}

// lacks gives a reason why no saving can be claimed.
func (w *workload) lacks(format string, args ...any) {
	w.Missing = append(w.Missing, fmt.Sprintf(format, args...))
}

func (w *workload) note(format string, args ...any) {
	w.Notes = append(w.Notes, fmt.Sprintf(format, args...))
}

func (w *workload) drawChart() {
	if w.ran != nil || w.replayed != nil {
		w.Chart = &Chart{
			Ran: w.ran.inParts(chartPoints), Replay: w.replayed.inParts(chartPoints), Objective: w.withObjective.inParts(chartPoints),
			DryRun: w.dryRun.inParts(chartPoints),
		}
	}
}

// outcome lets go of the histories.
func (w *workload) outcome() *workload {
	return &workload{Workload: w.Workload, pod: w.pod, events: w.events, podsNow: w.podsNow}
}
