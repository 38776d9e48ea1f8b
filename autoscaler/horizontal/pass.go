package horizontal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/status"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/wholeness"
	"github.com/bellows-k8s/bellows/internal/kube"
	"github.com/bellows-k8s/bellows/internal/metric"
)

const (
	// lateAfter is a wait that an SRE should hear of. After a late pass the condition stays for lateFor, so that it does not flap.
	lateAfter = 10 * time.Second
	lateFor   = time.Minute

	latePass = "decisions come over 10 s late, because Bellows or a source of metrics has more to do than it can"
	lateStep = "the step has waited over 10 s for its turn, because many workloads are scaling; --autoscaler-qps sets the pace"
)

// passAfter asks for a pass apart from the ticks.
func (c *Controller) passAfter(s *scaler, wait time.Duration) {
	s.passAsked.Store(true)
	c.passes.AddAfter(s, wait)
}

// runPass makes a pass if one is due, and schedules the next. Whatever fails, the next pass tries again.
func (c *Controller) runPass(ctx context.Context, s *scaler) {
	now := time.Now()
	asked := s.passAsked.Swap(false)
	version := s.subject.Load()
	if !asked && now.Before(s.ticks.due) {
		c.timetable.await(s)
		return
	}
	if asked {
		s.ticks.setPolicy(version.policy)
		s.standing.decision = nil
	}
	fresh := s.ticks.begin(now, asked)
	s.passIsLateAt.Store(int64(s.ticks.due.Add(lateAfter).Sub(c.clock.started)))
	c.guard(ctx, s, func() { c.pass(ctx, s, version, fresh) })
	s.passIsLateAt.Store(0)
	if s.isGone() {
		// The pass may have reported after the deletion.
		s.reporter.Forget()
		return
	}
	now = time.Now()
	lagSeconds.Observe(now.Sub(s.ticks.due).Seconds())
	s.ticks.setPeriod()
	s.ticks.scheduleNext(now)
	c.timetable.await(s)
}

// reportLatePasses speaks for the passes that are still waiting for their metrics, and so cannot say so themselves.
func (c *Controller) reportLatePasses(ctx context.Context) {
	now := int64(time.Since(c.clock.started))
	c.registry.each(func(s *scaler) {
		if at := s.passIsLateAt.Load(); at != 0 && at <= now && s.passIsLateAt.CompareAndSwap(at, 0) {
			go s.inTurn(ctx, func() {
				s.lateAt = time.Now()
				s.reporter.ReportLate(latePass, c.now(s))
			})
		}
	})
}

// pass reads the target, its pods and its metrics, and decides unless the last decision stands.
func (c *Controller) pass(ctx context.Context, s *scaler, version *subject, fresh metric.Freshness) {
	if version.Deleting {
		c.registry.claim(s, nil)
		return
	}
	o := &status.Outcome{Subject: version.Subject, Policy: version.policy}
	var v *view
	var needsMetrics bool
	var tracker *wholeness.Tracker
	if !s.inTurn(ctx, func() {
		v = c.currentView(ctx, s, version)
		needsMetrics = c.readTarget(ctx, s, version, v, o)
		tracker = s.series
	}) {
		return
	}
	var readings []decide.Reading
	if needsMetrics && c.readPods(ctx, version, v, o) {
		start := time.Now()
		s.readings = slices.Grow(s.readings[:0], len(o.Policy.Metrics))
		readings = s.readings[:len(o.Policy.Metrics)]
		c.reader.Read(ctx, o.Policy, &v.workload, fresh, readings)
		s.ticks.noteWait(time.Since(start))
	}
	source := c.sourceOf(ctx, o, readings)
	c.followSources(ctx, s, tracker, o, readings)
	s.inTurn(ctx, func() {
		if readings != nil {
			s.notePods(v)
		}
		if c.repeat(s, v, readings) {
			return
		}
		s.standing.decision = nil
		// Only an outcome that is kept needs a place on the heap.
		kept := new(*o)
		c.conclude(ctx, s, v, kept, readings, source)
		s.noteStanding(v, kept, readings)
	})
}

// readTarget sets the outcome's target and what blocks it, and reports whether the metrics are needed.
func (c *Controller) readTarget(ctx context.Context, s *scaler, version *subject, v *view, o *status.Outcome) bool {
	if !c.options.Namespaces.Has(version.Namespace) {
		o.Stop = status.Blocked{Reason: status.NamespaceExcluded, Message: kube.NamespaceExcluded(version.Namespace)}
		return false
	}
	if version.err != nil {
		o.Stop = status.Blocked{Reason: status.InvalidSpec, Message: version.err.Error()}
		return false
	}
	if v.target == nil {
		if err := c.findTarget(ctx, s, version, v); err != nil {
			o.Stop = status.Blocked{Reason: status.FailedGetScale, Message: "spec.scaleTargetRef: " + err.Error()}
			return false
		}
	}
	o.Target, o.Standby, o.Policy = v.target, v.standby, s.policyWith(version.policy, v.fleetEvents)
	isFirstSight := s.target == nil || s.target.UID != v.target.UID
	c.see(s, o, v.target)
	c.adoptZero(s, version, isFirstSight)
	now := c.now(s)
	s.stepper.StandBy(o.Standby.IsSet(), now)
	if o.Standby.Reason == status.Paused {
		o.Stop = o.Standby
		return false
	}
	return s.stepper.NeedsMetrics(now)
}

// findTarget fills in a new view's target, and claims its pods if the scaler may act on them.
func (c *Controller) findTarget(ctx context.Context, s *scaler, version *subject, v *view) error {
	target, err := c.cluster.Target(ctx, version.Namespace, version.Spec.ScaleTargetRef, s.target)
	if err == nil {
		v.target, v.standby = target, c.standby(ctx, s, version, target)
		v.fleetEvents = c.cluster.FleetEvents(ctx, version.Namespace, version.Labels)
	}
	if err != nil || v.standby.IsSet() || target.SelectorErr != nil {
		target = nil
	}
	c.registry.claim(s, target)
	return err
}

// standby returns why a subject must not scale, if it must not.
func (c *Controller) standby(ctx context.Context, s *scaler, version *subject, target *cluster.Target) status.Blocked {
	restraint := c.cluster.Restraint(ctx, version.Namespace, version.Labels, s.reporter.Latest().FleetPolicy)
	blocked := c.ownStandby(ctx, version, target)
	if restraint.IsSet() && (restraint.Mode == v1alpha1.ModePaused || blocked.Reason != status.Paused) {
		blocked = status.Blocked{Reason: status.BlockedReason(restraint.Mode), Message: restraint.Message}
	}
	blocked.Restraint = restraint
	return blocked
}

// ownStandby leaves out FleetPolicies.
func (c *Controller) ownStandby(ctx context.Context, version *subject, target *cluster.Target) status.Blocked {
	switch {
	case version.Spec.Mode == v1alpha1.ModePaused:
		return status.Blocked{Reason: status.Paused, Message: "spec.mode is Paused"}
	case version.Spec.Mode == v1alpha1.ModeDryRun:
		return status.Blocked{Reason: status.DryRun, Message: "spec.mode is DryRun, so decisions are only reported"}
	case c.options.DryRun:
		return status.Blocked{Reason: status.DryRun, Message: "the whole loop is in DryRun, so decisions are only reported"}
	}
	// Acting on an old spec or old pods, or beside an unseen rival, would be worse than waiting.
	if err := c.cluster.CheckCaches(ctx, version.Kind); err != nil {
		return status.Blocked{Reason: status.CachesNotSynced, Message: "Bellows's view of the cluster may be out of date: " + err.Error()}
	}
	if rival := c.registry.yieldsTo(version, c.targetsKindOf(target)); rival != nil {
		return yieldTo(rival)
	}
	return status.Blocked{}
}

// readPods fills in a new view's pods. If it reports false it has set the outcome's Stop.
func (c *Controller) readPods(ctx context.Context, version *subject, v *view, o *status.Outcome) bool {
	if o.Target.SelectorErr != nil {
		o.Stop = status.Blocked{Reason: status.InvalidSelector, Message: o.Target.SelectorErr.Error()}
		return false
	}
	if !v.hasPods() {
		pods, err := c.cluster.Pods(ctx, o.Target)
		if other := c.registry.overlapping(version, o.Target.UID, pods); other != nil && !o.Standby.IsSet() {
			message := fmt.Sprintf("pods that match %s are also scaled by %s %s", o.Target.SelectorText, other.Kind, other.Name)
			o.Stop = status.Blocked{Reason: status.AmbiguousSelector, Message: message}
			return false
		}
		v.setPods(pods, err)
	}
	o.Foreign, o.Unschedulable = v.foreign, v.unschedulable
	return true
}

// notePods keeps a view for the next pass. If the number of pods has changed, as after scaling by hand,
// a target that no cache holds is read again.
func (s *scaler) notePods(v *view) {
	if len(v.pods) != s.pods {
		s.pods, s.target = len(v.pods), s.target.Expired()
	}
	if s.objective != nil {
		s.objective.seePods(v.pods)
	}
	if s.objective != nil || len(s.stepper.Policy().Events) > 0 {
		s.startups.see(v.pods)
	}
	if v.isReusable() {
		s.view = v
	}
}

// conclude decides, asks for a step if the count must change, and reports.
func (c *Controller) conclude(ctx context.Context, s *scaler, v *view, o *status.Outcome, readings []decide.Reading, source metric.Origin) {
	now := c.now(s)
	switch {
	case o.Stop.IsSet():
		if s.stepper != nil {
			s.stepper.Skip(now)
		}
	// A step was made, or a schedule began or ended, while the metrics were read.
	case !isSameCount(s.target, o.Target), readings == nil && s.stepper.NeedsMetrics(now):
		c.passAfter(s, 0)
		return
	default:
		s.markReadings(o, v, readings, now)
		seen := decide.Observation{
			Replicas: o.Target.Replicas, Readings: readings, Startup: s.startups.usual(), Source: source.Digest, Window: source.Window,
		}
		if s.objective == nil {
			o.Decision = new(s.stepper.Decide(seen, now))
		} else {
			o.Decision = new(c.decideObjective(s, o, seen, now))
			c.askForHistory(s, source)
		}
		decisions.Inc()
		if c.awaitsCensus(ctx, s, o, now) {
			o.Decision = nil
			return
		}
	}
	s.lastOutcome.Store(o)
	if time.Since(s.ticks.due) >= lateAfter {
		s.lateAt = time.Now()
	}
	if time.Since(s.lateAt) < lateFor {
		o.Late = latePass
	}
	if stepWillReport := c.planStep(s, o); !stepWillReport {
		c.report(s, o)
	}
}
