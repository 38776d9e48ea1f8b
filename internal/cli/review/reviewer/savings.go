package reviewer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/internal/cli/audit"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
	"github.com/bellows-k8s/bellows/internal/cli/rightsize"
)

const (
	gibibyte    = 1 << 30
	hoursAMonth = 730
)

// findSavings counts the pods that an objective saves at their present size, and a smaller size only for those that are left.
// With 10 pods of 2 cores becoming 6 of 1.5, that is 4 × 2 + 6 × 0.5 = 11 cores.
func (r *reviewer) findSavings(ctx context.Context, w *workload) {
	if why := w.subject.whyNotInCharge(); why != "" {
		w.lacks("%s", why)
	}
	if w.pod != nil {
		cores, gib := replay.RequestsOf(w.pod)
		w.Requests = &Requests{Present: Size{cores, gib}}
	}
	var spec *v1alpha1.AutoscalerSpec
	var savedPods float64
	if r.prefersLatency(w) {
		spec, savedPods = w.tryLatency(ctx)
	} else if len(w.Missing) == 0 {
		spec, savedPods = w.tryObjective(ctx, r.options.MaxUnserved)
	}
	if spec == nil {
		spec = r.offerQueue(ctx, w)
	}
	podsLeft, growth := float64(w.podsNow), 1.0
	switch {
	// What pods would use under an objective that was not replayed is not known.
	case spec != nil && (w.Objective == nil || w.Queue != nil):
		r.recommendRequests(w, 1)
		w.Manifest = w.manifest(spec, false)
		return
	case spec != nil:
		podsLeft, growth = w.Objective.MeanReplicas, w.loadGrowth()
	case w.Ran != nil:
		podsLeft = w.Ran.MeanReplicas
	}
	resizes := w.subject.sizes && r.recommendRequests(w, growth) && isWorthResizing(w.Requests)
	if spec != nil || resizes {
		w.Manifest = w.manifest(spec, resizes)
	}
	if savedPods > 0 || resizes {
		r.addUpSavings(w, savedPods, podsLeft, resizes)
	}
}

// sizeUnscaled is all of the review of a workload that has no autoscaler.
func (r *reviewer) sizeUnscaled(w *workload) {
	sized := r.sizes[w.subject.key()]
	w.Requests = &Requests{}
	for _, c := range sized.Containers {
		w.Requests.Present.CPUCores += c.Requested.CPUCores / float64(sized.Pods)
		w.Requests.Present.MemoryGiB += c.Requested.MemoryBytes / float64(sized.Pods) / gibibyte
	}
	switch isSized := r.recommendRequests(w, 1); {
	case isSized && isWorthResizing(w.Requests):
		r.addUpSavings(w, 0, float64(sized.Pods), true)
		w.Manifest = w.manifest(nil, true)
	case !isSized && !slices.ContainsFunc(w.subject.neighbours.Sizers, audit.Sizer.Acts):
		w.Missing, w.Notes = []string{"its requests are not sized: " + r.whyNotSized(w)}, nil
	}
}

func (r *reviewer) addUpSavings(w *workload, savedPods, podsLeft float64, resizes bool) {
	var present, freed Size
	if w.Requests != nil {
		present = w.Requests.Present
	}
	if resizes {
		freed.CPUCores = present.CPUCores - w.Requests.Recommended.CPUCores
		freed.MemoryGiB = present.MemoryGiB - w.Requests.Recommended.MemoryGiB
	}
	w.Savings = &Savings{FromObjective: r.amounts(savedPods, present), FromRequests: r.amounts(podsLeft, freed)}
	w.Savings.FromObjective.ReplicaHoursPerDay = 24 * savedPods
	w.Savings.Amounts = w.Savings.FromObjective.plus(w.Savings.FromRequests)
}

func (r *reviewer) amounts(pods float64, each Size) Amounts {
	a := Amounts{Size: Size{CPUCores: pods * each.CPUCores, MemoryGiB: pods * each.MemoryGiB}}
	if prices := r.options.Prices; prices != (Prices{}) {
		a.MoneyPerMonth = new(hoursAMonth * (a.CPUCores*prices.CoreHour + a.MemoryGiB*prices.GiBHour))
	}
	return a
}

func isWorthResizing(r *Requests) bool {
	differs := func(present, recommended float64) bool { return math.Abs(present-recommended) > leastSaving*present }
	return differs(r.Present.CPUCores, r.Recommended.CPUCores) || differs(r.Present.MemoryGiB, r.Recommended.MemoryGiB)
}

func isSized(c rightsize.Container) bool { return c.Recommendation != nil }

// whyNotSized is empty if the pods' past use is known.
func (r *reviewer) whyNotSized(w *workload) string {
	switch sized := r.sizes[w.subject.key()]; {
	case r.options.History == nil:
		return r.options.NoHistory
	case sized.HasPodResources || (w.pod != nil && w.pod.Resources != nil):
		return "they are set for the whole pod"
	case r.sizesErr != nil || sized.Failure != nil:
		return oneLine(cmp.Or(r.sizesErr, sized.Failure))
	case !slices.ContainsFunc(sized.Containers, isSized):
		return "Prometheus has less than a day of its containers' CPU and memory"
	}
	return ""
}

// recommendRequests sets Requests.Recommended for pods that carry growth times the load that they did, and reports whether it could.
func (r *reviewer) recommendRequests(w *workload, growth float64) bool {
	sizers := w.subject.neighbours.Sizers
	if w.Requests == nil {
		return false
	}
	if i := slices.IndexFunc(sizers, audit.Sizer.Acts); i >= 0 {
		w.note("Its requests are left to %s %s.", sizers[i].Kind, sizers[i].Name)
		return false
	}
	if why := r.whyNotSized(w); why != "" {
		w.note("Its requests are not sized: %s.", why)
		return false
	}
	size := w.Requests.Present
	for _, c := range r.sizes[w.subject.key()].Containers {
		if isSized(c) {
			change := w.changeOf(c, growth)
			size.CPUCores, size.MemoryGiB = size.CPUCores+change.CPUCores, size.MemoryGiB+change.MemoryBytes/gibibyte
		}
	}
	w.Requests.Recommended = &size
	w.Notes = append(w.Notes, w.lowLimits...)
	return true
}

// changeOf returns how much more a container would request, on average over the pods.
func (w *workload) changeOf(c rightsize.Container, growth float64) rightsize.Amounts {
	// All of a container's CPU is taken to follow its load, which overstates what it needs.
	need := rightsize.Amounts{CPUCores: growth * c.Need.CPUCores, MemoryBytes: w.memoryAt(c, growth)}
	change, present := w.requestFor(c, need), c.Request
	if growth > 1 {
		w.floors = append(w.floors, floorOf(c, need))
	}
	if needed := need.MemoryBytes; c.Limit.MemoryBytes > 0 && needed > c.Limit.MemoryBytes {
		w.lowLimits = append(w.lowLimits, fmt.Sprintf("Raise the memory limit of %s first: it would need %.3g GiB, and may have %.3g.",
			c.Name, needed/gibibyte, c.Limit.MemoryBytes/gibibyte))
	}
	if pods := float64(c.Pods); !w.IsScaled() && pods > 0 {
		present = rightsize.Amounts{CPUCores: c.Requested.CPUCores / pods, MemoryBytes: c.Requested.MemoryBytes / pods}
		for _, own := range c.OwnSizes {
			change.CPUCores -= (c.Recommendation.CPUCores - own.CPUCores) / pods
			change.MemoryBytes -= (c.Recommendation.MemoryBytes - own.MemoryBytes) / pods
		}
	}
	return rightsize.Amounts{CPUCores: change.CPUCores - present.CPUCores, MemoryBytes: change.MemoryBytes - present.MemoryBytes}
}

func floorOf(c rightsize.Container, need rightsize.Amounts) v1alpha1.ContainerPolicy {
	policy := v1alpha1.ContainerPolicy{Name: c.Name}
	if !c.CPUIsKept && need.CPUCores > 0 {
		policy.MinAllowed.CPU = podsize.CPU.Quantity(podsize.CPU.RoundUp(1000 * need.CPUCores))
	}
	if !c.MemoryIsKept && need.MemoryBytes > c.Need.MemoryBytes {
		policy.MinAllowed.Memory = podsize.Memory.Quantity(podsize.Memory.RoundUp(need.MemoryBytes))
	}
	return policy
}

// requestFor returns the requests that a Resizer with the default settings would give for a need.
func (w *workload) requestFor(c rightsize.Container, need rightsize.Amounts) rightsize.Amounts {
	request := rightsize.Amounts{CPUCores: max(need.CPUCores, c.Least.CPUCores), MemoryBytes: max(need.MemoryBytes, c.Least.MemoryBytes)}
	if request != need {
		w.note("Container %s is not sized by its use alone: %s.", c.Name, c.Reason)
	}
	if c.Restarts != (podsize.Flags{}) {
		w.note("Container %s keeps the requests whose resize would restart it.", c.Name)
	}
	if c.CPUIsKept || c.Restarts[podsize.CPU] {
		request.CPUCores = c.Request.CPUCores
	}
	if c.MemoryIsKept || c.Restarts[podsize.Memory] {
		request.MemoryBytes = c.Request.MemoryBytes
	}
	return request
}
