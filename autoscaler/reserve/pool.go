package reserve

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/reserve/room"
)

const (
	// A pod that has no node after waitedAfter has found no room. The scheduler's retry after a preemption takes up to 10 s.
	waitedAfter = 15 * time.Second
	// A pod that waited for over longestNodeTime was more likely held up by a quota or a volume.
	longestNodeTime = 30 * time.Minute
)

// pool is a reserve's nodes, and the pods that are on them or waiting for one.
type pool struct {
	policy *room.Policy
	nodes  map[string]*node
	// open are the nodes that a placeholder may run on.
	open []*podsize.Node
	// pods leaves out those that come with a node, and those that give way.
	pods []*podmodel.Pod
}

type node struct {
	*podsize.Node
	// capacity is what DaemonSets leave, and free what all pods do, unless they give way.
	capacity, free podsize.Amounts
	// waitedFor is the longest wait among the pods that are older than the node.
	waitedFor time.Duration
}

func poolOf(policy *room.Policy, all cluster.Scheduling) *pool {
	p := &pool{policy: policy, nodes: map[string]*node{}}
	selector := labels.SelectorFromValidatedSet(policy.NodeSelector)
	admits := podsize.Admits(&corev1.Pod{Spec: corev1.PodSpec{Tolerations: policy.Tolerations}})
	for _, n := range all.Nodes {
		if !selector.Matches(n.Labels) {
			continue
		}
		p.nodes[n.Name] = &node{Node: n, capacity: n.Allocatable, free: n.Allocatable}
		if admits(n) {
			p.open = append(p.open, n)
		}
	}
	for _, pod := range all.Pods {
		if n := p.nodes[pod.Node]; n != nil && !pod.IsFinished() {
			n.add(pod)
		}
		if p.has(pod) {
			p.pods = append(p.pods, pod)
		}
	}
	return p
}

func comesWithNode(pod *podmodel.Pod) bool {
	return pod.Owner.Kind == "DaemonSet" || pod.Owner.Kind == "Node"
}

func (n *node) add(pod *podmodel.Pod) {
	if waited := pod.Placement.Waited; pod.Created.Before(n.Created) && waited <= longestNodeTime {
		n.waitedFor = max(n.waitedFor, waited)
	}
	for r, amount := range pod.Placement.Requests {
		if comesWithNode(pod) {
			n.capacity[r] -= amount
		}
		if comesWithNode(pod) || !pod.Placement.IsPreemptible {
			n.free[r] -= amount
		}
	}
}

// has leaves out a waiting pod that no node like the pool's could take, since no reserve would help it.
func (p *pool) has(pod *podmodel.Pod) bool {
	if pod.IsFinished() || pod.Placement.IsPreemptible || comesWithNode(pod) {
		return false
	}
	if pod.Placement.Wanted == nil {
		return p.nodes[pod.Node] != nil
	}
	admits, requests := podsize.Admits(pod.Placement.Wanted), pod.Placement.Requests
	return slices.ContainsFunc(p.open, func(n *podsize.Node) bool {
		return requests[podsize.CPU] <= n.Allocatable[podsize.CPU] && requests[podsize.Memory] <= n.Allocatable[podsize.Memory] && admits(n)
	})
}

// nodeUnits returns the units on each open node that can hold one, the fewest first, or why there is no such node.
func (p *pool) nodeUnits() (units []int32, _ v1alpha1.State, _ error) {
	for _, n := range p.open {
		if fitting := p.policy.Fitting(p.nodes[n.Name].capacity); fitting > 0 {
			units = append(units, fitting)
		}
	}
	switch {
	case len(p.nodes) == 0:
		return nil, v1alpha1.StateNoNodes, fmt.Errorf("no node has the labels {%s}", labels.Set(p.policy.NodeSelector))
	case len(p.open) == 0:
		return nil, v1alpha1.StateNoNodes, errors.New("every selected node has a taint that spec.tolerations lacks")
	case len(units) == 0:
		return nil, v1alpha1.StateUnitTooLarge, errors.New("the unit fits on none of the pool's nodes beside their DaemonSets")
	}
	return slices.Sorted(slices.Values(units)), "", nil
}

// room returns how many units would fit now.
func (p *pool) room() (units int32) {
	for _, n := range p.open {
		units += p.policy.Fitting(p.nodes[n.Name].free)
	}
	return units
}

func (p *pool) unitsOf(pods []*podmodel.Pod) float64 {
	var total podsize.Amounts
	for _, pod := range pods {
		for r, amount := range pod.Placement.Requests {
			total[r] += amount
		}
	}
	return p.policy.Covering(total)
}

// unitsAddedBy takes an order's new pods to be like those that the workload has, and spread over pools as they are.
func (p *pool) unitsAddedBy(order cluster.Order) float64 {
	present := slices.DeleteFunc(slices.Clone(order.Pods), func(pod *podmodel.Pod) bool { return pod.Deleting || pod.IsFinished() })
	growth := max(0, float64(order.Replicas)/float64(max(1, len(present)))-1)
	return growth * p.unitsOf(slices.DeleteFunc(present, func(pod *podmodel.Pod) bool { return !p.has(pod) }))
}

// nodeTime returns the median wait for a new node, or 0 if no pod shows one.
func (p *pool) nodeTime() time.Duration {
	var waits []time.Duration
	for _, n := range p.nodes {
		if n.waitedFor > waitedAfter {
			waits = append(waits, n.waitedFor)
		}
	}
	if len(waits) == 0 {
		return 0
	}
	slices.Sort(waits)
	return waits[len(waits)/2].Round(5 * time.Second)
}

// newPods counts the pods that turned waitedAfter old within a span, and those of them that had no node by then.
func (p *pool) newPods(since, until time.Time) (all, waited int64) {
	for _, pod := range p.pods {
		if due := pod.Created.Add(waitedAfter); due.After(since) && !due.After(until) {
			all++
			if pod.Node == "" || pod.Placement.Waited > waitedAfter {
				waited++
			}
		}
	}
	return all, waited
}
