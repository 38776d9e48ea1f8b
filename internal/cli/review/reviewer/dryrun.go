package reviewer

import (
	"context"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/history"
)

// isInDryRun reports whether an Autoscaler decides while something else sets the count.
func (s *subject) isInDryRun() bool {
	return s.Kind == v1alpha1.Kind && (s.status.State == v1alpha1.StateDryRun || s.status.State == v1alpha1.StateYielding)
}

// compareDryRun puts the counts that Bellows decided on beside those that ran, since the Autoscaler last scaled or was made.
func (r *reviewer) compareDryRun(ctx context.Context, w *workload) {
	began := w.subject.created
	if last := w.subject.status.LastScaleTime; last != nil {
		began = last.Time
	}
	decided, err := r.readSeries(ctx, w, func(s history.Scaler) string { return "max(" + s.Own("desired_replicas") + ")" })
	if err != nil {
		w.lacks("what it decided in its dry run could not be read: %v", err)
		return
	}
	copy(decided[:min(max(int(began.Sub(w.span.start)/step)+1, 0), len(decided))], w.span.newSeries())
	steps := known(decided, w.ran)
	if len(steps) == 0 {
		w.lacks("Prometheus has no record of what it decided in its dry run; scrape Bellows, and wait a minute")
		return
	}
	w.dryRun = decided
	w.DryRun = &DryRun{Seconds: seconds(steps), MeanReplicas: decided.mean(steps), RanMeanReplicas: w.ran.mean(steps)}
	for _, i := range steps {
		d := w.DryRun
		d.PeakReplicas, d.RanPeakReplicas = max(d.PeakReplicas, int32(decided[i])), max(d.RanPeakReplicas, int32(w.ran[i]))
		if decided[i] == w.ran[i] {
			d.SameShare++
		}
	}
	w.DryRun.SameShare /= float64(len(steps))
	if objective := w.subject.status.Objective; objective != nil && objective.Summary != "" {
		w.note("By its objective's account, %s.", objective.Summary)
	}
}
