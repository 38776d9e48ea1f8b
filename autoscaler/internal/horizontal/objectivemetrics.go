package horizontal

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

var (
	fitSeconds = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "bellows_autoscaler_objective_fit_seconds", Help: "Time taken to fit an objective's forecast.",
		Buckets: []float64{.05, .1, .25, 1, 5},
	})

	expectedLoad   = newScalerGauge("objective_expected_load", "The forecast of the highest load before a new pod could serve.")
	headroom       = newScalerGauge("objective_headroom", "The load that pods are kept for on top of the forecast.")
	startupSeconds = newScalerGauge("objective_startup_seconds", "The start-up time in use, given or learned.")
	budgetSpent    = newScalerGauge("objective_budget_spent_ratio", "The share of a week's allowed unserved demand that has been used.")
	savedRatio     = newScalerGauge("objective_dry_run_saved_ratio", "The share of the last week's replica-hours that would have been saved.")
)

func collectObjective(status *v1alpha1.ObjectiveStatus, set setGauge) {
	set(startupSeconds, status.Startup.Seconds())
	if status.ExpectedLoad != nil && status.Headroom != nil {
		// Reading a Quantity can change its cached form, and status is shared.
		set(expectedLoad, new(status.ExpectedLoad.DeepCopy()).AsApproximateFloat64())
		set(headroom, new(status.Headroom.DeepCopy()).AsApproximateFloat64())
	}
	if status.BudgetSpentPercent != nil {
		set(budgetSpent, float64(*status.BudgetSpentPercent)/100)
	}
	if status.Account == nil || !status.Account.DryRun {
		return
	}
	var wanted, ran int64
	for _, day := range status.Account.Days {
		wanted += day.ReplicaSeconds
		ran += day.ActualReplicaSeconds
	}
	if ran > 0 {
		set(savedRatio, 1-float64(wanted)/float64(ran))
	}
}
