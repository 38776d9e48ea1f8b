package status

import (
	"errors"
	"hash/maphash"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// setObjective reports on spec.objective. A pass that made no decision leaves the account as it was, for a later leader.
func setObjective(status *v1alpha1.AutoscalerStatus, o *Outcome, now time.Time) {
	spec := o.Subject.Spec
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return (c.Type == v1alpha1.ObjectiveActive && spec.Objective == nil) ||
			(c.Type == v1alpha1.LatencyMet && !spec.HasLatencyObjective()) || (c.Type == v1alpha1.WaitMet && !spec.HasQueueObjective())
	})
	if spec.Objective == nil {
		status.Objective = nil
		return
	}
	switch {
	// A step that waited can report on a spec that the stepper has since left.
	case o.Decision != nil && o.Stepper.Model() != nil:
		status.Objective = o.Stepper.ObjectiveStatus(&o.Decision.Forecast)
	case status.Objective != nil:
		status.Objective = new(*status.Objective)
		status.Objective.ExpectedLoad, status.Objective.Headroom, status.Objective.HeadroomReason, status.Objective.Wait = nil, nil, "", nil
	}
	reason, message := objectiveState(o)
	conditions := publish.Conditions{List: &status.Conditions, Now: now}
	conditions.Set(v1alpha1.ObjectiveActive, o.Decision != nil && o.Decision.Forecast.IsActive(), reason, message)
	if spec.HasLatencyObjective() {
		setLatencyMet(conditions, o)
	}
	if spec.HasQueueObjective() {
		setWaitMet(conditions, o)
	}
}

func objectiveState(o *Outcome) (reason, message string) {
	if o.Decision == nil || !o.Decision.Forecast.HasReading {
		return whyNoReading(o)
	}
	reason, message = o.Policy.DescribeForecast(&o.Decision.Forecast)
	switch {
	case reason != forecast.TooLittleHistory.String():
	case o.LoadingHistory:
		return "LoadingHistory", "the history is being read, and " + o.Policy.PlainWay() + " applies meanwhile"
	case errors.Is(o.HistoryErr, metric.ErrElsewhere):
		return reason, message + "; " + o.HistoryErr.Error()
	case o.HistoryErr != nil:
		return "HistoryUnavailable", o.Policy.PlainWay() + " applies until there are two days of history: " + o.HistoryErr.Error()
	}
	return reason, message
}

// hashObjective adds to decision what a new leader must not miss. The other figures only drift, and the account does so every minute.
func (o *Outcome) hashObjective(decision, values *maphash.Hash) {
	f := &o.Decision.Forecast
	maphash.WriteComparable(decision, [4]bool{f.HasReading, f.IsResuming, o.LoadingHistory, o.HistoryErr != nil})
	maphash.WriteComparable(decision, f.Plan.State)
	maphash.WriteComparable(decision, f.Pods.State)
	maphash.WriteComparable(decision, f.Startup)
	switch {
	case o.Policy.HasQueueObjective():
		rate := math.Round(10 * math.Log(f.Queue.Rate))
		maphash.WriteComparable(decision, [4]float64{float64(f.Queue.State), float64(f.Queue.Basis), rate, math.Ceil(20 * f.BudgetSpent)})
		maphash.WriteComparable(values, math.Round(f.Queue.Wait))
	case o.Policy.HasLatencyObjective():
		// Some requests miss in every minute, and the capacity always drifts.
		capacity := math.Round(10 * math.Log(f.Latency.Curve.Capacity))
		maphash.WriteComparable(decision, [3]float64{float64(f.Latency.State), float64(f.Latency.Basis), capacity})
		maphash.WriteComparable(decision, [2]float64{math.Ceil(20 * f.BudgetSpent), f.Week.UnknownMinutes})
		decision.WriteString(f.Note)
	default:
		maphash.WriteComparable(decision, [2]float64{f.Week.Unserved, f.Week.UnknownMinutes})
	}
	maphash.WriteComparable(values, f.Plan)
	maphash.WriteComparable(values, f.Pods.Ceiling)
	maphash.WriteComparable(values, o.Decision.Time.Unix()/60)
}
