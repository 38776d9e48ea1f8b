package reviewer

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
	"github.com/bellows-k8s/bellows/internal/history"
)

const (
	// A replay matches what ran if its replica-hours are within largestBias of those, and its count is
	// on average within largestError of that one.
	largestBias, largestError = 0.1, 0.15
	// learningSteps is how much known load an objective needs before it acts.
	learningSteps = int(forecast.MinHistory / step)
)

// replay runs the present settings on the recorded load, and compares the result with what ran.
func (r *reviewer) replay(ctx context.Context, w *workload) {
	w.startup = cmp.Or(w.startup, r.options.Startup)
	if objective := w.subject.Spec.Objective; objective != nil && objective.Startup != nil {
		w.startup = objective.Startup.Duration
	}
	if w.policy.HasQueueObjective() {
		w.lacks("it has a queue objective, which review does not replay; simulate does")
		return
	}
	r.findLatency(ctx, w)
	w.place = placeOfLoad(w.policy)
	w.metric = &w.policy.Metrics[w.place]
	switch {
	case replay.SoundsLikeBacklog(w.metric):
		w.lacks("%s sounds like a backlog, which depends on the replica count and so cannot be replayed", w.metric)
		return
	case replay.SoundsLikeLatency(w.metric):
		w.lacks("%s sounds like a latency, which does not divide among pods and so cannot be replayed", w.metric)
		return
	}
	totals, err := r.readTotals(ctx, w, w.metric)
	if err == nil {
		err = w.takeLoad(totals)
	}
	if err != nil {
		w.lacks("the past load of %s is not known: %s", w.metric, oneLine(err))
		return
	}
	r.readOthers(ctx, w)
	w.checkMemoryTargets()
	scenario, err := w.scenario(w.subject.Spec, r.capacities[w.namespacedName()], 0)
	if err != nil {
		w.lacks("it cannot be replayed: %v", err)
		return
	}
	result, err := scenario.Replay(ctx, w.trace)
	if err != nil {
		w.lacks("it cannot be replayed: %v", err)
		return
	}
	w.present, w.replayed = scenario, w.span.countsOf(result, w.load)
	if !r.prefersLatency(w) {
		w.findCapacity(result.Setup, scenario)
	}
	if w.ran != nil {
		w.compare()
	}
}

// scenario decides at the stock controller's period, which loses nothing on a load that changes once a minute.
func (w *workload) scenario(spec *v1alpha1.AutoscalerSpec, capacity float64, scoreFrom time.Duration) (*replay.Scenario, error) {
	a := &v1alpha1.Autoscaler{Spec: *spec}
	if spec.SyncPeriod == nil || spec.SyncPeriod.Duration < decide.StockPeriod {
		a.Spec.SyncPeriod = &metav1.Duration{Duration: decide.StockPeriod}
	}
	model := replay.Model{
		Startup: w.startup, ScrapeInterval: decide.StockPeriod, RateWindow: time.Minute, Capacity: capacity, Pod: w.pod, ScoreFrom: scoreFrom,
		Others: w.others,
	}
	if !spec.HasOwnMetrics() {
		model.Metric = strconv.Itoa(w.place + 1)
	}
	// The present settings did read the recorded load, whatever the capacity is taken to be.
	if spec == w.subject.Spec {
		model.Shows = replay.ShowsDemand
	}
	scenario, err := replay.NewScenario(a, model)
	switch {
	case err != nil || !scenario.LacksCurve():
		return scenario, err
	case w.latency == nil:
		return nil, errors.New("its history shows no load at which the pods meet its latency objective")
	}
	return scenario, scenario.FitCurve(w.latency.Verdict, w.latency.Reason)
}

func (w *workload) takeLoad(totals []history.Point) (err error) {
	load := w.span.seriesOf(totals)
	points := w.span.points(load)
	if len(points) == 0 {
		return errors.New("it has no samples in that time")
	}
	w.load = load
	w.trace, err = replay.NewTrace(points, 0)
	return err
}

// learnedAt returns the first step at which an objective has enough history, or the end.
func (w *workload) learnedAt() int {
	if steps := known(w.load); len(steps) > learningSteps {
		return steps[learningSteps]
	}
	return w.span.steps
}

func (w *workload) compare() {
	steps := known(w.ran, w.replayed)
	if w.policy.Objective != nil {
		// The real one had history from before the review's.
		steps = from(steps, w.learnedAt())
	}
	if len(steps) == 0 {
		w.lacks("there is no time in which both its count and a replay of it are known")
		return
	}
	var distance float64
	for _, i := range steps {
		distance += math.Abs(w.replayed[i]-w.ran[i]) / float64(len(steps))
	}
	// A workload that is nearly always at zero has no count to take a share of.
	const leastMean = 0.1
	ran, replayed := w.ran.mean(steps), w.replayed.mean(steps)
	w.Replay = &Replay{
		Metric: w.metric.String(), StartupSeconds: w.startup.Seconds(), Seconds: seconds(steps), MeanReplicas: replayed,
		Bias: (replayed - ran) / max(ran, leastMean), Error: distance / max(ran, leastMean),
	}
	w.Replay.Matches = math.Abs(w.Replay.Bias) <= largestBias && w.Replay.Error <= largestError
	switch {
	case !w.Replay.Matches:
		w.lacks("the replay does not match what ran: it has %.3g pods against %.3g, and is off by %.0f%% on average; "+
			"the settings may have changed, or something else has set the count", replayed, ran, 100*w.Replay.Error)
	case len(steps) < stepsADay:
		w.lacks("the replay covers %.1f hours, and a day is needed", seconds(steps)/3600)
	}
}
