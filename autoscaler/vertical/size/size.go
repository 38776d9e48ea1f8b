// Package size chooses a container's requests from its history. It has no I/O and no clock, and
// the live controller and the replay step it through the same State.
//
// There are two sizes. Fixed is for a template: it has to do for a whole week. State.Step is for
// pods that are resized in place: it follows the load, and so needs less headroom.
package size

import (
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	millicore, mebibyte = 0.001, 1 << 20

	// ShrinkAfter is the time since the last change within which nothing shrinks.
	ShrinkAfter = 2 * time.Hour
	// staleAfter is the age of the newest sample at which a history no longer says what is used now.
	staleAfter = 15 * time.Minute
)

// Size is cores and bytes.
type Size struct{ CPU, Memory float64 }

// Requests returns the size in whole millicores and mebibytes, rounded up.
func (s Size) Requests() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(units(s.CPU, millicore)), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(units(s.Memory, mebibyte))*mebibyte, resource.BinarySI),
	}
}

// units rounds up, but not for the error of a float32: 0.2 cores are 200m.
func units(amount, unit float64) float64 { return math.Ceil(amount/unit - 0.01) }

// Decision is a size and why it was chosen.
type Decision struct {
	Size Size
	// Known is false if the history is too little to go by. Size is then the last one, if any.
	Known   bool
	Changed bool
	Reason  string
	// Wanted is what use alone calls for, which Size comes down to in steps. Only Step sets it, and only from current use.
	Wanted Size
}

// State is the size that the rule last chose, and when. The zero value is none yet.
type State struct {
	Size  Size
	Since time.Time
}

// demand is what a history says about one resource.
type demand struct {
	// A size below need grows to want. The gap between the two keeps a slow rise from resizing at each step.
	need, want float64
	// complete is false if so many samples are missing that use may have been higher.
	complete bool
	basis    string
}

// damping says how one resource's size moves.
type damping struct {
	// round rounds up, to no less than the smallest size.
	round func(float64) float64
	// A shrink must be worth both a share of the size and an amount. One shrink takes at most largestShare.
	smallestShare, smallestAmount, largestShare float64
}

var (
	cpuDamping    = damping{roundCPU, 0.1, 5 * millicore, 0.75}
	memoryDamping = damping{roundMemory, 0.03, 4 * mebibyte, 0.2}
)

func roundCPU(cores float64) float64    { return max(units(cores, millicore), 10) / 1000 }
func roundMemory(bytes float64) float64 { return max(units(bytes, mebibyte), 16) * mebibyte }

func (d damping) isWorthShrinking(size, want float64) bool {
	return size-want >= max(size*d.smallestShare, d.smallestAmount)
}

func (d damping) next(size float64, asked demand, mayShrink bool) float64 {
	want := d.round(asked.want)
	switch {
	case d.round(asked.need) > size:
		return want
	case mayShrink && asked.complete && d.isWorthShrinking(size, want):
		return max(want, d.round(size*(1-d.largestShare)))
	}
	return size
}

// Step decides on the size at a time. It grows as soon as use calls for that, and shrinks at most
// every two hours. The first size is at least the Fixed one. Missing data changes nothing.
func (s *State) Step(h History, now time.Time) Decision {
	if reason := h.shortfall(); reason != "" {
		return Decision{Size: s.Size, Reason: reason}
	}
	// A time ahead, from another leader's clock, would put off shrinking for as long.
	if s.Since.After(now) {
		s.Since = now
	}
	isFirst := s.Size == Size{}
	if !h.Batch && h.IsStale(now) {
		return Decision{Size: s.Size, Known: !isFirst, Reason: "no usage in the last 15 minutes"}
	}
	var cpu, memory demand
	if h.Batch {
		cpu, memory = batchDemands(h)
	} else {
		cpu, memory = cpuDemand(h.CPU), memoryDemand(h.Memory)
	}
	// A size that was stored may come back a hair off.
	from := Size{roundCPU(s.Size.CPU), roundMemory(s.Size.Memory)}
	if isFirst {
		from = Fixed(h).Size
	}
	mayShrink := !isFirst && now.Sub(s.Since) >= ShrinkAfter
	next := Size{cpuDamping.next(from.CPU, cpu, mayShrink), memoryDamping.next(from.Memory, memory, mayShrink)}
	decision := Decision{Size: next, Known: true, Changed: isFirst || next != from}
	decision.Wanted = Size{roundCPU(cpu.want), roundMemory(memory.want)}
	decision.Reason = fmt.Sprintf("CPU covers %s; memory covers %s", cpu.basis, memory.basis)
	if decision.Changed {
		s.Size, s.Since = next, now
	}
	return decision
}

// Grow is Step for a history that is too short to shrink by. It grows to the Fixed size of what has been seen.
func (s *State) Grow(h History, now time.Time) {
	cpu, memory := batchDemands(h)
	next := s.Size
	if cpu.need > 0 {
		next.CPU = cpuDamping.next(next.CPU, cpu, false)
	}
	if memory.need > 0 {
		next.Memory = memoryDamping.next(next.Memory, memory, false)
	}
	if next != s.Size {
		s.Size, s.Since = next, now
	}
}

// StepBelow returns the least that one shrink may leave of a size.
func (s Size) StepBelow() Size {
	return Size{s.CPU * (1 - cpuDamping.largestShare), s.Memory * (1 - memoryDamping.largestShare)}
}

// StepsLeft names the bound of each resource in which a size is far enough above the wanted one to shrink again. The other is "".
func (s Size) StepsLeft(wanted Size) (cpu, memory string) {
	bound := func(d damping, size, want float64) string {
		if want == 0 || !d.isWorthShrinking(size, want) {
			return ""
		}
		return fmt.Sprintf("at most %.0f%% every %.0f hours", 100*d.largestShare, ShrinkAfter.Hours())
	}
	return bound(cpuDamping, s.CPU, wanted.CPU), bound(memoryDamping, s.Memory, wanted.Memory)
}

// IsCurrent reports whether a history is long enough to go by, and says what is used now.
func (h History) IsCurrent(now time.Time) bool {
	return h.shortfall() == "" && (h.Batch || !h.IsStale(now))
}

// IsStale reports whether the last 15 minutes have no sample.
func (h History) IsStale(now time.Time) bool {
	recent := int((staleAfter - now.Sub(h.End) + Step - 1) / Step)
	return recent <= 0 || series(h.Memory).last(recent).coverage().samples == 0
}

// mostlySampled reports whether three quarters of the last steps have a sample, and one of the last three.
func (s series) mostlySampled(steps int) bool {
	return 4*s.last(steps).coverage().samples >= 3*steps && s.last(int(staleAfter/Step)).coverage().samples > 0
}
