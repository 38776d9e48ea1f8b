// Package latency learns how many requests a second one pod can carry within a latency objective.
// It does no I/O and reads no clock.
//
// It counts requests and misses at each load per pod (levels.go). The capacity is the highest load at which few enough miss.
// Until a higher load has been seen to fail, pods are given a little more than they are known to carry (plan.go).
// Slowness is met with more pods, and teaches nothing unless they end it (slowness.go).
package latency

import (
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/saturation"
)

const (
	// A reading teaches nothing while more than this share of the pods is warming up.
	warmingShare = 0.08
	// Pods are taken to warm up for as long as they took to start, up to longestWarmUp.
	longestWarmUp = 5 * time.Minute
	// Slow pods that finish no request are taken to be stuck, and only after longestStall to be idle.
	longestStall = 30 * time.Minute
)

// Reading is a workload at one time.
type Reading struct {
	// Requests and Misses are totals for each second, averaged over Window.
	Requests, Misses float64
	Window           time.Duration
	// IsPartial is true if they lack some series.
	IsPartial bool
	// Replicas were asked for, and Ready of them serve.
	Replicas, Ready, MaxPods int32
	// Startup is the time until a new pod serves, and WarmUp a further time that the user has stated.
	Startup, WarmUp time.Duration
	// Template changes when a rollout starts and when it ends. It is empty if it is not known.
	Template string

	// Allowed is the share of requests that may miss.
	Allowed float64
	// HasBudget is true while the week's misses leave room to try a higher load.
	HasBudget bool
	// IsPassive is true if something else sets the count, so that nothing can be tried.
	IsPassive bool
}

// State says whether requests are on time, and why not.
type State uint8

// The states.
const (
	// TooFewRequests lasts until some load is known to meet the objective.
	TooFewRequests State = iota
	// OnTime is the normal state.
	OnTime
	// TooFewPods means that the load per pod accounts for the slowness.
	TooFewPods
	// CauseUnknown means that it does not, and that no trial of more pods has ended.
	CauseUnknown
	// SlowDependency means that more pods did not help, though these pods have met the objective before.
	SlowDependency
	// Unattainable means that more pods did not help, and that these pods have not met the objective at any load.
	Unattainable
)

var stateNames = [...]string{"TooFewRequests", "OnTime", "TooFewPods", "CauseUnknown", "SlowDependency", "Unattainable"}

func (s State) String() string { return stateNames[s] }

// IsIncurable reports whether more pods have been found not to help.
func (s State) IsIncurable() bool { return s == SlowDependency || s == Unattainable }

// Basis is what a capacity rests on.
type Basis uint8

// The bases.
const (
	// Unknown goes with a capacity of 0.
	Unknown Basis = iota
	// Earlier means that the capacity is from before a rollout or a change, and has not been seen again.
	Earlier
	// AtLeast means that pods have met the objective at this load, and have not been seen to fail just above it.
	AtLeast
	// Measured means that they have met it below this load, and failed above it.
	Measured
)

var basisNames = [...]string{"Unknown", "Earlier", "AtLeast", "Measured"}

func (b Basis) String() string { return basisNames[b] }

// Verdict is what follows from a reading.
type Verdict struct {
	State State
	Curve Curve
	Basis Basis
	// Good is the highest load per pod that is known to meet the objective, and Bad the lowest that is known not to. Either may be empty.
	Good, Bad Level
	// Planned is the load that a forecast may give each pod, and Target the same with headroom for when there is none.
	// Both are 0 if the count must be held. Probe is a higher load than pods are known to carry that is to be tried, or 0.
	Planned, Target, Probe float64
	// Wanted is the fewest pods to run while requests are slow, and otherwise 0.
	Wanted int32
	// MissShare is the reading's. MayHideDemand is true if the pods may be so full that they do not count all requests.
	MissShare     float64
	MayHideDemand bool
}

// Known is what has been learned. A caller that restarts should keep it.
type Known struct {
	Template string
	// Capacity is in requests a second for one pod, or 0.
	Capacity float64
	// Limit is the most that pods are given on their way back to Capacity, or 0.
	Limit float64
	// Levels are in rising order of load.
	Levels []Level
}

// Learner follows one workload. The zero value is ready for use. It is not safe for concurrent use.
type Learner struct {
	Known
	bounds bounds
	// counts are those in the reading, and warmCounts reach back a warm-up further.
	counts, warmCounts saturation.Counts
	// limitedAt is when Limit last changed, and changedAt when the template did.
	limitedAt, changedAt time.Time

	// excess is how many requests have lately missed beyond the budget.
	excess   float64
	slowness slowness
	// doubted are the readings at a good load since excess was last 0. They teach only if it returns to 0 with no slowness.
	doubted levels
	// debt is the time of budget that has lately been spent beyond the aim, and headroom the share of more pods that follows from it.
	debt, headroom float64

	// lastAt is the time of the last reading, and busyAt that of the last with requests.
	lastAt, busyAt time.Time
	verdict        Verdict
}

// moment is a reading with what follows from the earlier ones.
type moment struct {
	*Reading
	now         time.Time
	lag, warmUp time.Duration
	pods        saturation.PodRange
	// level is the time since the last reading.
	level Level
	// isOwn is true if it is whole and of the present template's pods, and isWarm if those are warm too.
	isOwn, isWarm bool
}

// since also bounds a wait that began before the clock was set back.
func (m *moment) since(then time.Time) time.Duration { return m.now.Sub(then).Abs() }

func (l *Learner) levels() *levels { return (*levels)(&l.Levels) }

// See takes a reading. A caller with none skips the call.
func (l *Learner) See(now time.Time, r Reading) Verdict {
	m := l.momentOf(now, &r)
	l.followTemplate(&m)
	if m.level.Requests > 0 {
		l.followSlowness(&m)
		if l.slowness.isOn() {
			l.doubted = nil
		} else {
			l.learn(&m)
		}
		l.busyAt = now
	} else if m.since(l.busyAt) > longestStall {
		l.excess, l.slowness = 0, slowness{}
	}
	l.raiseLimit(&m)
	l.bounds = l.levels().bounds(r.Allowed, m.lag)
	l.verdict = l.judge(&m)
	l.followDebt(&m)
	return l.verdict
}

// Learned is the last verdict's capacity and what that rests on, for a caller that has no reading.
func (l *Learner) Learned(allowed float64) Verdict {
	v := Verdict{Curve: l.verdict.Curve, Basis: l.verdict.Basis, Good: l.verdict.Good, Bad: l.verdict.Bad}
	if l.lastAt.IsZero() && l.Capacity > 0 {
		v.Curve, v.Basis = l.levels().curve(allowed, l.Capacity), Earlier
	}
	return v
}

func (l *Learner) momentOf(now time.Time, r *Reading) moment {
	m := moment{Reading: r, now: now, lag: saturation.Lag(r.Window), warmUp: max(r.WarmUp, min(r.Startup, longestWarmUp))}
	var elapsed time.Duration
	if !l.lastAt.IsZero() {
		elapsed = min(m.since(l.lastAt), m.lag)
	}
	l.lastAt = now
	l.levels().fade(elapsed)
	m.pods = l.counts.Add(now, r.Ready, m.lag)
	warm := l.warmCounts.Add(now, r.Ready, m.lag+m.warmUp).Fewest
	m.isOwn = !r.IsPartial && r.Ready > 0 && m.since(l.changedAt) >= m.lag
	m.isWarm = m.isOwn && warm >= (1-warmingShare)*float64(r.Ready) && m.since(l.changedAt) >= m.lag+m.warmUp
	// Pods that are too slow for their readiness probe may all be unready, and still count requests.
	m.pods.Fewest, m.pods.Mean = max(m.pods.Fewest, 1), max(m.pods.Mean, 1)
	seconds := elapsed.Seconds()
	m.level = Level{Load: r.Requests / m.pods.Mean, Seconds: seconds, Requests: r.Requests * seconds, Misses: min(r.Misses, r.Requests) * seconds}
	return m
}

// learn takes a reading of warm pods whose count has settled. Any other can only show that pods carry more than was known.
func (l *Learner) learn(m *moment) {
	if l.excess == 0 {
		for _, level := range l.doubted {
			l.levels().add(level)
		}
		l.doubted = nil
	}
	least := m.level
	least.Load = m.Requests / m.pods.Most
	isSteady := m.isWarm && m.pods.IsSettled()
	switch {
	// The first misses of a slow dependency could outweigh all that a new or quiet service has had on time.
	case isSteady && l.excess > 0 && m.level.Load <= l.bounds.good.Load*levelWidth:
		l.doubted.add(m.level)
	case isSteady:
		l.levels().add(m.level)
	case m.isOwn && least.excess(m.Allowed/2) <= 0 && least.Load > l.Capacity*probeStep && l.bounds.bad.Load == 0:
		l.levels().add(least)
	}
}

func (l *Learner) followTemplate(m *moment) {
	if m.Template == "" || m.Template == l.Template {
		return
	}
	if l.Template != "" {
		l.Levels, l.doubted, l.bounds, l.changedAt = nil, nil, bounds{}, m.now
		m.isOwn, m.isWarm = false, false
		l.limitTo(newTemplateShare*l.Capacity, m)
		// What more pods did for the last template says nothing of this one.
		if s := &l.slowness; s.withheld != nil || s.incurable > 0 {
			*s = slowness{since: m.now, kept: s.kept, trial: trial{from: m.Ready}}
		}
	}
	l.Template = m.Template
}

func (l *Learner) judge(m *moment) Verdict {
	s, b := &l.slowness, &l.bounds
	v := Verdict{Good: b.good, Bad: b.bad, Basis: l.settleCapacity(m)}
	if m.Requests > 0 {
		v.MissShare = min(m.Misses/m.Requests, 1)
	}
	if l.Capacity > 0 {
		v.State, v.Curve = OnTime, l.levels().curve(m.Allowed, l.Capacity)
		l.plan(&v, m)
	}
	switch {
	case !s.isOn():
		return v
	case s.incurable > 0 && b.good.Load > 0:
		v.State = SlowDependency
	case s.incurable > 0:
		v.State = Unattainable
	case s.followsLoad && s.fruitless == 0 && l.Capacity > 0:
		v.State = TooFewPods
	default:
		v.State = CauseUnknown
	}
	if !m.IsPassive {
		v.Wanted = max(s.kept, s.trial.wanted)
		if s.incurable == 0 {
			v.Wanted = max(v.Wanted, m.Replicas)
		}
	}
	isDemandSeen := v.Basis == Measured && l.showsDemand(m)
	v.MayHideDemand = s.incurable == 0 && isSevere(v.MissShare, m.Allowed) && !isDemandSeen
	return v
}

// settleCapacity lowers the capacity only for a load that has failed. One that was merely not seen lately stays.
func (l *Learner) settleCapacity(m *moment) Basis {
	b := &l.bounds
	// The first rates of new series, or of new traffic, are still rising. Taken for the capacity, they would multiply the pods.
	if l.Capacity == 0 && b.bad.Load == 0 && m.level.Load > b.good.Load*smallGrowth {
		return Unknown
	}
	if b.isTight() {
		l.Capacity = b.crossing(m.Allowed)
		return Measured
	}
	if b.bad.Load > 0 {
		l.Capacity = min(l.Capacity, b.bad.Load/probeStep)
	}
	l.Capacity = max(l.Capacity, b.good.Load)
	switch {
	case l.Capacity == 0:
		return Unknown
	case l.Capacity > b.good.Load*levelWidth:
		return Earlier
	}
	return AtLeast
}
