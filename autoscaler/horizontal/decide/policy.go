// Package decide turns a policy, an observation, a history and a time into a replica count with
// its reasons. It does no I/O and reads no clock. Metric values are in thousandths throughout.
//
// The live loop and the simulator both drive it through a Stepper.
package decide

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/internal/metric"
)

const (
	// DefaultPeriod is the time between decisions where the spec gives none.
	DefaultPeriod = 2 * time.Second
	// StockPeriod is the stock controller's period. What it limits per pass is limited per this long here.
	StockPeriod = 15 * time.Second

	defaultTolerance  = 0.1
	defaultDownWindow = 5 * time.Minute
	maxWindowSeconds  = 3600
	maxPolicySeconds  = 1800
)

// Policy is a spec that has been checked and had its defaults filled in. It is safe for concurrent use.
type Policy struct {
	Min, Max int32
	Metrics  []Metric
	// Period is the time between decisions. PeriodIsFixed is true if the spec sets it.
	Period        time.Duration
	PeriodIsFixed bool
	WarmUp        time.Duration
	// Objective is nil if the spec has none.
	Objective *Objective
	// LeftOutErr is the fault of the first schedule or event that is left out, if any is.
	LeftOutErr error
	Events     event.List
	// UnreadQueries are the names in spec.queries that no External metric has.
	UnreadQueries []string
	// Busy gives the work that each pod has in hand, or is nil.
	Busy *metric.Query

	up, down direction
	// legacy is the stock controller's path for a spec with no behavior.
	legacy     bool
	wakeAlways bool
	cooldown   *time.Duration
	fallback   *v1alpha1.Fallback
	schedules  []schedule
	lastLimits *atomic.Pointer[minuteLimits]
	// longestPeriod is how long a step counts against some rate policy.
	longestPeriod time.Duration
}

// direction is the behavior for one way of travel.
type direction struct {
	window    time.Duration
	tolerance float64
	selection autoscalingv2.ScalingPolicySelect
	policies  []autoscalingv2.HPAScalingPolicy
}

// Compile checks a spec. Its error names the field at fault. period applies if the spec sets none.
func Compile(spec *v1alpha1.AutoscalerSpec, period time.Duration) (*Policy, error) {
	path := field.NewPath("spec")
	p := &Policy{Min: ptr.Deref(spec.MinReplicas, 1), Max: spec.MaxReplicas, Period: period, fallback: spec.Fallback}
	var err error
	if p.Metrics, err = compileMetrics(spec, path.Child("metrics")); err != nil {
		return nil, err
	}
	switch {
	case p.Max < 1:
		return nil, field.Invalid(path.Child("maxReplicas"), p.Max, "must be at least 1")
	case p.Min < 0 || p.Min > p.Max:
		return nil, field.Invalid(path.Child("minReplicas"), p.Min, "must be from 0 to maxReplicas")
	case p.Min == 0 && !p.seesDemandAtZero() && !spec.HasQueueObjective():
		return nil, field.Invalid(path.Child("minReplicas"), p.Min, "0 needs an Object or External metric")
	case p.fallback != nil && (p.fallback.Replicas < 1 || p.fallback.After.Duration < 0):
		return nil, field.Invalid(path.Child("fallback"), p.fallback, "replicas must be at least 1, and after must not be negative")
	}
	if spec.SyncPeriod != nil {
		p.Period, p.PeriodIsFixed = spec.SyncPeriod.Duration, true
		if p.Period < time.Second || p.Period > time.Hour {
			return nil, field.Invalid(path.Child("syncPeriod"), p.Period.String(), "must be from 1s to 1h")
		}
	}
	if spec.WarmUp != nil {
		p.WarmUp = spec.WarmUp.Duration
		if p.WarmUp < 0 || p.WarmUp > time.Hour {
			return nil, field.Invalid(path.Child("warmUp"), p.WarmUp.String(), "must be from 0s to 1h")
		}
	}
	if err := p.compileQueries(spec.Queries, path.Child("queries")); err != nil {
		return nil, err
	}
	if busy := spec.Busy; busy != nil {
		p.Busy = &metric.Query{Text: busy.Query, Backend: busy.Backend}
	}
	if err := p.compileBehavior(spec.Behavior, path.Child("behavior")); err != nil {
		return nil, err
	}
	if err := p.compileObjective(spec, path.Child("objective")); err != nil {
		return nil, err
	}
	if err := p.compileZero(spec.Zero, path.Child("zero")); err != nil {
		return nil, err
	}
	p.shareActivation()
	p.compileSchedules(spec.Schedules, path.Child("schedules"))
	p.Events, err = event.Compile(spec.Events, path.Child("events"))
	p.LeftOutErr = cmp.Or(p.LeftOutErr, err)
	return p, nil
}

func (p *Policy) compileBehavior(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior, path *field.Path) error {
	double := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	addFour := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
	p.up = direction{0, defaultTolerance, autoscalingv2.MaxChangePolicySelect, []autoscalingv2.HPAScalingPolicy{addFour, double}}
	p.down = direction{defaultDownWindow, defaultTolerance, autoscalingv2.MaxChangePolicySelect, []autoscalingv2.HPAScalingPolicy{double}}
	p.longestPeriod = StockPeriod
	p.legacy = behavior == nil
	if p.legacy {
		return nil
	}
	if err := p.override(&p.up, behavior.ScaleUp, path.Child("scaleUp")); err != nil {
		return err
	}
	return p.override(&p.down, behavior.ScaleDown, path.Child("scaleDown"))
}

// override replaces the defaults in d with whatever the spec gives.
func (p *Policy) override(d *direction, rules *autoscalingv2.HPAScalingRules, path *field.Path) error {
	if rules == nil {
		return nil
	}
	if seconds := rules.StabilizationWindowSeconds; seconds != nil {
		if *seconds < 0 || *seconds > maxWindowSeconds {
			return field.Invalid(path.Child("stabilizationWindowSeconds"), *seconds, fmt.Sprintf("must be from 0 to %d", maxWindowSeconds))
		}
		d.window = time.Duration(*seconds) * time.Second
	}
	if rules.Tolerance != nil {
		d.tolerance = rules.Tolerance.AsApproximateFloat64()
		if d.tolerance < 0 {
			return field.Invalid(path.Child("tolerance"), rules.Tolerance.String(), "must not be negative")
		}
	}
	d.selection = ptr.Deref(rules.SelectPolicy, d.selection)
	switch d.selection {
	case autoscalingv2.MaxChangePolicySelect, autoscalingv2.MinChangePolicySelect, autoscalingv2.DisabledPolicySelect:
	default:
		return field.NotSupported(path.Child("selectPolicy"), d.selection, []string{"Max", "Min", "Disabled"})
	}
	if len(rules.Policies) > 0 {
		d.policies = rules.Policies
	}
	for i, policy := range rules.Policies {
		switch at := path.Child("policies").Index(i); {
		case policy.Type != autoscalingv2.PodsScalingPolicy && policy.Type != autoscalingv2.PercentScalingPolicy:
			return field.NotSupported(at.Child("type"), policy.Type, []string{"Pods", "Percent"})
		case policy.Value < 1:
			return field.Invalid(at.Child("value"), policy.Value, "must be above 0")
		case policy.PeriodSeconds < 1 || policy.PeriodSeconds > maxPolicySeconds:
			return field.Invalid(at.Child("periodSeconds"), policy.PeriodSeconds, fmt.Sprintf("must be from 1 to %d", maxPolicySeconds))
		}
		p.longestPeriod = max(p.longestPeriod, time.Duration(policy.PeriodSeconds)*time.Second)
	}
	return nil
}
