package podsize

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Room is what a namespace and a node allow one pod. The zero value allows anything.
type Room struct {
	Ranges
	// Node is the most that the pod may request.
	Node  Amounts
	Quota Allowance
}

// Range is what LimitRanges allow a container, or a pod in all. Zero is no bound.
type Range struct {
	Min, Max Amounts
	// Ratio is the most that a limit may be, in thousandths of its request.
	Ratio Amounts
}

// Ranges are the bounds of one LimitRange or more.
type Ranges struct{ Container, Pod Range }

// RangesOf trims a LimitRange.
func RangesOf(full *corev1.LimitRange) (ranges Ranges) {
	for _, item := range full.Spec.Limits {
		ratio := item.MaxLimitRequestRatio
		bounds := Range{FromList(item.Min), FromList(item.Max), Amounts{CPU.Amount(ratio.Cpu()), CPU.Amount(ratio.Memory())}}
		switch item.Type {
		case corev1.LimitTypeContainer:
			ranges = ranges.And(Ranges{Container: bounds})
		case corev1.LimitTypePod:
			ranges = ranges.And(Ranges{Pod: bounds})
		}
	}
	return ranges
}

// And returns what both allow.
func (a Ranges) And(b Ranges) Ranges { return Ranges{a.Container.and(b.Container), a.Pod.and(b.Pod)} }

func (a Range) and(b Range) Range {
	for _, r := range Resources {
		a.Min[r] = max(a.Min[r], b.Min[r])
		a.Max[r] = atMost(a.Max[r], b.Max[r])
		a.Ratio[r] = atMost(a.Ratio[r], b.Ratio[r])
	}
	return a
}

// atMost returns the lower of two amounts, where zero is no bound.
func atMost(a, b int64) int64 {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// Allowance is how much a pod's requests and limits may grow. It holds only where Bounded says so.
type Allowance struct {
	Requests, Limits               Amounts
	RequestsBounded, LimitsBounded Flags
	// BarsBestEffort is true if a quota would begin to count a pod that got its first request. It could then reject
	// the pod for want of room, or of a limit or a request in any of its containers.
	BarsBestEffort bool
}

// Spend returns what is left after a pod has grown. What it frees counts only once the quota shows that.
func (a Allowance) Spend(from, to Container) Allowance {
	for _, r := range Resources {
		a.Requests[r] -= max(0, to.Requests[r]-from.Requests[r])
		a.Limits[r] -= max(0, to.Limits[r]-from.Limits[r])
	}
	return a
}

// Sparing returns what is left if some is kept for other pods. A pod may still grow by what it is owed.
func (a Allowance) Sparing(kept, owed Container) Allowance {
	for _, r := range Resources {
		a.Requests[r] = min(a.Requests[r], max(a.Requests[r]-kept.Requests[r], owed.Requests[r]))
		a.Limits[r] = min(a.Limits[r], max(a.Limits[r]-kept.Limits[r], owed.Limits[r]))
	}
	return a
}

// Quota is what is left of one ResourceQuota.
type Quota struct {
	left   Allowance
	scopes []corev1.ScopedResourceSelectorRequirement
}

// QuotaOf trims a ResourceQuota.
func QuotaOf(full *corev1.ResourceQuota) Quota {
	var q Quota
	for _, scope := range full.Spec.Scopes {
		q.scopes = append(q.scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if full.Spec.ScopeSelector != nil {
		q.scopes = append(q.scopes, full.Spec.ScopeSelector.MatchExpressions...)
	}
	leftOf := func(r Resource, names ...corev1.ResourceName) (left int64, bounded bool) {
		left = math.MaxInt64
		for _, name := range names {
			if hard, set := full.Status.Hard[name]; set {
				used := full.Status.Used[name]
				left, bounded = min(left, r.Amount(&hard)-r.Amount(&used)), true
			}
		}
		return left, bounded
	}
	for _, r := range Resources {
		q.left.Requests[r], q.left.RequestsBounded[r] = leftOf(r, r.Name(), "requests."+r.Name())
		q.left.Limits[r], q.left.LimitsBounded[r] = leftOf(r, "limits."+r.Name())
	}
	return q
}

// Scope is what decides which quotas count a pod.
type Scope struct {
	PriorityClass string
	Terminating   bool
}

func (s Scope) matches(requirement corev1.ScopedResourceSelectorRequirement) bool {
	switch requirement.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return s.Terminating
	case corev1.ResourceQuotaScopeNotTerminating:
		return !s.Terminating
	case corev1.ResourceQuotaScopeNotBestEffort:
		return true
	case corev1.ResourceQuotaScopePriorityClass:
		listed := slices.Contains(requirement.Values, s.PriorityClass)
		switch requirement.Operator {
		case corev1.ScopeSelectorOpIn:
			return listed
		case corev1.ScopeSelectorOpNotIn:
			return !listed
		case corev1.ScopeSelectorOpExists:
			return s.PriorityClass != ""
		}
		return s.PriorityClass == ""
	}
	return false
}

// Counts reports whether the quota applies to some pods.
func (q Quota) Counts(scope Scope) bool {
	return !slices.ContainsFunc(q.scopes, func(r corev1.ScopedResourceSelectorRequirement) bool { return !scope.matches(r) })
}

// AllowanceFor returns the least that is left in the quotas that count a pod.
func AllowanceFor(scope Scope, quotas []Quota) (a Allowance) {
	for _, q := range quotas {
		if !q.Counts(scope) {
			continue
		}
		a.BarsBestEffort = a.BarsBestEffort || slices.ContainsFunc(q.scopes, func(r corev1.ScopedResourceSelectorRequirement) bool {
			return r.ScopeName == corev1.ResourceQuotaScopeNotBestEffort
		})
		for _, r := range Resources {
			if q.left.RequestsBounded[r] && (!a.RequestsBounded[r] || q.left.Requests[r] < a.Requests[r]) {
				a.Requests[r], a.RequestsBounded[r] = q.left.Requests[r], true
			}
			if q.left.LimitsBounded[r] && (!a.LimitsBounded[r] || q.left.Limits[r] < a.Limits[r]) {
				a.Limits[r], a.LimitsBounded[r] = q.left.Limits[r], true
			}
		}
	}
	return a
}
