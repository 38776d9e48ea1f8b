// Package forecast turns a workload's past load into the fewest pods that keep unserved demand
// within a bound. It does no I/O and reads no clock, and the same calls give the same plans.
//
// Two regressions predict the highest load before a pod ordered now could serve: its median, and
// a level that it passes one time in twenty. Their distance says how uncertain this minute is.
// The headroom is that distance times a margin. Replaying the history at several margins shows
// which one meets the bound, and demand that does go unserved is paid back with a higher one.
//
// A reading of saturated pods is only a floor, and an estimate takes its place (hidden.go).
//
// A caller repeats:
//
//	plan := model.Step(now, reading)
//	model.Serve(now, pods)
//	if job := model.FitJob(now); job != nil {
//		model.Adopt(job.Run()) // Run shares nothing with the model, so any goroutine can call it
//	}
package forecast

import (
	"math/bits"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/latency"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/queue"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/saturation"
)

const (
	// MaxStartup is the longest start-up time that a model can lead.
	MaxStartup = time.Hour
	// MinHistory is how much known load a first fit needs, and MaxHistory how much a model keeps.
	MinHistory = 2 * 24 * time.Hour
	MaxHistory = keptMinutes * time.Minute

	// The forecast is off track once the load has passed its upper level in this many of the last 32 minutes.
	offTrackMinutes = 22
)

// Config is an objective. Load is in the metric's own unit throughout.
type Config struct {
	// Capacity is the most that one pod serves.
	Capacity float64
	// MaxUnserved is the share of demand that may find no room, above 0 and up to 0.5.
	MaxUnserved float64
	// Startup is the time from a scale-up until its pods serve.
	Startup time.Duration
	// MinPods and MaxPods are the limits that the caller will put on a plan.
	MinPods, MaxPods int32
	// Location is where the load keeps its time of day.
	Location *time.Location
	// If IsLatency is true, a request is unserved if it is slow. Curve and Capacity are then learned, and 0 until they are.
	IsLatency bool
	Curve     latency.Curve
	// If Queue is set, the load is its arrivals, and a message is unserved if it is late. Capacity is then learned too.
	Queue queue.Settings
}

// LearnsCapacity is false if Capacity is stated.
func (c *Config) LearnsCapacity() bool { return c.IsLatency || c.Queue.IsSet() }

// IsPlausible is false for NaN, a negative load, and one that is over a thousand times what the most pods are stated to serve.
func (c *Config) IsPlausible(load float64) bool {
	return load >= 0 && (c.LearnsCapacity() || load <= 1000*c.Capacity*float64(c.MaxPods))
}

// startupMinutes is the start-up time, rounded up.
func (c *Config) startupMinutes() int {
	return int((min(c.Startup, MaxStartup) + time.Minute - 1) / time.Minute)
}

// lead is how many minutes a forecast covers. A reading describes the minute behind it, so that is one more than the start-up.
func (c *Config) lead() int { return c.startupMinutes() + 1 }

// State says how far a plan can be relied on.
type State uint8

// The states of a plan. In all but Forecasting, Plan.Pods is only a floor under the metric's ordinary target.
const (
	// TooLittleHistory lasts until a first fit has been adopted.
	TooLittleHistory State = iota
	// Forecasting is the normal state.
	Forecasting
	// RecentGap means that too much of the last quarter of an hour is unknown.
	RecentGap
	// UnexpectedZero means that the load reads zero at a time of day when it never has.
	UnexpectedZero
	// OffTrack means that the load keeps passing the forecast.
	OffTrack
	// FitFailed means that the history gave no usable forecast.
	FitFailed
	// DuringEvent means that the load is announced to be unlike the history.
	DuringEvent
)

var stateNames = [...]string{"TooLittleHistory", "Forecasting", "RecentGap", "UnexpectedZero", "OffTrack", "FitFailed", "DuringEvent"}

func (s State) String() string { return stateNames[s] }

// Reading is the present total load.
type Reading struct {
	Load float64
	// Ceiling is the most that one pod serves just now, which may be less than Config.Capacity.
	Ceiling float64
	// HidesDemand is true if Load may be only what the pods could serve.
	HidesDemand bool
	// MissShare is the share of Load that misses a latency objective. MissesFollowLoad is true if more pods are known to cure that.
	MissShare        float64
	MissesFollowLoad bool
	// Late is how many of a queue's messages have become late since the last reading. They may have come long before.
	Late float64
}

// Plan is the count to run now, and how it came about.
type Plan struct {
	State State
	// Pods is never fewer than the present load needs at the ceiling.
	Pods int32
	// Expected is the median forecast of the highest load within Lead, and Headroom what is kept on top of it.
	Expected, Headroom float64
	Lead               time.Duration
	// High takes the place of Pods for a queue, whose count also follows its backlog. It is the arrivals to allow for.
	High float64
	// Usual is the load at this time on earlier days, or 0 if that is not known.
	Usual float64
	// Uncertainty is how far above Expected the load goes one time in twenty. Headroom is Margin times that.
	Uncertainty, Margin float64
	// Repaying is true while the margin is raised to make up for demand that went unserved.
	Repaying bool
	// Fell is true for a minute after a fall of the load that is far beyond its usual ups and downs, as when series go missing.
	Fell bool
	// Surged is true for a minute or two after such a rise above Expected. Saturating pods show only the start of one.
	Surged bool
}

// Model is the memory of one objective. It is not safe for concurrent use.
type Model struct {
	config  Config
	history history
	ledger  ledger
	events  event.List
	// carried is an earlier model's fit, until this one has adopted any.
	fit, carried *Fit
	// fitStarted is when the last job was handed out, and fitConfig the settings that it had.
	fitStarted time.Time
	fitConfig  Config

	// plan is renewed once a minute, from the reading in sampled.
	plan    Plan
	sampled float64
	holder  holder
	// A load above surgeFrom is a surge, which counts until surgeEnds.
	surgeFrom float64
	surgeEnds time.Time
	// reading is the latest.
	reading Reading
	hidden  hidden
	open    openMisses
	// misses has a bit for each recent minute in which the load passed the upper forecast.
	misses uint32
}

// New returns a model with no history.
func New(config Config) *Model { return &Model{config: config} }

// Configure changes the objective and keeps the history. The old fit serves until a new one is adopted.
func (m *Model) Configure(config Config) { m.config = config }

// Config returns the objective.
func (m *Model) Config() Config { return m.config }

// Step returns the plan. A caller with no reading skips the call, which leaves a gap.
func (m *Model) Step(now time.Time, r Reading) Plan {
	ceilingFell := r.Ceiling < 0.95*m.reading.Ceiling
	m.reading = r
	m.open.add(now, &r)
	m.followHidden(now)
	if demand := m.estimateDemand(); m.history.add(now, demand, m.config.Location) {
		m.closeMinute(now)
		m.countMiss(demand)
		if m.isInEvent(now) {
			m.history.loads[len(m.history.loads)-1] = unknown
		}
		m.replan(demand)
	} else if ceilingFell {
		m.replan(m.sampled)
	}
	if m.config.Queue.IsSet() {
		m.plan.High = queue.HighFor(r.Load, m.sampled, m.plan.Expected+m.plan.Margin*m.plan.Uncertainty)
		return m.plan
	}
	m.followRise(r.Load)
	if m.plan.Lead > 0 && r.Load > m.surgeFrom {
		m.surgeEnds = m.NextMinute().Add(time.Minute)
	}
	m.plan.Surged = now.Before(m.surgeEnds) && m.surgeEnds.Sub(now) <= 2*time.Minute
	return m.plan
}

// Plan returns the last plan.
func (m *Model) Plan() Plan { return m.plan }

// NextMinute returns when the plan will next change if the load does not.
func (m *Model) NextMinute() time.Time { return m.history.timeOf(len(m.history.loads)) }

func (m *Model) countMiss(load float64) {
	m.misses <<= 1
	if m.plan.Lead > 0 && load > 1.02*(m.plan.Expected+m.plan.Uncertainty) {
		m.misses |= 1
	}
}

func (m *Model) replan(load float64) {
	m.plan, m.sampled = Plan{State: m.state(), Usual: m.history.usualLoad(m.config.Location)}, load
	switch m.plan.State {
	case Forecasting, OffTrack:
		m.forecast(load)
	case UnexpectedZero:
		usual := m.history.usualPeak(m.config.lead(), m.config.Location)
		m.plan.Pods = max(m.holder.pods, saturation.PodsFor(usual/m.config.usable()/m.reading.Ceiling))
	default:
		m.holder = holder{}
	}
}

func (m *Model) state() State {
	switch {
	case m.history.latest() == unknown && m.isInEvent(m.NextMinute().Add(-time.Minute/2)):
		return DuringEvent
	case m.fit == nil:
		return TooLittleHistory
	case !m.fit.usable:
		return m.fit.failure
	case m.history.latest() == doubtedZero:
		return UnexpectedZero
	case !m.history.hasRecent(len(m.history.loads) - 1):
		return RecentGap
	case bits.OnesCount32(m.misses) >= offTrackMinutes:
		return OffTrack
	}
	return Forecasting
}

func (m *Model) forecast(load float64) {
	fit, plan := m.fit, &m.plan
	row := m.history.features(len(m.history.loads)-1, fit.lead, m.config.Location)
	outlook := fit.predict(&row)
	allowance := m.ledger.allowance(fit.dailyDemand * m.config.bound())
	plan.Margin, plan.Lead = fit.curve.margin(allowance), time.Duration(fit.lead)*time.Minute
	plan.Repaying = plan.Margin > fit.curve.margin(aim)+0.1
	plan.Margin -= m.config.marginShift()
	plan.Expected, plan.Uncertainty, plan.Fell = outlook.expected, outlook.uncertainty, row.showsFall()
	if m.config.Queue.IsSet() {
		plan.Headroom = max(0, plan.Margin*plan.Uncertainty)
		return
	}
	m.surgeFrom = max(load, outlook.expected) + max(0.05*outlook.expected, unusualJitters*row[jitterOf120])
	wanted := fit.provideFor(outlook, plan.Margin, load, m.config.usable())
	plan.Headroom = max(0, wanted-plan.Expected)
	need := wanted / m.reading.Ceiling
	if m.holder.pods == 0 {
		m.holder.adopt(m.ledger.replicas(), need)
	}
	plan.Pods = m.holder.step(need)
}

// followRise acts between minutes. Once a rise has taken half of the room above the minute's reading, the rest moves up with it.
func (m *Model) followRise(load float64) {
	wanted := load / m.config.usable()
	if m.plan.Lead > 0 {
		wanted = load + max(0, m.plan.Expected+m.plan.Headroom-m.sampled)/2
	}
	switch pods := saturation.PodsFor(wanted / m.reading.Ceiling); {
	case m.plan.Lead == 0 && m.plan.State != UnexpectedZero:
		m.plan.Pods = pods
	case load > 0 && pods > m.plan.Pods:
		m.plan.Pods, m.holder = pods, holder{pods: pods}
	}
}
