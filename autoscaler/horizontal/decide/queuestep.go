package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/queue"
	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/internal/promql/queuequery"
)

// Fewer consumers than are known to be enough are tried only while less than probingBudget of the week's budget is spent.
const probingBudget = 0.5

// readQueue gives the backlog and the arrivals to the learner, and the arrivals to the model.
// With only one of them the count can still rise, and nothing is learned.
func (s *Stepper) readQueue(f *Forecast, o *Observation, now time.Time) {
	objective, memory := s.policy.Objective, s.objective
	o.Readings = slices.Clone(o.Readings)
	backlog, arrivals := &o.Readings[objective.Backlog], &o.Readings[objective.Metric]
	checkQueue(backlog, arrivals)
	if backlog.Err != nil && arrivals.Err != nil {
		return
	}
	isWhole := func(r *Reading) bool { return r.Err == nil && !r.Partial }
	r := queue.Reading{
		Backlog: float64(backlog.Value) / 1000, Arrivals: float64(arrivals.Value) / 1000,
		HasBacklog: backlog.Err == nil, HasArrivals: arrivals.Err == nil, IsWhole: isWhole(backlog) && isWhole(arrivals),
		Replicas: o.Replicas, Ready: min(o.Ready, o.Replicas), Template: o.Template, WarmUp: s.policy.WarmUp.Seconds(),
		MayProbe: !o.DryRun && memory.model.BudgetSpent() < probingBudget && s.mayProbe(now),
	}
	settings := memory.model.Config().Queue
	settings.MaxPods = s.policy.LimitsAt(now).Max
	f.Queue = memory.queue.See(now, r, settings)
	v, high := &f.Queue, -1.0
	if r.IsWhole {
		f.HasReading, f.Load = true, v.Arrivals
		f.Plan = memory.model.Step(now, forecast.Reading{
			Load: v.Arrivals, Ceiling: v.Rate, Late: v.Late, MissesFollowLoad: v.State != queue.Limited && o.Replicas > 0,
		})
		memory.followResuming(f, o)
	}
	if f.Plan.Lead > 0 {
		high = f.Plan.High
	}
	memory.queue.Order(v, high, settings)
	if f.Plan.State == forecast.UnexpectedZero && v.Rate > 0 {
		v.Pods = max(v.Pods, settings.PodsFor(float64(f.Plan.Pods)))
	}
	f.Plan.Pods = v.Pods
}

// checkQueue makes a reading that no queue can have a failed one.
func checkQueue(backlog, arrivals *Reading) {
	fail := func(r *Reading, reason metric.ObjectiveReason, message string) {
		r.Err = &metric.ObjectiveError{Reason: reason, Message: message}
	}
	switch value := float64(backlog.Value) / 1000; {
	case backlog.Err != nil:
	case value < 0:
		fail(backlog, metric.InvalidBacklog,
			fmt.Sprintf("the backlog is %g; leave out the -1 of a Kafka partition with no committed offset with clamp_min", value))
	case value >= metric.OffScale:
		fail(backlog, metric.InvalidBacklog, "the backlog is too large to be a number of messages")
	}
	switch value := float64(arrivals.Value) / 1000; {
	case arrivals.Err != nil:
	case value < -1:
		fail(arrivals, metric.NotACounter,
			fmt.Sprintf("arrivals has fallen %g times within %s, so it is a gauge or a rate, and not a counter", -value, queuequery.Range))
	case value < 0:
		fail(arrivals, metric.CounterReset, "the counter of arrivals was reset within "+queuequery.Range+", so its rate is not relied on yet")
	case value >= metric.OffScale:
		fail(arrivals, metric.NotACounter, "arrivals rises too fast to be a count of messages")
	}
}

// proposeForQueue puts the order on the arrivals or, if those fail, on the backlog. A backlog by itself asks for one pod.
func (p *Policy) proposeForQueue(f *Forecast, readings []Reading, i int) Proposal {
	r := &readings[i]
	if r.Err != nil {
		return Proposal{Err: r.Err}
	}
	out := Proposal{Value: r.Value, Mean: r.Value, total: r.Value, Replicas: f.Queue.Pods, basis: forQueue}
	switch {
	case i == p.Objective.Metric:
		mean := roundedMilli(f.Queue.Arrivals)
		out.Value, out.Mean, out.total = mean, mean, mean
	case readings[p.Objective.Metric].Err == nil:
		out.Replicas, out.basis = int32(min(r.Value, 1)), forBacklog
	}
	return out
}

// applyQueue undoes any activation, and keeps the count while a new leader reads the history.
func (p *Policy) applyQueue(d *Decision) {
	f, proposal := &d.Forecast, &d.Proposals[p.Objective.Metric]
	if proposal.Err != nil {
		return
	}
	proposal.Replicas, proposal.basis = f.Queue.Pods, forQueue
	if f.IsResuming {
		proposal.Replicas = max(proposal.Replicas, d.Current)
	}
}
