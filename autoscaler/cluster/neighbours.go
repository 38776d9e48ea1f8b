package cluster

import (
	"encoding/json"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
)

// VPAKind is the kind of the stock vertical autoscaler.
const VPAKind = "VerticalPodAutoscaler"

var vpaVersion = schema.GroupVersion{Group: "autoscaling.k8s.io", Version: "v1"}

// VPAs is that kind's resource.
var VPAs = vpaVersion.WithResource("verticalpodautoscalers")

// Neighbour is an Autoscaler, an HPA or a VPA, as a Resizer of the same pods sees it.
type Neighbour struct {
	Kind, Name string
	// Contests has the requests that it sets or divides by, and ScalesOn the resources whose use it reads.
	Contests, ScalesOn ByContainer

	Target autoscalingv2.CrossVersionObjectReference
	// Only an Autoscaler has these.
	events event.List
	labels labels.Set
}

// ByContainer has flags by a container's name, and under "*" for all others.
type ByContainer map[string]podsize.Flags

// For returns one container's flags.
func (b ByContainer) For(container string) podsize.Flags {
	if flags, listed := b[container]; listed {
		return flags
	}
	return b[v1alpha1.OtherContainers]
}

// with marks a resource of one container or, for "*", of all.
func (b ByContainer) with(container string, resource corev1.ResourceName) ByContainer {
	if b == nil {
		b = ByContainer{}
	}
	b[container] = b.For(container)
	for name, flags := range b {
		for _, r := range podsize.Resources {
			flags[r] = flags[r] || (r.Name() == resource && (name == container || container == v1alpha1.OtherContainers))
		}
		b[name] = flags
	}
	return b
}

// ScalerNeighbour reads the metrics of an HPA or an Autoscaler.
func ScalerNeighbour(kind, name string, spec *v1alpha1.AutoscalerSpec) *Neighbour {
	n := &Neighbour{Kind: kind, Name: name, Target: spec.ScaleTargetRef}
	// The Autoscaler's own status tells of an event that is left out.
	n.events, _ = event.Compile(spec.Events, nil)
	add := func(container string, resource corev1.ResourceName, target autoscalingv2.MetricTarget) {
		n.ScalesOn = n.ScalesOn.with(container, resource)
		// An Autoscaler divides by the original request, which no resize changes.
		if kind == HPAKind && target.AverageValue == nil {
			n.Contests = n.Contests.with(container, resource)
		}
	}
	if len(spec.Metrics) == 0 && !spec.HasOwnMetrics() {
		add(v1alpha1.OtherContainers, corev1.ResourceCPU, autoscalingv2.MetricTarget{})
	}
	for _, m := range spec.Metrics {
		if m.Resource != nil {
			add(v1alpha1.OtherContainers, m.Resource.Name, m.Resource.Target)
		}
		if m.ContainerResource != nil {
			add(m.ContainerResource.Container, m.ContainerResource.Name, m.ContainerResource.Target)
		}
	}
	return n
}

func hpaNeighbour(hpa *autoscalingv2.HorizontalPodAutoscaler) *Neighbour {
	return ScalerNeighbour(HPAKind, hpa.Name, &v1alpha1.AutoscalerSpec{ScaleTargetRef: hpa.Spec.ScaleTargetRef, Metrics: hpa.Spec.Metrics})
}

// VPANeighbour reads a VPA's spec, given as JSON.
func VPANeighbour(name string, data []byte) *Neighbour {
	var spec struct {
		TargetRef      autoscalingv2.CrossVersionObjectReference
		UpdatePolicy   struct{ UpdateMode string }
		ResourcePolicy struct {
			ContainerPolicies []struct {
				ContainerName, Mode string
				ControlledResources []corev1.ResourceName
			}
		}
	}
	// A field of the wrong type is skipped, which leaves the VPA more to control and never less.
	_ = json.Unmarshal(data, &spec)
	n := &Neighbour{Kind: VPAKind, Name: name, Target: spec.TargetRef}
	if spec.UpdatePolicy.UpdateMode == "Off" {
		return n
	}
	both := podsize.Flags{true, true}
	n.Contests = ByContainer{v1alpha1.OtherContainers: both}
	for _, c := range spec.ResourcePolicy.ContainerPolicies {
		switch {
		case c.Mode == "Off":
			n.Contests[c.ContainerName] = podsize.Flags{}
		case c.ControlledResources != nil:
			n.Contests[c.ContainerName] = podsize.FlagsOf(c.ControlledResources)
		default:
			n.Contests[c.ContainerName] = both
		}
	}
	return n
}
