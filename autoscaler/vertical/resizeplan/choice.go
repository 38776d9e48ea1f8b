package resizeplan

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/size"
)

// The reasons of Plan.Unknown. The first two are faults, and the others pass by themselves.
const (
	UsageUnavailable = "UsageUnavailable"
	NoUsage          = "NoUsage"
	LoadingHistory   = "LoadingHistory"
	TooLittleHistory = "TooLittleHistory"
	NoRecentUsage    = "NoRecentUsage"
	NewTemplate      = "NewTemplate"
)

// scrapedWithin is how long a pod may run before its series must have reached Prometheus.
const scrapedWithin = 15 * time.Minute

func sizeOf(a podsize.Amounts) size.Size {
	return size.Size{CPU: float64(a[podsize.CPU]) / 1000, Memory: float64(a[podsize.Memory])}
}

func amountsOf(s size.Size) podsize.Amounts { return podsize.FromList(s.Requests()) }

func scaled(a podsize.Amounts, factor float64) podsize.Amounts {
	for _, r := range podsize.Resources {
		a[r] = r.RoundUp(float64(a[r]) * factor)
	}
	return a
}

func larger(a, b podsize.Amounts) podsize.Amounts {
	return podsize.Amounts{max(a[podsize.CPU], b[podsize.CPU]), max(a[podsize.Memory], b[podsize.Memory])}
}

func (c *container) byUse() (flags podsize.Flags) {
	for _, r := range podsize.Resources {
		flags[r] = c.policy.Sized[r] && c.policy.PerNode[r] == nil
	}
	return flags
}

// headroom is what a request has over the sizing rule's choice.
func (p *planner) headroom() float64 {
	if p.History.Guaranteed {
		return podsize.LimitHeadroom
	}
	return 1
}

// asChoice returns the largest choice that gives no more than some requests.
func (p *planner) asChoice(requests podsize.Amounts) podsize.Amounts {
	for _, r := range podsize.Resources {
		requests[r] = int64(float64(requests[r])/p.headroom()) / r.Unit() * r.Unit()
	}
	return requests
}

// choose steps the sizing rule. Without current usage the last choice stays, if there is one.
func (p *planner) choose(c *container) (reason string) {
	last, history, isFixed := podsize.AmountsOf(c.choice.Requests), c.usage.History, !p.Policy.ResizesInPlace()
	state := size.State{Since: c.choice.Since.Time}
	if !c.choice.Fixed || c.isNew {
		state.Size = sizeOf(last)
	}
	isFirst := state.Size == size.Size{}
	var least podsize.Amounts
	for _, r := range podsize.Resources {
		least[r] = c.leastRequest(c.newest(), r)
	}
	switch {
	case c.isNew:
		state.Grow(history, p.Now)
	case !history.IsCurrent(p.Now):
		return state.Step(history, p.Now).Reason
	case isFixed:
		decision := size.Fixed(history)
		state, reason = size.State{Size: decision.Size, Since: p.Now}, decision.Reason
	default:
		decision := state.Step(history, p.Now)
		reason, c.wanted = decision.Reason, scaled(amountsOf(decision.Wanted), p.headroom())
	}
	next := amountsOf(state.Size)
	if !c.isNew && c.known.FirstSize == (v1alpha1.Amounts{}) {
		c.known.FirstSize = amountsOf(size.Fixed(history).Size).API()
	}
	if isFirst && !isFixed {
		least = larger(least, amountsOf(sizeOf(c.largestRequests()).StepBelow()))
	}
	// The way down from a floor is by the usual steps.
	if !isFixed {
		next = larger(next, p.asChoice(least))
	}
	if next != last || isFixed != c.choice.Fixed || c.choice.Since.After(p.Now) {
		c.choice = v1alpha1.SizeChoice{Container: c.name, Requests: next.API(), Since: metav1.NewTime(p.Now), Fixed: isFixed}
	}
	return reason
}

// largestRequests is where the first step starts from.
func (c *container) largestRequests() (requests podsize.Amounts) {
	if len(c.members) == 0 {
		return c.newest().Requests
	}
	for _, m := range c.members {
		if c.isAbout(m.template) {
			requests = larger(requests, m.has().Requests)
		}
	}
	return requests
}

func (p *planner) whyUnknown(c *container, shortfall string) Finding {
	hasRunLong := func(m member) bool { return m.pod.IsReady() && p.Now.Sub(m.pod.ReadySince()) > scrapedWithin }
	// Whether series arrive does not depend on whose they are.
	history := p.Usage.Containers[c.name].History
	switch isStale := history.IsStale(p.Now); {
	case isStale && slices.ContainsFunc(c.members, hasRunLong):
		return Finding{NoUsage, "its pods run, but Prometheus has no usage from the last 15 minutes"}
	case c.isNew:
		return Finding{NewTemplate, "its image or its size is new, so it gets no less than its template until these pods have a day of history"}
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
