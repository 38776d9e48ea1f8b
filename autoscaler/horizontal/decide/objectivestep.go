package decide

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/latency"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/queue"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/saturation"
	"github.com/bellows-k8s/bellows/internal/metric"
)

const (
	// A container under this share of its limit says little of the load at which it would reach it.
	nearLimit = 0.75
	// Pods over this share of their ceiling have little room for a surge.
	nearlyFull = 0.85
)

var errImplausible = errors.New("the value is negative, or over a thousand times what maxReplicas pods could serve, so it is not taken for a load")

// Forecast is an objective's part in a decision.
type Forecast struct {
	// HasReading is false if the objective's metric was not read in full. There is then no Load, Plan or Pods.
	HasReading bool
	Load       float64
	Plan       forecast.Plan
	// Pods says whether Load is the demand, and what a pod can serve.
	Pods saturation.Verdict
	// SurgePods is the count that the metric's target asks for during a surge far above the forecast, and otherwise 0.
	SurgePods int32
	// IsResuming is true while a new leader reads the history that the last one had a forecast from.
	IsResuming bool
	Startup    time.Duration

	// The next are for a latency objective. Target is the load per pod that stands in for a metric's target, or 0.
	Latency latency.Verdict
	Target  float64
	Note    string
	ready   int32

	// Queue is for a queue objective. It is empty if neither of its metrics was read.
	Queue queue.Verdict

	// Week is the last seven days, and BudgetSpent the share of the budget that they have used.
	Week        forecast.Tally
	BudgetSpent float64
	IsDryRun    bool
}

// IsActive reports whether the forecast, and not the metric's target, sets the metric's proposal.
func (f *Forecast) IsActive() bool {
	return f.HasReading && f.Plan.State == forecast.Forecasting && f.Pods.State == saturation.Clear
}

// objectiveMemory is what an objective has learned of one metric.
type objectiveMemory struct {
	model *forecast.Model
	watch saturation.Watch
	// learner is used only for a latency, and queue for a queue.
	learner latency.Learner
	queue   queue.Learner
	// source is the last Observation.Source that was known.
	source string
	// hadForecast is true if this leader's model has a forecast or, until that has its history, if the last leader's had.
	hadForecast bool
	// planned is the count that the forecast last asked for, until it has been put in the window.
	planned int32
	// surgePods is the last Forecast.SurgePods.
	surgePods int32
	// plainLoad is what the plain way gave each pod at the last reading, or less if pods have a lower ceiling.
	plainLoad float64
	// refilledAt is when the last pass with no reading leaves the metric's range.
	refilledAt time.Time
}

func newObjectiveMemory(o *Objective) *objectiveMemory {
	return &objectiveMemory{model: forecast.New(o.Config), planned: math.MaxInt32}
}

// Model returns the objective's model, or nil. The caller gives it the past, and runs its fits.
func (s *Stepper) Model() *forecast.Model {
	if s.objective == nil {
		return nil
	}
	return s.objective.model
}

// NextForecast returns when the objective's proposal may next change if the readings and the pods do not.
func (s *Stepper) NextForecast() time.Time {
	return slices.MinFunc([]time.Time{s.objective.model.NextMinute(), s.objective.watch.Next()}, time.Time.Compare)
}

// keepModel gives an objective its model. An edit keeps the history unless it is of another metric.
func (s *Stepper) keepModel(previous *Policy) {
	switch o := s.policy.Objective; {
	case o == nil:
		s.objective = nil
	case s.objective == nil || previous.Objective.series != o.series:
		s.objective = newObjectiveMemory(o)
	}
}

// followSource starts afresh once the metric's name stands for another query, whose unit may differ.
func (s *Stepper) followSource(source string) {
	known := s.objective.source
	if source != "" && known != "" && source != known {
		s.objective = newObjectiveMemory(s.policy.Objective)
	}
	s.objective.source = cmp.Or(source, known)
}

func (s *Stepper) stepObjective(o *Observation, now time.Time) (f Forecast) {
	s.followSource(o.Source)
	objective, model := s.policy.Objective, s.objective.model
	config := objective.Config
	if objective.LearnsStartup {
		config.Startup = min(o.Startup, forecast.MaxStartup)
	}
	if config.IsLatency {
		f.Latency = s.objective.learner.Learned(config.MaxUnserved)
		config.Capacity, config.Curve = f.Latency.Curve.Capacity, f.Latency.Curve
	}
	if config.Queue.IsSet() {
		known := &s.objective.queue.Known
		config.Capacity, config.Queue.Rebalance, config.Queue.Startup = known.Rate, known.Rebalance, config.Startup.Seconds()
	}
	model.Configure(config)
	model.SetEvents(s.policy.Events)
	switch {
	case o.Readings == nil:
	case config.Queue.IsSet():
		s.readQueue(&f, o, now)
	default:
		s.readLoad(&f, o, now)
	}
	if kept := s.objective.keptForWindow(&f, o, now); kept > 0 {
		s.history.addHigh(s.policy, kept, now.UnixNano())
	}
	f.Startup, f.Week, f.BudgetSpent, f.IsDryRun = config.Startup, model.Week(), model.BudgetSpent(), o.DryRun
	return f
}

// readLoad gives the objective's metric to the model. It makes a reading that cannot be a load a failed one.
func (s *Stepper) readLoad(f *Forecast, o *Observation, now time.Time) {
	objective, memory := s.policy.Objective, s.objective
	m, r := &s.policy.Metrics[objective.Metric], &o.Readings[objective.Metric]
	load, known := totalLoad(m, r)
	if known && (load >= metric.OffScale || !objective.IsPlausible(load)) {
		o.Readings = slices.Clone(o.Readings)
		o.Readings[objective.Metric].Err = errImplausible
		return
	}
	if known && objective.IsLatency {
		f.Latency, f.Note, f.ready = s.learnLatency(o, load, now), r.Note, min(o.Ready, o.Replicas)
	}
	if !known || r.Partial {
		return
	}
	f.HasReading, f.Load = true, load
	var pods saturation.Reading
	var reading forecast.Reading
	if objective.IsLatency {
		pods, reading = s.followLatency(f, o, now)
	} else {
		pods = s.podsReading(o, load)
		f.Pods = memory.watch.See(now, pods)
	}
	memory.plainLoad = min(pods.Target, saturation.Usable*f.Pods.Ceiling)
	reading.Load, reading.Ceiling, reading.HidesDemand = load, f.Pods.Ceiling, f.Pods.State.HidesDemand()
	f.Plan = memory.model.Step(now, reading)
	f.SurgePods = memory.followSurge(f, &pods)
	memory.followResuming(f, o)
}

func (o *objectiveMemory) followResuming(f *Forecast, seen *Observation) {
	f.IsResuming = o.hadForecast && f.Plan.State == forecast.TooLittleHistory && seen.LoadingHistory
	o.hadForecast = f.IsResuming || f.Plan.Lead > 0
}

// followSurge returns the most that the target has asked for in a surge that finds the pods nearly full, or 0. The
// reading of pods that saturate rises only as far as their ceiling, and takes a whole window to get there.
func (o *objectiveMemory) followSurge(f *Forecast, pods *saturation.Reading) int32 {
	switch {
	case !f.Plan.Surged:
		o.surgePods = 0
	case pods.Ready > 0 && pods.Target > 0 && f.Load > nearlyFull*f.Pods.Ceiling*float64(pods.Ready):
		o.surgePods = max(o.surgePods, ceil(f.Load/pods.Target))
	}
	return o.surgePods
}

func (s *Stepper) podsReading(o *Observation, load float64) saturation.Reading {
	objective, last := s.policy.Objective, s.objective.model.Plan()
	m, t := &s.policy.Metrics[objective.Metric], &o.Readings[objective.Metric].Pods
	r := saturation.Reading{
		Load: load, Usual: last.Usual, Fell: last.Fell, Ready: max(0, min(o.Ready, o.Replicas)-t.Missing),
		Window: cmp.Or(o.Window, t.Window), Template: o.Template, IsDryRun: o.DryRun, IsUsage: objective.isOnUsage,
		Capacity: objective.Capacity, Target: float64(m.Target) / 1000,
	}
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		r.Target = float64(m.Target) / 100 * float64(t.CountedRequest) / 1000 / float64(t.Counted)
	}
	r.Tolerated = r.Target * (1 + s.policy.up.tolerance)
	if t.LimitShares > nearLimit*float64(t.Counted) {
		r.Limit = float64(t.Usage) / 1000 / t.LimitShares
	}
	return r
}

// totalLoad sums a metric over the workload. A pod that is starting or warming up counts for no
// more than the others' mean, since the rest of its use may be start-up work.
func totalLoad(m *Metric, r *Reading) (load float64, known bool) {
	t := &r.Pods
	switch {
	case r.Err != nil || (m.PerPod() && t.Counted <= 0):
		return 0, false
	case !m.PerPod():
		return float64(r.Value) / 1000, true
	}
	trusted, pods := t.Usage, t.Counted
	if t.Warming > 0 && t.Warming < t.Counted {
		trusted, pods = t.WarmUsage, t.Counted-t.Warming
	}
	most := float64(trusted) / float64(pods) * float64(t.Counted+t.Unready)
	return min(float64(t.Usage)+float64(t.UnreadyUsage), most) / 1000, true
}

// applyObjective replaces the metric's proposal with the plan. Without a forecast to rely on, the plan is only a floor.
func (p *Policy) applyObjective(d *Decision, readings []Reading) {
	o, f := p.Objective, &d.Forecast
	missing, proposal := readings[o.Metric].Pods.Missing, &d.Proposals[o.Metric]
	if !f.HasReading || proposal.Err != nil {
		return
	}
	switch planned := f.Plan.Pods; {
	case f.IsResuming && f.Pods.State == saturation.Clear:
		proposal.Replicas, proposal.basis = max(planned, d.Current), forecasted
	case !f.IsActive():
		floor := planned
		if f.Pods.State.HidesDemand() {
			floor = max(planned, f.Pods.Wanted, d.Current)
		}
		if floor > proposal.Replicas {
			proposal.Replicas, proposal.basis = floor, objectiveFloor
		}
	case f.SurgePods > planned:
		proposal.Replicas, proposal.basis = f.SurgePods, objectiveFloor
	case planned < d.Current:
		// A pod with no sample may be carrying a full load.
		proposal.Replicas, proposal.basis = min(max(planned+missing, f.Pods.Kept), d.Current), forecasted
	default:
		proposal.Replicas, proposal.basis = planned, forecasted
	}
}

// IsObjective reports whether the objective set a proposal's count.
func (p *Proposal) IsObjective() bool { return p.basis >= forecasted }

// FollowsObjective reports whether the objective's proposal won.
func (d *Decision) FollowsObjective() bool {
	return d.Winner >= 0 && d.Proposals[d.Winner].IsObjective()
}

// expectsActivity reports whether the forecast is above the metric's zero.activation.
func (p *Policy) expectsActivity(f *Forecast) bool {
	return f.IsActive() && !p.Metrics[p.Objective.Metric].IsIdleAt(roundedMilli(f.Plan.Expected))
}

// countForWindow returns the count that the scale-down window must remember. That is not what a forecast
// asks for, nor the pods that were added to reveal the demand: once they have, the forecast takes over.
func (p *Policy) countForWindow(d *Decision) int32 {
	f := &d.Forecast
	hasForecast := f.HasReading && f.Plan.State == forecast.Forecasting && f.Pods.State != saturation.NewTemplate
	if !hasForecast || !p.Objective.skipsWindow || d.FallbackActive {
		return d.Proposed
	}
	var others int32
	for i, proposal := range d.Proposals {
		if i != p.Objective.Metric && proposal.Err == nil {
			others = max(others, proposal.Replicas)
		}
	}
	return others
}

// keptForWindow returns the pods that a forecast ordered, if they must now stay for a whole scale-down window, or else 0.
// They do when the ordinary target takes over from it, also from the last leader's, when the load falls far below it,
// and after a gap, once the rate's range has filled again.
func (o *objectiveMemory) keptForWindow(f *Forecast, seen *Observation, now time.Time) (kept int32) {
	if !f.HasReading {
		o.planned, o.refilledAt = seen.Replicas, now.Add(seen.Window)
	}
	switch kept = min(o.planned, seen.Replicas); {
	case f.IsResuming:
		return 0
	case now.Before(o.refilledAt):
	case f.HasReading && f.Plan.State == forecast.Forecasting && !f.Plan.Fell:
		o.planned = max(f.Plan.Pods, f.Pods.Kept)
		return 0
	default:
		o.planned = 0
	}
	return kept
}

// exemptFromRate returns the count that the scale-up rate must allow.
func (p *Policy) exemptFromRate(d *Decision) int32 {
	if !d.Forecast.HasReading || d.Forecast.Plan.Lead == 0 || !p.Objective.skipsRate {
		return 0
	}
	return max(d.Forecast.Plan.Pods, d.Forecast.Pods.Wanted)
}
