// Package event says what the events of Autoscalers and FleetPolicies ask for at some time. It does no I/O and reads no clock.
package event

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

const (
	// Margin is how long before and after an event its maximum applies, so that neither early load nor a late end is cut off.
	Margin = time.Hour
	// nodeTime is allowed on top of the pods' usual start-up, since so many more of them often need new nodes.
	nodeTime = 10 * time.Minute

	// HighestFactor and Longest are the limits that the CRDs have too.
	HighestFactor = 100
	Longest       = 31 * 24 * time.Hour
)

// Lead returns how long before an event its pods are ordered.
func Lead(startup time.Duration) time.Duration { return min(startup+nodeTime, Margin) }

// Event is one that has been checked. Factor and MaxReplicas are 0 if they are not set.
type Event struct {
	Name        string
	Start, End  time.Time
	Factor      float64
	MaxReplicas int32
}

// IsOn reports whether the event has not ended, and starts within lead.
func (e *Event) IsOn(now time.Time, lead time.Duration) bool {
	return now.Before(e.End) && !now.Add(lead).Before(e.Start)
}

// List is events in any order.
type List []Event

// Compile leaves out an event that cannot work, and returns the fault of the first such.
func Compile(specs []v1alpha1.Event, path *field.Path) (events List, firstErr error) {
	for i, spec := range specs {
		if e, err := compile(spec, path.Index(i)); err == nil {
			events = append(events, e)
		} else {
			firstErr = cmp.Or(firstErr, err)
		}
	}
	return events, firstErr
}

func compile(spec v1alpha1.Event, path *field.Path) (e Event, err error) {
	const notZoned = "must be a time with seconds and a time zone, such as 2027-11-26T06:00:00Z"
	start, startErr := time.Parse(time.RFC3339, string(spec.Start))
	end, endErr := time.Parse(time.RFC3339, string(spec.End))
	switch {
	case startErr != nil:
		return e, field.Invalid(path.Child("start"), spec.Start, notZoned)
	case endErr != nil:
		return e, field.Invalid(path.Child("end"), spec.End, notZoned)
	case !end.After(start) || end.Sub(start) > Longest:
		return e, field.Invalid(path.Child("end"), spec.End, "must be after start, by up to 31 days")
	}
	e = Event{Name: spec.Name, Start: start.UTC(), End: end.UTC(), MaxReplicas: spec.MaxReplicas}
	if spec.Factor == nil {
		return e, nil
	}
	if e.Factor, err = strconv.ParseFloat(spec.Factor.String(), 64); err != nil || !(e.Factor >= 1 && e.Factor <= HighestFactor) {
		return e, field.Invalid(path.Child("factor"), spec.Factor.String(), "must be a number from 1 to 100")
	}
	return e, nil
}

// On returns the event with the highest factor among those that are on or start within lead, or nil.
func (l List) On(now time.Time, lead time.Duration) (highest *Event) {
	for i := range l {
		if e := &l[i]; e.IsOn(now, lead) && (highest == nil || e.Factor > highest.Factor) {
			highest = e
		}
	}
	return highest
}

// Next returns the first event to start after now, or nil.
func (l List) Next(now time.Time) (first *Event) {
	for i := range l {
		if e := &l[i]; e.Start.After(now) && (first == nil || e.Start.Before(first.Start)) {
			first = e
		}
	}
	return first
}

// Covers reports whether a time lies within any event.
func (l List) Covers(t time.Time) bool { return l.On(t, 0) != nil }

// Ended returns those that are over.
func (l List) Ended(now time.Time) List {
	return slices.DeleteFunc(slices.Clone(l), func(e Event) bool { return now.Before(e.End) })
}

// MaxReplicas returns the highest maximum that applies, or 0.
func (l List) MaxReplicas(now time.Time) (most int32) {
	for i := range l {
		if e := &l[i]; e.IsOn(now.Add(-Margin), 2*Margin) {
			most = max(most, e.MaxReplicas)
		}
	}
	return most
}
