package decide

import (
	"cmp"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

// Limits are the minimum and maximum in force, and the schedules that set them, if any.
type Limits struct {
	Min, Max                 int32
	MinSchedule, MaxSchedule string
}

type minuteLimits struct {
	Limits
	minute int64
}

// LimitsAt applies the schedules, and then an event's maximum unless a schedule has lowered that.
func (p *Policy) LimitsAt(now time.Time) Limits {
	limits := p.scheduledLimits(now)
	if limits.MaxSchedule == "" {
		limits.Max = max(limits.Max, p.Events.MaxReplicas(now))
	}
	return limits
}

// scheduledLimits has the highest minimum and the lowest maximum of the open schedules, and where those cross, the maximum.
func (p *Policy) scheduledLimits(now time.Time) Limits {
	limits := Limits{Min: p.Min, Max: p.Max}
	if len(p.schedules) == 0 {
		return limits
	}
	// The answer holds for the minute.
	minute := now.Unix() / 60
	if last := p.lastLimits.Load(); last != nil && last.minute == minute {
		return last.Limits
	}
	for _, s := range p.schedules {
		if !s.isOpen(now) {
			continue
		}
		if s.min != nil && *s.min > limits.Min {
			limits.Min, limits.MinSchedule = *s.min, s.name
		}
		if s.max != nil && *s.max < limits.Max {
			limits.Max, limits.MaxSchedule = *s.max, s.name
		}
	}
	limits.Min = min(limits.Min, limits.Max)
	p.lastLimits.Store(&minuteLimits{limits, minute})
	return limits
}

type schedule struct {
	name       string
	start, end cronLine
	zone       *time.Location
	min, max   *int32
}

// compileSchedules leaves out a schedule that cannot work, so that one mistake does not stop all scaling.
func (p *Policy) compileSchedules(specs []v1alpha1.Schedule, path *field.Path) {
	for i, spec := range specs {
		compiled, err := compileSchedule(spec, p, path.Index(i))
		if err != nil {
			p.LeftOutErr = cmp.Or(p.LeftOutErr, err)
			continue
		}
		p.schedules, p.lastLimits = append(p.schedules, compiled), new(atomic.Pointer[minuteLimits])
	}
}

func compileSchedule(spec v1alpha1.Schedule, p *Policy, path *field.Path) (schedule, error) {
	s := schedule{name: cmp.Or(spec.Name, path.String()), min: spec.MinReplicas, max: spec.MaxReplicas}
	var err error
	if s.start, err = parseCron(spec.Start); err != nil {
		return s, field.Invalid(path.Child("start"), spec.Start, err.Error())
	}
	if s.end, err = parseCron(spec.End); err != nil {
		return s, field.Invalid(path.Child("end"), spec.End, err.Error())
	}
	s.zone, err = time.LoadLocation(spec.TimeZone)
	if err != nil || s.zone == time.Local {
		return s, field.Invalid(path.Child("timeZone"), spec.TimeZone, "must be an IANA time zone such as Asia/Seoul")
	}
	switch {
	case s.end.firesWhenever(s.start):
		return s, field.Invalid(path.Child("end"), spec.End, "must differ from start: it fires whenever start does, so the window never opens")
	case s.min == nil && s.max == nil:
		return s, field.Required(path, "set minReplicas, maxReplicas or both")
	case s.min != nil && *s.min > p.Max:
		return s, field.Invalid(path.Child("minReplicas"), *s.min, "must not be above spec.maxReplicas")
	case s.max != nil && *s.max < p.Min:
		return s, field.Invalid(path.Child("maxReplicas"), *s.max, "must not be below spec.minReplicas")
	}
	return s, nil
}

// isOpen reports whether the window has started more recently than it has ended.
func (s *schedule) isOpen(now time.Time) bool {
	wall := wallClock(now.In(s.zone))
	return s.start.lastFiring(wall).After(s.end.lastFiring(wall))
}

// wallClock returns the highest reading that the local clock has shown, labelled UTC. On that
// scale a time that daylight saving skips has passed once the clock jumps, and one that it
// repeats comes only once.
func wallClock(local time.Time) time.Time {
	reading := func(t time.Time) time.Time {
		_, offset := t.Zone()
		return t.UTC().Add(time.Duration(offset) * time.Second)
	}
	wall := reading(local)
	if change, _ := local.ZoneBounds(); !change.IsZero() {
		if before := reading(change.Add(-time.Second)); before.After(wall) {
			return before
		}
	}
	return wall
}
