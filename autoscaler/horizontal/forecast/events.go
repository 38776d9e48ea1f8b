package forecast

import (
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/event"
)

// lingers is how long after an event's end a rate may still show it.
const lingers = 5 * time.Minute

func (m *Model) isInEvent(now time.Time) bool { return m.events.On(now.Add(-lingers), lingers) != nil }

// SetEvents leaves their times out of the history. If that forgets any load, a fit is due, and what went unserved on those days is not made up for.
func (m *Model) SetEvents(events event.List) {
	if slices.Equal(events, m.events) {
		return
	}
	m.events = events
	for _, e := range events {
		if !m.history.forget(e) {
			continue
		}
		m.fitStarted, m.misses = time.Time{}, 0
		for _, d := range m.ledger.Days {
			if e.IsOn(d.Start, 24*time.Hour) {
				m.ledger.Debt = max(0, m.ledger.Debt-d.Unserved)
			}
		}
	}
}

// forget reports whether any of an event's minutes was known.
func (h *history) forget(e event.Event) (wasKnown bool) {
	for i := max(0, int(e.Start.Sub(h.start)/time.Minute)); i < len(h.loads) && h.timeOf(i).Before(e.End.Add(lingers)); i++ {
		wasKnown, h.loads[i] = wasKnown || h.loads[i] >= 0, unknown
	}
	return wasKnown
}

// UsualPeak returns the highest load that earlier days usually had within some time from now, or 0 if none is known.
func (m *Model) UsualPeak(within time.Duration) float64 {
	return m.history.usualPeak(int(within/time.Minute), m.config.Location)
}
