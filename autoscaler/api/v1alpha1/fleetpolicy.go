package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The names under which the API server knows a FleetPolicy.
const (
	FleetPolicyKind     = "FleetPolicy"
	FleetPolicyResource = "fleetpolicies"
)

// FleetPolicy pauses many Autoscalers and Resizers at once, puts them in a dry run, or tells them of events.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,path=fleetpolicies
// +kubebuilder:printcolumn:name=Mode,type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name=Events,type=string,JSONPath=`.spec.events[*].name`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type FleetPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec FleetPolicySpec `json:"spec"`
}

// FleetPolicyList is a list of FleetPolicies.
//
// +kubebuilder:object:root=true
type FleetPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []FleetPolicy `json:"items"`
}

// FleetPolicySpec says which objects are meant, and what is asked of them.
//
// +kubebuilder:validation:XValidation:rule="has(self.mode) || (has(self.events) && size(self.events) > 0)",message="set mode, events or both"
type FleetPolicySpec struct {
	// namespaceSelector selects by the labels of an object's namespace; all if unset.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// selector selects by the labels of the Autoscaler or Resizer itself; all if unset.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// mode is Paused or DryRun. The most cautious of an object's own mode and its policies' applies.
	// +kubebuilder:validation:XValidation:rule="self != 'Active'",message="must be Paused or DryRun; to resume, leave it out or delete the policy"
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// events apply to each selected object, beside its own.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	Events []Event `json:"events,omitempty"`
}

// AppliedPolicy is the FleetPolicy that holds an object back. It goes on doing so while policies cannot be read.
type AppliedPolicy struct {
	Name string `json:"name"`
	Mode Mode   `json:"mode"`
}
