package reviewer

import (
	"context"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

// leastSaving is the share of pods, or of a request, below which a change is not worth making.
const leastSaving = 0.02

// tryObjective replays the spec with an objective. It returns that spec and the pods that it saves on average, or nil and a note.
func (w *workload) tryObjective(ctx context.Context, maxUnserved float64) (_ *v1alpha1.AutoscalerSpec, savedPods float64) {
	scored := from(known(w.ran, w.load), w.learnedAt())
	if why := w.whyNoObjective(scored); why != "" {
		w.note("No objective was tried: %s.", why)
		return nil, 0
	}
	spec := w.subject.Spec.DeepCopy()
	spec.Objective = &v1alpha1.Objective{
		Capacity:    resource.NewMilliQuantity(int64(math.Round(w.Capacity.Value*1000)), resource.DecimalSI),
		MaxUnserved: percentText(maxUnserved),
		Startup:     &metav1.Duration{Duration: w.startup},
	}
	if len(spec.Metrics) > 1 {
		spec.Objective.Metric = w.metric.String()
	}
	if err := w.replayObjective(ctx, spec, maxUnserved, scored); err != nil {
		w.note("No objective was tried: %v.", err)
		return nil, 0
	}
	// The lower of the two keeps the model's own error from counting as a saving.
	o, before := w.Objective, min(w.ran.mean(scored), w.replayed.mean(scored))
	o.RanUnservedShare = w.ranUnserved(scored)
	o.SurgeShare, o.RanSurgeShare = w.surgeRoom(w.withObjective, w.Capacity.Value), w.surgeRoom(w.ran, w.Capacity.Value)
	switch {
	case o.UnservedShare > max(maxUnserved, o.RanUnservedShare):
		w.note("An objective is not offered: it would have left %.2g%% of demand unserved, above its bound.", 100*o.UnservedShare)
	case o.MeanReplicas >= before*(1-leastSaving) && w.Capacity.Source == "observed":
		w.note("An objective would save nothing if a pod serves no more than it was seen to. A measured --capacity may change that.")
	case o.MeanReplicas >= before*(1-leastSaving):
		w.note("An objective would save nothing.")
	default:
		return spec, before - o.MeanReplicas
	}
	return nil, 0
}

func (w *workload) whyNoObjective(scored []int) string {
	switch {
	case w.policy.Objective != nil:
		return "it has one"
	case w.noObjective != "":
		return w.noObjective
	case w.metric.IsResource() && w.metric.Name != string(corev1.ResourceCPU):
		return "the memory that a pod uses does not follow its load closely enough"
	case len(scored) < stepsADay:
		return "that needs three days of history, two to learn from and one to score"
	}
	return ""
}

func (w *workload) replayObjective(ctx context.Context, spec *v1alpha1.AutoscalerSpec, maxUnserved float64, scored []int) error {
	scenario, err := w.scenario(spec, 0, w.span.at(scored[0]).Sub(w.span.at(known(w.load)[0])))
	if err != nil {
		return err
	}
	result, err := scenario.Replay(ctx, w.trace)
	if err != nil {
		return err
	}
	w.withObjective = w.span.countsOf(result, w.load)
	copy(w.withObjective[:scored[0]], w.span.newSeries())
	w.Objective = &Objective{
		Seconds: seconds(scored), MaxUnservedShare: maxUnserved, MeanReplicas: w.withObjective.mean(scored), UnservedShare: result.UnservedShare,
		RanMeanReplicas: w.ran.mean(scored),
	}
	return nil
}

// ranUnserved is the share of demand that was above the capacity of the pods on record, those that were starting included.
func (w *workload) ranUnserved(steps []int) float64 {
	var demand, unserved float64
	for _, i := range steps {
		demand += w.load[i]
		unserved += max(0, w.load[i]-w.ran[i]*w.Capacity.Value)
	}
	if demand == 0 {
		return 0
	}
	return unserved / demand
}

// loadGrowth returns how many times as much load a busy pod would carry under the objective, and at least 1.
func (w *workload) loadGrowth() float64 {
	if before := w.busyLoad(w.ran); before > 0 {
		return max(1, w.busyLoad(w.withObjective)/before)
	}
	return 1
}

// busyLoad is the load per pod that some counts pass one time in twenty, while the objective is scored.
func (w *workload) busyLoad(counts series) float64 {
	var perPod []float64
	for _, i := range known(w.ran, w.withObjective) {
		perPod = append(perPod, w.load[i]/max(counts[i], 1))
	}
	slices.Sort(perPod)
	return perPod[len(perPod)*95/100]
}

// surgeRoom stops at a hundredfold, since JSON has no infinity.
func (w *workload) surgeRoom(counts series, capacity float64) float64 {
	return max(0, capacity/max(w.busyLoad(counts), capacity/100)-1)
}
