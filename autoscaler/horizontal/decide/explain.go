package decide

import (
	"fmt"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

// Explain puts a decision into words and figures.
func (p *Policy) Explain(d *Decision) *v1alpha1.Decision {
	out := &v1alpha1.Decision{Time: metav1.NewTime(d.Time)}
	for i := range d.Proposals {
		m, proposal := &p.Metrics[i], &d.Proposals[i]
		entry := v1alpha1.MetricDecision{Name: m.String(), Query: proposal.Sent, Target: m.show(m.Target), Won: i == d.Winner}
		if m.IsOfObjective {
			entry.Target = "objective"
		}
		if proposal.Err != nil {
			entry.Error = proposal.Err.Error()
		} else {
			entry.Value, entry.Proposal, entry.Default = m.show(proposal.Value), new(proposal.Replicas), proposal.Default
			if proposal.IsObjective() {
				entry.Target, entry.Arithmetic = "objective", p.objectiveArithmetic(&d.Forecast, proposal)
			} else {
				entry.Arithmetic = m.arithmetic(proposal, d.Current)
			}
		}
		out.Metrics = append(out.Metrics, entry)
	}
	for _, a := range d.Adjustments() {
		out.Adjustments = append(out.Adjustments, v1alpha1.Adjustment{Reason: a.Reason.String(), Replicas: a.Replicas, Message: p.Describe(d, a)})
	}
	if !d.ScaleDownAt.IsZero() {
		out.ScaleDownAt = new(metav1.NewTime(d.ScaleDownAt))
	}
	return out
}

// Cause says in one phrase why a decision changes the count.
func (p *Policy) Cause(d *Decision) string {
	var parts []string
	if d.FollowsObjective() {
		parts = append(parts, fmt.Sprintf("%s: %s", &p.Metrics[d.Winner], p.objectiveArithmetic(&d.Forecast, &d.Proposals[d.Winner])))
	} else if d.Winner >= 0 {
		m, proposal := &p.Metrics[d.Winner], &d.Proposals[d.Winner]
		parts = append(parts, fmt.Sprintf("%s is %s against a target of %s and asks for %d",
			m, m.show(proposal.Value), m.show(m.Target), proposal.Replicas))
	}
	for _, a := range d.Adjustments() {
		parts = append(parts, p.Describe(d, a))
	}
	return strings.Join(parts, "; ")
}

// Describe puts one adjustment into words.
func (p *Policy) Describe(d *Decision, a Adjustment) string {
	limit := func(kind, schedule string) string {
		if schedule != "" {
			return fmt.Sprintf("the %s is %d under schedule %s", kind, a.Replicas, schedule)
		}
		return fmt.Sprintf("the %s is %d", kind, a.Replicas)
	}
	switch a.Reason {
	case ScalingDisabled:
		if d.LoadIsWaiting {
			return "load is waiting, but the workload is at a zero that this autoscaler did not set; " +
				"scale it up by hand, or set spec.zero.wake to Always"
		}
		return "the workload was set to zero by hand, and stays there until it is scaled up by hand"
	case MetricsFailing:
		return "a metric is failing, so the count is held"
	case Fallback:
		return fmt.Sprintf("a metric is failing, so the fallback sets a floor of %d", a.Replicas)
	case ScaleUpStabilized:
		return fmt.Sprintf("the %s scale-up window holds the count at %d", p.up.window, a.Replicas)
	case ScaleDownStabilized:
		return fmt.Sprintf("the %s scale-down window holds the count at %d", p.down.window, a.Replicas)
	case Settling:
		return fmt.Sprintf("the last step is less than %s old and the metric may not show it yet", StockPeriod)
	case ScaleUpLimit:
		return fmt.Sprintf("the scale-up rate allows no more than %d for now", a.Replicas)
	case ScaleDownLimit:
		return fmt.Sprintf("the scale-down rate allows no fewer than %d for now", a.Replicas)
	case Cooldown:
		return p.describeCooldown(a)
	case Event:
		return p.describeEvent(&d.Event)
	case ScaleDownHeld:
		return d.Hold.Message
	case TooManyReplicas:
		return limit("maximum", d.Limits.MaxSchedule)
	case TooFewReplicas:
		return limit("minimum", d.Limits.MinSchedule)
	default:
		return fmt.Sprintf("something else keeps changing the count, so it is written at most every %s", StockPeriod)
	}
}

// Targets is the TARGETS column of kubectl get. d may be nil.
func (p *Policy) Targets(d *Decision) string {
	parts := make([]string, len(p.Metrics))
	for i := range p.Metrics {
		m, value := &p.Metrics[i], "<unknown>"
		if d != nil && d.Proposals != nil && d.Proposals[i].Err == nil {
			value = m.show(d.Proposals[i].Value)
		}
		parts[i] = value + "/" + m.show(m.Target)
		if d != nil && d.Forecast.IsActive() && i == p.Objective.Metric {
			parts[i] = value + "/objective"
		}
		switch {
		case m.IsLatency():
			if d != nil && d.Forecast.HasReading && d.Forecast.Load > 0 {
				value = percentOnTime(d.Forecast.Latency.MissShare) + "%"
			} else {
				value = "<unknown>"
			}
			parts[i] = value + "/" + p.Objective.Promise()
		case m.IsOfObjective && i == p.Objective.Backlog:
			parts[i] = "backlog: " + value
		case m.IsOfObjective:
			if value = "<unknown>"; d != nil && d.Forecast.HasReading {
				value = wholeSeconds(d.Forecast.Queue.Wait).String()
			}
			parts[i] = "wait: " + value + "/" + p.Objective.Under.String()
		case m.IsResource():
			parts[i] = m.Name + ": " + parts[i]
		case !m.MultipliesPods():
			parts[i] += " (avg)"
		}
	}
	return strings.Join(parts, ", ")
}

// show prints a value as people read it: 34.857 rather than 34857m, but CPU and memory in their usual units.
func (m *Metric) show(value int64) string {
	const mebibyte = 1000 << 20
	switch {
	case m.TargetType == autoscalingv2.UtilizationMetricType:
		return strconv.FormatInt(value, 10) + "%"
	case m.format == resource.BinarySI && value >= 10*mebibyte:
		return m.Quantity(value / mebibyte * mebibyte).String()
	case m.IsResource() || m.format == resource.BinarySI:
		return m.Quantity(value).String()
	}
	return strconv.FormatFloat(float64(value)/1000, 'f', -1, 64)
}

func (m *Metric) arithmetic(p *Proposal, current int32) string {
	switch p.basis {
	case belowActivation:
		return fmt.Sprintf("%s in all is not above the activation value of %s, so it asks for none", m.show(p.total), m.show(m.idleUpTo))
	case totalOverTarget:
		return fmt.Sprintf("%s in all / %s = %.2f, rounded up to %d", m.show(p.total), m.show(m.Target), float64(p.total)/float64(m.Target), p.Replicas)
	}
	ratio := fmt.Sprintf("%s / %s = %.2f", m.show(p.Value), m.show(m.Target), float64(p.Value)/float64(m.Target))
	if p.assumed > 0 {
		ratio += fmt.Sprintf(", or %.2f allowing for %d unready or unmeasured of %d pods", p.ratio, p.assumed, p.pods)
	}
	pods := fmt.Sprintf("%d pods", p.pods)
	if p.pods == 1 {
		pods = "1 pod"
	}
	switch p.basis {
	case withinTolerance:
		return fmt.Sprintf("%s, within tolerance, so %d stays", ratio, current)
	case warmingUp:
		return fmt.Sprintf("%s, but only with the %d of %s still warming up, so %d stays", ratio, p.warming, pods, current)
	case uncertain:
		return fmt.Sprintf("%s, which points the other way, so %d stays", ratio, current)
	case againstRatio:
		return fmt.Sprintf("%s; × %s would move the count against that, so %d stays", ratio, pods, current)
	default:
		return fmt.Sprintf("%s; × %s, rounded up to %d", ratio, pods, p.Replicas)
	}
}
