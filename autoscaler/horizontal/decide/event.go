package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/queue"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/saturation"
)

// usualFor is how far past the lead an event's floor looks, so that it does not follow each minute of the earlier days.
const usualFor = 20 * time.Minute

// EventFloor is the fewest pods that an event keeps. The zero value is none.
type EventFloor struct {
	Name     string
	Factor   float64
	Replicas int32
	// The factor multiplies UsualLoad or, if that is 0, CountBefore.
	UsualLoad   float64
	CountBefore int32
	// next is the count that an event within the hour will order, and when.
	next recommendation
}

// WithEvents returns a policy that also has some events.
func (p *Policy) WithEvents(events event.List) *Policy {
	if len(events) == 0 {
		return p
	}
	extended := *p
	extended.Events = slices.Concat(p.Events, events)
	return &extended
}

// stepEvent returns the floor of the event that is on or about to start.
func (s *Stepper) stepEvent(o *Observation, now time.Time) (floor EventFloor) {
	before := &s.history.beforeEvent
	// An event that follows closely on another must not multiply that one's pods.
	if now.UnixNano()-before.at > int64(event.Margin) {
		*before = recommendation{}
	}
	lead := event.Lead(max(o.Startup, o.forecast.Startup))
	count := cmp.Or(before.replicas, o.Replicas, 1)
	if e := s.policy.Events.On(now, lead); e != nil && e.Factor > 0 {
		*before = recommendation{count, e.End.UnixNano()}
		floor = s.floorOf(e, count, now, lead)
	} else {
		// One that is taken back ends now.
		before.at = min(before.at, now.UnixNano())
	}
	if e := s.policy.Events.On(now, event.Margin); e != nil && e.Factor > floor.Factor {
		pods := s.floorOf(e, count, now, e.Start.Sub(now)).Replicas
		floor.next = recommendation{min(pods, s.policy.LimitsAt(now).Max), e.Start.Add(-lead).UnixNano()}
	}
	return floor
}

// floorOf goes by the usual load within lead if an objective knows that, and otherwise by the count before the event.
func (s *Stepper) floorOf(e *event.Event, count int32, now time.Time, lead time.Duration) EventFloor {
	floor := EventFloor{Name: e.Name, Factor: e.Factor, CountBefore: count}
	pods := e.Factor * float64(count)
	if s.objective != nil && s.eventLoadPerPod() > 0 {
		if floor.UsualLoad = s.objective.model.UsualPeak(lead + usualFor); floor.UsualLoad > 0 {
			pods = e.Factor * floor.UsualLoad / s.eventLoadPerPod()
		}
	}
	floor.Replicas = saturation.PodsFor(pods)
	if s.policy.HasQueueObjective() {
		settings := s.policy.Objective.Queue
		settings.MaxPods = s.policy.LimitsAt(now).Max
		floor.Replicas = settings.PodsFor(pods)
	}
	return floor
}

// eventLoadPerPod is what a pod is given while there is no forecast, or 0 if that is not known. It outlasts a failed reading.
func (s *Stepper) eventLoadPerPod() float64 {
	if s.policy.HasQueueObjective() {
		return s.objective.queue.Rate / queue.PlainHeadroom
	}
	return s.objective.plainLoad
}

// mayProbe is false around an event, which is no time to try fewer pods.
func (s *Stepper) mayProbe(now time.Time) bool { return s.policy.Events.On(now, event.Margin) == nil }

// applyEvent comes after the windows and rate policies, which must not make an event's pods late.
func (d *Decision) applyEvent() {
	if d.Event.Replicas > d.Desired {
		d.set(Event, d.Event.Replicas)
	}
}

func (p *Policy) describeEvent(f *EventFloor) string {
	if f.UsualLoad > 0 {
		return fmt.Sprintf("the event %s keeps %d, for %g times the usual load of %s", f.Name, f.Replicas, f.Factor, p.ShowLoad(f.UsualLoad))
	}
	return fmt.Sprintf("the event %s keeps %d, for %g times the %d that ran before it", f.Name, f.Replicas, f.Factor, f.CountBefore)
}

// EventStatus returns the event that is on, or else the next, or nil. d may be nil.
func (p *Policy) EventStatus(d *Decision, now time.Time) *v1alpha1.EventStatus {
	var floor EventFloor
	if d != nil {
		floor = d.Event
	}
	e := p.Events.On(now, 0)
	if i := slices.IndexFunc(p.Events, func(e event.Event) bool { return e.Name == floor.Name }); i >= 0 {
		e = &p.Events[i]
	} else if e == nil {
		e = p.Events.Next(now)
	}
	if e == nil {
		return nil
	}
	status := &v1alpha1.EventStatus{Name: e.Name, Start: metav1.NewTime(e.Start), End: metav1.NewTime(e.End), Replicas: floor.Replicas}
	if next := floor.next; next.at != 0 {
		status.Order = &v1alpha1.Recommendation{Replicas: next.replicas, Time: microTime(next.at)}
	}
	return status
}
