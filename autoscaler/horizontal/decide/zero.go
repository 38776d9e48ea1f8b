package decide

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/kube/quantity"
)

func (p *Policy) compileZero(zero *v1alpha1.Zero, path *field.Path) error {
	if zero == nil {
		return nil
	}
	switch zero.Wake {
	case "", v1alpha1.WakeIfScaledToZero:
	case v1alpha1.WakeAlways:
		p.wakeAlways = true
	default:
		return field.NotSupported(path.Child("wake"), zero.Wake, []v1alpha1.Wake{v1alpha1.WakeIfScaledToZero, v1alpha1.WakeAlways})
	}
	for i, activation := range zero.Activation {
		at := path.Child("activation").Index(i)
		if activation.Above.Sign() < 0 {
			return field.Invalid(at.Child("above"), activation.Above.String(), "must not be negative")
		}
		found := false
		for j := range p.Metrics {
			m := &p.Metrics[j]
			if m.Name == activation.Metric && !m.PerPod() {
				m.idleUpTo, found = quantity.Milli(activation.Above), true
			}
		}
		if !found {
			return field.Invalid(at.Child("metric"), activation.Metric,
				"must be the name of an Object or External metric in spec.metrics, or backlog for a queue objective")
		}
	}
	return p.compileCooldown(zero.Cooldown, path.Child("cooldown"))
}

func (p *Policy) seesDemandAtZero() bool {
	for i := range p.Metrics {
		if !p.Metrics[i].PerPod() {
			return true
		}
	}
	return false
}

// IsIdleAt reports whether a value is within the metric's zero.activation.
func (m *Metric) IsIdleAt(value int64) bool { return m.idleUpTo > 0 && value <= m.idleUpTo }

// applyActivation makes idle metrics ask for no pods, unless another metric asks for some. As
// under KEDA, a threshold only decides between zero and not zero: it does not change how many.
func (p *Policy) applyActivation(proposals []Proposal) {
	for i := range proposals {
		if proposals[i].Err == nil && proposals[i].Replicas > 0 && !p.Metrics[i].IsIdleAt(proposals[i].total) {
			return
		}
	}
	for i := range proposals {
		if proposals[i].Err == nil && proposals[i].Replicas > 0 {
			proposals[i].Replicas, proposals[i].basis = 0, belowActivation
		}
	}
}

// stayStopped leaves a zero set by hand alone. The metrics only tell whether load is waiting.
func (p *Policy) stayStopped(d *Decision, readings []Reading) {
	if readings != nil {
		p.combine(d, readings)
		d.LoadIsWaiting = d.Proposed > 0 && d.Limits.Max > 0
		d.Winner, d.Failed, d.Proposed = -1, -1, 0
	}
	d.set(ScalingDisabled, 0)
}

// AdoptZero lets this autoscaler end a zero that another autoscaler set.
func (s *Stepper) AdoptZero() { s.history.scaledToZero = s.replicas == 0 }
