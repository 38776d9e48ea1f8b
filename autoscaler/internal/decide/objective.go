package decide

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/internal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/internal/quantity"
)

// saturated is the share of capacity from which a pod's use of a resource no longer shows the demand.
const saturated = 0.99

var percentage = regexp.MustCompile(`^([0-9]*[.]?[0-9]+)%$`)

// Objective is spec.objective, checked. Its loads are in the metric's own unit, not in thousandths.
type Objective struct {
	// Metric is the place in Policy.Metrics of the metric whose proposal it replaces.
	Metric int
	forecast.Config
	// LearnsStartup is true if the spec leaves Startup to Observation.Startup.
	LearnsStartup bool

	// series tells one history from another.
	series string
	// The default scale-down window and scale-up rate do not bind a forecast. Written ones do.
	skipsWindow, skipsRate bool
}

func (p *Policy) compileObjective(spec *v1alpha1.AutoscalerSpec, path *field.Path) error {
	given := spec.Objective
	if given == nil {
		return nil
	}
	o := &Objective{LearnsStartup: given.Startup == nil, skipsWindow: true, skipsRate: true}
	o.MinPods, o.MaxPods = p.Min, p.Max
	var err error
	o.Metric, err = p.findObjectiveMetric(given.Metric, path.Child("metric"))
	if err != nil {
		return err
	}
	o.series = p.Metrics[o.Metric].series()
	o.Capacity = float64(quantity.Milli(given.Capacity)) / 1000
	if o.Capacity <= 0 {
		return field.Invalid(path.Child("capacity"), given.Capacity.String(), "must be above 0")
	}
	if match := percentage.FindStringSubmatch(given.MaxUnserved); match != nil {
		percent, _ := strconv.ParseFloat(match[1], 64)
		o.MaxUnserved = percent / 100
	}
	if o.MaxUnserved <= 0 || o.MaxUnserved > 0.5 {
		return field.Invalid(path.Child("maxUnserved"), given.MaxUnserved, "must be a percentage above 0% and up to 50%, such as 0.5%")
	}
	if given.Startup != nil {
		o.Startup = given.Startup.Duration
	}
	if o.Startup < 0 || o.Startup > forecast.MaxStartup {
		return field.Invalid(path.Child("startup"), o.Startup.String(), "must be from 0s to 1h")
	}
	o.Location, err = time.LoadLocation(given.TimeZone)
	if err != nil || given.TimeZone == "Local" {
		return field.Invalid(path.Child("timeZone"), given.TimeZone, "must be an IANA name such as Europe/Berlin")
	}
	if p.PeriodIsFixed && p.Period > time.Minute {
		return field.Invalid(path.Root().Child("syncPeriod"), p.Period.String(), "an objective needs a reading at least every 1m")
	}
	if behavior := spec.Behavior; behavior != nil {
		o.skipsWindow = behavior.ScaleDown == nil || behavior.ScaleDown.StabilizationWindowSeconds == nil
		o.skipsRate = behavior.ScaleUp == nil || (len(behavior.ScaleUp.Policies) == 0 && behavior.ScaleUp.SelectPolicy == nil)
	}
	p.Objective = o
	return nil
}

func (p *Policy) findObjectiveMetric(name string, path *field.Path) (int, error) {
	var names []string
	var found []int
	for i := range p.Metrics {
		m := &p.Metrics[i]
		if m.TargetType == autoscalingv2.ValueMetricType {
			continue
		}
		names = append(names, m.String())
		if name == m.String() {
			return i, nil
		}
		if name == "" || name == m.Name {
			found = append(found, i)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(names) == 0:
		return 0, field.Invalid(path, name, "no metric divides among pods: a Value target, as for a latency, does not")
	}
	return 0, field.Invalid(path, name, fmt.Sprintf("must name one of the metrics that divide among pods: %q", names))
}

// Forecast is an objective's part in a decision.
type Forecast struct {
	forecast.Plan
	// HasReading is false if the objective's metric was not read, and there is no plan.
	HasReading bool
	Load       float64
	Startup    time.Duration
}

// IsActive reports whether the forecast, and not the metric's target, sets the metric's proposal.
func (f *Forecast) IsActive() bool { return f.HasReading && f.State == forecast.Forecasting }

// Model returns the objective's model, or nil. The caller gives it the past, and runs its fits.
func (s *Stepper) Model() *forecast.Model { return s.model }

// keepModel gives an objective its model. An edit keeps the history unless it is of another metric.
func (s *Stepper) keepModel(previous *Policy) {
	switch o := s.policy.Objective; {
	case o == nil:
		s.model = nil
	case s.model == nil || previous.Objective.series != o.series:
		s.model, s.wasForecasting = forecast.New(o.Config), true
	}
}

func (s *Stepper) stepModel(o *Observation, now time.Time) (f Forecast) {
	objective := s.policy.Objective
	config := objective.Config
	if objective.LearnsStartup {
		config.Startup = min(o.Startup, forecast.MaxStartup)
	}
	s.model.Configure(config)
	f.Startup = config.Startup
	if o.Readings == nil {
		return f
	}
	f.Load, f.HasReading = totalLoad(&s.policy.Metrics[objective.Metric], &o.Readings[objective.Metric])
	if !f.HasReading {
		return f
	}
	f.Plan = s.model.Step(now, f.Load)
	// Pods that were ordered ahead, perhaps by the last leader, get a whole window once the ordinary target takes over.
	if s.wasForecasting && !f.IsActive() {
		s.history.addHigh(s.policy, o.Replicas, now.UnixNano())
	}
	s.wasForecasting = f.IsActive()
	return f
}

// totalLoad sums a metric over the workload. A pod that is starting or warming up counts for no
// more than the others' mean, since the rest of its use may be start-up work.
func totalLoad(m *Metric, r *Reading) (load float64, known bool) {
	t := &r.Pods
	switch {
	case r.Err != nil || (m.PerPod() && t.Counted <= 0):
		return 0, false
	case !m.PerPod():
		return float64(max(r.Value, 0)) / 1000, true
	}
	trusted, pods := t.Usage, t.Counted
	if t.Warming > 0 && t.Warming < t.Counted {
		trusted, pods = t.WarmUsage, t.Counted-t.Warming
	}
	ceiling := float64(trusted) / float64(pods) * float64(t.Counted+t.Unready)
	return max(0, min(float64(t.Usage)+float64(t.UnreadyUsage), ceiling)) / 1000, true
}

// applyObjective replaces the metric's proposal with the plan. Without a forecast the plan is only a floor.
func (p *Policy) applyObjective(d *Decision, readings []Reading) {
	o, f := p.Objective, &d.Forecast
	m, t, proposal := &p.Metrics[o.Metric], &readings[o.Metric].Pods, &d.Proposals[o.Metric]
	if !f.HasReading || proposal.Err != nil {
		return
	}
	// At its limit a resource understates the demand, and only the target says how much to add.
	atLimit := m.IsResource() && float64(proposal.Mean)/1000 >= saturated*o.Capacity
	switch {
	case !f.IsActive() || atLimit:
		if f.Pods > proposal.Replicas {
			proposal.Replicas, proposal.basis = f.Pods, objectiveFloor
		}
	case f.Pods < d.Current:
		// A pod with no sample may be carrying a full load.
		proposal.Replicas, proposal.basis = min(f.Pods+t.Missing, d.Current), forecasted
	default:
		proposal.Replicas, proposal.basis = f.Pods, forecasted
	}
}

// IsObjective reports whether the objective set a proposal's count.
func (p *Proposal) IsObjective() bool { return p.basis == forecasted || p.basis == objectiveFloor }

// FollowsObjective reports whether the objective's proposal won.
func (d *Decision) FollowsObjective() bool {
	return d.Winner >= 0 && d.Proposals[d.Winner].IsObjective()
}

// expectsActivity reports whether the forecast is above the metric's zero.activation.
func (p *Policy) expectsActivity(f *Forecast) bool {
	return f.IsActive() && !p.Metrics[p.Objective.Metric].IsIdleAt(roundedMilli(f.Expected))
}

// countForWindow returns the count that the scale-down window must remember.
func (p *Policy) countForWindow(d *Decision) int32 {
	if !d.Forecast.IsActive() || !p.Objective.skipsWindow || d.FallbackActive {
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

// exemptFromRate returns the count that the scale-up rate must allow.
func (p *Policy) exemptFromRate(d *Decision) int32 {
	if !d.Forecast.IsActive() || !p.Objective.skipsRate {
		return 0
	}
	return d.Forecast.Pods
}

// ShowLoad prints a total of the objective's metric, to about three digits.
func (p *Policy) ShowLoad(load float64) string {
	m := p.Metrics[p.Objective.Metric]
	m.TargetType = autoscalingv2.AverageValueMetricType
	if m.IsResource() && m.Name != string(corev1.ResourceCPU) {
		m.format = cmp.Or(m.format, resource.BinarySI)
	}
	return m.show(roundedMilli(load))
}
