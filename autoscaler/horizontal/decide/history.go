package decide

import (
	"slices"
	"time"
)

const (
	// The count is contested once something else has changed it after contestedChanges of our
	// last rememberedSteps steps, all within contestedWithin.
	contestedChanges = 2
	contestedWithin  = 10 * time.Minute
	rememberedSteps  = 8

	// A time without metrics is long once it has lasted longOutagePasses passes and a tenth of the scale-down window.
	longOutagePasses = 3
)

// history is what earlier decisions leave for later ones.
type history struct {
	// scaledToZero is true if this autoscaler, not a person, took the workload to zero.
	scaledToZero bool

	highs, lows window
	// steps have been seen to take effect. intents have not, and all start from the count last seen.
	steps, intents []step

	// lastPass is the time of the latest pass, and lastGap the time between it and the one before.
	lastPass instant
	lastGap  int64
	// blindPasses counts the latest passes in a row that reached no recommendation, from blindSince on.
	blindPasses  int
	blindSince   instant
	failingSince instant
	// idleSince is when zero.cooldown began to run, or 0.
	idleSince instant
	// beforeEvent is the count before an event, and when that event ends.
	beforeEvent recommendation
}

type step struct {
	from, to int32
	at       instant
}

// beginPass keeps a sudden long gap between passes, as after a freeze, from counting towards the
// scale-down window. Passes that stay far apart are only late, and their time counts.
func (h *history) beginPass(p *Policy, now instant) {
	gap := now - h.lastPass
	if gap > 2*max(int64(p.Period), int64(StockPeriod), h.lastGap) {
		h.highs.shift(gap)
		h.lastPass, h.idleSince = now, 0
	}
	h.lastGap = gap
}

// record takes note of a decision, whether or not it is acted on.
func (h *history) record(p *Policy, d *Decision) {
	now := d.Time.UnixNano()
	if d.Current > 0 {
		h.scaledToZero = false
	}
	switch {
	case d.Failed >= 0 && h.failingSince == 0:
		h.failingSince = now
	// A failure from before a pause at zero says nothing about the first readings after it.
	case d.Failed < 0 && d.Proposals != nil, d.Has(ScalingDisabled):
		h.failingSince = 0
	}
	if !d.Has(MetricsFailing) && !d.Has(ScaleDownHeld) {
		h.recordIdleness(d)
	}
	if !d.recommends {
		h.recordBlindPass(p, d.Current, now)
		return
	}
	h.lastPass, h.blindPasses = now, 0
	h.addHigh(p, max(p.countForWindow(d), d.Event.Replicas), now)
	h.lows.add(recommendation{d.Proposed, now}, -1, now-int64(p.up.window))
}

// recordBlindPass takes note of a pass that reached no recommendation. The scale-down window
// stands still between two such passes. After a long outage it and the cooldown start afresh, because
// a rate reads low until its range has filled with samples again.
func (h *history) recordBlindPass(p *Policy, replicas int32, now instant) {
	if h.blindPasses == 0 {
		h.blindSince = h.lastPass
	} else {
		h.highs.shift(now - h.lastPass)
	}
	h.blindPasses++
	h.lastPass = now
	if h.blindPasses >= longOutagePasses && now-h.blindSince >= int64(p.down.window/10) {
		h.addHigh(p, replicas, now)
		h.idleSince = 0
	}
}

func (h *history) addHigh(p *Policy, replicas int32, now instant) {
	h.highs.add(recommendation{replicas, now}, +1, now-int64(p.down.window))
}

// addStep charges a change of the count to the rate policies.
func (h *history) addStep(p *Policy, made step) {
	stale := 0
	for i, s := range h.steps {
		age := time.Duration(made.at - s.at)
		if age >= p.longestPeriod && (age >= contestedWithin || len(h.steps)-i >= rememberedSteps) {
			stale = i + 1
		}
	}
	h.steps = append(slices.Delete(h.steps, 0, stale), made)
}

// shift moves every time by the same amount.
func (h *history) shift(nanos int64) {
	h.highs.shift(nanos)
	h.lows.shift(nanos)
	for _, steps := range [][]step{h.steps, h.intents} {
		for i := range steps {
			steps[i].at += nanos
		}
	}
	h.lastPass += nanos
	h.blindSince += nanos
	if h.failingSince != 0 {
		h.failingSince += nanos
	}
	if h.idleSince != 0 {
		h.idleSince += nanos
	}
}

// countBefore returns what the count was a period ago, going by this autoscaler's own steps.
func (h *history) countBefore(period time.Duration, current int32, now instant) int64 {
	start := int64(current)
	for i := len(h.steps) - 1; i >= 0 && h.steps[i].at > now-int64(period); i-- {
		start -= int64(h.steps[i].to) - int64(h.steps[i].from)
	}
	return start
}

// recentStep returns the last step if it is younger than the stock controller's period.
func (h *history) recentStep(now instant) (step, bool) {
	if len(h.steps) == 0 {
		return step{}, false
	}
	last := h.steps[len(h.steps)-1]
	return last, now-last.at < int64(StockPeriod)
}

// contested reports whether recent steps keep being overwritten by something else.
func (h *history) contested(current int32, now instant) bool {
	changes, next := 0, current
	for i := len(h.steps) - 1; i >= max(0, len(h.steps)-rememberedSteps) && now-h.steps[i].at < int64(contestedWithin); i-- {
		if h.steps[i].to != next {
			changes++
		}
		next = h.steps[i].from
	}
	return changes >= contestedChanges
}
