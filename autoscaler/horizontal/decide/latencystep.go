package decide

import (
	"math"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/latency"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/saturation"
)

// A level under idleShare of the capacity is not taken for a ceiling.
const idleShare = 0.45

// Learner returns what a latency objective has learned, or nil. The caller gives it the past.
func (s *Stepper) Learner() *latency.Learner {
	if !s.policy.HasLatencyObjective() {
		return nil
	}
	return &s.objective.learner
}

// LatencySettings returns the part of a reading that the spec gives.
func (p *Policy) LatencySettings(startup time.Duration) latency.Reading {
	return latency.Reading{MaxPods: p.Max, Startup: startup, WarmUp: p.WarmUp, Allowed: p.Objective.MaxUnserved}
}

// learnLatency also takes a partial reading, since pods that are too busy to be scraped still need help.
func (s *Stepper) learnLatency(o *Observation, load float64, now time.Time) latency.Verdict {
	model, seen := s.objective.model, &o.Readings[s.policy.Objective.Metric]
	config := model.Config()
	r := s.policy.LatencySettings(config.Startup)
	r.Requests, r.Misses, r.Window, r.IsPartial = load, float64(max(seen.Misses, 0))/1000, o.Window, seen.Partial
	r.Replicas, r.Ready, r.MaxPods = o.Replicas, min(o.Ready, o.Replicas), s.policy.LimitsAt(now).Max
	r.Template, r.IsPassive, r.HasBudget = o.Template, o.DryRun, model.BudgetSpent() < 1 && s.mayProbe(now)
	verdict := s.objective.learner.See(now, r)
	config.Capacity, config.Curve = verdict.Curve.Capacity, verdict.Curve
	model.Configure(config)
	return verdict
}

// followLatency sets what a pod is given. Pods that turn requests away without becoming slow show no misses, so until
// a load has been seen to fail, they are also watched for a load that levels off.
func (s *Stepper) followLatency(f *Forecast, o *Observation, now time.Time) (saturation.Reading, forecast.Reading) {
	v, model := &f.Latency, s.objective.model
	last, showsSlowness := model.Plan(), v.Bad.Load > 0
	pods := saturation.Reading{
		Load: f.Load, Usual: last.Usual, Fell: last.Fell, Ready: min(o.Ready, o.Replicas), Window: o.Window, Template: o.Template,
		IsDryRun: o.DryRun || showsSlowness || v.State.IsIncurable(),
		Capacity: math.Inf(1), Target: idleShare * v.Curve.Capacity, Tolerated: max(v.Planned, v.Probe),
	}
	if f.Pods = s.objective.watch.See(now, pods); showsSlowness {
		f.Pods = saturation.Verdict{Ceiling: math.Inf(1)}
	}
	if v.MayHideDemand {
		f.Pods.State = saturation.Saturated
	}
	usable, ceiling := saturation.Usable*f.Pods.Ceiling, max(v.Planned, v.Probe)
	f.Target = min(v.Target, usable)
	if v.Planned == 0 {
		ceiling = math.MaxFloat32
	}
	f.Pods.Ceiling, pods.Target = min(usable, ceiling), f.Target
	return pods, forecast.Reading{MissShare: v.MissShare, MissesFollowLoad: v.State == latency.OnTime || v.State == latency.TooFewPods}
}

// proposeForLatency is what stands in for a target's proposal.
func proposeForLatency(f *Forecast, r *Reading, current int32) Proposal {
	switch {
	// With no pods there may be no series.
	case r.Err != nil && current == 0:
		return Proposal{basis: held}
	case r.Err != nil:
		return Proposal{Err: r.Err}
	}
	mean := ceilDiv(r.Value, int64(max(current, 1)))
	out := Proposal{Value: mean, Mean: mean, total: max(r.Value, 0), Replicas: current, basis: held}
	switch {
	case f.Target > 0:
		out.Replicas, out.basis = saturation.PodsFor(f.Load/f.Target), atLearnedLoad
	case current == 0 && r.Value > 0:
		out.Replicas = 1
	}
	return out
}

// applyLatency puts the learner's bounds on the objective's proposal.
func (p *Policy) applyLatency(d *Decision) {
	f, proposal := &d.Forecast, &d.Proposals[p.Objective.Metric]
	if proposal.Err != nil {
		return
	}
	// Pods that have only ever idled may carry many times that, which they show before a second doubling is due.
	if most := 2 * max(f.ready, 1); f.Latency.Basis == latency.AtLeast && f.Latency.State == latency.OnTime && !f.IsActive() && proposal.Replicas > most {
		proposal.Replicas, proposal.basis = max(most, min(proposal.Replicas, d.Current)), doubledAtMost
	}
	if f.Latency.Wanted > proposal.Replicas || (f.Latency.Wanted > 0 && f.Target == 0) {
		proposal.Replicas, proposal.basis = f.Latency.Wanted, whileSlow
	}
}
