package replay

import (
	"math"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
)

// OtherMetric is one of the spec's metrics beside the one that the trace is of.
type OtherMetric struct {
	Name string
	// Need returns the pods that would put it on its target, or NaN. The load is factor times the recorded one.
	Need func(at time.Time, replicas int32, factor float64) float64
}

// spec has a target of 1, since the reading is in pods.
func (m OtherMetric) spec() autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{
		Metric: autoscalingv2.MetricIdentifier{Name: m.Name},
		Target: autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: resource.NewQuantity(1, resource.DecimalSI)},
	}}
}

// readOthers fills in the first readings.
func (m *Model) readOthers(into []decide.Reading, now time.Time, replicas int32) {
	for i, other := range m.Others {
		factor := 1.0
		if m.rehearsed.IsOn(now, 0) {
			factor = m.rehearsed.Factor
		}
		if need := other.Need(now, replicas, factor); math.IsNaN(need) {
			into[i] = decide.Reading{Err: errGap}
		} else {
			into[i] = decide.Reading{Value: whole(1000 * need)}
		}
	}
}

// TargetPerPod returns how much of a metric one pod has when that is on its target, or 0 if that rests on a request which is not known.
func TargetPerPod(m *decide.Metric, pod *corev1.PodSpec) float64 {
	if m.TargetType != autoscalingv2.UtilizationMetricType {
		return float64(m.Target) / 1000
	}
	request, _ := podSize(pod, corev1.ResourceName(m.Name), m.Container)
	return float64(m.Target) / 100 * request
}
