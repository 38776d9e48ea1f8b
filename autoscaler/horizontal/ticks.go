package horizontal

import (
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// timerSlack lets a timer that fires just before its tick by the wall clock count for that tick.
const timerSlack = 10 * time.Millisecond

// ticks says when one scaler's passes are due. They fall on multiples of the period, so that one
// shared query serves all the scalers of a tick.
type ticks struct {
	// due is on the monotonic clock.
	due    time.Time
	period time.Duration
	// waits are how long the metrics took in the last two passes.
	waits [2]time.Duration
	// isFixed is true if policyPeriod must not stretch.
	policyPeriod time.Duration
	isFixed      bool
	// waitsWith is the group in which the timetable last put the scaler.
	waitsWith *tickWaiters
}

// begin returns the tick of a pass that starts now. One that was asked for wants answers no older than itself.
func (t *ticks) begin(now time.Time, asked bool) metric.Freshness {
	last := now.Add(timerSlack).Truncate(t.period)
	at, previous := last, last.Add(-t.period)
	switch {
	case asked:
		at, t.due = now.Round(0), now
	// A late pass takes what was read for it in the previous tick. To read that again would add to the overload.
	case t.due.Before(previous.Add(timerSlack)):
		at = previous
	}
	return metric.Freshness{Since: at, Period: last.Add(t.period).Sub(at)}
}

// scheduleNext makes the next tick due. Those that a long pass has missed are not made up for.
func (t *ticks) scheduleNext(now time.Time) {
	wait := now.Add(timerSlack).Truncate(t.period).Add(t.period).Sub(now)
	t.due = now.Add(wait)
}

// setPolicy takes nil for an invalid spec.
func (t *ticks) setPolicy(policy *decide.Policy) {
	t.policyPeriod, t.isFixed = decide.StockPeriod, true
	if policy != nil {
		t.policyPeriod, t.isFixed = policy.Period, policy.PeriodIsFixed
	}
	t.setPeriod()
}

// setPeriod takes the policy's period. Unless the spec sets that, it stretches until the metrics take
// at most half of it. It stays a multiple of the policy's, so that ticks still fall together.
func (t *ticks) setPeriod() {
	t.period = t.policyPeriod
	if !t.isFixed {
		needed := 2*min(t.waits[0], t.waits[1])/t.policyPeriod + 1
		t.period *= max(1, min(needed, decide.StockPeriod/t.policyPeriod))
	}
}

// noteWait is called once the pass has its metrics.
func (t *ticks) noteWait(waited time.Duration) { t.waits = [2]time.Duration{t.waits[1], waited} }
