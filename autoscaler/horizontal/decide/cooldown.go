package decide

import (
	"cmp"
	"fmt"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const maxCooldown = 30 * 24 * time.Hour

func (p *Policy) compileCooldown(cooldown *metav1.Duration, path *field.Path) error {
	if cooldown == nil {
		return nil
	}
	if cooldown.Duration < 0 || cooldown.Duration > maxCooldown {
		return field.Invalid(path, cooldown.Duration.String(), "must be from 0s to 720h")
	}
	p.cooldown = new(cooldown.Duration)
	return nil
}

// isIdle reports whether nothing would wake the workload if it were at zero. Per-pod metrics could not.
func (p *Policy) isIdle(proposals []Proposal) bool {
	for i := range proposals {
		m, proposal := &p.Metrics[i], &proposals[i]
		wakes := proposal.Replicas > 0 && (proposal.IsObjective() || !m.IsIdleAt(proposal.total))
		if wakes && !m.PerPod() {
			return false
		}
	}
	return true
}

// coolDown leaves the step to zero to zero.cooldown alone: the last pod stays until it has passed,
// and then every pod goes, whatever the window, the rate policies and the pods' own metrics say.
func (p *Policy) coolDown(d *Decision, h *history, now instant) {
	mayReachZero := d.Limits.Min <= 0 && d.Event.Replicas <= 0 && p.down.selection != autoscalingv2.DisabledPolicySelect
	if p.cooldown == nil || !mayReachZero || d.Current == 0 || d.Failed >= 0 {
		return
	}
	if p.isIdle(d.Proposals) {
		d.ZeroAt = time.Unix(0, cmp.Or(h.idleSince, now)).Add(*p.cooldown)
	}
	if !d.ZeroAt.IsZero() && now >= d.ZeroAt.UnixNano() {
		d.adjust(Cooldown, 0)
	} else {
		d.adjust(Cooldown, max(d.Desired, 1))
	}
}

// noteCooldownsEnd sets ScaleDownAt to ZeroAt, unless a scale-down to a count above zero comes first.
func (d *Decision) noteCooldownsEnd() {
	if d.ZeroAt.IsZero() || d.Desired != d.Current {
		return
	}
	if d.Current == 1 || d.ScaleDownAt.IsZero() || d.ZeroAt.Before(d.ScaleDownAt) {
		d.ScaleDownAt = d.ZeroAt
	}
}

// recordIdleness is for a pass that reached a recommendation, or that the count's limits decided.
func (h *history) recordIdleness(d *Decision) {
	if d.ZeroAt.IsZero() {
		h.idleSince = 0
	} else {
		h.idleSince = cmp.Or(h.idleSince, d.Time.UnixNano())
	}
}

func (p *Policy) describeCooldown(a Adjustment) string {
	if a.Replicas == 0 {
		return fmt.Sprintf("the workload has been idle for the %s cooldown, so it goes to zero", *p.cooldown)
	}
	return fmt.Sprintf("one pod stays until the workload has been idle for the %s cooldown", *p.cooldown)
}
