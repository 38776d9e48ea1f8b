package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Event is a time of unusual load, such as a sale. Nothing is learned from it, and no pod shrinks during it.
//
// +kubebuilder:validation:XValidation:rule="timestamp(self.end) > timestamp(self.start)",message="end must be after start"
// +kubebuilder:validation:XValidation:rule="timestamp(self.end) - timestamp(self.start) <= duration('744h')",message="an event may last up to 31 days"
type Event struct {
	// name identifies the event in status.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// start is when the pods must be ready.
	Start ZonedTime `json:"start"`
	// end is when the load is usual again.
	End ZonedTime `json:"end"`
	// factor is how many times the usual load to have pods for, such as 3 or "1.5". Without it the time is only left out of what is learned.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="double(self) >= 1.0 && double(self) <= 100.0",message="must be a number from 1 to 100"
	// +optional
	Factor *intstr.IntOrString `json:"factor,omitempty"`
	// maxReplicas raises the maximum from an hour before the start until an hour after the end.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxReplicas int32 `json:"maxReplicas,omitempty"`
}

// ZonedTime is a time with its offset from UTC, such as 2027-11-26T06:00:00Z or 2027-11-26T07:00:00+01:00.
//
// +kubebuilder:validation:MaxLength=40
// +kubebuilder:validation:XValidation:rule=`self.matches(r'^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d([.]\d+)?(Z|[+-]\d\d:\d\d)$')`,message="must be a time with seconds and a time zone, such as 2027-11-26T06:00:00Z or 2027-11-26T07:00:00+01:00"
type ZonedTime string

// EventStatus is the event that is on, or else the next.
type EventStatus struct {
	// name has a FleetPolicy's name and a slash before it, if the event is from one.
	Name  string      `json:"name"`
	Start metav1.Time `json:"start"`
	End   metav1.Time `json:"end"`
	// replicas is the fewest that it keeps now. It is unset until its pods are ordered.
	// +optional
	Replicas int32 `json:"replicas,omitempty"`
	// order is set within the hour before an event, until its pods are ordered. A NodeReserve has room ready for it.
	// +optional
	Order *Recommendation `json:"order,omitempty"`
}
