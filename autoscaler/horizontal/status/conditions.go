package status

import (
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
)

const (
	scaledToZeroMessage = "the workload was scaled to zero, and will be scaled up again on demand"
	contestedMessage    = "something else keeps changing the replica count; " +
		"if a GitOps tool applies this workload, leave replicas out of its manifest"
)

func messageIf(holds bool, message string) string {
	if holds {
		return message
	}
	return ""
}

func setConditions(cs publish.Conditions, o *Outcome) {
	setAbleToScale(cs, o)
	setScalingActive(cs, o)
	state, why := stuck(o)
	cs.Flag(v1alpha1.Stuck, string(state), "NotStuck", why)
	setLate(cs, o.Late)
	if o.Stepper != nil {
		setScaledToZero(cs, o.Stepper.ScaledToZero())
	}
	if o.Policy != nil {
		cs.Flag(v1alpha1.InvalidSchedule, "InvalidSchedule", "SchedulesValid", scheduleMessage(o))
	}
	d := o.Decision
	if d == nil {
		return
	}
	if limit, limited := lastOf(d, decide.ScaleUpLimit, decide.ScaleDownLimit, decide.TooManyReplicas, decide.TooFewReplicas); limited {
		cs.Set(autoscalingv2.ScalingLimited, true, limit.Reason.String(), o.Policy.Describe(d, limit))
	} else if !d.Has(decide.MetricsFailing) {
		cs.Set(autoscalingv2.ScalingLimited, false, "DesiredWithinRange", "the desired count is within the limits")
	}
	cs.Flag(v1alpha1.FallbackActive, "MetricsFailing", "NotNeeded",
		messageIf(d.FallbackActive, "a metric is failing, so spec.fallback.replicas is the floor"))
	cs.Flag(v1alpha1.ScaleDownHeld, string(d.Hold.Reason), "NotHeld", d.Hold.Message)
	cs.Flag(v1alpha1.PodsUnschedulable, "Unschedulable", "AllScheduled", unschedulableMessage(o))
	cs.Flag(v1alpha1.ReplicasContested, "ReplicasOverwritten", "NotContested", messageIf(d.IsContested, contestedMessage))
	cs.Flag(v1alpha1.ForeignPods, "SelectorOverlaps", "OnlyOwnPods", foreignPodsMessage(o))
}

func setLate(cs publish.Conditions, message string) {
	cs.Flag(v1alpha1.Late, "Queued", "OnTime", message)
}

func setScaledToZero(cs publish.Conditions, holds bool) {
	cs.Flag(v1alpha1.ScaledToZero, "ScaledToZero", "NotScaledToZero", messageIf(holds, scaledToZeroMessage))
}

func setAbleToScale(cs publish.Conditions, o *Outcome) {
	set := func(holds bool, reason, message string) { cs.Set(autoscalingv2.AbleToScale, holds, reason, message) }
	d := o.Decision
	switch {
	case o.Stop.isAboutScaling():
		set(false, string(o.Stop.Reason), o.Stop.Message)
	case o.Standby.IsSet():
		set(false, string(o.Standby.Reason), o.Standby.Message)
	case o.StepErr != nil:
		set(false, "FailedUpdateScale", o.StepErr.Error())
	case o.Scaled != nil:
		set(true, "SucceededRescale", fmt.Sprintf("the count was changed from %d to %d", o.Scaled.From, o.Scaled.To))
	case d == nil || d.Winner < 0 || d.Has(decide.MetricsFailing):
		set(true, "SucceededGetScale", "the target's count can be read")
	default:
		if held, ok := lastOf(d, decide.ScaleUpStabilized, decide.ScaleDownStabilized); ok {
			set(true, held.Reason.String(), o.Policy.Describe(d, held))
		} else {
			set(true, "ReadyForNewScale", "no window holds the count back")
		}
	}
}

func setScalingActive(cs publish.Conditions, o *Outcome) {
	set := func(holds bool, reason, message string) { cs.Set(autoscalingv2.ScalingActive, holds, reason, message) }
	switch d := o.Decision; {
	case d == nil:
		set(false, string(o.Stop.Reason), o.Stop.Message)
	case d.Has(decide.ScalingDisabled):
		set(false, decide.ScalingDisabled.String(), o.Policy.Describe(d, d.Adjustments()[0]))
	case d.Has(decide.MetricsFailing) || (d.Failed >= 0 && d.Winner < 0):
		failure := metricWarning(o, d.Failed)
		set(false, failure.Reason, failure.Message)
	case d.Winner >= 0:
		set(true, "ValidMetricFound", "the count is computed from "+o.Policy.Metrics[d.Winner].String())
	}
}

// lastOf returns the last adjustment with one of the given reasons.
func lastOf(d *decide.Decision, reasons ...decide.Reason) (decide.Adjustment, bool) {
	for _, a := range slices.Backward(d.Adjustments()) {
		if slices.Contains(reasons, a.Reason) {
			return a, true
		}
	}
	return decide.Adjustment{}, false
}

func scheduleMessage(o *Outcome) string {
	if o.Policy == nil || o.Policy.LeftOutErr == nil {
		return ""
	}
	return fmt.Sprintf("scaling goes on without this: %v", o.Policy.LeftOutErr)
}

func unschedulableMessage(o *Outcome) string {
	if o.Unschedulable == 0 {
		return ""
	}
	return fmt.Sprintf("%d pods have no node; they are not counted as capacity, and no more are added to make up for them", o.Unschedulable)
}

func foreignPodsMessage(o *Outcome) string {
	if len(o.Foreign) == 0 {
		return ""
	}
	const shown = 3
	var names []string
	for _, pod := range o.Foreign[:min(len(o.Foreign), shown)] {
		names = append(names, pod.Name)
	}
	if len(o.Foreign) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(o.Foreign)-shown))
	}
	return "pods of another workload match the target's selector, and are not counted: " + strings.Join(names, ", ")
}
