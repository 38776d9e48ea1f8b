package forecast

import (
	"math"
	"slices"
	"time"

	stored "github.com/bellows-k8s/bellows/internal/history"
)

const (
	hour = 60
	day  = 24 * hour
	// keptMinutes is Prometheus's default retention, and takes 85 KiB.
	keptMinutes = 15 * day
	// daysCompared is how many earlier days a time of day is compared with.
	daysCompared = 7

	// Two kinds of minute have no load that can be used. Any other value is 0 or more.
	unknown     = -2
	doubtedZero = -1
)

// history is the load at the start of each minute, oldest first. Minutes count from start, not from the clock's.
type history struct {
	start time.Time
	loads []float32
}

func (h *history) timeOf(i int) time.Time { return h.start.Add(time.Duration(i) * time.Minute) }

func (h *history) latest() float64 { return float64(h.loads[len(h.loads)-1]) }

// add keeps the first reading of each minute, and reports whether this was one.
func (h *history) add(now time.Time, load float64, location *time.Location) bool {
	minute := int(now.Sub(h.start) / time.Minute)
	switch {
	case h.loads == nil || minute >= len(h.loads)+keptMinutes:
		*h = history{start: now, loads: make([]float32, 0, keptMinutes+hour)}
		minute = 0
	case minute < len(h.loads)-2:
		// The clock was set back. Waiting for it to catch up would freeze the plan.
		minute = len(h.loads)
		h.start = now.Add(-time.Duration(minute) * time.Minute)
	case minute < len(h.loads):
		return false
	}
	for range minute - len(h.loads) {
		h.push(unknown)
	}
	h.push(float32(load))
	if last := len(h.loads) - 1; load == 0 && h.isNeverZeroAt(last, location) {
		h.loads[last] = doubtedZero
	}
	return true
}

func (h *history) push(load float32) {
	if len(h.loads) == cap(h.loads) {
		h.start, h.loads = h.timeOf(hour), slices.Delete(h.loads, 0, hour)
	}
	h.loads = append(h.loads, load)
}

// isNeverZeroAt tells a dead exporter from an idle workload: it reports whether earlier days all
// had load in the half hour up to this time. A doubted zero counts as none, so doubt lasts a day.
func (h *history) isNeverZeroAt(i int, location *time.Location) bool {
	busyDays := 0
	for _, then := range h.earlierDays(i, location) {
		if then < 0 {
			break
		}
		before := h.window(then, hour/2)
		if slices.Contains(before, 0) || slices.Contains(before, doubtedZero) {
			return false
		}
		if h.loads[then] > 0 {
			busyDays++
		}
	}
	return busyDays >= 2
}

// earlierDays returns the minutes that had the same time of day as minute i, yesterday's first. Some may be negative.
func (h *history) earlierDays(i int, location *time.Location) (minutes [daysCompared]int) {
	now := h.timeOf(i).In(location)
	zoneStart, _ := now.ZoneBounds()
	sameOffset := now.Sub(zoneStart) > daysCompared*day*time.Minute
	for d := range minutes {
		minutes[d] = i - (d+1)*day
		if !sameOffset {
			minutes[d] = i - int(now.Sub(now.AddDate(0, 0, -d-1))/time.Minute)
		}
	}
	return minutes
}

// window returns up to length minutes that end with minute i.
func (h *history) window(i, length int) []float32 { return h.loads[max(0, i+1-length) : i+1] }

// hasRecent reports whether minute i, and most of the quarter of an hour before it, are known.
func (h *history) hasRecent(i int) bool { return h.loads[i] >= 0 && countKnown(h.window(i, 15)) >= 8 }

// peakAfter returns the highest load in the lead minutes after minute i. It is negative if none is known.
func (h *history) peakAfter(i, lead int) float64 { return highest(h.loads[i+1 : i+1+lead]) }

// usualPeak returns the median, over earlier days, of the peak that followed the latest minute's time of day.
func (h *history) usualPeak(lead int, location *time.Location) float64 {
	var peaks []float64
	for _, then := range h.earlierDays(len(h.loads)-1, location) {
		if then >= 0 && h.peakAfter(then, lead) >= 0 {
			peaks = append(peaks, h.peakAfter(then, lead))
		}
	}
	return median(peaks)
}

// usualLoad returns the median, over earlier days, of the load at the latest minute's time of day.
func (h *history) usualLoad(location *time.Location) float64 {
	loads := make([]float64, 0, daysCompared)
	for _, then := range h.earlierDays(len(h.loads)-1, location) {
		if then >= 0 && h.loads[then] >= 0 {
			loads = append(loads, float64(h.loads[then]))
		}
	}
	return median(loads)
}

// raise sets the known minutes of a shortage to no less than its demand.
func (h *history) raise(s Shortage) {
	first := int(s.Start.Sub(h.start) / time.Minute)
	for i := max(first, 0); i < min(first+s.Minutes, len(h.loads)); i++ {
		if h.loads[i] >= 0 {
			h.loads[i] = max(h.loads[i], float32(s.Demand))
		}
	}
}

// Past is the load at the start of each minute from Start, with NaN where it is not known.
type Past struct {
	Start time.Time
	Loads []float64
}

// Seed adds a past to what the model has, and makes a fit due. Where both have a minute, the past's load counts.
func (m *Model) Seed(past Past) {
	seen := m.history
	m.history, m.fitStarted = history{}, time.Time{}
	if len(past.Loads) == 0 {
		m.history = seen
		return
	}
	loads := slices.Clone(past.Loads)
	for i, load := range seen.loads {
		minute := int(math.Floor(seen.timeOf(i).Sub(past.Start).Minutes()))
		if load == unknown || minute < 0 || minute >= len(past.Loads)+keptMinutes {
			continue
		}
		for len(loads) <= minute {
			loads = append(loads, math.NaN())
		}
		if math.IsNaN(loads[minute]) {
			loads[minute] = max(0, float64(load))
		}
	}
	for i, load := range loads {
		if m.config.IsPlausible(load) {
			m.history.add(past.Start.Add(time.Duration(i)*time.Minute), load, m.config.Location)
		}
	}
	for _, e := range m.events {
		m.history.forget(e)
	}
	for _, shortage := range m.ledger.Shortages {
		m.history.raise(shortage)
	}
}

// Known returns how much of the history has a load.
func (m *Model) Known() time.Duration {
	return time.Duration(countKnown(m.history.loads)) * time.Minute
}

func countKnown(loads []float32) (known int) {
	for _, load := range loads {
		if load >= 0 {
			known++
		}
	}
	return known
}

func highest(loads []float32) float64 {
	top := float32(unknown)
	for _, load := range loads {
		if load > top {
			top = load
		}
	}
	return float64(top)
}

// PastOf starts as far back as a model keeps, so that its own older readings stay.
func PastOf(points []stored.Point, now time.Time) Past {
	if len(points) == 0 {
		return Past{}
	}
	all := Past{
		Start: now.Truncate(time.Minute).Add(time.Minute - MaxHistory),
		Loads: slices.Repeat([]float64{math.NaN()}, int(MaxHistory/time.Minute)),
	}
	for _, point := range points {
		if i := int(point.Time.Sub(all.Start) / time.Minute); i >= 0 && i < len(all.Loads) {
			all.Loads[i] = point.Total
		}
	}
	return all
}
