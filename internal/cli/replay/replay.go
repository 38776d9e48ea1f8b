package replay

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
)

// replay is one run of a policy over a trace: the live loop's stepper, against a model.
type replay struct {
	policy   *decide.Policy
	trace    *Trace
	workload workload
	stepper  *decide.Stepper
	// scheduled is true if the policy has schedules. Otherwise a timetable may stand in for them,
	// above the policy's own minimum, floor.
	scheduled bool
	timetable timetable
	floor     int32
	// everyTick turns off the skipping of decisions that can only repeat.
	everyTick bool
	// onScale, if set, hears of each scale event.
	onScale func(at time.Duration, d *decide.Decision)
	// fits are an objective's, in the order made. A second run of the same replay can start with them.
	fits     []*forecast.Fit
	fitsUsed int

	events int
}

// newReplay starts at the count that the first sample needs, with those pods ready.
func (s *Scenario) newReplay(policy *decide.Policy, trace *Trace, changes timetable) *replay {
	floor, scheduled := policy.Min, changes == nil && len(s.autoscaler.Spec.Schedules) > 0
	changes = changes.apply(policy, floor, 0)
	metric, demand, limits := &policy.Metrics[len(policy.Metrics)-1], trace.stretches[0].demand, policy.LimitsAt(trace.start)
	replicas := podsFor(demand, s.perPod(cmp.Or(metric.Target, s.metric.Target)))
	if limits.Min == 0 && metric.IsIdleAt(whole(demand*1000)) {
		replicas = 0
	}
	replicas = min(max(replicas, limits.Min), limits.Max)
	model := s.model
	if policy.HasQueueObjective() {
		model.RateWindow = model.ScrapeInterval
	}
	return &replay{
		policy: policy, trace: trace, stepper: decide.NewStepper(policy, replicas, replicas == 0, trace.start),
		scheduled: scheduled, timetable: changes, floor: floor,
		workload: workload{
			model: &model, backlog: backlog{consumers: replicas}, ahead: trace.stretches, replicas: replicas, ready: replicas, peak: replicas,
			expected: math.NaN(), warmUp: policy.WarmUp, meter: newMeter(&model, metric, demand, replicas),
		},
	}
}

func (r *replay) run(ctx context.Context) (Figures, error) {
	var (
		w, period, end = &r.workload, r.policy.Period, r.trace.duration()
		start          = r.trace.start.UnixNano()
		readings       = make([]decide.Reading, len(r.policy.Metrics))
		load           = &readings[len(readings)-1]
		decidedOn      = make([]decide.Reading, len(readings))
		d              decide.Decision
		readyThen      int32
		standsUntil    time.Duration
	)
	// Ticks start half a period in, the mean wait in a cluster. From zero, a 15 s loop would see
	// every 15 s scrape at once.
	for now, pass := period/2, 0; now < end; pass++ {
		if pass%(1<<16) == 0 && ctx.Err() != nil {
			return Figures{}, ctx.Err()
		}
		r.timetable = r.timetable.apply(r.policy, r.floor, now)
		w.advance(now)
		w.meter.read(load, w.replicas, w.ready, w.warming.pods())
		if r.policy.HasQueueObjective() {
			readings[r.policy.Objective.Backlog] = decide.Reading{Value: whole(1000 * math.Round(w.backlog.scraped)), Err: load.Err}
		}
		clock := time.Unix(0, start+int64(now))
		w.model.readOthers(readings, clock, w.replicas)
		if now >= standsUntil || !slices.Equal(readings, decidedOn) || w.ready != readyThen {
			d = r.stepper.Decide(decide.Observation{
				Replicas: w.replicas, Readings: readings, Ready: w.ready, Startup: w.model.Startup, Window: w.model.RateWindow,
			}, clock)
			copy(decidedOn, readings)
			readyThen, standsUntil = w.ready, r.standsUntil(&d, now)
			if r.policy.Objective != nil {
				standsUntil = min(standsUntil, r.followObjective(&d))
			}
		} else {
			r.stepper.Repeat(&d, clock)
		}
		if d.Desired != d.Current {
			r.scale(now, &d)
		}
		// Of the ticks that would repeat this decision the windows remember only the last. They
		// take a longer silence than two stock periods for an outage.
		if skipped := (min(standsUntil, w.nextChange(), now+2*decide.StockPeriod) - now - 1) / period; skipped > 0 {
			now += skipped * period
			r.stepper.Repeat(&d, time.Unix(0, start+int64(now)))
		}
		now += period
	}
	w.advance(end)
	return w.figures(r.events), nil
}

// standsUntil returns how long the same reading would give the same decision.
func (r *replay) standsUntil(d *decide.Decision, now time.Duration) time.Duration {
	if r.everyTick || d.Desired != d.Current || d.Winner < 0 || min(d.Proposed, d.Limits.Max) > d.Current {
		return now
	}
	until := r.trace.duration()
	if !d.ScaleDownAt.IsZero() {
		until = time.Duration(d.ScaleDownAt.UnixNano() - r.trace.start.UnixNano())
	}
	if r.scheduled || len(r.policy.Events) > 0 {
		until = min(until, now+untilNextMinute(d.Time))
	}
	if len(r.timetable) > 0 {
		until = min(until, r.timetable[0].at)
	}
	return until
}

func (r *replay) scale(now time.Duration, d *decide.Decision) {
	r.stepper.Intend(d, d.Time)
	r.workload.scale(d.Desired)
	r.stepper.SeeCount(r.workload.replicas, d.Time)
	if now >= r.workload.scoreFrom {
		r.events++
	}
	if r.onScale != nil {
		r.onScale(now, d)
	}
}
