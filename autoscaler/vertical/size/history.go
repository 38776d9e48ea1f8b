package size

import (
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	// Step is the time that one sample covers, and Window how much history the live controller keeps.
	Step   = 5 * time.Minute
	Window = 14 * 24 * time.Hour
	// LongestRollout is how long two images may run side by side before both count as the workload.
	LongestRollout = 24 * time.Hour
	// MaxUse is more cores or bytes than any container has. A larger sample is a fault in the data.
	MaxUse = 1e15

	// Times in steps.
	hour = int(time.Hour / Step)
	day  = 24 * hour
	week = 7 * day

	// A size needs samples that span a daily cycle, give or take an hour, and cover half of one.
	shortestSpan, fewestSamples = day - hour, day / 2
	// A job has few samples, so its runs are counted.
	fewestRuns = 3
)

// History is what one container of a workload has used: at each step, in its busiest pod.
type History struct {
	// End is when the last step ends. That step may still be under way.
	End time.Time
	// CPU is in cores and Memory in bytes. Both have the same steps, oldest first. NaN is no sample.
	CPU, Memory []float32
	// Batch is true if the pods run to completion, so that gaps are normal.
	Batch bool
}

// NewHistory returns one with no samples.
func NewHistory(end time.Time, steps int) History {
	none := []float32{float32(math.NaN())}
	return History{End: end, CPU: slices.Repeat(none, steps), Memory: slices.Repeat(none, steps)}
}

// From returns the steps that begin at a time or later.
func (h History) From(start time.Time) History {
	steps := int(min(max(h.End.Sub(start)/Step, 0), time.Duration(len(h.CPU))))
	h.CPU, h.Memory = series(h.CPU).last(steps), series(h.Memory).last(steps)
	return h
}

// Levelled returns a history in which some unusual times have no more than the others did. A gap in their place would ask for nothing.
func (h History) Levelled(isUnusual func(time.Time) bool) History {
	usual := h
	usual.CPU, usual.Memory = slices.Clone(h.CPU), slices.Clone(h.Memory)
	var steps []int
	for i := range h.CPU {
		if isUnusual(h.timeOf(i)) || isUnusual(h.timeOf(i+1)) {
			steps, usual.CPU[i], usual.Memory[i] = append(steps, i), float32(math.NaN()), float32(math.NaN())
		}
	}
	if len(steps) == 0 || !usual.IsEnough() {
		return h
	}
	high := UseOf(usual).High
	for _, i := range steps {
		usual.CPU[i], usual.Memory[i] = min(h.CPU[i], float32(high.CPU)), min(h.Memory[i], float32(high.Memory))
	}
	return usual
}

// timeOf returns when a step begins.
func (h History) timeOf(step int) time.Time { return h.End.Add(-time.Duration(len(h.CPU)-step) * Step) }

// IsEnough reports whether a history is long enough to go by.
func (h History) IsEnough() bool { return h.shortfall() == "" }

// shortfall says why a history is too little to go by, or nothing if it is enough.
func (h History) shortfall() string {
	// Nearly always the last day alone is enough, and far quicker to go through.
	if len(h.CPU) > day && h.From(h.End.Add(-24*time.Hour)).shortfall() == "" {
		return ""
	}
	memory, cpu := series(h.Memory).coverage(), series(h.CPU).coverage()
	switch {
	case memory.samples == 0 && cpu.samples == 0:
		return "no usage was found"
	case memory.samples == 0:
		return "no memory usage was found"
	case h.Batch && (memory.span < shortestSpan || (memory.runs < fewestRuns && memory.samples < fewestSamples)):
		return fmt.Sprintf("too little history: %s over %s, and %d over a day are needed", runs(memory.runs), hours(memory.span), fewestRuns)
	case !h.Batch && memory.span < shortestSpan:
		return fmt.Sprintf("too little history: %s, and a day is needed", hours(memory.span))
	case !h.Batch && memory.samples < fewestSamples:
		return fmt.Sprintf("too little history: samples cover %s, and %s are needed", hours(memory.samples), hours(fewestSamples))
	case cpu.samples == 0:
		return "no CPU usage was found; a pod must be scraped twice in 10 minutes"
	case !h.Batch && cpu.samples < fewestSamples/2:
		return fmt.Sprintf("too little history: CPU samples cover %s, and %s are needed", hours(cpu.samples), hours(fewestSamples/2))
	}
	return ""
}

func runs(count int) string {
	if count == 1 {
		return "1 run"
	}
	return fmt.Sprintf("%d runs", count)
}

func hours(steps int) string {
	if steps < hour {
		return "under 1h"
	}
	return fmt.Sprintf("%dh", steps/hour)
}

// series is samples of one resource. A statistic of one that has none is 0, which asks for nothing.
type series []float32

func isSample(value float32) bool { return !math.IsNaN(float64(value)) }

// ago returns the steps that began from steps before the end, and at most length of them.
func (s series) ago(steps, length int) series {
	from := len(s) - steps
	return s[max(from, 0):max(min(from+length, len(s)), 0)]
}

func (s series) last(steps int) series { return s.ago(steps, steps) }

type coverage struct {
	// span is the steps from the first sample to the last, and runs the unbroken stretches in it.
	samples, span, runs int
}

func (s series) coverage() (c coverage) {
	first := slices.IndexFunc(s, isSample)
	for i, value := range s {
		if !isSample(value) {
			continue
		}
		c.samples, c.span = c.samples+1, i-first+1
		if i == 0 || !isSample(s[i-1]) {
			c.runs++
		}
	}
	return c
}

// peak returns the highest sample, and the last step that had it.
func (s series) peak() (highest float64, step int) {
	for i, value := range s {
		if float64(value) >= highest {
			highest, step = float64(value), i
		}
	}
	return highest, step
}

func (s series) highest() float64 {
	highest, _ := s.peak()
	return highest
}

// secondHighest is the level that was reached twice.
func (s series) secondHighest() float64 {
	var first, second float32
	for _, value := range s {
		if value > second {
			first, second = max(first, value), min(first, value)
		}
	}
	return float64(second)
}

// quantile returns the lowest sample that a share of them do not exceed.
func (s series) quantile(share float64) float64 {
	sorted := slices.DeleteFunc(slices.Clone(s), func(value float32) bool { return !isSample(value) })
	if len(sorted) == 0 {
		return 0
	}
	slices.Sort(sorted)
	return float64(sorted[int(math.Ceil(share*float64(len(sorted))))-1])
}
