package decide

import (
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
)

// writeLifetime is how long after it was sent a write may still take effect. An API server gives
// up on a request after one minute.
const writeLifetime = 2 * time.Minute

// Stepper advances one autoscaler through time. A pass makes these calls:
//
//	s.SeeCount(replicas, now)        // each time that the target is read
//	d := s.Decide(observation, now)  // or s.Skip(now) if the pass cannot decide
//	s.Intend(&d, now)                // if d changes the count, before the write
//
// The write's reply is never given to it. The step counts once SeeCount shows the new count.
// A Stepper is not safe for concurrent use.
type Stepper struct {
	policy  *Policy
	history history
	// replicas is the count last seen.
	replicas int32
	// standingBy is true while this autoscaler decides but may not scale.
	standingBy bool
	// objective is nil unless the policy has one.
	objective *objectiveMemory
}

// NewStepper starts with the present count as the first recommendation, so that a new autoscaler
// waits out its windows. scaledToZero is true if a count of zero is this autoscaler's own doing.
func NewStepper(p *Policy, replicas int32, scaledToZero bool, now time.Time) *Stepper {
	first := recommendation{replicas, now.UnixNano()}
	s := &Stepper{policy: p, replicas: replicas, history: history{
		scaledToZero: scaledToZero,
		highs:        window{[]recommendation{first}},
		lows:         window{[]recommendation{first}},
		lastPass:     first.at,
	}}
	s.keepModel(p)
	return s
}

// SetPolicy takes an edited spec. The windows and rate budgets carry on.
func (s *Stepper) SetPolicy(p *Policy) {
	previous := s.policy
	s.policy = p
	s.keepModel(previous)
}

// Policy returns the policy in force.
func (s *Stepper) Policy() *Policy { return s.policy }

// ScaledToZero reports whether this autoscaler, not a person, took the workload to zero.
func (s *Stepper) ScaledToZero() bool { return s.history.scaledToZero }

// SeeCount takes a reading of the target's count, which must be no older than the one before.
// If that shows an intended step to have been made, it reports so and returns the old count.
func (s *Stepper) SeeCount(replicas int32, now time.Time) (from int32, confirmed bool) {
	h, at := &s.history, now.UnixNano()
	from, s.replicas = s.replicas, replicas
	if replicas == from {
		// A write whose reply was lost can land after this reading, so its intent stays for a while.
		h.intents = slices.DeleteFunc(h.intents, func(intent step) bool { return at-intent.at > int64(writeLifetime) })
		return from, false
	}
	i := slices.IndexFunc(h.intents, func(intent step) bool { return intent.to == replicas })
	confirmed = i >= 0
	switch {
	case confirmed:
		// The rate policies count from the latest time at which the step can have taken effect.
		h.addStep(s.policy, step{from, replicas, min(at, h.intents[i].at+int64(writeLifetime))})
	case s.standingBy:
		// Whoever scales the workload in the meantime spends the same rate budget.
		h.addStep(s.policy, step{from, replicas, at})
	}
	// Each write names the version that it replaces, so no other intent can land now.
	h.intents = h.intents[:0]
	h.scaledToZero = confirmed && replicas == 0
	return from, confirmed
}

// StandBy says whether something keeps this autoscaler from scaling, such as DryRun or an HPA on
// the same workload. When that ends, the scale-down window starts afresh at the present count.
func (s *Stepper) StandBy(standingBy bool, now time.Time) {
	if s.standingBy && !standingBy {
		s.history.addHigh(s.policy, s.replicas, now.UnixNano())
	}
	s.standingBy = standingBy
}

// RestartWindows holds the present count for a whole scale-down window, and starts the cooldown again.
func (s *Stepper) RestartWindows(now time.Time) {
	s.history.addHigh(s.policy, s.replicas, now.UnixNano())
	s.history.idleSince = 0
}

// NeedsMetrics reports whether Decide will look at the readings. It does not for a count that is out of bounds.
func (s *Stepper) NeedsMetrics(now time.Time) bool {
	return s.policy.needsMetrics(s.policy.LimitsAt(now), s.replicas, &s.history)
}

// Decide returns the count that the workload should have now, and remembers it in the windows.
func (s *Stepper) Decide(o Observation, now time.Time) Decision {
	s.history.beginPass(s.policy, now.UnixNano())
	if s.objective != nil {
		o.forecast = s.stepObjective(&o, now)
	}
	o.event = s.stepEvent(&o, now)
	d := decide(s.policy, o, &s.history, now)
	s.history.record(s.policy, &d)
	if s.objective != nil && o.Readings != nil {
		s.objective.model.Serve(now, forecast.Pods{Replicas: o.Replicas, Ready: min(o.Ready, o.Replicas), DryRun: o.DryRun, Wanted: d.Desired})
	}
	return d
}

// Repeat is Decide for a caller that knows the last decision to stand. It moves d to now.
func (s *Stepper) Repeat(d *Decision, now time.Time) {
	s.history.beginPass(s.policy, now.UnixNano())
	d.Time = now
	s.history.record(s.policy, d)
}

// Skip takes note of a pass that could not decide.
func (s *Stepper) Skip(now time.Time) {
	s.history.beginPass(s.policy, now.UnixNano())
	s.history.recordBlindPass(s.policy, s.replicas, now.UnixNano())
}

// Intend notes that a decision is about to be written. It spends no rate budget until it is confirmed.
func (s *Stepper) Intend(d *Decision, now time.Time) {
	h := &s.history
	h.intents = slices.DeleteFunc(h.intents, func(intent step) bool { return intent.to == d.Desired })
	h.intents = append(h.intents, step{d.Current, d.Desired, now.UnixNano()})
}

// ShiftClock says that the clock has jumped by the given amount, so that the jump does not pass for time gone by.
func (s *Stepper) ShiftClock(jump time.Duration) { s.history.shift(int64(jump)) }
