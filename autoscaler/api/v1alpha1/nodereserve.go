package v1alpha1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The names under which the API server knows a NodeReserve.
const (
	NodeReserveKind     = "NodeReserve"
	NodeReserveResource = "nodereserves"
)

// NodeReserve keeps room on a pool of nodes, so that new pods need not wait for one.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 50",message="the name may have up to 50 characters"
// +kubebuilder:printcolumn:name=Units,type=integer,JSONPath=`.status.units`
// +kubebuilder:printcolumn:name=Wanted,type=integer,JSONPath=`.status.wantedUnits`
// +kubebuilder:printcolumn:name=Room,type=integer,JSONPath=`.status.room`
// +kubebuilder:printcolumn:name=Waited,type=string,JSONPath=`.status.waited`
// +kubebuilder:printcolumn:name=Node-Hours,type=string,JSONPath=`.status.nodeHours`
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name=Note,type=string,JSONPath=`.status.note`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type NodeReserve struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeReserveSpec `json:"spec"`
	// +kubebuilder:default={state:NotRun,note:"Not run yet. Is nodeReserve.enabled set in the Bellows release?"}
	// +optional
	Status NodeReserveStatus `json:"status,omitzero"`
}

// NodeReserveList is a list of NodeReserves.
//
// +kubebuilder:object:root=true
type NodeReserveList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NodeReserve `json:"items"`
}

// NodeReserveSpec says which nodes to keep room on, and how many new pods may wait all the same.
//
// +kubebuilder:validation:XValidation:rule="has(self.unit.cpu) || has(self.unit.memory)",message="unit needs cpu, memory or both"
type NodeReserveSpec struct {
	// nodeSelector has the labels of the pool's nodes; all nodes if unset.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// tolerations are those that the pool's taints need.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// unit is the piece in which room is kept. Make it as large as the pods that must not wait.
	Unit Amounts `json:"unit"`

	// maxWaiting is the share of new pods that may find no room; 5% if unset.
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches(r'^[0-9]*[.]?[0-9]+%$') && double(self.replace('%', '')) > 0.0 && double(self.replace('%', '')) <= 50.0",message="must be a percentage above 0% and up to 50%, such as 5%"
	// +optional
	MaxWaiting string `json:"maxWaiting,omitempty"`

	// maxUnits is the most that is ever kept.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	MaxUnits int32 `json:"maxUnits"`

	// via is how the room is held; Placeholders if unset.
	// +optional
	Via Via `json:"via,omitempty"`

	// mode is Active if unset. Under DryRun and Paused, what is held stays as it is.
	// +optional
	Mode Mode `json:"mode,omitempty"`
}

// Via is a way to make a node autoscaler keep room.
//
// +kubebuilder:validation:Enum=Placeholders;CapacityBuffer
type Via string

// The ways.
const (
	// ViaPlaceholders is a Deployment of pods that any other pod preempts.
	ViaPlaceholders Via = "Placeholders"
	// ViaCapacityBuffer is the object of that kind, which the node autoscaler must have switched on.
	ViaCapacityBuffer Via = "CapacityBuffer"
)

// The states in which a NodeReserve's condition Stuck is true, beside Invalid, CannotWatch and Crashed.
const (
	StateNoNodes      State = "NoNodes"
	StateUnitTooLarge State = "UnitTooLarge"
	StateCannotHold   State = "CannotHold"
	// StateIgnored means that nothing acts on the CapacityBuffer.
	StateIgnored State = "Ignored"
	// StateNoRoom means that the room which was asked for has not come.
	StateNoRoom State = "NoRoom"
)

// NodeReserveStatus is what a reserve keeps, and how it has done in the last seven days.
type NodeReserveStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +optional
	State State `json:"state,omitempty"`
	// +optional
	FleetPolicy *AppliedPolicy `json:"fleetPolicy,omitempty"`
	// note says what to check while the state is NotRun, or why the history could not be read.
	// +optional
	Note string `json:"note,omitempty"`
	// +optional
	Lease string `json:"lease,omitempty"`

	// units are asked of the node autoscaler. wantedUnits is the same, unless something keeps Bellows from acting.
	// +optional
	Units *int32 `json:"units,omitempty"`
	// +optional
	WantedUnits *int32 `json:"wantedUnits,omitempty"`
	// reason says how wantedUnits came about.
	// +optional
	Reason string `json:"reason,omitempty"`
	// room is how many units would fit on the pool's nodes now.
	// +optional
	Room *int32 `json:"room,omitempty"`
	// nodeTime is how long pods have been seen to wait for a new node. It is unset until one has.
	// +optional
	NodeTime *metav1.Duration `json:"nodeTime,omitempty"`

	// waited is the share of new pods that had no node after 15 s, such as 2.1%. It is unset until there has been one.
	// +optional
	Waited string `json:"waited,omitempty"`
	// nodeHours is the room that was held, in nodes of the pool's median size.
	// +optional
	NodeHours string `json:"nodeHours,omitempty"`
	// account lets a newly elected loop carry on with those two.
	// +optional
	Account *ReserveAccount `json:"account,omitempty"`

	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []autoscalingv2.HorizontalPodAutoscalerCondition `json:"conditions,omitempty"`
}

// ReserveAccount is what happened on a pool in the last seven days.
type ReserveAccount struct {
	// pool is a digest of the selector and the unit. An account of another is not carried on.
	Pool string `json:"pool"`
	// dryRun is true if the reserve did not act in these days.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
	// until is the time up to which it counts.
	Until metav1.Time `json:"until"`
	// +kubebuilder:validation:MaxItems=7
	// +listType=atomic
	// +optional
	Days []ReserveDay `json:"days,omitempty"`
}

// ReserveDay is one day of an account.
type ReserveDay struct {
	// start is midnight, UTC.
	Start       metav1.Time `json:"start"`
	NewPods     int64       `json:"newPods"`
	WaitedPods  int64       `json:"waitedPods"`
	NodeSeconds float64     `json:"nodeSeconds"`
}

// Total adds up the days. It takes nil for no account.
func (a *ReserveAccount) Total() (total ReserveDay) {
	if a == nil {
		return total
	}
	for _, day := range a.Days {
		total.NewPods += day.NewPods
		total.WaitedPods += day.WaitedPods
		total.NodeSeconds += day.NodeSeconds
	}
	return total
}
