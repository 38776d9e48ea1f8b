package reviewer

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/latency"
	"github.com/bellows-k8s/bellows/internal/cli/latencyfit"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// pastLatency is a spec with a latency objective, and what the history shows of that.
type pastLatency struct {
	spec *v1alpha1.AutoscalerSpec
	*latencyfit.Fit
}

// findLatency studies the subject's own latency objective, or else one on the first histogram of its pods that can be read.
func (r *reviewer) findLatency(ctx context.Context, w *workload) {
	if w.policy.HasLatencyObjective() {
		if err := r.studyLatency(ctx, w, w.subject.Spec); err != nil {
			w.note("Its past latency is not known: %s.", oneLine(err))
		}
		return
	}
	selectors, err := r.options.History.FindHistograms(ctx, w.Namespace, w.subject.Spec.ScaleTargetRef)
	if err != nil {
		w.note("No latency histogram was looked for: %s.", oneLine(err))
	}
	for _, selector := range selectors {
		err := r.studyLatency(ctx, w, r.withLatency(w, selector))
		if fault, isKnown := errors.AsType[*metric.ObjectiveError](err); isKnown && fault.Reason == metric.NotAHistogram {
			continue
		}
		if err != nil {
			w.note("Its latency in %s is not known: %s.", selector, oneLine(err))
		}
		return
	}
}

// withLatency returns the subject's spec with a latency objective in place of its metrics.
func (r *reviewer) withLatency(w *workload, selector string) *v1alpha1.AutoscalerSpec {
	thresholds := r.options.Latencies
	under := cmp.Or(thresholds[w.namespacedName()], thresholds[types.NamespacedName{Name: w.Name}], r.options.Latency)
	spec := w.subject.Spec.DeepCopy()
	spec.Metrics, spec.Queries, spec.Zero, spec.SyncPeriod = nil, nil, nil, nil
	if ptr.Deref(spec.MinReplicas, 1) == 0 {
		spec.MinReplicas = nil
	}
	spec.Objective = &v1alpha1.Objective{Latency: &v1alpha1.Latency{
		Histogram: selector, Under: metav1.Duration{Duration: under}, Share: percentText(r.options.LatencyShare),
	}}
	return spec
}

func percentText(share float64) string {
	return strconv.FormatFloat(math.Round(share*1e8)/1e6, 'f', -1, 64) + "%"
}

func (r *reviewer) studyLatency(ctx context.Context, w *workload, spec *v1alpha1.AutoscalerSpec) error {
	policy, err := decide.Compile(spec, decide.StockPeriod)
	if err != nil {
		return err
	}
	subject := latencyfit.Subject{Namespace: w.Namespace, Workload: spec.ScaleTargetRef, Policy: policy, Startup: w.startup}
	fit, err := latencyfit.Read(ctx, r.options.History, subject, w.span.toRead())
	if err != nil {
		return err
	}
	w.Latency = &Latency{
		Histogram: spec.Objective.Latency.Histogram, UnderSeconds: policy.Objective.Under.Seconds(), Share: 1 - policy.Objective.MaxUnserved,
		AttainedShare: 1 - fit.MissShare, Capacity: fit.Verdict.Curve.Capacity, CapacityReason: fit.Reason,
	}
	if fit.Verdict.Basis != latency.Unknown {
		w.latency = &pastLatency{spec, fit}
	}
	return nil
}

// prefersLatency reports whether a latency objective is offered in place of one with a capacity. Only a capacity that the user gave comes before it.
func (r *reviewer) prefersLatency(w *workload) bool {
	isGiven := r.capacities[w.namespacedName()] > 0
	return w.latency != nil && !isGiven && w.policy.Objective == nil && len(w.policy.Metrics) == 1 && w.policy.Min > 0
}

// tryLatency is tryObjective for a latency. It returns the spec even if that saves nothing, since the spec needs no guess.
func (w *workload) tryLatency(ctx context.Context) (_ *v1alpha1.AutoscalerSpec, savedPods float64) {
	spec, bound := w.latency.spec, 1-w.Latency.Share
	w.Latency.IsOffered = true
	var scored []int
	if err := w.takeLoad(w.latency.Requests); err == nil && len(w.Missing) == 0 {
		scored = from(known(w.ran, w.load), w.learnedAt())
	}
	if len(scored) < stepsADay {
		w.note("The latency objective was not replayed: that needs three days of history, and a replay that matches what ran.")
		return spec, 0
	}
	if err := w.replayObjective(ctx, spec, bound, scored); err != nil {
		w.note("The latency objective was not replayed: %v.", err)
		return spec, 0
	}
	o := w.Objective
	o.RanUnservedShare = w.latency.MissShare
	o.SurgeShare, o.RanSurgeShare = w.surgeRoom(w.withObjective, w.Latency.Capacity), w.surgeRoom(w.ran, w.Latency.Capacity)
	if o.UnservedShare > max(bound, o.RanUnservedShare) {
		w.note("A latency objective is not offered: in a replay %.2g%% of requests missed it.", 100*o.UnservedShare)
		w.Latency.IsOffered = false
		return nil, 0
	}
	if before := min(w.ran.mean(scored), w.replayed.mean(from(known(w.ran, w.replayed), scored[0]))); o.MeanReplicas < before*(1-leastSaving) {
		return spec, before - o.MeanReplicas
	}
	w.note("In a replay the latency objective saves nothing, if pods carry no more than this history shows.")
	return spec, 0
}
