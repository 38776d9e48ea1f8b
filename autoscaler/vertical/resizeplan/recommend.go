package resizeplan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/size"
)

// containerNames goes by the pods. With none, as between a CronJob's runs, it goes by the past.
func (p *planner) containerNames() []string {
	names := sets.New[string]()
	pods := p.live
	if len(pods) == 0 {
		pods = p.Workload.Pods
	}
	for _, pod := range pods {
		for _, c := range pod.Spec {
			names.Insert(c.Name)
		}
	}
	if len(pods) > 0 {
		p.findWrongContainer(names)
		return sets.List(names)
	}
	for _, last := range p.Last.Recommendations {
		names.Insert(last.Container)
	}
	for _, kill := range p.History.OOMKills {
		names.Insert(kill.Container)
	}
	if names.Len() == 0 {
		return slices.Sorted(maps.Keys(p.Usage.Containers))
	}
	return sets.List(names)
}

func (p *planner) findWrongContainer(names sets.Set[string]) {
	if wrong := slices.DeleteFunc(p.Policy.Named(), names.Has); len(wrong) > 0 {
		message := "spec.containers names %s, but the pods have %s"
		p.WrongContainer = Finding{"UnknownContainer", fmt.Sprintf(message, strings.Join(wrong, ", "), strings.Join(sets.List(names), ", "))}
	}
}

// recommend brings each container's history up to date, and then says what size it should have.
func (p *planner) recommend(names []string) {
	if len(p.live) > 0 {
		p.History.Guaranteed = p.live[0].Spec.IsGuaranteed()
	}
	stored := p.History
	p.History.Containers, p.History.Choices, p.History.OOMKills = nil, nil, nil
	for _, name := range names {
		c := storedContainer(name, p.Policy, &stored, p.Now)
		if c.policy.Sized == (podsize.Flags{}) {
			continue
		}
		c.members, c.isBlind = p.membersOf(name, p.live), p.Usage.IsBlind
		neighbours := p.findNeighbours(c)
		p.followTemplates(c)
		p.takeUsage(c)
		if ended := p.Workload.Events.Ended(p.Now); len(ended) > 0 {
			c.usage.History = c.usage.Levelled(ended.Covers)
		}
		p.followKills(c)
		p.followPressure(c)
		why := append(p.advise(c), neighbours...)
		p.findExhaustion(c)
		p.containers = append(p.containers, c)
		p.store(c, why)
	}
	if len(names) == 0 {
		p.noteUnknown("", Finding{TooLittleHistory, "the target has no pods, and no usage was found"})
	}
}

func (p *planner) store(c *container, why reasons) {
	p.History.Containers = append(p.History.Containers, c.known)
	if c.choice.Requests != (v1alpha1.Amounts{}) {
		p.History.Choices = append(p.History.Choices, c.choice)
	}
	if p.Now.Sub(c.kill.SeenUntil.Time) <= size.Window {
		p.History.OOMKills = append(p.History.OOMKills, c.kill)
	}
	p.Recommendations = append(p.Recommendations, v1alpha1.ContainerRecommendation{
		Container: c.name, Requests: c.requests.API(), Reason: strings.Join(why, "; "), Pods: p.listedPods(c),
		GrowOnly: c.growOnly.Names(), Contested: c.contested.Names(), ScaledOn: c.scaledOn.Names(),
	})
}

// reasons say how a recommendation came about.
type reasons []string

func (r *reasons) add(format string, args ...any) { *r = append(*r, fmt.Sprintf(format, args...)) }

// advise sets the container's requests.
func (p *planner) advise(c *container) (why reasons) {
	if c.byUse() != (podsize.Flags{}) {
		p.adviseByUse(c, &why)
	}
	for _, r := range podsize.Resources {
		if c.policy.PerNode[r] != nil {
			c.requests[r] = c.policy.ForNodes(r, p.History.Nodes)
			why.add("%s is for %d nodes", r, p.History.Nodes)
		}
		if c.policy.Sized[r] {
			chosen := c.requests[r]
			p.keepWithinCeiling(c, r, &why)
			p.keepAboveFloors(c, r, &why)
			if bound := c.stepBound(r); bound != "" && c.requests[r] == chosen {
				why.add("%s is above what its use calls for, since it shrinks by %s", r, bound)
			}
		}
	}
	if e := p.Workload.Events.On(p.Now, event.Margin); e != nil {
		c.growOnly = c.policy.Sized
		why.add("nothing is lowered until the event %s ends", e.Name)
	}
	p.findOwnSizes(c)
	if len(c.known.PodsDiffer) > 0 {
		why.add("this is for the busiest pods, and those that steadily use less have their own size")
	}
	return why
}

// stepBound names the bound on shrinking if that, and no floor, keeps a request above what use calls for.
func (c *container) stepBound(r podsize.Resource) string {
	if !c.byUse()[r] || c.wanted[r] == 0 || c.growOnly[r] || c.contested[r] {
		return ""
	}
	goal := c.wanted
	goal[r] = max(goal[r], c.leastRequest(c.newest(), r), c.policy.Min[r])
	cpu, memory := sizeOf(c.requests).StepsLeft(sizeOf(goal))
	if r == podsize.CPU {
		return cpu
	}
	return memory
}

func (p *planner) adviseByUse(c *container, why *reasons) {
	reason := p.choose(c)
	isCurrent := !c.isNew && c.usage.IsCurrent(p.Now)
	if !isCurrent {
		unknown := p.whyUnknown(c, reason)
		c.isBlind = c.isBlind || p.Usage.Err != nil || (unknown.Reason == NoUsage && !p.Usage.Loading)
		reason = p.noteUnknown(c.name, unknown)
	}
	why.add("%s", reason)
	if isCurrent && p.Now.Sub(c.usageSince) < size.Window {
		why.add("use before %s was another template's", c.usageSince.UTC().Format("Jan 2"))
	}
	if len(p.Usage.Doubtful) > 0 {
		why.add("pods that could be another workload's are left out, such as %s", p.Usage.Doubtful[0])
	}
	chosen := scaled(podsize.AmountsOf(c.choice.Requests), p.headroom())
	if p.History.Guaranteed && chosen != (podsize.Amounts{}) {
		why.add("%.0f%% more, since the requests are limits too", 100*(p.headroom()-1))
	}
	for r, byUse := range c.byUse() {
		if byUse {
			c.requests[r], c.growOnly[r] = chosen[r], !isCurrent
		}
	}
}

func (p *planner) keepWithinCeiling(c *container, r podsize.Resource, why *reasons) {
	wanted, ceiling := c.requests[r], c.ceiling(c.newest())[r]
	if ceiling == 0 || wanted <= ceiling {
		return
	}
	c.requests[r] = ceiling
	if c.policy.Max[r] > 0 {
		why.add("%s is cut to maxAllowed", r)
	} else {
		why.add("%s is cut to the default ceiling", r)
	}
	// A size on its way down is no need: 8Gi less one step is 6554Mi, even if 300Mi are used.
	if c.byUse()[r] && c.wanted[r] > 0 {
		wanted = min(wanted, c.wanted[r])
	}
	if wanted > ceiling {
		p.noteCeiling(c, r, wanted, ceiling)
	}
}

func (p *planner) noteCeiling(c *container, r podsize.Resource, wanted, ceiling int64) {
	needs := fmt.Sprintf("container %s needs %s of %s", c.name, r.Quantity(wanted), r)
	if c.byUse()[r] && !c.isNew && !c.usage.IsCurrent(p.Now) {
		needs = fmt.Sprintf("container %s was last sized for %s of %s", c.name, r.Quantity(wanted), r)
	}
	if c.policy.Max[r] > 0 {
		p.Limited = cmp.Or(p.Limited, Finding{string(podsize.MaxAllowed), needs + ", which is above maxAllowed"})
		return
	}
	needs += fmt.Sprintf(", which is above the default ceiling of %s", r.Quantity(ceiling))
	p.Limited = cmp.Or(p.Limited, Finding{string(podsize.DefaultCeiling), needs + "; raise its template or set maxAllowed"})
	if r == podsize.Memory {
		p.Exhausted = cmp.Or(p.Exhausted, Finding{SuspectedLeak, needs + "; it may have a memory leak. If it needs more, raise its template or maxAllowed"})
	}
}

// keepAboveFloors makes the recommendation say what the newest template's pods get, and not only what their use calls for.
func (p *planner) keepAboveFloors(c *container, r podsize.Resource, why *reasons) {
	t, ceiling := c.newest(), c.ceiling(c.newest())[r]
	raise := func(least int64, format string, args ...any) bool {
		least = within(least, ceiling)
		if least <= c.requests[r] {
			return false
		}
		// A floor alone is no reason to shrink a pod that has more.
		c.growOnly[r] = c.growOnly[r] || c.requests[r] == 0
		if c.requests[r] = least; format != "" {
			why.add(format, args...)
		}
		return true
	}
	if c.wasShort(r, requestKeptFor) {
		c.requests[r], c.growOnly[r] = max(c.requests[r], within(t.Requests[r], ceiling)), true
		why.add("%s is no less than the template's, since a pod was short of it lately", r)
	}
	raise(c.leastRequest(t, r), "")
	if r == podsize.Memory {
		raise(afterKill(r.Amount(&c.kill.Memory)), "memory is raised for an OOM kill at %s on %s", &c.kill.Memory, c.kill.Time.UTC().Format("Jan 2"))
	}
	if c.requests[r] == 0 {
		c.growOnly[r] = false
		return
	}
	raise(c.policy.Min[r], "%s is raised to minAllowed", r)
	if !p.History.Guaranteed || c.contested[r] {
		return
	}
	byUse := r.Quantity(c.requests[r])
	if raise(c.leastLimit(t, r), "%s is kept, since it is the limit too (by use alone %s)", r, byUse) && !c.isNew {
		p.Limited = cmp.Or(p.Limited, Finding{string(podsize.KeptLimit), c.whyKept(r)})
	}
	if whole := podsize.WholeCores(t.Limits[r]); r == podsize.CPU && whole > 0 && whole == t.Limits[r] {
		raise(podsize.WholeCores(c.requests[r]), "cpu is in whole cores, as the template's is")
	}
}

// whyKept is for a Guaranteed pod, whose request cannot fall without its limit.
func (c *container) whyKept(r podsize.Resource) string {
	opening := fmt.Sprintf("the %s request of container %s is not lowered, in new pods either, since it is a Guaranteed pod's limit too", r, c.name)
	switch {
	case c.scaledOn[r]:
		return opening + ", and its use sets the replica count"
	case c.policy.Limits != v1alpha1.LimitsProportional:
		return opening + "; limits: Proportional allows that"
	case c.leastLimit(c.newest(), r) < c.newest().Limits[r]:
		return opening + ", which stays at a quarter of the template's or more"
	}
	return opening + ", and a pod was short of it lately or its use cannot be read"
}

func (p *planner) findNeighbours(c *container) (why reasons) {
	for _, n := range p.Workload.Neighbours {
		for _, r := range podsize.Resources {
			sized := c.policy.Sized[r]
			c.scaledOn[r] = c.scaledOn[r] || (sized && n.ScalesOn.For(c.name)[r])
			if sized && !c.contested[r] && n.Contests.For(c.name)[r] {
				c.contested[r] = true
				why.add("%s is left to %s %s", r, n.Kind, n.Name)
				message := fmt.Sprintf("the %s of container %s is left as it is, since %s %s depends on that request", r, c.name, n.Kind, n.Name)
				p.Contested = cmp.Or(p.Contested, Finding{n.Kind, message})
			}
		}
	}
	return why
}
