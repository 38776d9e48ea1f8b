package reviewer

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/internal/cli/replay"
	"github.com/bellows-k8s/bellows/internal/history"
)

// step is the resolution of all history here, and that of an objective's.
const step = time.Minute

const stepsADay = int(24 * time.Hour / step)

// span is the steps that a review covers.
type span struct {
	start time.Time
	steps int
}

// newSpan ends on a whole step, since query frontends move a range there anyway.
func newSpan(now time.Time, length time.Duration) span {
	steps := int(length / step)
	return span{now.UTC().Truncate(step).Add(-time.Duration(steps-1) * step), steps}
}

func (s span) at(i int) time.Time { return s.start.Add(time.Duration(i) * step) }
func (s span) end() time.Time     { return s.at(s.steps - 1) }

// series has a value for each step of a span, which is NaN where it is not known.
type series []float64

func (s span) newSeries() series { return slices.Repeat(series{math.NaN()}, s.steps) }

func (s span) toRead() history.Span { return history.Span{Start: s.start, End: s.end(), Step: step} }

// setter returns a function that puts values into a series.
func (s span) setter(into series) func(time.Time, float64) {
	return func(at time.Time, value float64) {
		if i := int(at.Sub(s.start) / step); i >= 0 && i < len(into) && !math.IsInf(value, 0) {
			into[i] = max(value, 0)
		}
	}
}

func (s span) points(of series) (points []replay.Point) {
	for _, i := range known(of) {
		points = append(points, replay.Point{Time: s.at(i), Value: of[i]})
	}
	return points
}

// countsOf returns a replay's count at each step at which its load is known.
func (s span) countsOf(result *replay.Result, load series) series {
	counts, count, events := s.newSeries(), result.InitialReplicas, result.Events
	for _, i := range known(load) {
		for len(events) > 0 && !events[0].Time.After(s.at(i)) {
			count, events = events[0].To, events[1:]
		}
		counts[i] = float64(count)
	}
	return counts
}

// known returns the steps at which all of some series have a value.
func known(first series, others ...series) (steps []int) {
	for i, value := range first {
		if !math.IsNaN(value) && !slices.ContainsFunc(others, func(s series) bool { return math.IsNaN(s[i]) }) {
			steps = append(steps, i)
		}
	}
	return steps
}

// from returns the steps that are not before first.
func from(steps []int, first int) []int {
	i, _ := slices.BinarySearch(steps, first)
	return steps[i:]
}

func seconds(steps []int) float64 { return float64(len(steps)) * step.Seconds() }

// mean is NaN for no steps.
func (s series) mean(steps []int) float64 {
	var sum float64
	for _, i := range steps {
		sum += s[i]
	}
	return sum / float64(len(steps))
}

// inParts returns the means of at most the given number of equal parts.
func (s series) inParts(most int) (means []float64) {
	parts := min(most, len(s))
	for i := range parts {
		part := s[i*len(s)/parts : (i+1)*len(s)/parts]
		means = append(means, part.mean(known(part)))
	}
	return means
}

func (s span) seriesOf(totals []history.Point) series {
	values := s.newSeries()
	set := s.setter(values)
	for _, point := range totals {
		set(point.Time, point.Total)
	}
	return values
}

func (s series) everFalls() bool {
	steps := known(s)
	return !slices.IsSortedFunc(steps, func(a, b int) int { return cmp.Compare(s[a], s[b]) })
}
