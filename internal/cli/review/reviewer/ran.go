package reviewer

import (
	"context"
	"fmt"
	"time"

	"github.com/bellows-k8s/bellows/internal/diag"
	"github.com/bellows-k8s/bellows/internal/history"
)

const (
	// These shares of the time at a limit are worth a finding.
	longAtMaximum, longAtMinimum = 0.01, 0.5
	// A workload flaps if, on an average day, so many of its steps undo one that is less than flapWindow old.
	flapsADay  = 24
	flapWindow = 10 * time.Minute
)

// readPast reads the count that Prometheus has on record.
func (r *reviewer) readPast(ctx context.Context, w *workload) {
	counts, err := r.readSeries(ctx, w, func(s history.Scaler) string { return s.Count(w.subject.Spec.ScaleTargetRef) })
	switch {
	case err != nil:
		w.lacks("its past replica count could not be read: %v", err)
	case len(known(counts)) == 0:
		w.lacks("Prometheus has no record of its replica count; scrape kube-state-metrics, or Bellows for an Autoscaler")
	default:
		w.ran = counts
		w.sumUpPast()
	}
}

// readSeries reads a query about the subject, within this cluster.
func (r *reviewer) readSeries(ctx context.Context, w *workload, text func(history.Scaler) string) (series, error) {
	own, err := r.options.History.OwnMatchers(ctx, w.Namespace)
	if err != nil {
		return nil, err
	}
	backend := r.options.History.UsageBackend()
	scaler := history.Scaler{Kind: w.Kind, Namespace: w.Namespace, Name: w.Name, Matchers: backend.Names.With(own).Matchers}
	counts := w.span.newSeries()
	set := w.span.setter(counts)
	query := history.Query{Namespace: w.Namespace, Text: text(scaler), Span: w.span.toRead()}
	return counts, backend.QueryAll(ctx, query, func(_ map[string]string, at time.Time, value float64) { set(at, value) })
}

func (w *workload) sumUpPast() {
	steps := known(w.ran)
	mean := w.ran.mean(steps)
	w.Ran = &Ran{Seconds: seconds(steps), MeanReplicas: mean, ReplicaHours: mean * seconds(steps) / 3600}
	var atMinimum, atMaximum, flaps, lastChange int
	var wasRising bool
	for n, i := range steps {
		count, limits := int32(w.ran[i]), w.policy.LimitsAt(w.span.at(i))
		w.Ran.PeakReplicas = max(w.Ran.PeakReplicas, count)
		if count == limits.Min {
			atMinimum++
		}
		if count >= limits.Max {
			atMaximum++
		}
		if n == 0 || w.ran[i] == w.ran[steps[n-1]] {
			continue
		}
		isRising := w.ran[i] > w.ran[steps[n-1]]
		if w.Ran.ScaleEvents > 0 && isRising != wasRising && time.Duration(i-lastChange)*step <= flapWindow {
			flaps++
		}
		w.Ran.ScaleEvents++
		wasRising, lastChange = isRising, i
	}
	w.Ran.ShareAtMinimum = float64(atMinimum) / float64(len(steps))
	w.Ran.ShareAtMaximum = float64(atMaximum) / float64(len(steps))
	w.checkLimits()
	if days := max(1, float64(len(steps))/float64(stepsADay)); float64(flaps) >= flapsADay*days {
		w.find(diag.Warning, diag.Flapping,
			fmt.Sprintf("it undid its last step within 10 minutes %.0f times a day", float64(flaps)/days),
			"lengthen behavior.scaleDown.stabilizationWindowSeconds, or the range of the metric's rate")
	}
}

func (w *workload) checkLimits() {
	if w.policy.Min == w.policy.Max {
		return
	}
	if share := w.Ran.ShareAtMaximum; share >= longAtMaximum {
		w.find(diag.Warning, diag.AtMaximum,
			fmt.Sprintf("it was at its maximum for %.0f%% of the time, and could not add pods then", 100*share),
			fmt.Sprintf("raise maxReplicas above %d, unless that limit is meant", w.policy.Max))
	}
	// There is nothing to gain below one pod.
	if share := w.Ran.ShareAtMinimum; share >= longAtMinimum && w.policy.Min > 1 {
		w.find(diag.Warning, diag.AtMinimum,
			fmt.Sprintf("it was at its minimum for %.0f%% of the time, so the limit sets the count more than the load does", 100*share),
			fmt.Sprintf("lower minReplicas from %d, or make the pods smaller", w.policy.Min))
	}
}
