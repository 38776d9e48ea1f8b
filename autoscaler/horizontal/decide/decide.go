package decide

import "time"

// Observation is the state of a workload and its metrics at one time.
type Observation struct {
	// Replicas is the target's spec.replicas.
	Replicas int32
	// Readings has one entry for each of the policy's metrics. It may be nil where Stepper.NeedsMetrics is false.
	Readings []Reading

	// Startup is how long a new pod takes to serve. It is for an objective or an event.
	Startup time.Duration

	// The rest is for an objective. Ready is how many pods serve.
	Ready int32
	// DryRun is true if something else sets the count.
	DryRun bool
	// Template changes when a rollout starts and when it ends. It is empty if it is not known.
	Template string
	// LoadingHistory is true until the model has been given what history there is.
	LoadingHistory bool
	// Source is a digest of the query and the backend behind the objective's metric, or empty if they are unknown.
	// Loads that were read from different sources are not comparable.
	Source string
	// Window is the longest range in that query. It is zero for a gauge, or if the query is unknown.
	Window time.Duration

	forecast Forecast
	event    EventFloor
}

// Reason names a rule that changed the count on its way from proposal to decision.
type Reason uint8

// The reasons, in the order in which they can apply.
const (
	ScalingDisabled Reason = iota
	MetricsFailing
	Fallback
	ScaleUpStabilized
	ScaleDownStabilized
	Settling
	ScaleUpLimit
	ScaleDownLimit
	Cooldown
	Event
	TooManyReplicas
	TooFewReplicas
	ScaleDownHeld
	Contested
)

var reasonNames = [...]string{
	"ScalingDisabled", "MetricsFailing", "Fallback", "ScaleUpStabilized", "ScaleDownStabilized", "Settling",
	"ScaleUpLimit", "ScaleDownLimit", "Cooldown", "Event", "TooManyReplicas", "TooFewReplicas", "ScaleDownHeld", "Contested",
}

func (r Reason) String() string { return reasonNames[r] }

// Adjustment is a rule that applied, and the count after it.
type Adjustment struct {
	Reason   Reason
	Replicas int32
}

// Decision is a replica count and how it came about.
type Decision struct {
	Time             time.Time
	Current, Desired int32
	Limits           Limits
	// Proposals has one entry for each metric, or is nil if the metrics played no part.
	Proposals []Proposal
	// Winner is the index of the largest proposal and Failed that of the first failed one; -1 for none.
	Winner, Failed int
	// Proposed is the largest proposal, or the fallback's floor, before windows and policies.
	Proposed       int32
	FallbackActive bool
	// LoadIsWaiting is true if a metric asks for pods while the workload is at a zero set by hand.
	LoadIsWaiting bool
	// IsContested is true while something else keeps overwriting this autoscaler's steps.
	IsContested bool
	// Hold is set while a metric's series keep the count from falling, whether or not it would.
	Hold Hold
	// ScaleDownAt is when a held scale-down will start if nothing changes; zero if none is held.
	ScaleDownAt time.Time
	// ZeroAt is when zero.cooldown ends; zero unless the workload has pods and is idle.
	ZeroAt time.Time

	// Forecast is empty without an objective.
	Forecast Forecast
	Event    EventFloor

	recommends  bool
	adjustments [9]Adjustment
	adjusted    int
}

// Adjustments returns what changed the count after the proposals, in order.
func (d *Decision) Adjustments() []Adjustment { return d.adjustments[:d.adjusted] }

// Has reports whether a rule applied.
func (d *Decision) Has(reason Reason) bool {
	for _, a := range d.Adjustments() {
		if a.Reason == reason {
			return true
		}
	}
	return false
}

func (d *Decision) set(reason Reason, replicas int32) {
	d.adjustments[d.adjusted] = Adjustment{reason, replicas}
	d.adjusted++
	d.Desired = replicas
}

// adjust moves the count, and notes the reason if that changes it.
func (d *Decision) adjust(reason Reason, replicas int32) {
	if replicas != d.Desired {
		d.set(reason, replicas)
	}
}

// isStopped reports whether the workload is at a zero that is not this autoscaler's to end.
func (p *Policy) isStopped(replicas int32, h *history) bool {
	return replicas == 0 && !h.scaledToZero && !p.wakeAlways
}

func (p *Policy) needsMetrics(limits Limits, replicas int32, h *history) bool {
	if p.isStopped(replicas, h) {
		return p.seesDemandAtZero()
	}
	return limits.Min <= replicas && replicas <= limits.Max
}

// decide returns the count that the workload should have now. It changes none of its arguments.
func decide(p *Policy, o Observation, h *history, now time.Time) Decision {
	at := now.UnixNano()
	d := Decision{Time: now, Current: o.Replicas, Desired: o.Replicas, Limits: p.LimitsAt(now), Winner: -1, Failed: -1}
	d.Forecast, d.Event = o.forecast, o.event
	switch {
	case p.isStopped(d.Current, h):
		p.stayStopped(&d, o.Readings)
	case p.needsMetrics(d.Limits, d.Current, h):
		p.followMetrics(&d, o.Readings, h, at)
	default:
		d.keepInBounds()
	}
	// Against another manager, write no more often than the stock controller would.
	d.IsContested = h.contested(d.Current, at)
	if _, recent := h.recentStep(at); recent && d.IsContested {
		d.adjust(Contested, d.Current)
	}
	return d
}

func (d *Decision) keepInBounds() {
	d.applyEvent()
	d.adjust(TooManyReplicas, min(d.Desired, d.Limits.Max))
	d.adjust(TooFewReplicas, max(d.Desired, d.Limits.Min))
}

func (p *Policy) followMetrics(d *Decision, readings []Reading, h *history, now instant) {
	p.combine(d, readings)
	var isPartial bool
	d.Hold, isPartial = holdOf(readings)
	var floor int32
	if d.Failed >= 0 {
		d.FallbackActive = p.fallbackDue(h, now)
		if d.FallbackActive {
			floor = p.fallback.Replicas
		}
		// The metric that failed may be the one that needs these replicas.
		if (d.Winner < 0 || d.Proposed < d.Current) && floor <= d.Current {
			d.set(MetricsFailing, d.Current)
			d.keepInBounds()
			return
		}
	}
	// A partial reading counts towards the scale-down window no more than a failed one.
	if isPartial && max(d.Proposed, floor) < d.Current {
		d.set(ScaleDownHeld, d.Current)
		d.keepInBounds()
		return
	}
	d.recommends, d.Desired = true, d.Proposed
	if d.Proposed >= d.Current || d.Failed < 0 {
		p.stabilize(d, h, now)
		p.settle(d, h, now)
	}
	d.adjust(Fallback, max(d.Desired, floor))
	d.Proposed = max(d.Proposed, floor)
	p.limitRate(d, h, now)
	p.coolDown(d, h, now)
	d.keepInBounds()
	if d.Hold.IsSet() {
		d.adjust(ScaleDownHeld, max(d.Desired, d.Current))
		return
	}
	if d.Desired == d.Current && max(d.Proposed, d.Limits.Min, d.Event.Replicas) < d.Current {
		d.ScaleDownAt = p.nextScaleDown(d, h, now)
	}
	d.noteCooldownsEnd()
}

// combine gets a proposal from each metric. The largest wins, and the first on a tie.
func (p *Policy) combine(d *Decision, readings []Reading) {
	d.Proposals = make([]Proposal, len(p.Metrics))
	for i := range p.Metrics {
		switch m := &p.Metrics[i]; {
		case m.IsLatency():
			d.Proposals[i] = proposeForLatency(&d.Forecast, &readings[i], d.Current)
		case m.IsOfObjective:
			d.Proposals[i] = p.proposeForQueue(&d.Forecast, readings, i)
		// Any pods left at zero are on their way out, though a StatefulSet marks only one at a time.
		case d.Current == 0 && m.PerPod():
			d.Proposals[i] = Proposal{Err: errNoPods}
		default:
			d.Proposals[i] = p.propose(m, &readings[i], d.Current)
		}
	}
	if d.Limits.Min == 0 || d.Current == 0 {
		p.applyActivation(d.Proposals)
	}
	switch {
	case p.Objective == nil:
	// Activation does not stop a forecast from waking a workload ahead of its load.
	case d.Proposals[p.Objective.Metric].basis == belowActivation && !p.expectsActivity(&d.Forecast):
	case p.HasQueueObjective():
		p.applyQueue(d)
	default:
		p.applyObjective(d, readings)
	}
	if p.HasLatencyObjective() {
		p.applyLatency(d)
	}
	for i := range p.Metrics {
		d.Proposals[i].Sent, d.Proposals[i].Default = readings[i].Sent, readings[i].Default
		switch proposal := &d.Proposals[i]; {
		case proposal.Err == nil:
			if d.Winner < 0 || proposal.Replicas > d.Proposed {
				d.Winner, d.Proposed = i, proposal.Replicas
			}
		// With no pods a per-pod metric has nothing to read; that is no outage.
		case d.Failed < 0 && (d.Current > 0 || !p.Metrics[i].PerPod()):
			d.Failed = i
		}
	}
}

func (p *Policy) fallbackDue(h *history, now instant) bool {
	if p.fallback == nil {
		return false
	}
	if h.failingSince == 0 {
		return p.fallback.After.Duration == 0
	}
	return now-h.failingSince >= int64(p.fallback.After.Duration)
}
