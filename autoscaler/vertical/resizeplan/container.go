package resizeplan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/size"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/usage"
)

// reach is how far from its template a container may be taken: to four times its size, and to a quarter of its limit.
const reach = 4

// container is all that is known of one of the workload's containers. A pass and the webhook get a pod's goal from it alike.
type container struct {
	name   string
	now    time.Time
	policy podsize.ContainerPolicy

	// These are stored.
	known     v1alpha1.ContainerHistory
	templates []template
	choice    v1alpha1.SizeChoice
	kill      v1alpha1.OOMKill
	// requests are for the newest template's pods, but for those that have their own.
	requests                      podsize.Amounts
	growOnly, contested, scaledOn podsize.Flags

	// Only a pass has the rest. members are the live pods, newest first.
	members []member
	own     map[types.UID]ownSize
	// usage leaves out what came before usageSince.
	usage      usage.Container
	usageSince time.Time
	// wanted is what current use calls for, which the choice comes down to in steps. It is zero if no step was tried.
	wanted podsize.Amounts
	// isNew is true until the pods of a changed template have enough history.
	isNew bool
	// isBlind is true if throttling would go unseen, and unseen has the pods in which it would.
	isBlind bool
	unseen  sets.Set[types.UID]
}

// storedContainer reads what a status has on a container.
func storedContainer(name string, policy *podsize.Policy, history *v1alpha1.ResizerHistory, now time.Time) *container {
	c := &container{
		name: name, now: now, policy: policy.For(name),
		known:  find(history.Containers, func(known v1alpha1.ContainerHistory) bool { return known.Container == name }),
		choice: find(history.Choices, func(choice v1alpha1.SizeChoice) bool { return choice.Container == name }),
		kill:   find(history.OOMKills, func(kill v1alpha1.OOMKill) bool { return kill.Container == name }),
	}
	c.known.Container, c.kill.Container = name, name
	for _, stored := range c.known.Templates {
		c.templates = append(c.templates, templateOf(stored))
	}
	return c
}

// find returns the zero value if nothing matches.
func find[T any](list []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		found = list[i]
	}
	return found
}

// changes is true for the resources that are the Resizer's to change.
func (c *container) changes() (flags podsize.Flags) {
	for _, r := range podsize.Resources {
		flags[r] = c.policy.Sized[r] && !c.contested[r]
	}
	return flags
}

// ceiling returns the most that a template's pods are given. Zero is no bound.
func (c *container) ceiling(t template) (ceiling podsize.Amounts) {
	first := podsize.AmountsOf(c.known.FirstSize)
	for _, r := range podsize.Resources {
		// A template with no limit may have a token request, which says nothing about what its pods need.
		base := cmp.Or(t.Limits[r], max(t.Requests[r], first[r]))
		if ceiling[r] = c.policy.Max[r]; ceiling[r] == 0 && base > 0 && c.policy.PerNode[r] == nil {
			ceiling[r] = max(reach*base, c.policy.Min[r])
		}
	}
	return ceiling
}

// leastLimit returns the lowest limit that a template's pods may have, kills aside.
func (c *container) leastLimit(t template, r podsize.Resource) int64 {
	wasKilled := r == podsize.Memory && (!c.kill.Memory.IsZero() || len(c.kill.Pods) > 0)
	// Use that sets the replica count must be free to rise, or the autoscaler would not see the load.
	isKept := c.scaledOn[r] || (c.isNew && c.isAbout(t)) || wasKilled || c.wasShort(r, limitKeptFor) || (r == podsize.CPU && c.isBlind)
	switch {
	case c.policy.Limits == v1alpha1.LimitsFixed:
		return 0
	case c.policy.Limits != v1alpha1.LimitsProportional || isKept:
		return t.Limits[r]
	}
	return r.RoundUp(float64(t.Limits[r]) / reach)
}

// leastRequest returns the template's request while that is the safer size, and otherwise zero.
func (c *container) leastRequest(t template, r podsize.Resource) int64 {
	if (c.isNew && c.isAbout(t) && c.policy.PerNode[r] == nil) || c.wasShort(r, requestKeptFor) {
		return t.Requests[r]
	}
	return 0
}

func afterKill(killedWith int64) int64 {
	if killedWith == 0 {
		return 0
	}
	return int64(size.AfterOOM(float64(killedWith)))
}

// memoryAfterKills returns the least request and limit that OOM kills call for in one pod, or zero.
func (c *container) memoryAfterKills(m member, own ownSize) int64 {
	var killedWith int64
	last := c.killOf(m.pod)
	if last != nil {
		killedWith = podsize.Memory.Amount(&last.Memory)
	}
	if c.isAbout(m.template) && !own.has[podsize.Memory] && (last == nil || !last.AfterRaise) {
		killedWith = max(killedWith, podsize.Memory.Amount(&c.kill.Memory))
	}
	return afterKill(killedWith)
}

// goalOf returns what the container should have in one pod.
func (c *container) goalOf(m member, own ownSize) podsize.Goal {
	goal := podsize.Goal{Max: c.ceiling(m.template), Limits: c.policy.Limits}
	for _, r := range podsize.Resources {
		if !c.changes()[r] {
			continue
		}
		request, growOnly := c.requests[r], c.growOnly[r]
		switch {
		case c.policy.PerNode[r] != nil:
		case !c.isAbout(m.template):
			request = 0
		case own.has[r]:
			request = own.requests[r]
		}
		least := c.leastRequest(m.template, r)
		goal.LeastLimits[r] = c.leastLimit(m.template, r)
		if r == podsize.CPU && goal.LeastLimits[r] > 0 && c.unseen.Has(m.pod.UID) {
			goal.LeastLimits[r] = m.template.Limits[r]
		}
		if r == podsize.Memory {
			raised := within(c.memoryAfterKills(m, own), goal.Max[r])
			least, goal.NoSpare[r], goal.KeepLimit[r] = max(least, raised), raised > 0, !c.policy.AllowLowerMemoryLimit
			if c.policy.Limits != v1alpha1.LimitsFixed {
				goal.LeastLimits[r] = max(goal.LeastLimits[r], raised)
			}
			if last := c.killOf(m.pod); last != nil && last.AfterRaise {
				request = 0
			}
		}
		goal.GrowOnly[r] = growOnly || request == 0
		if request = max(request, least); request > 0 {
			goal.Requests[r] = within(max(request, c.policy.Min[r]), goal.Max[r])
		}
	}
	return goal
}

// within takes a bound of zero for none.
func within(amount, most int64) int64 {
	if most == 0 {
		return amount
	}
	return min(amount, most)
}
