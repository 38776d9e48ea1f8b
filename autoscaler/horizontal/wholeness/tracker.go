// Package wholeness keeps an autoscaler from scaling down on an Object or External metric that has lost series.
// It does no I/O and reads no clock.
//
// Each metric has a reference: a reading from before it fell (reference.go). A decision for fewer pods waits for a
// census, in which the backend counts the metric's series then and now. What that shows (judge.go) either clears
// the decision or holds the count (watch.go), and the census is repeated until the hold ends.
package wholeness

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/internal/metric"
)

const (
	// recheckAfter is the time between two checks during a hold.
	recheckAfter = 15 * time.Second
	// fallCheckedAfter is the least time from any check to one that only a fall calls for.
	fallCheckedAfter = time.Minute
	// A check clears decisions for clearedFor from the first pass after it, if that comes within oldestCheck.
	clearedFor, oldestCheck = 10 * time.Second, time.Minute
)

// Workload is the pods that a pass has seen.
type Workload struct {
	// Kind and Name tell the names that its former pods had.
	Kind, Name string
	Replicas   int32
	Pods       []*podmodel.Pod
	PodsErr    error
}

// Tracker follows the metrics of one autoscaler. The zero value is ready for use. A pass makes these calls:
//
//	t.See(policy, readings, workload, now)  // before the decision
//	checks, waits := t.Plan(...)            // after it
//	t.Take(checks, now)                     // later, once the checks have their answers
type Tracker struct {
	watches  []*watch
	workload Workload

	isChecking bool
	checkedAt  time.Time
	// clearedUntil is when the last check stops clearing decisions.
	clearedUntil time.Time
}

// Check is the census of one metric. The caller fills in the answer.
type Check struct {
	Metric  *decide.Metric
	Request metric.CensusRequest

	// Source is the digest of what is behind the metric.
	Source string
	Result metric.Census
	Err    error

	reference reference
}

func (t *Tracker) find(name string) *watch {
	if i := slices.IndexFunc(t.watches, func(w *watch) bool { return w.metric == name }); i >= 0 {
		return t.watches[i]
	}
	return nil
}

// Follow says what is behind the metrics, by their names. A reading from another query is nothing to compare with.
// An empty digest is unknown, and a metric that is left out is forgotten.
func (t *Tracker) Follow(sources map[string]string) {
	t.watches = slices.DeleteFunc(t.watches, func(w *watch) bool {
		source, isKept := sources[w.metric]
		return !isKept || !w.isOf(source)
	})
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if t.find(name) == nil {
			t.watches, t.clearedUntil = append(t.watches, &watch{metric: name}), time.Time{}
		}
		w := t.find(name)
		w.source = cmp.Or(sources[name], w.source)
	}
}

// See takes note of a pass's readings, and marks those that may not lower the count.
func (t *Tracker) See(p *decide.Policy, readings []decide.Reading, workload Workload, now time.Time) {
	if workload.Replicas != t.workload.Replicas {
		t.clearedUntil = time.Time{}
		t.dropDoubts()
	}
	t.workload = workload
	if limit := now.Add(clearedFor); t.clearedUntil.After(limit) {
		t.clearedUntil = limit
	}
	for i := range readings {
		w, r := t.find(p.Metrics[i].String()), &readings[i]
		if w == nil || p.Metrics[i].PerPod() {
			continue
		}
		if workload.Replicas == 0 {
			w.loss = nil
		}
		// The rows of a reading can be from before series came back, or from after the check.
		if now.Before(t.clearedUntil) && float64(r.Value) < 0.99*float64(w.checkedValue) && w.checkedValue > 0 {
			r.Value, r.Default = w.checkedValue, ""
		}
		if r.Err == nil {
			w.see(r.Value, podmodel.CountReady(workload.Pods), now)
		}
		r.Hold, r.Partial = w.hold(), w.loss != nil
	}
}

// Plan returns the checks to start after a decision. waits is true if the decision may be neither acted on nor
// reported before they have been answered. isActing is false while something keeps the autoscaler from scaling.
func (t *Tracker) Plan(p *decide.Policy, d *decide.Decision, isActing bool, now time.Time) (checks []Check, waits bool) {
	if len(t.watches) == 0 || d.Proposals == nil {
		return nil, false
	}
	hasFallen := isActing && t.objectiveHasFallen(p)
	if !isActing || (d.Desired >= d.Current && !d.Has(decide.ScaleDownHeld) && !hasFallen) {
		t.dropDoubts()
	}
	waits = isActing && d.Desired < d.Current && !now.Before(t.clearedUntil)
	sinceCheck := now.Sub(t.checkedAt)
	isDue := waits || (t.isHolding() && sinceCheck >= recheckAfter) || (hasFallen && sinceCheck >= fallCheckedAfter)
	if t.isChecking || !isDue {
		return nil, waits
	}
	for i := range p.Metrics {
		m := &p.Metrics[i]
		if w := t.find(m.String()); w != nil && !m.PerPod() && !w.reference.at.IsZero() {
			checks = append(checks, Check{Metric: m, Request: metric.CensusRequest{Reference: w.reference.at, Settled: w.settled}, reference: w.reference})
		}
	}
	t.isChecking = len(checks) > 0
	return checks, waits && t.isChecking
}

// objectiveHasFallen calls for a check ahead of the scale-down, since an objective would learn a partial sum as load meanwhile.
func (t *Tracker) objectiveHasFallen(p *decide.Policy) bool {
	if p.Objective == nil {
		return false
	}
	w := t.find(p.Metrics[p.Objective.Metric].String())
	return w != nil && w.hasFallenFar()
}

// Take judges the answers to the checks that Plan returned. The caller then makes a pass.
func (t *Tracker) Take(checks []Check, now time.Time) {
	t.isChecking, t.checkedAt, t.clearedUntil = false, now, time.Time{}
	var judged int
	for _, w := range t.watches {
		i := slices.IndexFunc(checks, func(c Check) bool { return c.Metric.String() == w.metric })
		switch {
		case i < 0:
		case !w.isOf(checks[i].Source):
			*w = watch{metric: w.metric, source: checks[i].Source}
		default:
			w.source = cmp.Or(checks[i].Source, w.source)
			w.take(&checks[i], t.workload, now)
			judged++
		}
	}
	if judged == len(t.watches) && !t.isHolding() {
		t.clearedUntil = now.Add(oldestCheck)
	}
}

func (t *Tracker) isHolding() bool {
	return slices.ContainsFunc(t.watches, func(w *watch) bool { return w.loss != nil || w.doubt.IsSet() })
}

// dropDoubts is for when the scale-down that they were about is no longer wanted.
func (t *Tracker) dropDoubts() {
	for _, w := range t.watches {
		if w.loss == nil {
			w.doubt, w.doubtSince = decide.Hold{}, time.Time{}
		}
	}
}

// ShiftClock says that the clock has jumped, so that the jump does not pass for time gone by.
// References stay, since the backend was asked by the same clock.
func (t *Tracker) ShiftClock(jump time.Duration) {
	t.checkedAt, t.clearedUntil = time.Time{}, time.Time{}
	for _, w := range t.watches {
		if w.loss != nil {
			w.loss.since = w.loss.since.Add(jump)
		}
		if !w.doubtSince.IsZero() {
			w.doubtSince = w.doubtSince.Add(jump)
		}
	}
}
