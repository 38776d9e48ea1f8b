package forecast

import (
	"slices"
	"time"
)

const (
	// leastHidden is the share that saturated pods are taken to turn away at least, until a later reading shows more.
	leastHidden = 0.1
	// A reading says nothing of the demand longer ago than longestShortage.
	longestShortage = 30 * time.Minute
	// keptShortages bounds Account.Shortages.
	keptShortages = 20
)

// Shortage is a time in which the pods were saturated, with the demand that showed once they were not.
type Shortage struct {
	Start   time.Time
	Minutes int
	Demand  float64
}

// hidden follows the readings that do not show the demand.
type hidden struct {
	// inOpenMinute is true if there was one in the open minute.
	inOpenMinute bool
	// estimates are the minutes of the present shortage, oldest first.
	estimates []estimate
}

// estimate is a minute's demand as it was booked.
type estimate struct {
	at     time.Time
	demand float64
}

// estimateDemand adds to a reading that is held at the pods' ceiling. One well above the ceiling
// is not held by it, and one well below may only be levelling off.
func (m *Model) estimateDemand() float64 {
	r := &m.reading
	fullness := r.Load / (r.Ceiling * float64(m.ledger.fewestReady()))
	if !r.HidesDemand || fullness < 0.95 || fullness > 1.05 {
		return r.Load
	}
	return r.Load * (1 + leastHidden)
}

// noteMinute reports whether the minute that ends now, with the given demand, had a reading that hid any.
func (m *Model) noteMinute(now time.Time, demand float64) (hadHidden bool) {
	h := &m.hidden
	if m.reading.HidesDemand {
		h.estimates = slices.DeleteFunc(h.estimates, func(e estimate) bool { return now.Sub(e.at) > longestShortage })
		h.estimates = append(h.estimates, estimate{now, demand})
	}
	hadHidden, h.inOpenMinute = h.inOpenMinute, m.reading.HidesDemand
	return hadHidden
}

// followHidden takes the first reading after a shortage for the demand during it, where that is more than was estimated.
func (m *Model) followHidden(now time.Time) {
	h, demand := &m.hidden, m.reading.Load
	h.inOpenMinute = h.inOpenMinute || m.reading.HidesDemand
	if m.reading.HidesDemand || len(h.estimates) == 0 {
		return
	}
	first, last := h.estimates[0], h.estimates[len(h.estimates)-1]
	var more, avoidable float64
	// The last minute of a shortage is that in which the reading caught up with the new pods.
	for _, e := range h.estimates[:len(h.estimates)-1] {
		more += max(0, demand-e.demand)
		avoidable += max(0, min(demand, float64(m.config.MaxPods)*m.reading.Ceiling)-e.demand)
	}
	h.estimates = h.estimates[:0]
	if now.Sub(last.at) > 2*time.Minute {
		return
	}
	l := &m.ledger
	l.book(now, Tally{Demand: more, Unserved: more, ActualUnserved: more})
	l.Debt += m.asDebt(avoidable)
	shortage := Shortage{Start: first.at, Minutes: int(last.at.Sub(first.at).Round(time.Minute).Minutes()) + 1, Demand: max(demand, first.demand)}
	m.history.raise(shortage)
	l.Shortages = append(l.Shortages[max(0, len(l.Shortages)+1-keptShortages):], shortage)
}
