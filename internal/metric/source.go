// Package metric is how the loop and the commands reach metrics.
//
// A Request (request.go) goes to a Reader. The adapter is one, and as a Source also knows the past. A Client
// (client.go) is one for another provider. A Router (route.go) chooses between the two.
package metric

import (
	"context"
	"errors"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/promql"
)

// Reader gives metrics' present values.
type Reader interface {
	Read(ctx context.Context, r Request, fresh Freshness) (Result, error)
}

// Source is the metrics that this process gives. The adapter implements it. Each call waits its turn at the backend,
// and bounds its own time.
type Source interface {
	Reader
	// Route says who answers for a metric. Once the first list of series has ended it waits for no backend.
	Route(ctx context.Context, r Request) Route
	// OriginOf does not ask the backend. It returns ErrElsewhere for another provider's metric.
	OriginOf(ctx context.Context, m Metric) (Origin, error)
	// History reads one page: a point, oldest first, for each step at which the load is known. A history.Pager reads many.
	// The backend's failure is a *prom.Error, which any tenant may see.
	History(ctx context.Context, m Metric, page history.Span) ([]history.Point, error)
	// TakeCensus counts the series of an Object or External metric, or returns ErrElsewhere. Any tenant may see its error.
	TakeCensus(ctx context.Context, m Metric, r CensusRequest) (Census, error)
}

// ErrElsewhere means that a metric comes from a provider that cannot be asked about the past.
var ErrElsewhere = errors.New("the metric comes from another provider, so its history is gathered from now on")

// Metric is one of an autoscaler's metrics.
type Metric struct {
	Namespace string
	Workload  autoscalingv2.CrossVersionObjectReference
	Spec      autoscalingv2.MetricSpec
	// Query is set if the metric is one of spec.queries. Selector then selects among its series.
	Query    *Query
	Selector labels.Selector
	// LookBack is how far back a latency's history may look for a histogram that has no samples now.
	LookBack time.Duration
}

// Origin says what is behind a metric's name. The zero value is unknown.
type Origin struct {
	// Digest changes with the query, its default and its backend. It is safe for a tenant to see.
	Digest string
	// Window is the longest range in the query, or zero if it has none.
	Window time.Duration
	// Backend is the backend's name.
	Backend string
}

// Query is an entry of an Autoscaler's spec.queries, without its name. Equal ones share their answers.
type Query struct {
	Text, Backend, DefaultIf string
	Default                  float64
	HasDefault               bool
	// Latency takes the place of Text if it names a histogram.
	Latency Latency
}

// PromQL leaves out any Latency.
func (q Query) PromQL() promql.OwnQuery {
	return promql.OwnQuery{Text: q.Text, Backend: q.Backend, DefaultIf: q.DefaultIf, Default: q.Default, HasDefault: q.HasDefault}
}
