// Package replay replays a trace of demand through the autoscaler's own decision code, against
// a model of the workload, and searches for better settings. The same input gives the same result.
package replay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
)

// maxEvents bounds the timeline, so that memory does not follow the number of decisions.
const maxEvents = 100_000

// Figures are the cost and quality of one run.
type Figures struct {
	// ReplicaHours includes pods that are still starting.
	ReplicaHours float64 `json:"replicaHours"`
	PeakReplicas int32   `json:"peakReplicas"`
	// UnservedShare is the part of all demand, from 0 to 1, that was above the ready pods' capacity.
	UnservedShare     float64 `json:"unservedShare"`
	OverloadedSeconds float64 `json:"overloadedSeconds"`
	ScaleEvents       int     `json:"scaleEvents"`
}

// Event is one change of the replica count.
type Event struct {
	// OffsetSeconds counts from the trace's first sample.
	OffsetSeconds float64   `json:"offsetSeconds"`
	Time          time.Time `json:"time"`
	From          int32     `json:"from"`
	To            int32     `json:"to"`
	// Rule is the last rule that changed the metric's proposal, such as ScaleUpLimit, or else Metric or Objective.
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Span is the time that a trace, or a part of one, covers.
type Span struct {
	Start           time.Time `json:"start"`
	DurationSeconds float64   `json:"durationSeconds"`
	GapSeconds      float64   `json:"gapSeconds"`
}

// Setup is what was replayed, with every default filled in.
type Setup struct {
	Name                  string         `json:"name"`
	Metric                string         `json:"metric"`
	Target                string         `json:"target"`
	SyncPeriodSeconds     float64        `json:"syncPeriodSeconds"`
	StartupSeconds        float64        `json:"startupSeconds"`
	ScrapeIntervalSeconds float64        `json:"scrapeIntervalSeconds"`
	RateWindowSeconds     float64        `json:"rateWindowSeconds"`
	Capacity              float64        `json:"capacity"`
	Request               float64        `json:"request,omitempty"`
	CapacitySource        CapacitySource `json:"capacitySource"`
	MetricShows           Shows          `json:"metricShows"`
	// MaxUnservedShare is the objective's bound, if there is one.
	MaxUnservedShare float64 `json:"maxUnservedShare,omitempty"`
	// Latency is set for a latency objective. Demand is then unserved if it misses that.
	Latency *LatencySetup `json:"latency,omitempty"`
	// Queue is set for a queue objective. A message is then unserved if it waits too long.
	Queue *QueueSetup `json:"queue,omitempty"`
	// ScoreFromSeconds is how much of the trace's start is left out of the figures.
	ScoreFromSeconds float64 `json:"scoreFromSeconds,omitempty"`
}

// Result is a run and its references.
type Result struct {
	Figures
	// Fixed is the same spec without its objective, or nil if it has none.
	Fixed *Figures `json:"fixed,omitempty"`
	// Stock is the same spec at the stock controller's period, and with no objective.
	Stock Figures `json:"stock"`
	// Least is the fewest pods that could serve each moment, were they ready at once and free of limits.
	Least Figures `json:"least"`
	Setup Setup   `json:"setup"`
	Trace Span    `json:"trace"`
	// Notes are the assumptions that a reader should know of.
	Notes           []string `json:"notes"`
	InitialReplicas int32    `json:"initialReplicas"`
	// Events are the first 100,000 scale events.
	Events []Event `json:"events"`
	// Rehearsals are of the announced events that come after the trace.
	Rehearsals []*Rehearsal `json:"rehearsals,omitempty"`
	// Charts has the whole run and, for a long one, a close-up of its worst overload or else its peak.
	Charts []*Chart `json:"-"`
}

// Replay is Run for the spec alone. It leaves out Stock, Fixed and the close-up, which each take a run of their own.
func (s *Scenario) Replay(ctx context.Context, trace *Trace) (*Result, error) {
	result, _, err := s.replay(ctx, trace)
	return result, err
}

func (s *Scenario) replay(ctx context.Context, trace *Trace) (*Result, *replay, error) {
	from := s.model.ScoreFrom
	if s.LacksCurve() {
		return nil, nil, errNoCurve
	}
	if from >= trace.duration() {
		return nil, nil, fmt.Errorf("nothing is left to score after %s: the trace lasts %s", from, trace.duration())
	}
	policy, err := s.compile(&s.autoscaler.Spec, 0)
	if err != nil {
		return nil, nil, err
	}
	own := s.newReplay(policy, trace, nil)
	result := &Result{
		Least: s.least(trace, from), Setup: s.setup(policy), Trace: trace.span(), Notes: s.notesOn(trace),
		InitialReplicas: own.workload.replicas, Events: []Event{}, Charts: []*Chart{newChart(trace, from, trace.duration()-from)},
	}
	own.workload.charts, own.workload.scoreFrom = result.Charts, from
	own.onScale = func(at time.Duration, d *decide.Decision) {
		if len(result.Events) < maxEvents {
			result.Events = append(result.Events, Event{at.Seconds(), d.Time.UTC(), d.Current, d.Desired, lastRule(d), policy.Cause(d)})
		}
	}
	result.Figures, err = own.run(ctx)
	return result, own, err
}

// Run replays a trace. An HPA's spec runs as it would in an Autoscaler; Result.Stock has it at its own pace.
func (s *Scenario) Run(ctx context.Context, trace *Trace) (*Result, error) {
	result, own, err := s.replay(ctx, trace)
	if err != nil {
		return nil, err
	}
	policy, from := own.policy, s.model.ScoreFrom
	fixed := s.withoutObjective()
	if result.Stock, err = s.measureFrom(ctx, fixed, decide.StockPeriod, trace, from); err != nil {
		return nil, err
	}
	if policy.Objective != nil {
		result.Notes = append(result.Notes, objectiveNotes(policy, trace, from)...)
		result.Fixed = new(Figures)
		if *result.Fixed, err = s.measureFrom(ctx, fixed, 0, trace, from); err != nil {
			return nil, err
		}
	}
	if closeUp := result.Charts[0].closeUp(trace); closeUp != nil {
		again := s.newReplay(policy, trace, nil)
		again.workload.charts, again.fits = []*Chart{closeUp}, own.fits
		if _, err := again.run(ctx); err != nil {
			return nil, err
		}
		result.Charts = append(result.Charts, closeUp)
	}
	return result, nil
}

// AtTarget replays the same pods under the stock controller, with the first metric, which is External, at a load for each pod.
func (s *Scenario) AtTarget(ctx context.Context, trace *Trace, perPod float64) (Figures, error) {
	spec := s.withoutObjective().DeepCopy()
	spec.Metrics[0].External.Target.AverageValue = resource.NewMilliQuantity(int64(1000*perPod), resource.DecimalSI)
	return s.measureFrom(ctx, spec, decide.StockPeriod, trace, s.model.ScoreFrom)
}

// measureFrom replays a whole trace, and scores it from the given time.
func (s *Scenario) measureFrom(
	ctx context.Context, spec *v1alpha1.AutoscalerSpec, period time.Duration, trace *Trace, from time.Duration,
) (Figures, error) {
	policy, err := s.compile(spec, period)
	if err != nil {
		return Figures{}, err
	}
	r := s.newReplay(policy, trace, nil)
	r.workload.scoreFrom = from
	return r.run(ctx)
}

func lastRule(d *decide.Decision) string {
	if adjustments := d.Adjustments(); len(adjustments) > 0 {
		return adjustments[len(adjustments)-1].Reason.String()
	}
	if d.FollowsObjective() {
		return "Objective"
	}
	return "Metric"
}

// least holds its count through a gap, as the run that it is compared with does.
func (s *Scenario) least(trace *Trace, from time.Duration) (f Figures) {
	pods := s.model.fewestPods(trace.stretches[0].demand, s.model.Capacity)
	var demanded, missed float64
	trace.each(func(st stretch, length time.Duration) {
		capacity, _ := s.model.capacityAt(st.end - length)
		if !st.isGap() && s.model.fewestPods(st.demand, capacity) != pods {
			pods = s.model.fewestPods(st.demand, capacity)
			if st.end-length >= from {
				f.ScaleEvents++
			}
		}
		if st.end > from {
			f.ReplicaHours += float64(pods) * min(length, st.end-from).Seconds()
			f.PeakReplicas = max(f.PeakReplicas, pods)
		}
		if st.end > from && !st.isGap() && s.metric.IsLatency() {
			demand := st.demand * min(length, st.end-from).Seconds()
			demanded, missed = demanded+demand, missed+demand*s.model.missShare(st.demand, pods, capacity)
		}
	})
	if demanded > 0 {
		f.UnservedShare = missed / demanded
	}
	f.ReplicaHours /= 3600
	return f
}

func (t *Trace) span() Span {
	_, missing := t.gaps()
	return Span{t.start, t.duration().Seconds(), missing.Seconds()}
}

func (s *Scenario) setup(policy *decide.Policy) Setup {
	m := &s.model
	setup := Setup{
		Name: s.autoscaler.Name, Metric: s.metric.String(), Target: s.showTarget(s.metric.Target), SyncPeriodSeconds: policy.Period.Seconds(),
		StartupSeconds: m.Startup.Seconds(), ScrapeIntervalSeconds: m.ScrapeInterval.Seconds(), RateWindowSeconds: m.RateWindow.Seconds(),
		Capacity: m.Capacity, Request: m.Request, CapacitySource: s.capacitySource, MetricShows: m.Shows,
		ScoreFromSeconds: m.ScoreFrom.Seconds(),
	}
	if policy.Objective != nil {
		setup.MaxUnservedShare = policy.Objective.MaxUnserved
	}
	if policy.HasLatencyObjective() {
		setup.Latency = &LatencySetup{Promise: policy.Objective.Promise(), IdleMissShare: m.curve.Floor, FullAt: m.curve.Full}
	}
	if policy.HasQueueObjective() {
		setup.Queue = &QueueSetup{Promise: policy.Objective.Promise(), Partitions: m.queue.Partitions, RebalanceSeconds: m.queue.Rebalance}
	}
	return setup
}

func (s *Scenario) notesOn(trace *Trace) []string {
	notes := append(append([]string{}, s.notes...), s.capacityNotes()...)
	spec := &s.autoscaler.Spec
	if count, missing := trace.gaps(); count > 0 {
		notes = append(notes, fmt.Sprintf("Gaps in the trace: %d, of %s in all. There the metric fails and demand is not scored (--max-gap).",
			count, missing.Round(time.Second)))
	}
	for _, change := range s.model.CapacityChanges {
		notes = append(notes, fmt.Sprintf("After %s a pod serves up to %g (--capacity-change).", change.At, change.Capacity))
	}
	for _, gap := range s.model.ScrapeGaps {
		notes = append(notes, fmt.Sprintf("After %s no scrape succeeds for %s (--scrape-gap).", gap.From, gap.Length))
	}
	if trace.step > time.Minute {
		notes = append(notes, fmt.Sprintf("The trace has a sample every %.3g minutes, so shorter bursts are not in these figures.", trace.step.Minutes()))
	}
	if needed := s.least(trace, 0).PeakReplicas; needed > spec.MaxReplicas {
		notes = append(notes, fmt.Sprintf("The peak needs %d pods and maxReplicas is %d. Check that the trace is in the metric's own unit.",
			needed, spec.MaxReplicas))
	}
	if slices.Contains([]v1alpha1.Mode{v1alpha1.ModeDryRun, v1alpha1.ModePaused}, spec.Mode) {
		notes = append(notes, fmt.Sprintf("The mode is %s; the replay shows what Active would do.", spec.Mode))
	}
	return notes
}
