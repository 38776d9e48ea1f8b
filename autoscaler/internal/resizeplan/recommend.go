package resizeplan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/internal/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/internal/size"
)

// The reasons of Plan.Unknown. The first two are faults, and the others pass by themselves.
const (
	UsageUnavailable = "UsageUnavailable"
	NoUsage          = "NoUsage"
	LoadingHistory   = "LoadingHistory"
	TooLittleHistory = "TooLittleHistory"
	NoRecentUsage    = "NoRecentUsage"
)

// scrapedWithin is how long a pod may run before its series must have reached Prometheus.
const scrapedWithin = 15 * time.Minute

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

func (p *planner) recommend(containers []string) {
	if len(p.live) > 0 {
		p.History.Guaranteed = p.live[0].Spec.IsGuaranteed()
	}
	p.History.Choices = nil
	for _, name := range containers {
		if policy := p.Policy.For(name); policy.Sized != (podsize.Flags{}) {
			p.Recommendations = append(p.Recommendations, p.recommendation(name, &policy))
		}
	}
	if len(containers) == 0 {
		p.noteUnknown("", Finding{TooLittleHistory, "the target has no pods, and no usage was found"})
	}
}

// advice is one container's recommendation while it is being built.
type advice struct {
	requests podsize.Amounts
	growOnly podsize.Flags
	reasons  []string
}

func (a *advice) because(format string, args ...any) {
	a.reasons = append(a.reasons, fmt.Sprintf(format, args...))
}

func (p *planner) recommendation(name string, policy *podsize.ContainerPolicy) v1alpha1.ContainerRecommendation {
	var a advice
	var byUse podsize.Flags
	for _, r := range podsize.Resources {
		byUse[r] = policy.Sized[r] && policy.PerNode[r] == nil
	}
	if byUse != (podsize.Flags{}) {
		p.adviseByUse(&a, name, byUse)
	}
	for _, r := range podsize.Resources {
		if policy.PerNode[r] != nil {
			a.requests[r] = policy.ForNodes(r, p.History.Nodes)
			a.because("%s is for %d nodes", r, p.History.Nodes)
		}
	}
	if policy.Sized[podsize.Memory] {
		a.allowFor(p.killOf(name))
	}
	p.keepWithin(&a, name, policy)
	contested, scaledOn := p.neighboursOf(&a, name, policy.Sized)
	return v1alpha1.ContainerRecommendation{
		Container: name, Requests: a.requests.API(), Reason: strings.Join(a.reasons, "; "),
		GrowOnly: a.growOnly.Names(), Contested: contested.Names(), ScaledOn: scaledOn.Names(),
	}
}

func (p *planner) adviseByUse(a *advice, name string, byUse podsize.Flags) {
	history := p.Usage.Containers[name]
	choice, reason := p.choose(name, history)
	isCurrent := history.IsCurrent(p.Now)
	if !isCurrent {
		reason = p.noteUnknown(name, p.whyUnknown(name, history, reason))
	}
	a.because("%s", reason)
	chosen := podsize.AmountsOf(choice.Requests)
	if chosen != (podsize.Amounts{}) {
		p.History.Choices = append(p.History.Choices, choice)
	}
	headroom := 1.0
	if p.History.Guaranteed && chosen != (podsize.Amounts{}) {
		headroom = podsize.LimitHeadroom
		a.because("%.0f%% more, since the requests are limits too", 100*(headroom-1))
	}
	for _, r := range podsize.Resources {
		if byUse[r] {
			a.requests[r], a.growOnly[r] = r.RoundUp(float64(chosen[r])*headroom), !isCurrent
		}
	}
}

// choose steps the sizing rule. Without current usage it returns the last choice, if there is one.
func (p *planner) choose(name string, history size.History) (_ v1alpha1.SizeChoice, reason string) {
	var last v1alpha1.SizeChoice
	if i := slices.IndexFunc(p.Last.History.Choices, func(c v1alpha1.SizeChoice) bool { return c.Container == name }); i >= 0 {
		last = p.Last.History.Choices[i]
	}
	isFixed := !p.Policy.ResizesInPlace()
	state := size.State{Since: last.Since.Time}
	if amounts := podsize.AmountsOf(last.Requests); !last.Fixed {
		state.Size = size.Size{CPU: float64(amounts[podsize.CPU]) / 1000, Memory: float64(amounts[podsize.Memory])}
	}
	var decision size.Decision
	if isFixed && history.IsCurrent(p.Now) {
		decision, state.Since = size.Fixed(history), p.Now
	} else {
		decision = state.Step(history, p.Now)
	}
	requests := podsize.FromList(decision.Size.Requests())
	isSame := requests == podsize.AmountsOf(last.Requests) && isFixed == last.Fixed
	if !history.IsCurrent(p.Now) || (isSame && !last.Since.After(p.Now)) {
		return last, decision.Reason
	}
	return v1alpha1.SizeChoice{Container: name, Requests: requests.API(), Since: metav1.NewTime(state.Since), Fixed: isFixed}, decision.Reason
}

func (p *planner) whyUnknown(name string, history size.History, shortfall string) Finding {
	hasRunLong := func(pod *podsize.Pod) bool {
		_, has := pod.Spec.Find(name)
		return has && pod.IsReady() && p.Now.Sub(pod.ReadySince) > scrapedWithin
	}
	switch isStale := history.IsStale(p.Now); {
	case isStale && slices.ContainsFunc(p.live, hasRunLong):
		return Finding{NoUsage, "its pods run, but Prometheus has no usage from the last 15 minutes"}
	case isStale && len(history.Memory) > 0 && !history.Batch:
		return Finding{NoRecentUsage, shortfall}
	}
	return Finding{TooLittleHistory, shortfall}
}

// noteUnknown returns the message that applies. What is wrong with the backend comes before what is wrong with one container.
func (p *planner) noteUnknown(container string, found Finding) (message string) {
	switch {
	case p.Usage.Err != nil:
		found, container = Finding{UsageUnavailable, "cannot read usage: " + p.Usage.Err.Error()}, ""
	case p.Usage.Loading:
		found, container = Finding{LoadingHistory, "the usage is being read"}, ""
	}
	if !p.Unknown.IsSet() || (found.Reason == NoUsage && p.Unknown.Reason != NoUsage) {
		p.Unknown = found
		if container != "" {
			p.Unknown.Message = fmt.Sprintf("container %s: %s", container, found.Message)
		}
	}
	return found.Message
}

func (a *advice) allowFor(kill v1alpha1.OOMKill) {
	if kill.Memory.IsZero() {
		return
	}
	least := int64(size.AfterOOM(float64(podsize.Memory.Amount(&kill.Memory))))
	if least > a.requests[podsize.Memory] {
		a.requests[podsize.Memory] = least
		a.because("memory is raised for an OOM kill at %s on %s", &kill.Memory, kill.Time.UTC().Format("Jan 2"))
	}
}

func (p *planner) keepWithin(a *advice, name string, policy *podsize.ContainerPolicy) {
	for r, wanted := range a.requests {
		resource := podsize.Resource(r)
		switch {
		case wanted == 0:
			a.growOnly[r] = false
		case wanted < policy.Min[r]:
			a.requests[r] = policy.Min[r]
			a.because("%s is raised to minAllowed", resource)
		case policy.Max[r] > 0 && wanted > policy.Max[r]:
			a.requests[r] = policy.Max[r]
			a.because("%s is cut to maxAllowed", resource)
			message := fmt.Sprintf("container %s needs %s of %s, which is above maxAllowed", name, resource.Quantity(wanted), resource)
			p.Limited = cmp.Or(p.Limited, Finding{string(podsize.MaxAllowed), message})
		}
	}
}

func (p *planner) neighboursOf(a *advice, name string, sized podsize.Flags) (contested, scaledOn podsize.Flags) {
	for _, n := range p.Workload.Neighbours {
		for _, r := range podsize.Resources {
			scaledOn[r] = scaledOn[r] || (sized[r] && n.ScalesOn.For(name)[r])
			if sized[r] && !contested[r] && n.Contests.For(name)[r] {
				contested[r] = true
				a.because("%s is left to %s %s", r, n.Kind, n.Name)
				message := fmt.Sprintf("the %s of container %s is left as it is, since %s %s depends on that request", r, name, n.Kind, n.Name)
				p.Contested = cmp.Or(p.Contested, Finding{n.Kind, message})
			}
		}
	}
	return contested, scaledOn
}
