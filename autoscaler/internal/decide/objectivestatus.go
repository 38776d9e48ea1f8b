package decide

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/internal/forecast"
)

// roundedMilli returns a load in thousandths, to four significant digits.
func roundedMilli(load float64) int64 {
	unit := math.Pow(10, max(0, math.Floor(math.Log10(load*1000))-3))
	return int64(min(math.Round(load*1000/unit)*unit, math.MaxInt64/2))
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
	capacity := p.ShowLoad(p.Objective.Capacity)
	if proposal.basis == objectiveFloor {
		return fmt.Sprintf("the objective keeps at least %d, for a load of %s at %s a pod", proposal.Replicas, p.ShowLoad(f.Load), capacity)
	}
	need := (f.Expected + f.Headroom) / p.Objective.Capacity
	text := fmt.Sprintf("(%s expected within %s + %s headroom) / %s a pod = %.2f",
		p.ShowLoad(f.Expected), shortDuration(f.Lead), p.ShowLoad(f.Headroom), capacity, need)
	switch {
	case proposal.Replicas > f.Pods:
		return fmt.Sprintf("%s, and %d with the pods that have no sample", text, proposal.Replicas)
	case float64(f.Pods) >= need+1:
		return fmt.Sprintf("%s, kept at %d to save a step or for a rise in this minute", text, f.Pods)
	}
	return fmt.Sprintf("%s, so %d", text, f.Pods)
}

// DescribeForecast says why a forecast applies or does not.
func (p *Policy) DescribeForecast(f *Forecast) string {
	const fallback = ", so the metric's own target applies"
	switch f.State {
	case forecast.Forecasting:
		return fmt.Sprintf("pods are ordered %s ahead, to leave at most %s of demand unserved",
			shortDuration(f.Lead), showShare(p.Objective.MaxUnserved))
	case forecast.TooLittleHistory:
		return "a forecast needs two days of history" + fallback
	case forecast.RecentGap:
		return "most of the last 15 minutes have no reading" + fallback
	case forecast.UnexpectedZero:
		return "the load reads zero at a time of day when it never has, as from a dead exporter, so the usual count is kept for up to a day"
	case forecast.OffTrack:
		return "the load keeps passing the forecast, so the metric's own target applies where it asks for more"
	default:
		return "the history gives no usable forecast, as when it is all zeros" + fallback
	}
}

// ObjectiveStatus reports on the objective, which the policy must have.
func (s *Stepper) ObjectiveStatus(f *Forecast) *v1alpha1.ObjectiveStatus {
	p, account := s.policy, s.model.Account()
	status := &v1alpha1.ObjectiveStatus{Startup: metav1.Duration{Duration: f.Startup}}
	if f.Lead > 0 {
		status.ExpectedLoad = resource.NewMilliQuantity(roundedMilli(f.Expected), resource.DecimalSI)
		status.Headroom = resource.NewMilliQuantity(roundedMilli(f.Headroom), resource.DecimalSI)
		status.HeadroomReason = p.headroomReason(f)
	}
	if week := account.Week(); week.Minutes > 0 {
		status.BudgetSpentPercent = new(count(math.Round(100 * s.model.BudgetSpent())))
		status.Summary, status.Account = summarize(week, account.DryRun), p.Objective.saveAccount(account)
	}
	return status
}

func (p *Policy) headroomReason(f *Forecast) string {
	if f.Expected+f.Headroom <= f.Load {
		return "the present load is above the forecast, and is always provided for"
	}
	why := "is what the history needed to stay within the bound"
	if f.Repaying {
		why = "is more than the history needed, to make up for demand that went unserved"
	}
	return fmt.Sprintf("at times like this, one peak in 20 is %s or more above the forecast; %.1f times that %s",
		p.ShowLoad(f.Uncertainty), f.Margin, why)
}

func summarize(week forecast.Tally, dryRun bool) string {
	watched := shortDuration(time.Duration(week.Minutes * float64(time.Minute)))
	share := func(unserved float64) string {
		return showShare(unserved / max(week.Demand, math.SmallestNonzeroFloat64))
	}
	if !dryRun {
		return fmt.Sprintf("over %s watched, %.1f replica-hours left %s of demand unserved", watched, week.PodMinutes/60, share(week.Unserved))
	}
	change := ""
	if ratio := week.PodMinutes / week.ActualPodMinutes; ratio <= 1 {
		change = fmt.Sprintf(" (%.0f%% fewer)", 100*(1-ratio))
	} else if week.ActualPodMinutes > 0 {
		change = fmt.Sprintf(" (%.0f%% more)", 100*(ratio-1))
	}
	return fmt.Sprintf("over %s watched, it would have used %.1f replica-hours%s and left %s of demand unserved; what ran used %.1f and left %s",
		watched, week.PodMinutes/60, change, share(week.Unserved), week.ActualPodMinutes/60, share(week.ActualUnserved))
}

func (o *Objective) saveAccount(account forecast.Account) *v1alpha1.ObjectiveAccount {
	seconds := func(minutes float64) int64 { return int64(min(math.Round(60*minutes), 1<<53)) }
	saved := &v1alpha1.ObjectiveAccount{Metric: o.series, DryRun: account.DryRun, Debt: seconds(account.Debt / o.Capacity)}
	for _, d := range account.Days {
		saved.Days = append(saved.Days, v1alpha1.ObjectiveDay{
			Start: metav1.NewTime(d.Start), Seconds: seconds(d.Minutes), Demand: seconds(d.Demand / o.Capacity),
			Unserved: seconds(d.Unserved / o.Capacity), ReplicaSeconds: seconds(d.PodMinutes),
			ActualUnserved: seconds(d.ActualUnserved / o.Capacity), ActualReplicaSeconds: seconds(d.ActualPodMinutes),
		})
	}
	return saved
}

// RestoreObjective carries on with a stored account, if it is of the objective's metric.
func (s *Stepper) RestoreObjective(status *v1alpha1.ObjectiveStatus) {
	o := s.policy.Objective
	if o == nil || status == nil || status.Account == nil || status.Account.Metric != o.series {
		return
	}
	minutes := func(seconds int64) float64 { return float64(max(seconds, 0)) / 60 }
	account := forecast.Account{DryRun: status.Account.DryRun, Debt: minutes(status.Account.Debt) * o.Capacity}
	for _, d := range status.Account.Days {
		account.Days = append(account.Days, forecast.Day{Start: d.Start.Time, Tally: forecast.Tally{
			Minutes: minutes(d.Seconds), Demand: minutes(d.Demand) * o.Capacity,
			Unserved: minutes(d.Unserved) * o.Capacity, PodMinutes: minutes(d.ReplicaSeconds),
			ActualUnserved: minutes(d.ActualUnserved) * o.Capacity, ActualPodMinutes: minutes(d.ActualReplicaSeconds),
		}})
	}
	s.model.Restore(account)
}
