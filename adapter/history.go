package adapter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bellows-k8s/bellows/adapter/internal/catalog"
	"github.com/bellows-k8s/bellows/adapter/internal/share"
	"github.com/bellows-k8s/bellows/adapter/internal/teams"
	"github.com/bellows-k8s/bellows/adapter/internal/values"
	"github.com/bellows-k8s/bellows/adapter/prom"
	"github.com/bellows-k8s/bellows/internal/podnames"
	"github.com/bellows-k8s/bellows/internal/textselector"
	"github.com/bellows-k8s/bellows/rules"
)

// Span is a stretch of the past, sampled at each Step.
type Span struct {
	Start, End time.Time
	Step       time.Duration
}

// pastQuery is a query whose rows add up to a workload's total.
type pastQuery struct {
	client *prom.Client
	text   string
	counts func(prom.Sample) bool
}

// QueryHistory returns the sum of a query's rows at each step that has any, from the default backend.
func (a *Adapter) QueryHistory(ctx context.Context, query string, span Span) ([]prom.Point, error) {
	client := a.current.Load().Backends[rules.DefaultBackend].Client
	return pastQuery{client, query, func(prom.Sample) bool { return true }}.points(ctx, span)
}

// History returns a workload's total of one of its autoscaler's metrics over time. Its past pods
// are recognised by their names.
func (a *Adapter) History(
	ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, metric autoscalingv2.MetricSpec, span Span,
) ([]prom.Point, error) {
	_, query, err := a.pastQueryFor(ctx, namespace, workload, metric)
	if err != nil {
		return nil, err
	}
	return query.points(ctx, span)
}

// PodCountHistory returns how many of a workload's pods had a sample of a per-pod metric, over time.
func (a *Adapter) PodCountHistory(
	ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, metric autoscalingv2.MetricSpec, span Span,
) ([]prom.Point, error) {
	r, query, err := a.pastQueryFor(ctx, namespace, workload, metric)
	if err != nil {
		return nil, err
	}
	// A resource's query has a row for each container.
	query.text = fmt.Sprintf("count(count by (%s) (%s\n))", r.Request.ObjectLabel, query.text)
	query.counts = func(prom.Sample) bool { return true }
	return query.points(ctx, span)
}

// MetricHistory is History for the autoscaler's loop. It waits its turn at the backend, and finding no data is not an error.
func (a *Adapter) MetricHistory(
	ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, metric autoscalingv2.MetricSpec,
	start, end time.Time, step time.Duration, visit func(at time.Time, total float64),
) error {
	r, query, err := a.pastQueryFor(ctx, namespace, workload, metric)
	if err != nil {
		return err
	}
	return query.visitInTurn(ctx, r.Backend.NewLane(), namespace, Span{start, end, step}, visit)
}

func (q pastQuery) visitInTurn(ctx context.Context, lane *share.Lane, namespace string, span Span, visit func(time.Time, float64)) error {
	var sums map[int64]float64
	err := lane.DoFor(ctx, namespace, func() (err error) {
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

func (a *Adapter) pastQueryFor(
	ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, metric autoscalingv2.MetricSpec,
) (*values.Reading, pastQuery, error) {
	r, counts, err := a.beginHistory(ctx, namespace, metric)
	if err != nil {
		return nil, pastQuery{}, err
	}
	if metric.Object == nil && metric.External == nil {
		if len(validation.IsDNS1123Subdomain(workload.Name)) > 0 {
			return nil, pastQuery{}, fmt.Errorf("%q is not a workload's name", workload.Name)
		}
		r.Request.ObjectPattern = podnames.Pattern(workload.Kind, workload.Name)
	}
	text, err := r.Rule.Query(r.Request)
	return r, pastQuery{r.Backend.Client, text, counts}, err
}

// beginHistory finds a metric's rule, and which of its rows count.
func (a *Adapter) beginHistory(
	ctx context.Context, namespace string, metric autoscalingv2.MetricSpec,
) (*values.Reading, func(prom.Sample) bool, error) {
	var key catalog.Key
	var id autoscalingv2.MetricIdentifier
	var objects []string
	owner := namespace
	switch {
	case metric.Resource != nil:
		return a.beginResourceHistory(namespace, metric.Resource.Name, "")
	case metric.ContainerResource != nil:
		return a.beginResourceHistory(namespace, metric.ContainerResource.Name, metric.ContainerResource.Container)
	case metric.External != nil:
		id = metric.External.Metric
	case metric.Pods != nil:
		id, key.Resource = metric.Pods.Metric, corev1.Resource("pods")
	case metric.Object != nil:
		described := metric.Object.DescribedObject
		id, objects = metric.Object.Metric, []string{described.Name}
		key.Resource, _ = a.resolve(schema.GroupResource{Group: schema.FromAPIVersionAndKind(described.APIVersion, "").Group, Resource: described.Kind})
		if key.Resource == corev1.Resource("namespaces") {
			namespace, objects = "", []string{namespace}
		}
	}
	key.Metric = id.Name
	selector, err := textselector.From(id.Selector)
	if err != nil {
		return nil, nil, err
	}
	r, err := a.teams.Begin(ctx, teams.Request{Key: key, Namespace: namespace, Owner: owner, Selector: selector})
	if err != nil {
		return nil, nil, err
	}
	r.Request.Objects = objects
	return r, func(row prom.Sample) bool {
		object := row.Labels[r.Request.ObjectLabel]
		return r.Rule.External() || (object != "" && (objects == nil || object == objects[0]))
	}, nil
}

func (a *Adapter) beginResourceHistory(
	namespace string, resource corev1.ResourceName, container string,
) (*values.Reading, func(prom.Sample) bool, error) {
	set := a.current.Load()
	if set.Config.Resource == nil {
		return nil, nil, values.ErrNoResourceRules
	}
	queries := set.Config.Resource.CPU
	if resource == corev1.ResourceMemory {
		queries = set.Config.Resource.Memory
	}
	return values.BeginUsage(set, queries.Containers, "pod", namespace, nil), func(row prom.Sample) bool {
		name := row.Labels[queries.ContainerLabel]
		return name != "" && (container == "" || name == container)
	}, queries.Containers.Err
}

// sums returns the total at each time, in Unix milliseconds, that has one.
func (q pastQuery) sums(ctx context.Context, span Span) (map[int64]float64, error) {
	sums := map[int64]float64{}
	err := q.client.QueryRange(ctx, q.text, span.Start, span.End, span.Step, func(row prom.Sample) {
		if q.counts(row) && !math.IsNaN(row.Point.Value) {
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
		return nil, fmt.Errorf("the query has no data in that time: %s", q.text)
	}
	for _, at := range slices.Sorted(maps.Keys(sums)) {
		points = append(points, prom.Point{Time: time.UnixMilli(at).UTC(), Value: sums[at]})
	}
	return points, nil
}
