package v1alpha1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Autoscaler scales one workload on metrics. Its spec and status are supersets of those of an
// autoscaling/v2 HorizontalPodAutoscaler.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=all,shortName=bas
// +kubebuilder:printcolumn:name=Reference,type=string,JSONPath=`.status.reference`
// +kubebuilder:printcolumn:name=Targets,type=string,JSONPath=`.status.targets`
// +kubebuilder:printcolumn:name=MinPods,type=integer,JSONPath=`.status.minReplicas`
// +kubebuilder:printcolumn:name=MaxPods,type=integer,JSONPath=`.status.maxReplicas`
// +kubebuilder:printcolumn:name=Replicas,type=integer,JSONPath=`.status.currentReplicas`
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=`.status.desiredReplicas`,priority=1
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="AbleToScale")].reason`,priority=1
// +kubebuilder:printcolumn:name=Policy,type=string,JSONPath=`.status.fleetPolicy.name`,priority=1
// +kubebuilder:printcolumn:name=Note,type=string,JSONPath=`.status.note`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Autoscaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AutoscalerSpec `json:"spec"`
	// +kubebuilder:default={state:NotRun,desiredReplicas:0,note:"Not run yet. Is this namespace in autoscaler.namespaces of the Bellows release?"}
	// +optional
	Status AutoscalerStatus `json:"status,omitzero"`
}

// AutoscalerList is a list of Autoscalers.
//
// +kubebuilder:object:root=true
type AutoscalerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Autoscaler `json:"items"`
}

// AutoscalerSpec says what to scale, on which metrics and within which limits.
//
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || self.minReplicas <= self.maxReplicas",message="minReplicas must not be above maxReplicas"
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || self.minReplicas != 0 || (has(self.objective) && has(self.objective.queue)) || (has(self.metrics) && self.metrics.exists(m, m.type in ['Object', 'External']))",message="minReplicas 0 needs an Object or External metric: with no pods, no other kind can ask for one"
// +kubebuilder:validation:XValidation:rule="!has(self.schedules) || self.schedules.all(s, (!has(s.minReplicas) || s.minReplicas <= self.maxReplicas) && (!has(s.maxReplicas) || s.maxReplicas >= (has(self.minReplicas) ? self.minReplicas : 1)))",message="a schedule's minReplicas must not be above spec.maxReplicas, nor its maxReplicas below spec.minReplicas"
// +kubebuilder:validation:XValidation:rule="!has(self.objective) || !has(self.syncPeriod) || duration(self.syncPeriod) <= duration('1m')",message="syncPeriod must be at most 1m, since an objective needs a reading that often"
type AutoscalerSpec struct {
	// scaleTargetRef names a workload in this namespace that has a /scale subresource.
	ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`

	// minReplicas is the lowest count; 1 if unset. 0 needs an Object or External metric, or a queue objective.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`

	// maxReplicas is the highest count.
	// +kubebuilder:validation:Minimum=1
	MaxReplicas int32 `json:"maxReplicas"`

	// metrics each propose a count, and the largest wins. If empty, the target is 80% CPU utilization,
	// unless the objective is a latency or a queue.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:XValidation:rule="self.type in ['Object', 'Pods', 'External', 'Resource', 'ContainerResource']",message="type must be Object, Pods, External, Resource or ContainerResource"
	// +kubebuilder:validation:items:XValidation:rule="has(self.object) == (self.type == 'Object') && has(self.pods) == (self.type == 'Pods') && has(self.external) == (self.type == 'External') && has(self.resource) == (self.type == 'Resource') && has(self.containerResource) == (self.type == 'ContainerResource')",message="set the one block that type names"
	// +kubebuilder:validation:items:XValidation:rule="!has(self.object) || (self.object.target.type == 'Value' && has(self.object.target.value)) || (self.object.target.type == 'AverageValue' && has(self.object.target.averageValue))",message="an Object target is type Value with value, or type AverageValue with averageValue"
	// +kubebuilder:validation:items:XValidation:rule="!has(self.external) || (self.external.target.type in ['Value', 'AverageValue'] && (has(self.external.target.value) || has(self.external.target.averageValue)))",message="an External target is type Value with value, or type AverageValue with averageValue"
	// +kubebuilder:validation:items:XValidation:rule="!has(self.pods) || (self.pods.target.type in ['Value', 'AverageValue'] && has(self.pods.target.averageValue))",message="a Pods target is type AverageValue with averageValue"
	// +kubebuilder:validation:items:XValidation:rule="!has(self.resource) || has(self.resource.target.averageUtilization) || has(self.resource.target.averageValue)",message="a Resource target is type Utilization with averageUtilization, or type AverageValue with averageValue"
	// +kubebuilder:validation:items:XValidation:rule="!has(self.containerResource) || has(self.containerResource.target.averageUtilization) || has(self.containerResource.target.averageValue)",message="a ContainerResource target is type Utilization with averageUtilization, or type AverageValue with averageValue"
	// +listType=atomic
	// +optional
	Metrics []autoscalingv2.MetricSpec `json:"metrics,omitempty"`

	// queries are this Autoscaler's own PromQL. An External metric with a query's name reads it, and needs no rule.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	Queries []Query `json:"queries,omitempty"`

	// behavior sets windows, rate policies and tolerance for each direction, as on an HPA.
	// +kubebuilder:validation:XValidation:rule="!has(self.scaleUp) || !has(self.scaleUp.stabilizationWindowSeconds) || (self.scaleUp.stabilizationWindowSeconds >= 0 && self.scaleUp.stabilizationWindowSeconds <= 3600)",message="scaleUp.stabilizationWindowSeconds must be from 0 to 3600"
	// +kubebuilder:validation:XValidation:rule="!has(self.scaleDown) || !has(self.scaleDown.stabilizationWindowSeconds) || (self.scaleDown.stabilizationWindowSeconds >= 0 && self.scaleDown.stabilizationWindowSeconds <= 3600)",message="scaleDown.stabilizationWindowSeconds must be from 0 to 3600"
	// +kubebuilder:validation:XValidation:rule="!has(self.scaleUp) || !has(self.scaleUp.selectPolicy) || self.scaleUp.selectPolicy in ['Max', 'Min', 'Disabled']",message="scaleUp.selectPolicy must be Max, Min or Disabled"
	// +kubebuilder:validation:XValidation:rule="!has(self.scaleDown) || !has(self.scaleDown.selectPolicy) || self.scaleDown.selectPolicy in ['Max', 'Min', 'Disabled']",message="scaleDown.selectPolicy must be Max, Min or Disabled"
	// +kubebuilder:validation:XValidation:rule="!has(self.scaleUp) || !has(self.scaleUp.policies) || self.scaleUp.policies.all(p, p.value > 0 && p.periodSeconds >= 1 && p.periodSeconds <= 1800)",message="each of scaleUp.policies needs a value above 0 and periodSeconds from 1 to 1800"
	// +kubebuilder:validation:XValidation:rule="!has(self.scaleDown) || !has(self.scaleDown.policies) || self.scaleDown.policies.all(p, p.value > 0 && p.periodSeconds >= 1 && p.periodSeconds <= 1800)",message="each of scaleDown.policies needs a value above 0 and periodSeconds from 1 to 1800"
	// +optional
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior,omitempty"`

	// mode is Active if unset. DryRun decides and reports but never scales; Paused does neither.
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// syncPeriod is the time between decisions, from 1s to 1h. If unset it is 2s, stretched
	// towards 15s while the metrics are slow to come.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s') && duration(self) <= duration('1h')",message="must be a duration from 1s to 1h"
	// +optional
	SyncPeriod *metav1.Duration `json:"syncPeriod,omitempty"`

	// fallback is a floor that applies while any metric fails.
	// +optional
	Fallback *Fallback `json:"fallback,omitempty"`

	// schedules raise the minimum or lower the maximum at set times. Where they overlap, the
	// highest minimum and the lowest maximum apply, and a maximum beats a minimum.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Schedules []Schedule `json:"schedules,omitempty"`

	// events are times of unusual load. Where they overlap, the highest factor applies.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	Events []Event `json:"events,omitempty"`

	// warmUp is how long after turning Ready a pod's own samples cannot argue for more pods, up
	// to 1h. Set it to cover start-up work, such as a JVM's compiling, plus the metric's rate window.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s') && duration(self) <= duration('1h')",message="must be a duration from 0s to 1h"
	// +optional
	WarmUp *metav1.Duration `json:"warmUp,omitempty"`

	// zero says when a workload leaves zero replicas, and when it returns there.
	// +optional
	Zero *Zero `json:"zero,omitempty"`

	// objective takes the place of a target: a latency, a waiting time, or a bound on unserved demand.
	// +optional
	Objective *Objective `json:"objective,omitempty"`

	// busy says which pods have work in hand, so that a Deployment's idle pods are removed first.
	// +optional
	Busy *Busy `json:"busy,omitempty"`
}

// Busy is read just before a scale-down, and the least busy pods are given a pod-deletion-cost of -1.
type Busy struct {
	// query is PromQL with a row for each pod, by the label pod, which is 0 if that is idle. It is confined as one of spec.queries is.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Query string `json:"query"`

	// backend names an entry of the rule file's backends; the default backend if unset.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Backend string `json:"backend,omitempty"`
}

// Zero is how an Autoscaler treats a count of zero.
type Zero struct {
	// wake says which zeros the Autoscaler ends: IfScaledToZero, the default, only those that it
	// set; Always any zero. With Always, pause a workload with mode: Paused.
	// +optional
	Wake Wake `json:"wake,omitempty"`

	// activation sets values up to which a metric counts as idle while the minimum is 0.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=metric
	// +optional
	Activation []Activation `json:"activation,omitempty"`

	// cooldown is how long every Object and External metric must be idle before the workload goes to zero,
	// up to 720h. It then goes whatever its pods use. If unset, zero is reached like any other count.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s') && duration(self) <= duration('720h')",message="must be a duration from 0s to 720h"
	// +optional
	Cooldown *metav1.Duration `json:"cooldown,omitempty"`
}

// Wake says which zeros an Autoscaler ends.
//
// +kubebuilder:validation:Enum=IfScaledToZero;Always
type Wake string

// The values of zero.wake.
const (
	WakeIfScaledToZero Wake = "IfScaledToZero"
	WakeAlways         Wake = "Always"
)

// Activation is the value above which a metric asks for any pods at all.
type Activation struct {
	// metric is the name of an Object or External metric in spec.metrics, or backlog for a queue objective.
	// +kubebuilder:validation:MaxLength=253
	Metric string `json:"metric"`

	// above is compared with the metric's whole value, not its share for each pod.
	Above resource.Quantity `json:"above"`
}

// Mode says whether an Autoscaler acts on its decisions.
//
// +kubebuilder:validation:Enum=Active;DryRun;Paused
type Mode string

// The modes of an Autoscaler.
const (
	ModeActive Mode = "Active"
	ModeDryRun Mode = "DryRun"
	ModePaused Mode = "Paused"
)

// Fallback is a floor while any metric fails. It obeys the scale-up policies and the maximum,
// and never lifts a workload that was set to zero by hand.
type Fallback struct {
	// after is how long metrics must have been failing; at once if unset.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 2m"
	// +optional
	After metav1.Duration `json:"after,omitzero"`

	// replicas is the floor.
	// +kubebuilder:validation:Minimum=1
	Replicas int32 `json:"replicas"`
}

// Schedule is a recurring window with its own limits.
//
// +kubebuilder:validation:XValidation:rule="has(self.minReplicas) || has(self.maxReplicas)",message="set minReplicas, maxReplicas or both"
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas",message="minReplicas must not be above maxReplicas"
type Schedule struct {
	// name identifies the schedule in status.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// start is the five-field cron line that opens the window.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^\s*(@\w+|([^0-9\s/]|/[+]?[0-9]+|\b0*([1-5]?[0-9])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*(1?[0-9]|2[0-3])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([1-9]|[12][0-9]|3[01])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([1-9]|1[0-2])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([0-7])\b)+)\s*$')`,message="must be five cron fields: minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-7"
	Start string `json:"start"`

	// end is the five-field cron line that closes it.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^\s*(@\w+|([^0-9\s/]|/[+]?[0-9]+|\b0*([1-5]?[0-9])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*(1?[0-9]|2[0-3])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([1-9]|[12][0-9]|3[01])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([1-9]|1[0-2])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([0-7])\b)+)\s*$')`,message="must be five cron fields: minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-7"
	End string `json:"end"`

	// timeZone is an IANA name such as Asia/Seoul; UTC if unset.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// minReplicas raises the minimum while the window is open.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`

	// maxReplicas lowers the maximum while the window is open.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
}
