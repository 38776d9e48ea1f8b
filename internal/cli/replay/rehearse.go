package replay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/saturation"
)

// Rehearsal is what an event would take, if it met the busiest day of a trace.
type Rehearsal struct {
	Event  string  `json:"event"`
	Factor float64 `json:"factor"`
	// Pods is the most that would run if there were no maximum, and the next two are their requests. Those are 0 if they are not known.
	Pods      int32   `json:"pods"`
	CPUCores  float64 `json:"cpuCores"`
	MemoryGiB float64 `json:"memoryGiB"`
	// The rest is under the maximum that applies.
	MaxReplicas   int32   `json:"maxReplicas"`
	ReadyAtStart  int32   `json:"readyAtStart"`
	UnservedShare float64 `json:"unservedShare"`
}

// dayAt returns an event of a day that has no date yet.
func dayAt(factor float64) event.Event {
	start := time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
	return event.Event{Name: fmt.Sprintf("%gx", factor), Start: start, End: start.Add(day), Factor: factor}
}

// Coming returns the events that have a factor and end after now. If factor is above 0, it adds a day at that many times the load.
func Coming(events event.List, now time.Time, factor float64) event.List {
	coming := slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool { return e.Factor == 0 || !e.End.After(now) })
	if factor > 0 {
		coming = append(coming, dayAt(factor))
	}
	return coming
}

// RehearseAll returns the rehearsals that succeed, and a note on each other event. An HPA is not told of the events.
func (s *Scenario) RehearseAll(ctx context.Context, trace *Trace, events event.List, isTold bool) (all []*Rehearsal, notes []string) {
	for _, e := range events {
		if rehearsal, err := s.rehearse(ctx, trace, e, isTold); err != nil {
			notes = append(notes, fmt.Sprintf("The event %s is not rehearsed: %v.", e.Name, err))
		} else {
			all = append(all, rehearsal)
		}
	}
	return all, notes
}

// rehearse multiplies up to a day of a trace by an event's factor, and replays that.
func (s *Scenario) rehearse(ctx context.Context, trace *Trace, e event.Event, isTold bool) (*Rehearsal, error) {
	if s.capacitySource == CapacityEstimate {
		// Pods have carried that much, and may carry more. Full at just over their target, they would never ask for help.
		s = new(*s)
		s.model.Capacity = max(s.model.Capacity, s.perPod(s.metric.Target)/assumedLoad)
	}
	policy, err := s.compile(&s.autoscaler.Spec, 0)
	if err != nil {
		return nil, err
	}
	if isTold {
		policy = policy.WithEvents(event.List{e})
	}
	most := max(policy.Max, policy.Events.MaxReplicas(e.Start))
	moved, err := trace.place(e, policy.Objective != nil)
	if err != nil {
		return nil, err
	}
	// With no maximum at all, a runaway would only give a larger number.
	const unbounded = 1_000_000
	r, err := s.rehearseUnder(ctx, trace, moved, unbounded, isTold)
	if err != nil {
		return nil, err
	}
	needed := r.Pods
	if !s.metric.IsOfObjective {
		// A target within the tolerance of the capacity leaves the count stuck, and the event takes more than that.
		needed = max(needed, saturation.PodsFor(moved.Factor*trace.peak(moved.Start.Sub(trace.start), moved.End.Sub(trace.start))/s.model.Capacity))
	}
	if needed > most {
		if r, err = s.rehearseUnder(ctx, trace, moved, most, isTold); err != nil {
			return nil, err
		}
	}
	cores, gib := RequestsOf(s.model.Pod)
	r.Pods, r.MaxReplicas, r.CPUCores, r.MemoryGiB = needed, most, float64(needed)*cores, float64(needed)*gib
	return r, nil
}

// RequestsOf returns what a pod, which may be nil, requests in all. A container that lacks a request adds nothing.
func RequestsOf(pod *corev1.PodSpec) (cores, gib float64) {
	total := func(name corev1.ResourceName) (sum float64) {
		if whole, _ := podSize(pod, name, ""); whole > 0 || pod == nil {
			return whole
		}
		for _, c := range slices.Concat(pod.Containers, pod.InitContainers) {
			own, _ := podSize(pod, name, c.Name)
			sum += own
		}
		return sum
	}
	return total(corev1.ResourceCPU), total(corev1.ResourceMemory) / (1 << 30)
}

func (s *Scenario) rehearseUnder(ctx context.Context, trace *Trace, e event.Event, most int32, isTold bool) (*Rehearsal, error) {
	spec := s.autoscaler.Spec
	if e.MaxReplicas = most; !isTold {
		spec.MaxReplicas = most
	}
	policy, err := s.compile(&spec, decide.StockPeriod)
	if err != nil {
		return nil, err
	}
	if isTold {
		policy = policy.WithEvents(event.List{e})
	}
	r := s.newReplay(policy, trace.during(e), nil)
	w := &r.workload
	w.model.rehearsed, w.scoreFrom = e, e.Start.Sub(trace.start)
	figures, err := r.run(ctx)
	return &Rehearsal{
		Event: e.Name, Factor: e.Factor, Pods: figures.PeakReplicas, ReadyAtStart: w.readyAtScore, UnservedShare: figures.UnservedShare,
	}, err
}

// place moves up to a day of an event into the trace. It keeps its time of day if it can, and takes the day with the highest demand.
func (t *Trace) place(e event.Event, learns bool) (event.Event, error) {
	earliest, length := event.Margin, min(e.End.Sub(e.Start), day)
	if t.duration() < 2*earliest {
		return e, errors.New("the rehearsal of an event needs two hours of load")
	}
	if learned := forecast.MinHistory + earliest; learns && t.duration() >= learned+length {
		earliest = learned
	}
	timeOfDay := time.Duration(e.Start.Unix()-t.start.Unix()) % (day / time.Second) * time.Second
	best, highest := earliest, math.Inf(-1)
	for from := timeOfDay; from+length <= t.duration(); from += day {
		if peak := t.peak(from, from+length); from >= earliest && peak >= highest {
			best, highest = from, peak
		}
	}
	if math.IsInf(highest, -1) {
		length = t.duration() - earliest
	}
	e.Start, e.End = t.start.Add(best), t.start.Add(best+length)
	return e, nil
}

func (t *Trace) peak(from, to time.Duration) (highest float64) {
	t.each(func(s stretch, length time.Duration) {
		if s.end > from && s.end-length < to && s.demand > highest {
			highest = s.demand
		}
	})
	return highest
}

// during returns the trace up to the end of an event, with the event's load.
func (t *Trace) during(e event.Event) *Trace {
	changed := &Trace{start: t.start, step: t.step}
	from, to := e.Start.Sub(t.start), e.End.Sub(t.start)
	t.each(func(s stretch, length time.Duration) {
		if s.end-length < from {
			changed.stretches = append(changed.stretches, stretch{min(s.end, from), s.demand})
		}
		if s.end > from && s.end-length < to {
			changed.stretches = append(changed.stretches, stretch{min(s.end, to), s.demand * e.Factor})
		}
	})
	return changed
}
