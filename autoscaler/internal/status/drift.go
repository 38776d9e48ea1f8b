package status

import (
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// driftInterval is the least time between an object's writes that only bring values up to date.
	driftInterval = 30 * time.Second
	// driftPerSecond bounds those writes over all objects. They cost kube-apiserver more than the rest of an idle loop costs in all.
	driftPerSecond = 5
	// driftBurst lets passes that come together every 15 s use the whole budget.
	driftBurst = 15 * driftPerSecond
)

// driftBudget shares out the writes that only bring values up to date.
type driftBudget struct {
	limit *rate.Limiter
	// waiting counts the objects whose status lacks their latest values.
	waiting atomic.Int64
}

// interval is long enough for all who wait to get a write. With a shorter one, those whose passes come first would take them all.
func (b *driftBudget) interval() time.Duration {
	return driftInterval + time.Duration(b.waiting.Load())*time.Second/driftPerSecond
}

// MayWriteDrift reports whether values that were last written at some time could be brought up to date now.
func (w *Writer) MayWriteDrift(written, now time.Time) bool {
	return now.Sub(written) >= w.drift.interval() && w.drift.limit.TokensAt(now) >= 1 && w.queue.Len() < driftBurst
}

func (w *Writer) setDrifting(o *Object, isDrifting bool) {
	if o.isDrifting.Swap(isDrifting) == isDrifting {
		return
	}
	if isDrifting {
		w.drift.waiting.Add(1)
	} else {
		w.drift.waiting.Add(-1)
	}
}
