package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// CapacitySource says where a pod's capacity comes from, and so how far figures that rest on it can be trusted.
type CapacitySource string

// The sources of a capacity.
const (
	// CapacityGiven is from Model.Capacity or the objective.
	CapacityGiven CapacitySource = "given"
	// CapacityLimit is the pod's limit on the resource.
	CapacityLimit CapacitySource = "limit"
	// CapacityEstimate is what pods have been seen to carry.
	CapacityEstimate CapacitySource = "estimate"
	// CapacityFitted is the load up to which a history shows pods keeping a latency objective.
	CapacityFitted CapacitySource = "fitted"
	// CapacityGuess follows from the target, and says nothing about the pods.
	CapacityGuess CapacitySource = "guess"
)

// CapacityIsGuess reports whether nothing but the target says what a pod can serve.
func (s *Scenario) CapacityIsGuess() bool { return s.capacitySource == CapacityGuess }

// SafeCapacity returns the capacity to advise for an objective. Unless one was given, that is well under
// the CPU limit of the pod's main container: a container is throttled before its mean use reaches its limit.
func (s *Scenario) SafeCapacity() float64 {
	const safeShare = 0.85
	if s.capacitySource == CapacityGiven || s.metric.Name != string(corev1.ResourceCPU) || !s.metric.IsResource() || s.model.Pod == nil {
		return s.model.Capacity
	}
	capacity := s.model.Capacity
	for _, container := range []string{s.metric.Container, cmp.Or(s.metric.Container, mainContainer(s.model.Pod))} {
		if _, limit := podSize(s.model.Pod, corev1.ResourceCPU, container); limit > 0 {
			capacity = min(capacity, math.Floor(safeShare*limit*1000+slack)/1000)
		}
	}
	return capacity
}

// mainContainer returns the name of the container that requests the most CPU.
func mainContainer(pod *corev1.PodSpec) (name string) {
	most := -1.0
	for _, c := range pod.Containers {
		if request, _ := podSize(pod, corev1.ResourceCPU, c.Name); request > most {
			name, most = c.Name, request
		}
	}
	return name
}

// EstimateCapacity replaces a guess with the load that each pod carried in the busiest 1% of a
// history, given the total load and the number of pods. A result that is not above the target says
// nothing of the pods' limit, and is ignored.
func (s *Scenario) EstimateCapacity(load, pods []Point) {
	podsAt := make(map[int64]float64, len(pods))
	for _, p := range pods {
		podsAt[p.Time.UnixMilli()] = p.Value
	}
	var perPod []float64
	for _, p := range load {
		if count := podsAt[p.Time.UnixMilli()]; count >= 1 {
			perPod = append(perPod, p.Value/count)
		}
	}
	if len(perPod) < 100 {
		return
	}
	slices.Sort(perPod)
	carried := perPod[(len(perPod)-1)*99/100]
	if s.CapacityIsGuess() && carried > s.perPod(s.metric.Target) && carried <= maxDemand {
		unit := math.Pow(10, max(0, math.Floor(math.Log10(carried*1000))-2))
		s.model.Capacity, s.capacitySource = math.Floor(carried*1000/unit)*unit/1000, CapacityEstimate
	}
}

// highestTarget bounds tuning. A guess of the capacity rises with the target, so each run on the last one's output would go higher.
func (s *Scenario) highestTarget() int64 {
	if s.CapacityIsGuess() {
		return s.metric.Target
	}
	return math.MaxInt64
}

// isFullUnderTarget reports whether the given capacity has pods turn load away before the target asks for more of them.
func (s *Scenario) isFullUnderTarget() bool {
	return s.capacitySource == CapacityGiven && s.policy.Objective == nil && s.model.Capacity+slack < s.perPod(s.metric.Target)
}

func (s *Scenario) capacityNotes() []string {
	used := strconv.FormatFloat(s.model.Capacity, 'f', -1, 64)
	if s.isFullUnderTarget() {
		return []string{fmt.Sprintf("The capacity of %s is below the target of %.6g for each pod, so pods are full before any is added.",
			used, s.perPod(s.metric.Target))}
	}
	switch s.capacitySource {
	case CapacityGuess:
		return []string{fmt.Sprintf("A pod's capacity is a guess from the manifest. Measure it and give --capacity; this run used --capacity %s.", used)}
	case CapacityEstimate:
		return []string{"A pod's capacity is an estimate: the mean load that pods carried in the busiest 1% of this history. " +
			"It does not show that they served it well. Confirm it with a load test; this run used --capacity " + used + "."}
	}
	return nil
}
