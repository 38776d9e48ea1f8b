// Package room says how much room a pool of nodes needs for the pods to come. It does no I/O and reads no clock.
//
// Amounts are in units. A rule is either a fixed number of them, or the forecast of the pool's requests plus a margin.
// Each rule is replayed over the history (rules.go), and the cheapest under which few enough new pods wait applies.
package room

import (
	"math"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
)

const (
	// KeptMinutes is how long room stays after it was last wanted, so that a node is not removed just before it is needed again.
	KeptMinutes = 10
	// UsualNodeTime is how long a new node is taken to need, until a pod has been seen to wait for one.
	UsualNodeTime = 3 * time.Minute
	// Until firstHour is known, firstShare of the requests is kept.
	firstHour, firstShare = time.Hour, 0.1
	// The rules are replayed again each time that the history has grown by a tenth, and at least every refitEvery.
	refitEvery = 12 * time.Hour
	// aim leaves room for the next week to differ from the last two.
	aim = 0.8
	// What pods really did moves that aim by up to mostCorrection times, and counts in full once evidence of them should have waited.
	mostCorrection, evidence = 3, 10
)

// Settings are a reserve's spec, and what is known of its nodes.
type Settings struct {
	MaxWaiting float64
	MaxUnits   int32
	NodeTime   time.Duration
	// NodeUnits is the room on the smallest node. Nodes come whole, so part of one is usually free anyway.
	NodeUnits float64
}

// Reading is the pool at one time.
type Reading struct {
	// Requested is what real pods ask for, and Announced what events are about to add.
	Requested, Announced float64
	Events               event.List
	// NewPods have come in the last week under this reserve, and WaitedPods of them found no room.
	NewPods, WaitedPods float64
}

// Plan is the room to keep, and how it came about.
type Plan struct {
	Units int32
	// Needed is Units before the maximum.
	Needed int32
	// Lingering are those of Needed that only an earlier minute wanted.
	Lingering int32
	Basis     Basis
	// IsShort is true if the maximum is too low, now or by the replay.
	IsShort bool
	// Rise is what the forecast expects within a node's time, and Margin what is kept on top of it.
	Rise, Margin float64
}

// Basis is what a plan rests on.
type Basis uint8

// The bases.
const (
	TooLittleHistory Basis = iota
	FixedRoom
	Forecast
)

// Planner is the memory of one reserve. It is not safe for concurrent use.
type Planner struct {
	peaks *forecast.Peaks
	// rules were replayed at replayedAt under replayed, when known was the length of the history.
	rules      []rule
	replayed   Settings
	replayedAt time.Time
	known      time.Duration

	// plan is renewed once a minute, from the highest reading since the last.
	plan    Plan
	highest float64
	// totals are the requests and the room that each recent minute wanted.
	totals []float64
}

// NewPlanner returns one with no history.
func NewPlanner() *Planner { return &Planner{peaks: forecast.NewPeaks()} }

// Known returns how much history the last plan rested on.
func (p *Planner) Known() time.Duration { return p.known }

// Seed adds a past to what has been watched.
func (p *Planner) Seed(past forecast.Past) {
	p.peaks.Seed(past)
	p.replayedAt, p.totals = time.Time{}, nil
}

// Step returns the plan. A caller with no reading skips the call.
func (p *Planner) Step(now time.Time, r Reading, s Settings) Plan {
	p.peaks.SetEvents(r.Events)
	p.highest = max(p.highest, r.Requested)
	if p.peaks.Add(now, p.highest) || len(p.totals) == 0 {
		p.replay(now, s)
		p.replan(now, r, s)
		p.highest = 0
	}
	// Pods that were expected use the room up. Only the margin is put back before the next minute.
	plan := p.plan
	plan.Needed = wholeUnits(max(slices.Max(p.totals)-r.Requested, plan.Margin) + r.Announced)
	plan.Lingering = plan.Needed - wholeUnits(max(p.totals[len(p.totals)-1]-r.Requested, plan.Margin)+r.Announced)
	plan.Units = min(plan.Needed, s.MaxUnits)
	plan.IsShort = plan.IsShort || plan.Units < plan.Needed
	return plan
}

func wholeUnits(units float64) int32 { return int32(min(max(math.Ceil(units-1e-6), 0), math.MaxInt32)) }

func (p *Planner) replay(now time.Time, s Settings) {
	if s == p.replayed && now.Sub(p.replayedAt).Abs() < min(p.known/10, refitEvery) {
		return
	}
	p.replayed, p.replayedAt, p.known = s, now, p.peaks.Known()
	p.rules = replayRules(p.peaks.Fit(s.NodeTime), s)
}

func (p *Planner) replan(now time.Time, r Reading, s Settings) {
	minute := p.peaks.Latest()
	chosen := cheapest(p.rules, allowance(r, s), minute.Uncertainty > 0)
	switch {
	case p.known < firstHour:
		p.plan = Plan{Basis: TooLittleHistory, Margin: max(1, firstShare*r.Requested)}
	case chosen.forecasts:
		p.plan = Plan{Basis: Forecast, Rise: minute.Expected - r.Requested, Margin: chosen.margin * minute.Uncertainty}
	default:
		p.plan = Plan{Basis: FixedRoom, Margin: chosen.margin}
		if e := r.Events.On(now, 0); e != nil {
			p.plan.Margin *= max(e.Factor, 1)
		}
	}
	p.plan.IsShort = p.plan.Basis != TooLittleHistory && chosen.waitedShare > s.MaxWaiting && chosen.waitedShare > allowance(r, s)
	p.totals = append(p.totals[max(0, len(p.totals)-KeptMinutes+1):], r.Requested+p.plan.Rise+p.plan.Margin)
}

// allowance is the share of pods that may wait in the replay. That knows nothing of nodes that linger, or of pods that fit badly.
func allowance(r Reading, s Settings) float64 {
	target := aim * s.MaxWaiting
	observed := (r.WaitedPods + evidence) / (r.NewPods + evidence/target)
	return target * min(max(target/observed, 1.0/mostCorrection), mostCorrection)
}
