package forecast

import (
	"math"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/event"
)

// Peaks is a history and its forecast, for a caller that has no pods to plan and chooses its own margin.
type Peaks struct{ model Model }

// Minute is a load, or NaN, and the forecast of its highest value within the lead. Uncertainty is 0 if there is no forecast.
type Minute struct{ Load, Expected, Uncertainty float64 }

// NewPeaks returns one with no history.
func NewPeaks() *Peaks {
	return &Peaks{Model{config: Config{Capacity: math.Inf(1), MaxPods: 1, Location: time.UTC}}}
}

// Seed is Model.Seed.
func (p *Peaks) Seed(past Past) { p.model.Seed(past) }

// Known is Model.Known.
func (p *Peaks) Known() time.Duration { return p.model.Known() }

// SetEvents is Model.SetEvents.
func (p *Peaks) SetEvents(events event.List) { p.model.SetEvents(events) }

// Add keeps the first load of each minute, and reports whether this was one.
func (p *Peaks) Add(now time.Time, load float64) bool {
	h := &p.model.history
	isFirst := h.add(now, load, time.UTC)
	if isFirst && p.model.isInEvent(now) {
		h.loads[len(h.loads)-1] = unknown
	}
	return isFirst
}

// Fit learns the peaks within a start-up time, and returns the history with what it would have forecast.
func (p *Peaks) Fit(startup time.Duration) []Minute {
	m := &p.model
	m.config.Startup = startup
	var rows []features
	m.fit, rows = (&Job{m.config, m.history}).regress()
	minutes := make([]Minute, len(m.history.loads))
	for i, load := range m.history.loads {
		switch {
		case load < 0:
			minutes[i].Load = math.NaN()
		case m.fit.usable && rows[i][constant] != 0:
			minutes[i] = m.fit.minuteOf(&rows[i])
		default:
			minutes[i].Load = float64(load)
		}
	}
	return minutes
}

// Latest returns the forecast from the last minute that was added, or nothing.
func (p *Peaks) Latest() Minute {
	m, last := &p.model, len(p.model.history.loads)-1
	if m.fit == nil || !m.fit.usable || !m.history.hasRecent(last) {
		return Minute{}
	}
	return m.fit.minuteOf(new(m.history.features(last, m.fit.lead, time.UTC)))
}

func (f *Fit) minuteOf(row *features) Minute {
	o := f.predict(row)
	return Minute{row[present], o.expected, o.uncertainty}
}
