package queue

import (
	"math"
	"time"
)

const (
	// After a gap of longestGap, nothing is known of the messages in between.
	longestGap = 180
	// A backlog that has not changed for this long has been scraped again all the same.
	longestScrape = 60
	// probeStep is the share of the consumers that is removed to see whether the rest keep up.
	probeStep = 0.15
	// That ends once the latest arrivals are surge times their mean.
	surge = 1.5
	// PlainHeadroom times the present arrivals are allowed for while there is no forecast.
	PlainHeadroom = 1.25
	// restSpan is how long the lowest wait is remembered.
	restSpan = 1800
)

// Reading is a queue at one time.
type Reading struct {
	// Arrivals are the messages a second between the last two scrapes.
	Backlog, Arrivals float64
	// The last reading stands in for one that is missing.
	HasBacklog, HasArrivals bool
	// IsWhole is false if either is missing or only a floor. Nothing is then learned.
	IsWhole         bool
	Replicas, Ready int32
	Template        string
	WarmUp          float64
	// MayProbe is false in a dry run, and once much of the budget is spent.
	MayProbe bool
}

// State says whether messages are on time.
type State uint8

// The states.
const (
	OnTime State = iota
	// Behind means that messages are late, and more consumers may help.
	Behind
	// AtMost means that they are late, and no more consumers can be had.
	AtMost
	// Limited means that more consumers have not helped.
	Limited
	// NotDraining means that there is a backlog, and no message has been seen to leave it.
	NotDraining
)

var stateNames = [...]string{"OnTime", "Behind", "NoMoreConsumers", "MoreConsumersDoNotHelp", "NotDraining"}

func (s State) String() string { return stateNames[s] }

// Verdict is what a reading shows.
type Verdict struct {
	Known
	State   State
	Backlog float64
	// Arrivals is the mean of up to a minute, and Throughput the messages a second that left in the last measurement.
	Arrivals, Throughput float64
	// Wait is the oldest message's age, and Late the messages that have passed the objective since the last reading.
	Wait, Late float64
	// Order is set by Learner.Order. IsProbing is true if it is under what the consumers are known to manage.
	Order
	High      float64
	IsProbing bool
}

// rest is the lowest recent wait. Messages in hand, and offsets not yet committed, show as a backlog even when consumers are idle.
type rest struct{ earlier, lowest, age float64 }

func (r *rest) see(wait, seconds float64) {
	if r.age += seconds; r.age > restSpan {
		*r = rest{earlier: r.lowest, lowest: wait}
	}
	r.lowest = min(r.lowest, wait)
}

func (r *rest) seconds() float64 { return min(r.earlier, r.lowest) }

// Learner is the memory of one queue. The zero value is ready for use. A caller repeats See and Order.
type Learner struct {
	Known
	at      time.Time
	seconds float64
	reading Reading
	line    Line
	minute  totals
	rest    rest
	scrapes scrapes

	// sinceScrape is the time since the backlog was last new, when it was scraped.
	sinceScrape, open measurement
	scraped           float64
	wasBusy           bool
	// seemsSlower lasts from a scrape at which busy consumers fell short of their rate until they have been measured.
	seemsSlower bool
	throughput  float64
	change      change
	spell       spell

	planner    Planner
	isPlanning bool
}

// See takes a reading.
func (l *Learner) See(now time.Time, r Reading, s Settings) Verdict {
	l.followTemplate(r.Template)
	if !r.HasBacklog {
		r.Backlog = l.reading.Backlog
	}
	if !r.HasArrivals {
		r.Arrivals = l.planner.mean
	}
	if l.Basis == Measured && now.Sub(l.MeasuredAt) > measuredFor {
		l.Basis = AtLeast
	}
	if l.seconds = now.Sub(l.at).Seconds(); l.seconds < 0 || l.seconds > longestGap {
		*l = Learner{Known: l.Known, spell: l.spell, reading: r, scraped: r.Backlog, rest: rest{s.Under / 4, s.Under / 4, 0}}
		l.minute = totals{{-1, -r.Arrivals}, {0, 0}}
	}
	if r.Ready != l.reading.Ready {
		l.change, l.open = change{isOn: true, expected: l.scraped}, measurement{}
	}
	l.at, l.reading = now, r
	if r.HasArrivals {
		l.scrapes.see(r.Arrivals, l.seconds)
	}
	s.scrape = l.scrapes.interval
	arrived := r.Arrivals * l.seconds
	v := Verdict{Backlog: r.Backlog, Arrivals: l.meanArrivals(arrived, s.window()), Late: l.line.Advance(l.seconds, arrived, r.Backlog, s.lateAfter())}
	v.Wait = l.line.Wait()
	l.learn(&v, arrived, &s)
	v.Known, v.Throughput = l.Known, l.throughput
	switch {
	case l.Limit.IsSet():
		v.State = Limited
	case v.Wait > s.Under && l.Basis == Unknown && r.Ready > 0:
		v.State = NotDraining
	case v.Wait <= s.Under && r.Backlog <= s.Under*max(l.Rate*s.Working(r.Replicas), v.Arrivals, l.throughput)+float64(r.Ready):
	case r.Replicas >= s.PodsFor(math.Inf(1)):
		v.State = AtMost
	default:
		v.State = Behind
	}
	return v
}

func (l *Learner) meanArrivals(arrived, window float64) float64 {
	if l.seconds > 0 {
		last := l.minute.last()
		l.minute.add(mark{last.at + l.seconds, last.total + arrived}, window)
	}
	now := l.minute.last()
	from := max(now.at-window, l.minute[0].at)
	l.minute.forget(from, math.Inf(1))
	return max(0, now.total-l.minute.totalAt(from)) / (now.at - from)
}

// learn goes from one scrape of the backlog to the next, since between them it only seems to stand still.
func (l *Learner) learn(v *Verdict, arrived float64, s *Settings) {
	r, m := &l.reading, &l.sinceScrape
	m.seconds, m.arrived = m.seconds+l.seconds, m.arrived+arrived
	if !r.IsWhole {
		l.sinceScrape, l.open, l.change, l.scraped, l.wasBusy = measurement{}, measurement{}, change{}, r.Backlog, false
		return
	}
	if m.seconds == 0 || (r.Backlog == l.scraped && r.Backlog > 0 && m.seconds < longestScrape) {
		return
	}
	// A backlog is measured in the time that it took to come or, if that is not known yet, that it would take.
	wait := max(v.Wait, r.Backlog/max(v.Arrivals, l.Rate*float64(r.Ready), 1e-9))
	l.rest.see(min(wait, s.Under/4), m.seconds)
	isBusy := r.Backlog > float64(r.Ready) && wait > 2*l.rest.seconds()+s.window()/30
	m.done, m.working, m.isBusy = m.arrived+l.scraped-r.Backlog, s.Working(r.Ready), isBusy && l.wasBusy
	if !isBusy {
		l.spell, l.Limit, l.seemsSlower = spell{}, Limit{}, false
	}
	if m.fallsShortOf(l.Rate) && (!l.change.isOn || l.change.seconds > l.Rebalance+usualScrape) {
		l.seemsSlower = true
	}
	if !l.followChange(m, r, s) && r.Ready > 0 {
		l.measure(*m, s, l.at)
	}
	l.sinceScrape, l.scraped, l.wasBusy = measurement{}, r.Backlog, isBusy
}

// Order completes the last verdict with a count. high is the most arrivals to allow for, or negative if there is no forecast.
func (l *Learner) Order(v *Verdict, high float64, s Settings) {
	r := &l.reading
	s.scrape = l.scrapes.interval
	if v.High = high; high < 0 {
		v.High = PlainHeadroom * v.Arrivals
	}
	switch {
	case l.Rate == 0 && (r.Backlog > 0 || v.High > 0):
		v.Pods, l.isPlanning = max(r.Replicas, 1), false
		return
	case l.Rate == 0:
		return
	case v.State == Limited:
		v.Pods, l.isPlanning = max(l.Limit.Kept, s.PodsFor(spareWhileLimited*l.throughput/l.Rate)), false
		return
	case !l.isPlanning:
		l.planner.Adopt(s.PodsFor(s.Working(r.Replicas)), v.Arrivals)
		l.isPlanning = true
	}
	o := Outlook{Backlog: r.Backlog, Arrivals: v.Arrivals, High: v.High, Rate: l.Rate, Ready: r.Ready, MostWorking: l.mostWorking(&s)}
	v.Order = l.planner.Step(l.seconds, &s, &o)
	isCalm := r.IsWhole && v.Wait < s.Under/2 && r.Arrivals <= surge*v.Arrivals
	probe := s.fewer(s.PodsFor(max(v.Arrivals, v.Mean)/l.Rate), probeStep)
	if l.Basis == AtLeast && r.MayProbe && isCalm && probe > 0 && probe < v.Pods {
		v.Pods, v.IsProbing = probe, true
		l.planner.Adopt(probe, v.Mean)
	}
}
