package queue

import (
	"math"
	"slices"
)

// A replay decides at each scrape.
const stepsPerMinute = 60 / usualScrape

// Replay plays a Planner against consumers whose rate is known, so that a forecast can choose its headroom.
type Replay struct {
	Settings Settings
	Rate     float64
	MinPods  int32

	planner Planner
	line    Line
	// ordered has the counts within the start-up time, of which the lowest is ready.
	ordered         []int32
	ready           int32
	backlog, paused float64
}

// Restart follows a gap in the history.
func (r *Replay) Restart() { r.ordered = nil }

// Minute plays a minute in which the arrivals go from one rate to another, under a forecast of high.
// It returns the mean count, and the messages a second that became late.
func (r *Replay) Minute(from, to, high float64) (pods, late float64) {
	const seconds = 60 / stepsPerMinute
	s := &r.Settings
	if r.ordered == nil {
		r.ready, r.backlog, r.line = s.PodsFor(high/r.Rate), 0, Line{}
		r.planner.Adopt(r.ready, from)
		r.ordered = []int32{r.ready}
	}
	for step := range stepsPerMinute {
		arrivals := from + (to-from)*float64(step)/stepsPerMinute
		outlook := Outlook{
			Backlog: r.backlog, Arrivals: arrivals, High: HighFor(arrivals, from, high),
			Rate: r.Rate, Ready: r.ready, MostWorking: math.Inf(1),
		}
		count := max(r.planner.Step(seconds, s, &outlook).Pods, r.MinPods)
		r.order(count, int(math.Ceil(s.Startup/seconds)))
		pause := min(r.paused, seconds)
		r.paused -= pause
		arrived := seconds * (arrivals + (to-from)/stepsPerMinute)
		r.backlog = max(0, r.backlog+arrived-(seconds-pause)*r.Rate*s.Working(r.ready))
		pods += float64(count) / stepsPerMinute
		late += r.line.Advance(seconds, arrived, r.backlog, s.lateAfter()) / 60
	}
	return pods, late
}

func (r *Replay) order(count int32, startupSteps int) {
	r.ordered = append(r.ordered[max(0, len(r.ordered)-startupSteps):], count)
	if ready := slices.Min(r.ordered); ready != r.ready {
		r.ready, r.paused = ready, r.Settings.Rebalance
	}
}

// HighFor moves a forecast up with any rise of the arrivals since it was made.
func HighFor(arrivals, arrivalsThen, high float64) float64 {
	return max(0, high) + max(0, arrivals-arrivalsThen)
}
