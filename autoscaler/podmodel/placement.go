package podmodel

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	podresources "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/podsize"
)

// Placement is a pod as the scheduler sees it.
type Placement struct {
	// Requests include init containers and overhead.
	Requests podsize.Amounts
	// Waited is the time from its creation until it had a node.
	Waited time.Duration
	// Wanted has only the constraints of a pod that is waiting for a node. It is nil for any other.
	Wanted *corev1.Pod
	// IsPreemptible is true if a pod of the default priority may take its place.
	IsPreemptible bool
}

func placementOf(full *corev1.Pod) Placement {
	spec := &full.Spec
	p := Placement{
		Requests:      podsize.FromList(podresources.PodRequests(full, podresources.PodResourcesOptions{})),
		IsPreemptible: ptr.Deref(spec.Priority, 0) < 0,
	}
	if spec.NodeName == "" && len(spec.SchedulingGates) == 0 {
		p.Wanted = &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations}}
	}
	for _, c := range full.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionTrue {
			p.Waited = max(0, c.LastTransitionTime.Sub(full.CreationTimestamp.Time))
		}
	}
	return p
}
