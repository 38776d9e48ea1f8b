package status

import (
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
)

// editable returns a copy of a status whose own fields and conditions may be changed.
func editable(previous *v1alpha1.AutoscalerStatus) *v1alpha1.AutoscalerStatus {
	status := new(*previous)
	status.Conditions = slices.Clone(status.Conditions)
	return status
}

// build lays a pass's outcome over the previous status. What the pass did not reach keeps its value.
func build(previous *v1alpha1.AutoscalerStatus, o *Outcome, now time.Time) *v1alpha1.AutoscalerStatus {
	status := editable(previous)
	if o.Subject.Generation != 0 {
		status.ObservedGeneration = new(o.Subject.Generation)
	}
	ref := o.Subject.Spec.ScaleTargetRef
	status.Reference = ref.Kind + "/" + ref.Name
	status.Decision, status.CurrentMetrics = nil, nil
	if o.Policy != nil {
		limits := o.Policy.LimitsAt(now)
		status.MinReplicas, status.MaxReplicas = &limits.Min, &limits.Max
		status.Event = o.Policy.EventStatus(o.Decision, now)
		status.Targets = o.Policy.Targets(o.Decision)
	}
	if o.Target != nil {
		status.CurrentReplicas, status.FleetPolicy = o.Target.Replicas, o.Standby.Restraint.Status()
	}
	if o.Stepper != nil {
		status.History = o.Stepper.Save()
		status.History.TargetUID, status.History.Series = o.TargetUID, o.Series.Save()
	}
	if d := o.Decision; d != nil {
		status.Decision = o.Policy.Explain(d)
		if !d.Has(decide.MetricsFailing) || status.DesiredReplicas == 0 {
			status.DesiredReplicas = d.Desired
		}
		for i := range d.Proposals {
			status.CurrentMetrics = append(status.CurrentMetrics, metricStatus(&o.Policy.Metrics[i], &d.Proposals[i]))
		}
	}
	if o.Scaled != nil {
		status.LastScaleTime = new(o.Scaled.Time)
		status.RecentSteps = withStep(status.RecentSteps, *o.Scaled)
	}
	setConditions(publish.Conditions{List: &status.Conditions, Now: now}, o)
	setObjective(status, o, now)
	status.State = stateOf(status)
	return status
}

// withStep returns the newest steps, in a list of their own. One outcome may be built more than once.
func withStep(steps []v1alpha1.RecentStep, step v1alpha1.RecentStep) []v1alpha1.RecentStep {
	const kept, longestReason = 10, 300
	step.Reason = fmt.Sprintf("%.*s", longestReason, step.Reason)
	if len(steps) > 0 && steps[len(steps)-1] == step {
		return steps
	}
	return slices.Concat(steps[max(0, len(steps)-kept+1):], []v1alpha1.RecentStep{step})
}

// metricStatus is an entry of status.currentMetrics: blank for a metric that failed, as on an HPA.
func metricStatus(m *decide.Metric, p *decide.Proposal) (status autoscalingv2.MetricStatus) {
	if p.Err != nil {
		return status
	}
	var current autoscalingv2.MetricValueStatus
	switch m.TargetType {
	case autoscalingv2.ValueMetricType:
		current.Value = m.Quantity(p.Value)
	case autoscalingv2.UtilizationMetricType:
		current.AverageUtilization, current.AverageValue = new(int32(min(p.Value, 1<<31-1))), m.Quantity(p.Mean)
	default:
		current.AverageValue = m.Quantity(p.Value)
	}
	status.Type = m.Source
	switch m.Source {
	case autoscalingv2.ObjectMetricSourceType:
		status.Object = &autoscalingv2.ObjectMetricStatus{DescribedObject: m.Object, Metric: m.Spec.Object.Metric, Current: current}
	case autoscalingv2.ExternalMetricSourceType:
		status.External = &autoscalingv2.ExternalMetricStatus{Metric: m.Spec.External.Metric, Current: current}
	case autoscalingv2.PodsMetricSourceType:
		status.Pods = &autoscalingv2.PodsMetricStatus{Metric: m.Spec.Pods.Metric, Current: current}
	case autoscalingv2.ResourceMetricSourceType:
		status.Resource = &autoscalingv2.ResourceMetricStatus{Name: corev1.ResourceName(m.Name), Current: current}
	case autoscalingv2.ContainerResourceMetricSourceType:
		status.ContainerResource = &autoscalingv2.ContainerResourceMetricStatus{
			Name: corev1.ResourceName(m.Name), Container: m.Container, Current: current,
		}
	}
	return status
}
