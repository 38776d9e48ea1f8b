// Package v1alpha1 holds the Autoscaler custom resource.
//
// +kubebuilder:object:generate=true
// +groupName=autoscaling.bellows.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The names under which the API server knows an Autoscaler.
const (
	Kind     = "Autoscaler"
	Resource = "autoscalers"
)

// GroupVersion is the API group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "autoscaling.bellows.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds and their lists.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Autoscaler{}, &AutoscalerList{})
	scheme.AddKnownTypes(GroupVersion, &Resizer{}, &ResizerList{})
	scheme.AddKnownTypes(GroupVersion, &MetricRule{}, &MetricRuleList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
