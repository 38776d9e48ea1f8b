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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bellows-k8s/bellows/adapter/internal/catalog"
	"github.com/bellows-k8s/bellows/adapter/internal/values"
	"github.com/bellows-k8s/bellows/adapter/prom"
	"github.com/bellows-k8s/bellows/rules"
)

// Span is a stretch of the past, sampled at each Step.
type Span struct {
	Start, End time.Time
	Step       time.Duration
}

// QueryHistory returns the sum of a query's rows at each step that has any, from the default backend.
func (a *Adapter) QueryHistory(ctx context.Context, query string, span Span) ([]prom.Point, error) {
	return sumOverTime(ctx, a.current.Load().Backends[rules.DefaultBackend].Client, query, span, func(prom.Sample) bool { return true })
}

// History returns a workload's total of one of its autoscaler's metrics over time. Its past pods
// are recognised by their names.
func (a *Adapter) History(ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, metric autoscalingv2.MetricSpec, span Span) ([]prom.Point, error) {
	r, counts, err := a.beginHistory(ctx, namespace, metric)
	if err != nil {
		return nil, err
	}
	if metric.Object == nil && metric.External == nil {
		if len(validation.IsDNS1123Subdomain(workload.Name)) > 0 {
			return nil, fmt.Errorf("%q is not a workload's name", workload.Name)
		}
		r.Request.ObjectPattern = podNamePattern(workload.Kind, workload.Name)
	}
	query, err := r.Rule.Query(r.Request)
	if err != nil {
		return nil, err
	}
	return sumOverTime(ctx, r.Backend.Client, query, span, counts)
}

// beginHistory finds a metric's rule, and which of its rows count.
func (a *Adapter) beginHistory(ctx context.Context, namespace string, metric autoscalingv2.MetricSpec) (*values.Reading, func(prom.Sample) bool, error) {
	var key catalog.Key
	var id autoscalingv2.MetricIdentifier
	var objects []string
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
	selector, err := metav1.LabelSelectorAsSelector(id.Selector)
	if err != nil {
		return nil, nil, err
	}
	r, err := values.Begin(ctx, a.current.Load(), key, namespace, selector)
	if err != nil {
		return nil, nil, err
	}
	r.Request.Objects = objects
	return r, func(row prom.Sample) bool {
		object := row.Labels[r.Request.ObjectLabel]
		return r.Rule.External() || (object != "" && (objects == nil || object == objects[0]))
	}, nil
}

func (a *Adapter) beginResourceHistory(namespace string, resource corev1.ResourceName, container string) (*values.Reading, func(prom.Sample) bool, error) {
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

func sumOverTime(ctx context.Context, client *prom.Client, query string, span Span, counts func(prom.Sample) bool) (points []prom.Point, _ error) {
	sums := map[int64]float64{}
	err := client.QueryRange(ctx, query, span.Start, span.End, span.Step, func(row prom.Sample) {
		if counts(row) && !math.IsNaN(row.Point.Value) {
			sums[row.Point.Time.UnixMilli()] += values.Bounded(row.Point.Value, 1)
		}
	})
	if err != nil {
		return nil, errors.New(prom.Describe(err))
	}
	if len(sums) == 0 {
		return nil, fmt.Errorf("the query has no data in that time: %s", query)
	}
	for _, at := range slices.Sorted(maps.Keys(sums)) {
		points = append(points, prom.Point{Time: time.UnixMilli(at).UTC(), Value: sums[at]})
	}
	return points, nil
}
