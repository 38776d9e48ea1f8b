package reviewer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
	"github.com/bellows-k8s/bellows/internal/diag"
	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/metric"
)

const (
	// Memory holds the count if it alone keeps that from falling for longHeld of the time.
	longHeld = 0.25
	// An HPA ignores a metric that is within usualTolerance of its target.
	usualTolerance = 0.1
)

func isMemory(m *decide.Metric) bool {
	return m.IsResource() && m.Name == string(corev1.ResourceMemory)
}

// dependsOnCount is true of a metric whose history would have been different under another count.
func dependsOnCount(m *decide.Metric) bool {
	return m.TargetType == autoscalingv2.ValueMetricType || replay.SoundsLikeBacklog(m) || replay.SoundsLikeLatency(m)
}

// placeOfLoad returns the index of the metric that is most like the workload's demand.
func placeOfLoad(policy *decide.Policy) int {
	if policy.Objective != nil {
		return policy.Objective.Metric
	}
	isDemand := func(m decide.Metric) bool { return !isMemory(&m) && !dependsOnCount(&m) }
	return max(0, slices.IndexFunc(policy.Metrics, isDemand))
}

// readTotals reads each metric's history once.
func (r *reviewer) readTotals(ctx context.Context, w *workload, m *decide.Metric) (totals []history.Point, err error) {
	if totals, isRead := w.loads[m.String()]; isRead {
		return totals, nil
	}
	if w.isServedByKEDA(m) {
		totals, err = r.readKEDASeries(ctx, w, m)
	} else {
		of := metric.Metric{Namespace: w.Namespace, Workload: w.subject.Spec.ScaleTargetRef, Spec: m.Spec, Query: m.Query, Selector: m.Selector}
		totals, err = history.Totals(ctx, w.span.toRead(), func(page history.Span) ([]history.Point, error) {
			return r.options.History.History(ctx, of, page)
		})
		if r.options.LacksRuleFile && m.Query == nil && apierrors.IsNotFound(err) {
			err = errors.New("the rule file could not be read, so the metric's query is not known; give the file with --config")
		}
	}
	if err == nil {
		w.loads[m.String()] = totals
	}
	return totals, err
}

// readOthers gives the replay each metric beside the load.
// One that cannot be read is left out, and the comparison with what ran shows whether it mattered.
func (r *reviewer) readOthers(ctx context.Context, w *workload) {
	for i := range w.policy.Metrics {
		m := &w.policy.Metrics[i]
		if w.isServedByKEDA(m) {
			w.noObjective = fmt.Sprintf("only KEDA serves %s; give the trigger a query that bellows convert takes", m.Name)
		}
		if i == w.place || m.IsOfObjective {
			continue
		}
		if dependsOnCount(m) {
			w.noObjective = fmt.Sprintf("%s depends on the count, so what it would ask for with fewer pods is not known", m)
		}
		other, err := r.readOther(ctx, w, m)
		if err != nil {
			w.noObjective = fmt.Sprintf("the past of %s is not known (%s), and with fewer pods it might ask for more", m, oneLine(err))
			continue
		}
		other.Name = fmt.Sprintf("metric-%d", i+1)
		w.others = append(w.others, other)
	}
}

// readOther splits a metric into a part that is shared among the pods and, for memory, one that each pod has whatever its load.
func (r *reviewer) readOther(ctx context.Context, w *workload, m *decide.Metric) (other replay.OtherMetric, _ error) {
	target := replay.TargetPerPod(m, w.pod)
	totals, err := r.readTotals(ctx, w, m)
	switch {
	case err != nil:
		return other, err
	case len(totals) == 0 || target == 0 || w.ran == nil:
		return other, errors.New("its samples, its request or the count are missing")
	}
	shared, each := w.span.seriesOf(totals), make(series, w.span.steps)
	var perLoad float64
	if isMemory(m) {
		perLoad = w.memoryPerLoad(shared)
	}
	for i, total := range shared {
		switch pods := max(w.ran[i], 1); {
		case isMemory(m):
			shared[i] = min(perLoad*w.load[i], total)
			each[i] = (total - shared[i]) / pods
		case m.TargetType == autoscalingv2.ValueMetricType:
			shared[i] *= pods
		}
	}
	other.Need = func(at time.Time, replicas int32, factor float64) float64 {
		i := min(max(int(at.Sub(w.span.start)/step), 0), len(shared)-1)
		return (shared[i]*factor + each[i]*float64(replicas)) / target
	}
	return other, nil
}

// memoryPerLoad returns the bytes that each unit of load has added to a pod, or 0 if memory has not followed the load.
func (w *workload) memoryPerLoad(totals series) float64 {
	var loads, memories []float64
	for _, i := range known(totals, w.load, w.ran) {
		if pods := w.ran[i]; pods > 0 {
			loads, memories = append(loads, w.load[i]/pods), append(memories, totals[i]/pods)
		}
	}
	if slope, correlation := fitLine(loads, memories); correlation >= leastCorrelation {
		return slope
	}
	return 0
}

// checkMemoryTargets finds one under which the pods' memory stays level, so that it never asks for fewer of them.
func (w *workload) checkMemoryTargets() {
	for i := range w.policy.Metrics {
		m := &w.policy.Metrics[i]
		target, totals := replay.TargetPerPod(m, w.pod), w.loads[m.String()]
		if !isMemory(m) || target == 0 || w.ran == nil || len(totals) == 0 {
			continue
		}
		memory := w.span.seriesOf(totals)
		steps := known(memory, w.ran, w.load)
		var held []float64
		for _, at := range steps {
			pods := w.ran[at]
			ratio := memory[at] / pods / target
			keeps := ratio >= 1-usualTolerance || math.Ceil(ratio*pods) >= pods
			if keeps && pods > float64(w.policy.Min) && (i == w.place || w.loadAllowsFewer(at)) {
				held = append(held, ratio)
			}
		}
		// Alone, a memory target that works is near 1 too, but its count comes down again.
		if share := float64(len(held)) / float64(len(steps)); share >= longHeld && (i != w.place || !w.ran.everFalls()) {
			w.find(diag.Warning, diag.MemoryHoldsCount,
				fmt.Sprintf("%s kept the count from falling for %.0f%% of the time: each pod stayed near %.0f%% of that target, as with a JVM's heap",
					m, 100*share, 100*series(held).mean(known(held))),
				"scale on CPU or requests, leave memory out of the metrics, and size it with bellows recommend")
		}
	}
}

func (w *workload) loadAllowsFewer(at int) bool {
	need := w.load[at] / replay.TargetPerPod(w.metric, w.pod)
	return math.Ceil(need) < w.ran[at] && need < (1-usualTolerance)*w.ran[at]
}
