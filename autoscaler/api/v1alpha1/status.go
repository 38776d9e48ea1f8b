package v1alpha1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The condition types that an Autoscaler has beside an HPA's AbleToScale, ScalingActive and ScalingLimited.
const (
	// ScaledToZero is true when the Autoscaler, not a person, took the workload to zero.
	ScaledToZero autoscalingv2.HorizontalPodAutoscalerConditionType = "ScaledToZero"
	// FallbackActive is true while spec.fallback sets a floor.
	FallbackActive autoscalingv2.HorizontalPodAutoscalerConditionType = "FallbackActive"
	// PodsUnschedulable is true while the scheduler has no node for some of the workload's pods.
	PodsUnschedulable autoscalingv2.HorizontalPodAutoscalerConditionType = "PodsUnschedulable"
	// ReplicasContested is true while something else keeps changing the replica count.
	ReplicasContested autoscalingv2.HorizontalPodAutoscalerConditionType = "ReplicasContested"
	// Stuck is true while a fault keeps the count from following the load. Its reason is the state.
	Stuck autoscalingv2.HorizontalPodAutoscalerConditionType = "Stuck"
	// Late is true while decisions or steps wait in Bellows's own queues.
	Late autoscalingv2.HorizontalPodAutoscalerConditionType = "Late"
	// InvalidSchedule is true while a schedule cannot be used. Scaling goes on without it.
	InvalidSchedule autoscalingv2.HorizontalPodAutoscalerConditionType = "InvalidSchedule"
	// ForeignPods is true while pods of another workload match the target's selector. They are not counted.
	ForeignPods autoscalingv2.HorizontalPodAutoscalerConditionType = "ForeignPods"
	// ScaleDownHeld is true while the count may not fall, because a metric is not known to have all its series.
	ScaleDownHeld autoscalingv2.HorizontalPodAutoscalerConditionType = "ScaleDownHeld"
)

// HoldReason is the reason of the condition ScaleDownHeld.
type HoldReason string

// The reasons for holding a scale-down. With the first three, series are known to be missing.
const (
	// PodSeriesMissing means that Ready pods of the workload have lost their series.
	PodSeriesMissing HoldReason = "PodSeriesMissing"
	// BackendLostData means that the backend no longer has all that the metric was read from.
	BackendLostData HoldReason = "BackendLostData"
	// FewerSeries means that the metric is made of fewer series than before it fell.
	FewerSeries HoldReason = "FewerSeries"
	// SamplesMissing means that some series lack samples, which may only be late.
	SamplesMissing HoldReason = "SamplesMissing"
	// CheckFailed means that the series cannot be counted.
	CheckFailed HoldReason = "CheckFailed"
)

// AutoscalerStatus is an HPA's status, with the reasons for the latest decision and the loop's memory.
type AutoscalerStatus struct {
	autoscalingv2.HorizontalPodAutoscalerStatus `json:",inline"`

	// state is the one word that matters most about the Autoscaler, for kubectl get.
	// +optional
	State State `json:"state,omitempty"`

	// fleetPolicy is the one that holds this object back, if any does.
	// +optional
	FleetPolicy *AppliedPolicy `json:"fleetPolicy,omitempty"`

	// event is the one that is on, or else the next.
	// +optional
	Event *EventStatus `json:"event,omitempty"`

	// note says what to check while the state is NotRun.
	// +optional
	Note string `json:"note,omitempty"`

	// lease is the namespace and name of the Lease of the loop that wrote this status. While
	// nobody holds that Lease, this status is not kept current.
	// +optional
	Lease string `json:"lease,omitempty"`

	// reference is the target's kind and name, for kubectl get.
	// +optional
	Reference string `json:"reference,omitempty"`

	// targets is each metric's value and target, for kubectl get.
	// +optional
	Targets string `json:"targets,omitempty"`

	// minReplicas is the minimum in force, schedules included.
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`

	// maxReplicas is the maximum in force, schedules and events included.
	// +optional
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`

	// decision tells how desiredReplicas came about.
	// +optional
	Decision *Decision `json:"decision,omitempty"`

	// objective tells what spec.objective expects, and how much of its budget is spent.
	// +optional
	Objective *ObjectiveStatus `json:"objective,omitempty"`

	// history lets a restarted or newly elected loop keep the windows and rate budgets.
	// +optional
	History *History `json:"history,omitempty"`

	// recentSteps are the last ten changes that this Autoscaler made to the count, oldest first.
	// +listType=atomic
	// +optional
	RecentSteps []RecentStep `json:"recentSteps,omitempty"`
}

// RecentStep is a change of the count that has taken effect, and why it was made.
type RecentStep struct {
	Time   metav1.Time `json:"time"`
	From   int32       `json:"from"`
	To     int32       `json:"to"`
	Reason string      `json:"reason"`
}

// Decision is the way from the metrics to the desired count.
type Decision struct {
	// time is when this was decided. A decision that is only repeated is not written again.
	Time metav1.Time `json:"time"`

	// metrics has one entry for each metric that was read, in the spec's order.
	// +listType=atomic
	// +optional
	Metrics []MetricDecision `json:"metrics,omitempty"`

	// adjustments are what then changed the winning proposal, in order.
	// +listType=atomic
	// +optional
	Adjustments []Adjustment `json:"adjustments,omitempty"`

	// scaleDownAt is when a held scale-down will start if the metrics stay as they are.
	// +optional
	ScaleDownAt *metav1.Time `json:"scaleDownAt,omitempty"`
}

// MetricDecision is what one metric asked for.
type MetricDecision struct {
	// name describes the metric.
	Name string `json:"name"`
	// query is the PromQL that is sent for one of spec.queries, with the namespace's matcher in it.
	// +optional
	Query string `json:"query,omitempty"`
	// value is the reading, in the terms of the target.
	// +optional
	Value string `json:"value,omitempty"`
	// default is set if the value is a default and was not measured. It says why there was nothing to measure.
	// +optional
	Default string `json:"default,omitempty"`
	// target is the value aimed at.
	Target string `json:"target"`
	// proposal is the count that this metric asks for; unset if the metric failed.
	// +optional
	Proposal *int32 `json:"proposal,omitempty"`
	// won is true for the largest proposal.
	// +optional
	Won bool `json:"won,omitempty"`
	// arithmetic leads from the value to the proposal.
	// +optional
	Arithmetic string `json:"arithmetic,omitempty"`
	// error says why the metric failed.
	// +optional
	Error string `json:"error,omitempty"`
}

// Adjustment is one rule that changed the count on its way from proposal to decision.
type Adjustment struct {
	// reason names the rule, such as ScaleDownStabilized.
	Reason string `json:"reason"`
	// replicas is the count after it.
	Replicas int32 `json:"replicas"`
	// message says the same in words.
	Message string `json:"message"`
}

// History is what later decisions depend on.
type History struct {
	// targetUID is the workload that this history is about.
	// +optional
	TargetUID types.UID `json:"targetUID,omitempty"`

	// highs are the running maxima of the scale-down window, oldest first. The last counts as
	// current until another loop takes over.
	// +listType=atomic
	// +optional
	Highs []Recommendation `json:"highs,omitempty"`

	// lows are the running minima of the scale-up window, likewise.
	// +listType=atomic
	// +optional
	Lows []Recommendation `json:"lows,omitempty"`

	// steps are the recent scale writes, oldest first. Each is recorded as unconfirmed before it is made.
	// +listType=atomic
	// +optional
	Steps []Step `json:"steps,omitempty"`

	// blindSince is when the scale-down window stopped running for want of metrics.
	// +optional
	BlindSince *metav1.MicroTime `json:"blindSince,omitempty"`

	// failingSince is when a metric began to fail; spec.fallback counts from it.
	// +optional
	FailingSince *metav1.MicroTime `json:"failingSince,omitempty"`

	// idleSince is when the workload became idle; spec.zero.cooldown counts from it.
	// +optional
	IdleSince *metav1.MicroTime `json:"idleSince,omitempty"`

	// beforeEvent is the count that an event's factor multiplies.
	// +optional
	BeforeEvent *Recommendation `json:"beforeEvent,omitempty"`

	// series has what the Object and External metrics are compared with before a scale-down.
	// +listType=atomic
	// +optional
	Series []SeriesHistory `json:"series,omitempty"`
}

// SeriesHistory is a past reading of a metric, and the loss of series that has been found since, if any.
type SeriesHistory struct {
	// metric describes the metric, and source is a digest of its query and backend.
	Metric string `json:"metric"`
	Source string `json:"source"`

	// time is when the metric read at least milliValue thousandths.
	Time       metav1.MicroTime `json:"time"`
	MilliValue int64            `json:"milliValue"`
	// readyPods is the most that the workload has had since shortly before that.
	ReadyPods int32 `json:"readyPods"`

	// settled is when a check last let the count fall.
	// +optional
	Settled *metav1.MicroTime `json:"settled,omitempty"`

	// loss is set while series are known to be missing.
	// +optional
	Loss *SeriesLoss `json:"loss,omitempty"`
}

// SeriesLoss says which series are missing.
type SeriesLoss struct {
	Reason HoldReason       `json:"reason"`
	Since  metav1.MicroTime `json:"since"`

	// pods names up to 20 Ready pods that have no series.
	// +listType=atomic
	// +optional
	Pods []string `json:"pods,omitempty"`
}

// Recommendation is a count and the last time that the metrics asked for it.
type Recommendation struct {
	Replicas int32            `json:"replicas"`
	Time     metav1.MicroTime `json:"time"`
}

// Step is one change of the replica count.
type Step struct {
	From int32            `json:"from"`
	To   int32            `json:"to"`
	Time metav1.MicroTime `json:"time"`
	// unconfirmed is true until the target is seen to have the new count.
	// +optional
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}
