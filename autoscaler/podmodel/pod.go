// Package podmodel is what the controllers, the webhook and the commands all know of a pod: its state,
// its size, how long it took to start, and whose it is. It does no I/O.
package podmodel

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/autoscaler/podsize"
)

// Pod is what Bellows keeps of a pod. It is shared, and must not be changed.
type Pod struct {
	Name, ResourceVersion, Node string
	UID                         types.UID
	Labels                      labels.Set
	Owner                       Owner
	Scope                       podsize.Scope

	Created, Started time.Time
	Phase            corev1.PodPhase
	// Ready is the status of the Ready condition, or empty if there is none.
	Ready        corev1.ConditionStatus
	ReadyChanged time.Time
	// FirstReady is when the pod turned Ready after its containers last started; zero if it has not yet.
	FirstReady              time.Time
	Deleting, Unschedulable bool
	DeletionCost            DeletionCost
	restarts                int32

	// Requests are what a Utilization target is a share of: the whole pod's first, if it sets pod-level requests, then each long-running container's.
	Requests []Requests
	// CPULimits has those that are set.
	CPULimits []ContainerCPU

	Placement Placement

	// Spec is the size that is asked for, and Actual the one that the node has given.
	Spec, Actual podsize.Size
	// Containers is in the order of Spec.
	Containers []ContainerState
	// Original is the size before the webhook set it; nil if the webhook has not seen the pod.
	Original podsize.Size
	// Resized is true if the spec may no longer have the size at which the pod was created.
	Resized bool
	// These go by the pod's managed fields, which outlive any Resizer.
	ResizedInPlace, ResizedByBellows bool
	// Unresizable says why no resize in place can work, if none can.
	Unresizable string
	// NodeReply is the node's latest word on a Spec that differs from Actual.
	NodeReply NodeReply
}

// Of trims a pod.
func Of(full *corev1.Pod) *Pod {
	p := &Pod{
		Name: full.Name, ResourceVersion: full.ResourceVersion, Node: full.Spec.NodeName, UID: full.UID,
		Labels: full.Labels, Owner: ControllerOf(full),
		Scope:   podsize.Scope{PriorityClass: full.Spec.PriorityClassName, Terminating: full.Spec.ActiveDeadlineSeconds != nil},
		Created: full.CreationTimestamp.Time, Phase: full.Status.Phase, Deleting: full.DeletionTimestamp != nil,
		Requests: requestsOf(full), CPULimits: cpuLimitsOf(full), Original: originalOf(full), Unresizable: whyUnresizable(full),
		DeletionCost:     deletionCostOf(full),
		ResizedInPlace:   slices.ContainsFunc(full.ManagedFields, isResize),
		ResizedByBellows: slices.ContainsFunc(full.ManagedFields, isResizeByBellows),
	}
	p.Resized = p.ResizedInPlace || full.Generation > 1
	if p.Original != nil {
		p.Requests = AsCreated(p.Requests, p.Original)
	}
	p.Placement = placementOf(full)
	p.readContainers(full)
	p.readProgress(&full.Status)
	return p
}

// OfTemplate returns a pod as a workload's template would make it. Its name, owner and time are the workload's.
func OfTemplate(workload *metav1.ObjectMeta, template *corev1.PodSpec) *Pod {
	spec := template.DeepCopy()
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			// The API server gives a container that has only a limit a request of as much.
			resources := &containers[i].Resources
			requests := corev1.ResourceList{}
			maps.Copy(requests, resources.Limits)
			maps.Copy(requests, resources.Requests)
			resources.Requests = requests
		}
	}
	meta := metav1.ObjectMeta{Name: workload.Name, OwnerReferences: workload.OwnerReferences, CreationTimestamp: workload.CreationTimestamp}
	return Of(&corev1.Pod{ObjectMeta: meta, Spec: *spec})
}

func (p *Pod) readProgress(status *corev1.PodStatus) {
	if status.StartTime != nil {
		p.Started = status.StartTime.Time
	}
	for _, container := range status.ContainerStatuses {
		p.restarts += container.RestartCount
	}
	for _, condition := range status.Conditions {
		switch condition.Type {
		case corev1.PodReady:
			p.Ready, p.ReadyChanged = condition.Status, condition.LastTransitionTime.Time
		case corev1.PodScheduled:
			p.Unschedulable = condition.Status == corev1.ConditionFalse && condition.Reason == corev1.PodReasonUnschedulable
		}
	}
	if p.Ready == corev1.ConditionTrue {
		p.FirstReady = p.ReadyChanged
	}
}

// Merge completes a pod's new version with what only the one before shows.
func Merge(old, now *Pod) *Pod {
	if old.UID != now.UID {
		return now
	}
	// Overload that makes pods unready for a moment must not start their warm-up again, and so hold back the scale-up that ends it.
	if old.Started.Equal(now.Started) && old.restarts == now.restarts && !old.FirstReady.IsZero() {
		now.FirstReady = old.FirstReady
	}
	mergeKills(old, now)
	return now
}

// IsReady reports whether the pod serves, and is not on its way out.
func (p *Pod) IsReady() bool { return p.Ready == corev1.ConditionTrue && !p.Deleting }

// CountReady returns how many of some pods are ready.
func CountReady(pods []*Pod) (count int32) {
	for _, pod := range pods {
		if pod.IsReady() {
			count++
		}
	}
	return count
}

// ReadySince returns when a pod that is Ready last turned so.
func (p *Pod) ReadySince() time.Time { return cmp.Or(p.ReadyChanged, p.Created) }

// IsRunning reports whether the pod's containers have been started, and have not all ended.
func (p *Pod) IsRunning() bool { return p.Phase == corev1.PodRunning }

// IsFinished reports whether the pod has ended for good.
func (p *Pod) IsFinished() bool { return p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed }
