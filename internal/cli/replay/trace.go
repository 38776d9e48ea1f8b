package replay

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// The limits of a trace.
const (
	MaxPoints = 2_000_000
	maxSpan   = 731 * 24 * time.Hour
	// maxDemand is about what fits in thousandths, the unit of the metrics APIs.
	maxDemand = 9e15
)

// A sample holds until the next for up to staleAfter, Prometheus's look-back, or staleSteps of
// the trace's usual step if that is longer.
const (
	staleAfter = 5 * time.Minute
	staleSteps = 3
)

// Point is the total demand from one time until the next point, in the metric's own unit.
type Point struct {
	Time  time.Time
	Value float64
}

// Trace is demand over time, with gaps where it is not known.
type Trace struct {
	start time.Time
	// step is the usual time between samples.
	step time.Duration
	// stretches follow each other without a break, and the first is not a gap.
	stretches []stretch
}

// stretch is a time of constant demand, which is NaN in a gap. Times are offsets from the trace's start.
type stretch struct {
	end    time.Duration
	demand float64
}

func (s stretch) isGap() bool { return math.IsNaN(s.demand) }

// NewTrace takes points oldest first; one whose value is NaN counts as absent. Points more than
// maxHold apart have a gap between them. A maxHold of zero means five minutes or three of the
// trace's usual steps, whichever is longer.
func NewTrace(points []Point, maxHold time.Duration) (*Trace, error) {
	points = slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return math.IsNaN(p.Value) })
	if err := checkPoints(points); err != nil {
		return nil, err
	}
	steps := make([]time.Duration, len(points)-1)
	for i := range steps {
		steps[i] = points[i+1].Time.Sub(points[i].Time)
	}
	slices.Sort(steps)
	step := steps[(len(steps)-1)/2]
	if maxHold <= 0 {
		maxHold = max(staleAfter, staleSteps*step)
	}
	t := &Trace{start: points[0].Time.UTC(), step: step, stretches: make([]stretch, 0, len(points))}
	for i, p := range points {
		from := p.Time.Sub(t.start)
		next := from + step
		if i+1 < len(points) {
			next = points[i+1].Time.Sub(t.start)
		}
		if next-from > max(maxHold, step) {
			t.stretches = append(t.stretches, stretch{from + step, p.Value}, stretch{next, math.NaN()})
		} else {
			t.stretches = append(t.stretches, stretch{next, p.Value})
		}
	}
	return t, nil
}

func checkPoints(points []Point) error {
	switch {
	case len(points) < 2:
		return fmt.Errorf("a trace needs at least 2 samples, and this has %d", len(points))
	case len(points) > MaxPoints:
		return fmt.Errorf("the trace has more than the limit of %d samples", MaxPoints)
	}
	for i, p := range points {
		if p.Value < 0 || p.Value > maxDemand {
			return fmt.Errorf("demand at %s is %g; it must be from 0 to %g", p.Time.Format(time.RFC3339), p.Value, maxDemand)
		}
		if i > 0 && !p.Time.After(points[i-1].Time) {
			return fmt.Errorf("the sample at %s is not later than the one before it", p.Time.Format(time.RFC3339))
		}
	}
	first, last := points[0].Time, points[len(points)-1].Time
	if last.Sub(first) > maxSpan {
		return fmt.Errorf("the trace runs from %s to %s, longer than the limit of two years", first.Format(time.DateOnly), last.Format(time.DateOnly))
	}
	if first.Year() < 1970 || last.Year() > 2200 {
		return fmt.Errorf("the trace starts on %s; it must lie between 1970 and 2200", first.Format(time.DateOnly))
	}
	return nil
}

// End is when the last sample stops holding.
func (t *Trace) End() time.Time { return t.start.Add(t.duration()) }

func (t *Trace) duration() time.Duration { return t.stretches[len(t.stretches)-1].end }

// each calls f with every stretch and its length.
func (t *Trace) each(f func(s stretch, length time.Duration)) {
	var from time.Duration
	for _, s := range t.stretches {
		f(s, s.end-from)
		from = s.end
	}
}

func (t *Trace) gaps() (count int, total time.Duration) {
	t.each(func(s stretch, length time.Duration) {
		if s.isGap() {
			count, total = count+1, total+length
		}
	})
	return count, total
}

// split cuts the trace at the first sample after the given share of its known time.
func (t *Trace) split(share float64) (first, rest *Trace, err error) {
	_, missing := t.gaps()
	left := time.Duration(share * float64(t.duration()-missing))
	cut := 0
	t.each(func(s stretch, length time.Duration) {
		if left > 0 {
			cut++
		}
		if !s.isGap() {
			left -= length
		}
	})
	first = &Trace{t.start, t.step, t.stretches[:cut]}
	if cut < len(t.stretches) && t.stretches[cut].isGap() {
		cut++
	}
	if len(first.stretches) < 2 || len(t.stretches)-cut < 2 {
		return nil, nil, errors.New("the trace has too few samples to fit on one part and check on the rest")
	}
	offset := t.stretches[cut-1].end
	rest = &Trace{t.start.Add(offset), t.step, slices.Clone(t.stretches[cut:])}
	for i := range rest.stretches {
		rest.stretches[i].end -= offset
	}
	return first, rest, nil
}
