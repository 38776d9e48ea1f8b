package horizontal

import (
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/status"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/wholeness"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
)

// memory is what passes and steps leave for later ones.
type memory struct {
	// target is the latest reading, and stepper and series the history of that workload. All are nil before the first.
	target  *cluster.Target
	stepper *decide.Stepper
	series  *wholeness.Tracker
	// clockOffset is the clock's offset as the stepper knows it.
	clockOffset time.Duration
	// view is nil if the last pass left none that can be used again.
	view *view
	// pods is how many the last pass counted.
	pods     int
	startups startups
	extended extendedPolicy
	// objective is nil unless the stepper has a model.
	objective *objective

	// pending is the decision that waits for its step, and pendingSince when one first did.
	pending      *status.Outcome
	pendingSince time.Time
	// intended is the decision of the step last intended, and scaled a confirmed step that status does not have yet.
	intended decided
	scaled   *v1alpha1.RecentStep
	retry    retry
	// lateAt is when a pass was last late.
	lateAt time.Time
}

// extendedPolicy is a spec's policy with the events of FleetPolicies added.
type extendedPolicy struct {
	own, whole *decide.Policy
	events     event.List
}

// policyWith returns the same pointer for the same arguments, by which a change is noticed.
func (m *memory) policyWith(own *decide.Policy, events event.List) *decide.Policy {
	if last := &m.extended; last.own != own || !slices.Equal(last.events, events) {
		*last = extendedPolicy{own, own.WithEvents(events), events}
	}
	return m.extended.whole
}

// now reads the wall clock, and keeps a jump of it from counting as time gone by.
func (c *Controller) now(s *scaler) time.Time {
	now, offset := c.clock.read()
	if jump := offset - s.clockOffset; jump.Abs() >= smallestJump {
		s.clockOffset = offset
		if s.stepper != nil {
			s.stepper.ShiftClock(jump)
			s.series.ShiftClock(jump)
			s.reporter.Invalidate()
		}
	}
	return now
}

// see takes a reading of the target, which confirms an intended step if it has the new count.
func (c *Controller) see(s *scaler, o *status.Outcome, target *cluster.Target) {
	now := c.now(s)
	if s.target == nil || s.target.UID != target.UID {
		s.restoreHistory(o, target, now)
	}
	s.target = target
	s.stepper.SetPolicy(o.Policy)
	c.followModel(s)
	from, confirmed := s.stepper.SeeCount(target.Replicas, now)
	if !confirmed {
		return
	}
	cause := "decided before a change of leader"
	if s.intended.decision != nil {
		cause = s.intended.policy.Cause(s.intended.decision)
	}
	made := &madeStep{v1alpha1.RecentStep{From: from, To: target.Replicas, Time: metav1.NewTime(now), Reason: cause}, s.intended}
	s.lastStep.Store(made)
	s.scaled, s.retry = &made.RecentStep, retry{}
	s.reporter.Event(corev1.EventTypeNormal, "SuccessfulRescale", fmt.Sprintf("New size: %d; reason: %s", target.Replicas, cause))
	klog.InfoS("Scaled", "kind", o.Subject.Kind, "object", logName(o.Subject), "from", from, "to", target.Replicas, "reason", cause)
}

// restoreHistory starts a history for a target, from status if that is about the same workload.
func (s *scaler) restoreHistory(o *status.Outcome, target *cluster.Target, now time.Time) {
	stored := s.reporter.Latest()
	aboutAnother := stored.History != nil && stored.History.TargetUID != target.UID
	scaledToZero := !aboutAnother && publish.IsTrue(stored.Conditions, v1alpha1.ScaledToZero)
	s.stepper = decide.NewStepper(o.Policy, target.Replicas, scaledToZero, now)
	s.series, s.startups = &wholeness.Tracker{}, startups{}
	if stored.History == nil || aboutAnother {
		return
	}
	s.series = wholeness.Restore(stored.History.Series, now)
	if err := s.stepper.Restore(stored.History, now); err != nil {
		s.warnOfHistory(o.Subject, err)
	}
	// Someone scaled the workload while no loop ran it, so the stored windows say nothing of its load.
	isUnconfirmed := func(step v1alpha1.Step) bool { return step.Unconfirmed }
	if stored.CurrentReplicas != target.Replicas && !slices.ContainsFunc(stored.History.Steps, isUnconfirmed) {
		s.stepper.RestartWindows(now)
	}
	wasStandingBy := publish.Condition(stored.Conditions, autoscalingv2.AbleToScale).Status == corev1.ConditionFalse
	s.stepper.StandBy(wasStandingBy, now)
}

func (s *scaler) warnOfHistory(subject *cluster.Subject, err error) {
	message := fmt.Sprintf("the stored history cannot be used, so the windows and rate budgets start afresh: %v", err)
	s.reporter.Event(corev1.EventTypeWarning, "InvalidHistory", message)
	klog.InfoS("Cannot use a stored history", "kind", subject.Kind, "object", logName(subject), "err", err)
}

// report completes an outcome from memory, and hands it to the reporter.
func (c *Controller) report(s *scaler, o *status.Outcome) {
	now := c.now(s)
	s.addHistory(o)
	o.Scaled, s.scaled = s.scaled, nil
	s.reporter.Report(o, now)
}

func (s *scaler) addHistory(o *status.Outcome) {
	if s.stepper != nil {
		o.Stepper, o.Series, o.TargetUID = s.stepper, s.series, s.target.UID
	}
}

func logName(subject *cluster.Subject) klog.ObjectRef {
	return klog.KRef(subject.Namespace, subject.Name)
}
