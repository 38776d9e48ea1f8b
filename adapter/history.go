package adapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/bellows-k8s/bellows/adapter/internal/share"
	"github.com/bellows-k8s/bellows/adapter/internal/values"
	"github.com/bellows-k8s/bellows/adapter/prom"
	"github.com/bellows-k8s/bellows/rules"
)

// Span is a stretch of the past, sampled at each Step.
type Span struct {
	Start, End time.Time
	Step       time.Duration
}

// pastQuery is a query whose rows add up to a workload's total.
type pastQuery struct {
	backend *share.Backend
	text    string
	filter  rowFilter
	// podLabel is set if there are rows for each pod.
	podLabel string
	// shown is the text for messages, where that is not the one sent.
	shown string
}

// rowFilter keeps the rows that have a label, with the given value if there is one. The zero value keeps all.
type rowFilter struct{ label, value string }

func (f rowFilter) keeps(row prom.Sample) bool {
	found := row.Labels[f.label]
	return f.label == "" || (found != "" && (f.value == "" || found == f.value))
}

func (f rowFilter) pattern() string { return cmp.Or(regexp.QuoteMeta(f.value), ".+") }

// QueryHistory returns the sum of a query's rows at each step that has any, from the default backend.
func (a *Adapter) QueryHistory(ctx context.Context, query string, span Span) ([]prom.Point, error) {
	return pastQuery{backend: a.current.Load().Backends[rules.DefaultBackend], text: query}.points(ctx, span)
}

// History returns a workload's total of one of its autoscaler's metrics over time. Its past pods
// are recognised by their names.
func (a *Adapter) History(
	ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, metric autoscalingv2.MetricSpec, span Span,
) ([]prom.Point, error) {
	query, err := a.pastQueryFor(ctx, namespace, workload, metric)
	if err != nil {
		return nil, err
	}
	return query.summed().points(ctx, span)
}

// PodCountHistory returns how many of a workload's pods had a sample of a per-pod metric, over time.
func (a *Adapter) PodCountHistory(
	ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, metric autoscalingv2.MetricSpec, span Span,
) ([]prom.Point, error) {
	query, err := a.pastQueryFor(ctx, namespace, workload, metric)
	if err != nil {
		return nil, err
	}
	// A resource's query has a row for each container.
	text := fmt.Sprintf("count(count by (%s) (%s\n))", query.podLabel, query.text)
	return pastQuery{backend: query.backend, text: text}.points(ctx, span)
}

// MetricHistory is History for the autoscaler's loop. It waits its turn at the backend, and finding no data is not an error.
func (a *Adapter) MetricHistory(
	ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, metric autoscalingv2.MetricSpec,
	start, end time.Time, step time.Duration, visit func(at time.Time, total float64),
) error {
	query, err := a.pastQueryFor(ctx, namespace, workload, metric)
	if err != nil {
		return err
	}
	return query.summed().visitInTurn(ctx, namespace, Span{start, end, step}, visit)
}

// summed has the backend add up the pods, so that the reply does not grow with their number. The comparison drops NaN.
func (q pastQuery) summed() pastQuery {
	if q.podLabel == "" {
		return q
	}
	const marker = "bellows_counts"
	text := fmt.Sprintf("sum by (%[1]s) (label_replace((%[2]s\n) > -Inf, %[1]q, \"yes\", %[3]q, %[4]q))",
		marker, q.text, q.filter.label, q.filter.pattern())
	return pastQuery{backend: q.backend, text: text, filter: rowFilter{label: marker}, shown: q.text}
}

func (q pastQuery) visitInTurn(ctx context.Context, namespace string, span Span, visit func(time.Time, float64)) error {
	var sums map[int64]float64
	err := q.backend.NewLane().DoFor(ctx, namespace, func() (err error) {
		sums, err = q.sums(ctx, span)
		return err
	})
	if err != nil {
		// This text reaches status, so unlike prom.Describe it has none of the backend's own.
		return err
	}
	for at, total := range sums {
		visit(time.UnixMilli(at), total)
	}
	return nil
}

// sums returns the total at each time, in Unix milliseconds, that has one.
func (q pastQuery) sums(ctx context.Context, span Span) (map[int64]float64, error) {
	sums := map[int64]float64{}
	err := q.backend.QueryRange(ctx, q.text, span.Start, span.End, span.Step, func(row prom.Sample) {
		if q.filter.keeps(row) && !math.IsNaN(row.Point.Value) {
			sums[row.Point.Time.UnixMilli()] += values.Bounded(row.Point.Value, 1)
		}
	})
	return sums, err
}

func (q pastQuery) points(ctx context.Context, span Span) (points []prom.Point, _ error) {
	sums, err := q.sums(ctx, span)
	if err != nil {
		return nil, errors.New(prom.Describe(err))
	}
	if len(sums) == 0 {
		return nil, fmt.Errorf("the query has no data in that time: %s", cmp.Or(q.shown, q.text))
	}
	for _, at := range slices.Sorted(maps.Keys(sums)) {
		points = append(points, prom.Point{Time: time.UnixMilli(at).UTC(), Value: sums[at]})
	}
	return points, nil
}
