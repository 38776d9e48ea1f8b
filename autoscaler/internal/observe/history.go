package observe

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/bellows-k8s/bellows/autoscaler/internal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/internal/forecast"
)

const (
	// A page starts at three days, or 4,320 points a series. One that fails is halved, down to a few hours.
	longestPage, shortestPage = 72 * time.Hour, 4 * time.Hour
	// pagesPerSecond bounds the range queries of all objectives together.
	pagesPerSecond = 10
)

var historyQueries = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "bellows_autoscaler_history_queries_total", Help: "Pages of history asked for on behalf of objectives.",
}, []string{"result"})

// ErrNoHistory means that a metric comes from a provider that cannot be asked about the past.
var ErrNoHistory = errors.New("the metric comes from another provider, so its history is gathered from now on")

// History is the past of the metrics that a local provider serves.
type History interface {
	// MetricHistory calls visit with a workload's total of a metric at each step from start to end
	// that has one. It bounds its own time, and finding no data is not an error.
	MetricHistory(
		ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, metric autoscalingv2.MetricSpec,
		start, end time.Time, step time.Duration, visit func(at time.Time, total float64),
	) error
}

// PastReader reads objectives' histories, at a pace that all of them share.
type PastReader struct {
	local LocalMetrics
	pages *rate.Limiter
}

// NewPastReader uses local, which may be nil, if that is also a History.
func NewPastReader(local LocalMetrics) *PastReader {
	return &PastReader{local: local, pages: rate.NewLimiter(pagesPerSecond, 1)}
}

// Read returns as much of a metric's past as a model keeps, newest page first. With an error it
// also returns the pages that it had got, since a backend may refuse only the older ones.
func (r *PastReader) Read(
	ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, m *decide.Metric,
) (forecast.Past, error) {
	readPage := r.pagesOf(ctx, namespace, workload, m)
	if readPage == nil {
		return forecast.Past{}, ErrNoHistory
	}
	// Query frontends move a range to whole steps.
	end := time.Now().Truncate(time.Minute)
	past := forecast.Past{Start: end.Add(time.Minute - forecast.MaxHistory), Loads: make([]float64, forecast.MaxHistory/time.Minute)}
	for i := range past.Loads {
		past.Loads[i] = math.NaN()
	}
	visit := func(at time.Time, total float64) {
		if i := int(at.Sub(past.Start) / time.Minute); i >= 0 && i < len(past.Loads) {
			past.Loads[i] = max(total, 0)
		}
	}
	for page := longestPage; end.After(past.Start); {
		start := end.Add(time.Minute - min(page, end.Sub(past.Start)+time.Minute))
		err := r.paced(ctx, func() error { return readPage(start, end, visit) })
		switch {
		case err == nil:
			end = start.Add(-time.Minute)
		case page/2 >= shortestPage && ctx.Err() == nil:
			page /= 2
		default:
			return past, err
		}
	}
	return past, nil
}

type pageReader func(start, end time.Time, visit func(at time.Time, total float64)) error

// pagesOf returns nil for a metric that this process does not serve.
func (r *PastReader) pagesOf(
	ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, m *decide.Metric,
) pageReader {
	queries, hasQueries := r.local.(Queries)
	history, hasHistory := r.local.(History)
	switch {
	case m.Query != nil && hasQueries:
		return func(start, end time.Time, visit func(time.Time, float64)) error {
			return queries.ReadQueryHistory(ctx, namespace, *m.Query, m.Selector, start, end, time.Minute, visit)
		}
	case m.Query == nil && hasHistory && servesIn(r.local, namespace, GroupOf(m)):
		return func(start, end time.Time, visit func(time.Time, float64)) error {
			return history.MetricHistory(ctx, namespace, workload, m.Spec, start, end, time.Minute, visit)
		}
	}
	return nil
}

// servesIn also counts a namespace's own rules, if the provider has such.
func servesIn(local LocalMetrics, namespace, group string) bool {
	if teams, ok := local.(interface {
		ServesIn(namespace, group string) bool
	}); ok {
		return teams.ServesIn(namespace, group)
	}
	return local.Serves(group)
}

// paced waits for a query's turn, and afterwards rests for as long as it took, so that a slow backend is asked less.
func (r *PastReader) paced(ctx context.Context, query func() error) error {
	if err := r.pages.Wait(ctx); err != nil {
		return err
	}
	began := time.Now()
	err := query()
	result := "success"
	if err != nil {
		result = "failure"
	}
	historyQueries.WithLabelValues(result).Inc()
	select {
	case <-time.After(time.Since(began)):
	case <-ctx.Done():
	}
	return err
}
