package wholeness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// longestHold is how long the count is held unless Ready pods show that something is still missing.
const longestHold = 15 * time.Minute

// watch is what is known of one metric's series.
type watch struct {
	metric, source string
	follower
	// settled is when a check last found no reason to hold, and checkedValue the metric's value in that check, or 0.
	settled      time.Time
	checkedValue int64

	// loss is set while series are known to be missing.
	loss *loss
	// doubt is set while they may be. doubtSince outlasts it, so that one scale-down waits only once.
	doubt      decide.Hold
	doubtSince time.Time
}

type loss struct {
	finding
	since time.Time
}

func (w *watch) isOf(source string) bool { return source == "" || w.source == "" || source == w.source }

func (w *watch) see(value int64, readyPods int32, now time.Time) {
	w.follow(value, readyPods, w.loss != nil || w.doubt.IsSet(), now)
}

// take judges the answer to a check.
func (w *watch) take(c *Check, workload Workload, now time.Time) {
	w.doubt, w.checkedValue = decide.Hold{}, 0
	if errors.Is(c.Err, metric.ErrElsewhere) {
		w.settle(0, now)
		return
	}
	w.reference = c.reference
	if err := cmp.Or(c.Err, workload.PodsErr); err != nil {
		w.takeFailure(err, workload, now)
		return
	}
	since, lostBefore := now, []string(nil)
	if w.loss != nil {
		since = w.loss.since
		if w.loss.reason == v1alpha1.PodSeriesMissing {
			lostBefore = w.loss.pods
		}
	}
	found, isBehind := judge(&c.Result, c.reference, workload, lostBefore)
	switch {
	case found.reason != "" && (len(found.pods) > 0 || now.Sub(since) < longestHold):
		w.loss, w.doubtSince = &loss{found, since}, time.Time{}
	// Within one range, a series that has stopped is gone from it, and one that is back has filled it. Any other is only late.
	case isBehind && w.mayDoubtFor(min(c.Result.Range+recheckAfter, longestHold), now):
		message := fmt.Sprintf("some series of %s lack samples and read low, so the count does not fall for now", w.metric)
		w.doubt = decide.Hold{Reason: v1alpha1.SamplesMissing, Message: message}
	default:
		w.checkedValue = milli(c.Result.Value)
		w.settle(min(w.checkedValue, w.latest), now)
	}
}

func (w *watch) takeFailure(err error, workload Workload, now time.Time) {
	podsAreStillReady := w.loss != nil && (workload.PodsErr != nil || slices.ContainsFunc(w.loss.pods, workload.hasReady))
	if w.mayDoubtFor(longestHold, now) {
		message := fmt.Sprintf("the series of %s cannot be counted, so the count does not fall before %s: %v", w.metric, endOfHold(w.doubtSince), err)
		w.doubt = decide.Hold{Reason: v1alpha1.CheckFailed, Message: message}
	} else if !podsAreStillReady {
		w.settle(0, now)
	}
}

func (w *watch) mayDoubtFor(limit time.Duration, now time.Time) bool {
	w.doubtSince = cmp.Or(w.doubtSince, now)
	return now.Sub(w.doubtSince) < limit
}

// settle takes the series as they are now for whole. The next check compares with them.
func (w *watch) settle(value int64, now time.Time) {
	w.loss, w.settled, w.highest = nil, now, value
	w.setReference(value, now)
}

func (w *watch) hold() decide.Hold {
	if w.loss == nil || w.doubt.Reason == v1alpha1.SamplesMissing {
		return w.doubt
	}
	cause := w.metric + " is made of fewer series than before it fell"
	switch w.loss.reason {
	case v1alpha1.PodSeriesMissing:
		cause = w.metric + " has lost series"
	case v1alpha1.BackendLostData:
		cause = fmt.Sprintf("the backend has lost data that %s was read from, as when one of its stores is down", w.metric)
	}
	end := "before " + endOfHold(w.loss.since)
	if len(w.loss.pods) > 0 {
		end = "while Ready pods have no series (" + abridge(w.loss.pods) + ")"
	}
	return decide.Hold{Reason: w.loss.reason, Message: cause + ", so the count does not fall " + end}
}

func endOfHold(since time.Time) string { return since.Add(longestHold).UTC().Format("15:04 MST") }

func abridge(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:shown], ", ") + " and more"
}

// milli gives 0 for a value that is no load.
func milli(value float64) int64 {
	if value > 0 && value < metric.OffScale {
		return int64(value * 1000)
	}
	return 0
}
