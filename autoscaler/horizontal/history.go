package horizontal

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/status"
	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/metric"
)

const (
	// With enoughHistory in hand, older pages are not worth reading it all again.
	enoughHistory = 7 * 24 * time.Hour
	// anotherProvider stands for the digest of a metric that this process does not serve.
	anotherProvider = "provider"
)

// historyRetry is the wait before a history that could not be read is asked for again.
var historyRetry = wait.Backoff{Duration: 30 * time.Second, Factor: 2, Cap: time.Hour, Steps: math.MaxInt}

// historyLimits let a new leader read the last week of 1,000 objectives in 40 s, if a page takes up to 80 ms.
var historyLimits = history.Limits{
	PerSecond: 25, Burst: 1, AtOnce: 4, KeepsTurn: true, Rests: true, LongestPause: time.Hour,
	Counter: promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "bellows_autoscaler_history_queries_total", Help: "Pages of history asked for on behalf of objectives.",
	}, []string{"result"}),
}

// historyState says how far the reading of an objective's history has got.
type historyState struct {
	// asked is set once the history has been asked for, and askedOf is the source's digest at that time.
	asked   bool
	askedOf string
	// tried is set once the first read has ended. err is that of the latest.
	tried bool
	err   error
	// isRecentOnly is true while the last leader's fit serves. The rest is read when the next fit is due.
	isRecentOnly bool
	retry        wait.Backoff
}

func objectiveMetric(version *cluster.Subject, policy *decide.Policy) metric.Metric {
	own := &policy.Metrics[policy.Objective.Metric]
	m := metricOf(version, own)
	m.Query = own.HistoryQuery()
	return m
}

func metricOf(version *cluster.Subject, m *decide.Metric) metric.Metric {
	return metric.Metric{Namespace: version.Namespace, Workload: version.Spec.ScaleTargetRef, Spec: m.Spec, Query: m.Query, Selector: m.Selector}
}

func (c *Controller) originOf(ctx context.Context, m metric.Metric) (metric.Origin, error) {
	if c.options.Source == nil {
		return metric.Origin{}, metric.ErrElsewhere
	}
	return c.options.Source.OriginOf(ctx, m)
}

// sourceOf says what is behind the metric of a subject's objective, if it has one. A pass asks after it has read
// the metric, so that a value in a new unit never meets the old model.
func (c *Controller) sourceOf(ctx context.Context, o *status.Outcome, readings []decide.Reading) metric.Origin {
	if o.Stop.IsSet() || o.Policy.Objective == nil {
		return metric.Origin{}
	}
	source, err := c.originOf(ctx, objectiveMetric(o.Subject, o.Policy))
	// With no reading, the metric's rule may only be away for a moment.
	if errors.Is(err, metric.ErrElsewhere) && readings != nil && readings[o.Policy.Objective.Metric].Err == nil {
		source.Digest = anotherProvider
	}
	return source
}

// askForHistory follows each decision. It has the history read once the stepper knows its source, and
// again if that was unknown. A model that the stepper has just dropped needs none.
func (c *Controller) askForHistory(s *scaler, source metric.Origin) {
	h := &s.objective.history
	isNews := !h.asked || (source.Digest != "" && source.Digest != h.askedOf)
	if isNews && s.objective.model == s.stepper.Model() {
		h.asked, h.askedOf = true, source.Digest
		c.histories.Add(s)
	}
}

// serveHistories starts each read that is asked for, until ctx ends. The pager has them take turns.
func (c *Controller) serveHistories(ctx context.Context) {
	context.AfterFunc(ctx, c.histories.ShutDown)
	read := func(s *scaler) {
		defer c.histories.Done(s)
		c.historyReads.Add(1)
		defer c.historyReads.Add(-1)
		c.guard(ctx, s, func() { c.loadHistory(ctx, s) })
	}
	go func() {
		for s, stopped := c.histories.Get(); !stopped; s, stopped = c.histories.Get() {
			go read(s)
		}
	}()
}

// loadHistory reads only the last week if the last leader's fit can serve, and otherwise as much as a model keeps.
func (c *Controller) loadHistory(ctx context.Context, s *scaler) {
	var o *objective
	var m metric.Metric
	var needsStudy bool
	length := forecast.MaxHistory
	s.inTurn(ctx, func() {
		if s.objective != nil && s.objective.history.asked {
			o, m = s.objective, objectiveMetric(s.subject.Load().Subject, s.stepper.Policy())
			needsStudy = s.stepper.Policy().HasLatencyObjective() && !o.hasStudied
			if o.model.CanResume(c.now(s)) {
				length = forecast.RecentHistory
			}
		}
	})
	if o == nil {
		return
	}
	if needsStudy {
		leave, err := c.studies.Enter(ctx, s.namespace)
		if err != nil {
			return
		}
		defer leave()
	}
	isCurrent := func() bool { return s.objective == o && !s.isGone() }
	isWanted := func() (isWanted bool) {
		s.inTurn(ctx, func() { isWanted = isCurrent() })
		return isWanted
	}
	points, err := c.readHistory(ctx, m, length, isWanted)
	c.studyLatency(ctx, s, o, m, points, isWanted)
	past := forecast.PastOf(history.FromFirstRow(points), time.Now())
	s.inTurn(ctx, func() {
		if !isCurrent() {
			return
		}
		o.model.Seed(past)
		switch {
		case length == forecast.MaxHistory || err != nil:
			c.endRead(s, err)
		// Defaults at the start of the week count only if an older row comes before them.
		case !o.model.Resume(c.now(s)) || len(points) == 0 || points[0].IsDefault:
			o.loading = true
			c.histories.Add(s)
		default:
			o.loading, o.history.isRecentOnly, o.history.err = false, true, nil
		}
	})
}

func (c *Controller) readHistory(ctx context.Context, m metric.Metric, length time.Duration, isWanted func() bool) ([]history.Point, error) {
	origin, err := c.originOf(ctx, m)
	if errors.Is(err, metric.ErrElsewhere) {
		return nil, err
	}
	// Query frontends move a range to whole steps.
	end := time.Now().Truncate(time.Minute)
	read := &history.Read{
		Namespace: m.Namespace, Backend: origin.Backend, SuspectsSize: true,
		Span: history.Span{Start: end.Add(time.Minute - length), End: end, Step: time.Minute},
	}
	return c.pager.Points(ctx, read, isWanted, func(page history.Span) ([]history.Point, error) { return c.options.Source.History(ctx, m, page) })
}

// endRead has a fit made of what the model has, and the history read again later if that is too little.
func (c *Controller) endRead(s *scaler, err error) {
	model, h := s.objective.model, &s.objective.history
	h.tried, h.err, h.isRecentOnly = true, err, false
	switch known := model.Known(); {
	case errors.Is(err, metric.ErrElsewhere):
	case err != nil && known < enoughHistory:
		h.retry = cmp.Or(h.retry, historyRetry)
		c.histories.AddAfter(s, h.retry.Step())
	// A backend can answer with no error while its long-term store is away.
	case known < forecast.MinHistory:
		c.histories.AddAfter(s, historyRetry.Cap)
	}
	c.fits.Add(s)
}
