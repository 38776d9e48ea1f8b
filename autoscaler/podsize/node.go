package podsize

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

// nodePercent is the share of a node that one pod may request. DaemonSets need the rest.
const nodePercent = 90

// Node is what Bellows keeps of a node.
type Node struct {
	Name string
	// Room is the most that one pod may request there.
	Room        Amounts
	Allocatable Amounts
	Created     time.Time
	Labels      labels.Set

	taints []corev1.Taint
}

// NodeOf trims a node.
func NodeOf(full *corev1.Node) *Node {
	n := &Node{
		Name: full.Name, Allocatable: FromList(full.Status.Allocatable), Created: full.CreationTimestamp.Time,
		Labels: full.Labels, taints: full.Spec.Taints,
	}
	for r, allocatable := range n.Allocatable {
		unit := Resource(r).Unit()
		n.Room[r] = allocatable * nodePercent / 100 / unit * unit
	}
	return n
}

// LargestRoom returns the most of each resource that any node has room for; zero if none is known.
func LargestRoom(nodes []*Node) (room Amounts) {
	for _, n := range nodes {
		room = Amounts{max(room[CPU], n.Room[CPU]), max(room[Memory], n.Room[Memory])}
	}
	return room
}

// RoomFor returns the room on the node that holds most of the given requests, among those that a
// new pod may run on. If there is no such node yet, all count.
func RoomFor(pod *corev1.Pod, requests Amounts, nodes []*Node) Amounts {
	admits := Admits(pod)
	var best *Node
	for _, n := range nodes {
		if (best == nil || n.share(requests) > best.share(requests)) && admits(n) {
			best = n
		}
	}
	if best == nil {
		return LargestRoom(nodes)
	}
	return best.Room
}

// Admits returns a test of whether a node's labels and taints allow a pod.
func Admits(pod *corev1.Pod) func(*Node) bool {
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	return func(n *Node) bool {
		selected, _ := affinity.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels}})
		_, repelled := scheduling.FindMatchingUntoleratedTaint(klog.Background(), n.taints, pod.Spec.Tolerations, repels, true)
		return selected && !repelled
	}
}

// share is how much of the requests the node holds, up to 1.
func (n *Node) share(requests Amounts) float64 {
	share := 1.0
	for _, r := range Resources {
		share = min(share, float64(n.Room[r])/float64(max(requests[r], 1)))
	}
	return share
}

// PinnedNode returns the node that a DaemonSet has made a pod for, or nothing.
func PinnedNode(pod *corev1.Pod) string {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.NodeAffinity == nil {
		return ""
	}
	required := ptr.Deref(pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{})
	for _, term := range required.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}
