package decide

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/saturation"
)

// roundedMilli returns a load in thousandths, to four significant digits.
func roundedMilli(load float64) int64 {
	unit := math.Pow(10, max(0, math.Floor(math.Log10(load*1000))-3))
	return int64(min(math.Round(load*1000/unit)*unit, math.MaxInt64/2))
}

func loadQuantity(load float64) *resource.Quantity {
	return resource.NewMilliQuantity(roundedMilli(load), resource.DecimalSI)
}

// shortDuration prints 6m rather than 6m0s.
func shortDuration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.0fs", d.Seconds())
	}
	return strings.Replace(strings.TrimSuffix(d.Round(time.Minute).String(), "0s"), "h0m", "h", 1)
}

func showShare(share float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*share, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}

func (p *Policy) objectiveArithmetic(f *Forecast, proposal *Proposal) string {
	if proposal.basis >= held {
		return p.latencyArithmetic(f, proposal)
	}
	if proposal.basis >= forQueue {
		return p.queueArithmetic(f, proposal)
	}
	load, ceiling := p.ShowLoad(f.Load), p.ShowLoad(f.Pods.Ceiling)
	switch {
	case proposal.basis == objectiveFloor && f.Pods.State.HidesDemand():
		return fmt.Sprintf("the pods may be serving all that they can, %s in all, so the objective asks for %d", load, proposal.Replicas)
	case proposal.basis == objectiveFloor && f.IsActive():
		return fmt.Sprintf("the load of %s has surged above the forecast, so %s asks for %d", load, p.PlainWay(), proposal.Replicas)
	case proposal.basis == objectiveFloor:
		return fmt.Sprintf("the objective keeps at least %d, for a load of %s at %s a pod", proposal.Replicas, load, ceiling)
	case f.IsResuming:
		return fmt.Sprintf("the objective keeps %d for a load of %s while its history is read", proposal.Replicas, load)
	}
	need := (f.Plan.Expected + f.Plan.Headroom) / f.Pods.Ceiling
	text := fmt.Sprintf("(%s expected within %s + %s headroom) / %s a pod = %.2f",
		p.ShowLoad(f.Plan.Expected), shortDuration(f.Plan.Lead), p.ShowLoad(f.Plan.Headroom), ceiling, need)
	switch {
	case proposal.Replicas > f.Plan.Pods && proposal.Replicas == f.Pods.Kept:
		return fmt.Sprintf("%s, and %d until the readings show that fewer pods will do", text, proposal.Replicas)
	case proposal.Replicas > f.Plan.Pods:
		return fmt.Sprintf("%s, and %d with the pods that have no sample", text, proposal.Replicas)
	case float64(f.Plan.Pods) >= need+1:
		return fmt.Sprintf("%s, kept at %d to save a step or for a rise in this minute", text, f.Plan.Pods)
	}
	return fmt.Sprintf("%s, so %d", text, f.Plan.Pods)
}

// DescribeForecast says why a forecast applies or does not, as a condition's reason and message.
func (p *Policy) DescribeForecast(f *Forecast) (reason, message string) {
	whereMore := p.PlainWay() + " applies where it asks for more"
	switch state := f.Pods.State; state {
	case saturation.Saturated:
		if f.Latency.MayHideDemand {
			return state.String(), "so many requests are slow that the pods may be full, and the demand is unknown"
		}
		return state.String(), fmt.Sprintf("the pods are at their ceiling of %s each, so the demand is unknown; "+
			"they are doubled, and %s", p.ShowLoad(f.Pods.Ceiling), whereMore)
	case saturation.LevellingOff:
		return state.String(), "the load per pod has levelled off, so the demand is unknown; " +
			"pods are added to see whether the load follows them, and " + whereMore
	case saturation.NewTemplate:
		return state.String(), "the pods' template has changed, and what they serve is not known yet, so " + p.PlainWay() + " applies"
	}
	if f.IsResuming {
		return "LoadingHistory", "the history is being read, and the count that the last leader chose is kept meanwhile"
	}
	return f.Plan.State.String(), p.describePlan(&f.Plan)
}

// PlainWay names what sets the count while the forecast does not.
func (p *Policy) PlainWay() string {
	if p.Objective.LearnsCapacity() {
		return "the count for the present load"
	}
	return "the metric's own target"
}

func (p *Policy) describePlan(plan *forecast.Plan) string {
	targetApplies := ", so " + p.PlainWay() + " applies"
	switch plan.State {
	case forecast.Forecasting:
		if p.Objective.LearnsCapacity() {
			return fmt.Sprintf("pods are ordered %s ahead, to keep %s", shortDuration(plan.Lead), p.Objective.Promise())
		}
		return fmt.Sprintf("pods are ordered %s ahead, to leave at most %s of demand unserved",
			shortDuration(plan.Lead), showShare(p.Objective.MaxUnserved))
	case forecast.TooLittleHistory:
		return "a forecast needs two days of history" + targetApplies
	case forecast.DuringEvent:
		return "an event is on" + targetApplies
	case forecast.RecentGap:
		return "most of the last 15 minutes have no reading" + targetApplies
	case forecast.UnexpectedZero:
		return "the load reads zero at a time of day when it never has, as from a dead exporter, so the usual count is kept for up to a day"
	case forecast.OffTrack:
		return "the load keeps passing the forecast" + targetApplies + " where it asks for more"
	default:
		return "the history gives no usable forecast, as when it is all zeros" + targetApplies
	}
}

// ObjectiveStatus reports on the objective, which the policy must have.
func (s *Stepper) ObjectiveStatus(f *Forecast) *v1alpha1.ObjectiveStatus {
	p := s.policy
	status := &v1alpha1.ObjectiveStatus{Startup: metav1.Duration{Duration: f.Startup}, Account: s.saveAccount()}
	if f.Plan.Lead > 0 {
		status.ExpectedLoad, status.Headroom = loadQuantity(f.Plan.Expected), loadQuantity(f.Plan.Headroom)
		status.HeadroomReason = p.headroomReason(f)
	}
	if f.Week.Minutes > 0 {
		// This rounds up, so that 0 means that nothing went unserved.
		status.BudgetSpentPercent = new(ceil(100 * f.BudgetSpent))
		status.DemandUnknownSeconds = seconds(f.Week.UnknownMinutes)
	}
	if p.Objective.IsLatency {
		p.addLatencyStatus(status, f)
		return status
	}
	if p.Objective.Queue.IsSet() {
		p.addQueueStatus(status, f, &s.objective.queue.Known)
		return status
	}
	ceiling := cmp.Or(f.Pods.Ceiling, p.Objective.Capacity)
	if ceiling < p.Objective.Capacity {
		status.Ceiling = loadQuantity(ceiling)
	}
	if f.Week.Minutes > 0 {
		// A metric that counts what is turned away too cannot show that the stated capacity is wrong.
		status.Summary = fmt.Sprintf("%s, if a pod serves %s", summarize(f.Week, status.Account.DryRun), p.ShowLoad(ceiling))
	}
	return status
}

func (p *Policy) headroomReason(f *Forecast) string {
	plan := &f.Plan
	if plan.Margin < 0 {
		return "the history shows that the wait which is allowed rides out the peaks, so none is kept"
	}
	if plan.Headroom > 1.001*plan.Margin*plan.Uncertainty {
		return fmt.Sprintf("pods are planned to carry at most %s of their ceiling, so that a rise can show itself", showShare(saturation.Usable))
	}
	why := "is what the history needed to stay within the bound"
	if plan.Repaying {
		why = "is more than the history needed, to make up for demand that went unserved"
	}
	return fmt.Sprintf("at times like this, one peak in 20 is %s or more above the forecast; %.1f times that %s",
		p.ShowLoad(plan.Uncertainty), plan.Margin, why)
}

func summarize(week forecast.Tally, dryRun bool) string {
	opening := fmt.Sprintf("over %s watched, ", showMinutes(week.Minutes))
	if week.UnknownMinutes > 0 {
		opening = fmt.Sprintf("demand was unknown for %s of %s watched, as pods were or may have been saturated; by estimate, ",
			showMinutes(week.UnknownMinutes), showMinutes(week.Minutes))
	}
	share := func(unserved float64) string {
		if unserved == 0 && week.UnknownMinutes > 0 {
			return "an unknown share"
		}
		return showShare(unserved / max(week.Demand, math.SmallestNonzeroFloat64))
	}
	if !dryRun {
		return opening + fmt.Sprintf("%.1f replica-hours left %s of demand unserved", week.PodMinutes/60, share(week.Unserved))
	}
	change := ""
	if ratio := week.PodMinutes / week.ActualPodMinutes; ratio <= 1 {
		change = fmt.Sprintf(" (%.0f%% fewer)", 100*(1-ratio))
	} else if week.ActualPodMinutes > 0 {
		change = fmt.Sprintf(" (%.0f%% more)", 100*(ratio-1))
	}
	return opening + fmt.Sprintf("it would have used %.1f replica-hours%s and left %s of demand unserved; what ran used %.1f and left %s",
		week.PodMinutes/60, change, share(week.Unserved), week.ActualPodMinutes/60, share(week.ActualUnserved))
}
