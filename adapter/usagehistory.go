package adapter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/bellows-k8s/bellows/adapter/share"
	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/prom"
	"github.com/bellows-k8s/bellows/internal/promql"
)

const (
	// ownMatchersAge lets the pages of one history share an answer.
	ownMatchersAge = time.Minute
	// podsToCompare is enough of a namespace's pods to find this cluster's series by.
	podsToCompare = 500
)

// ownMatchers holds recent answers of OwnMatchers, by namespace.
type ownMatchers struct {
	mu    sync.Mutex
	found map[string][]string
	since time.Time
}

// UsageBackend returns where the rules in use say that containers' past usage is kept.
func (a *Adapter) UsageBackend() history.Backend {
	set := a.current.Load()
	name, names := set.Config.Usage()
	backend := set.Backends[name]
	lane := backend.NewLane()
	return history.Backend{Name: name, Names: names, Query: func(ctx context.Context, q history.Query, visit history.Visit) error {
		return lane.DoFor(ctx, q.Namespace, func() error {
			return backend.QueryRange(ctx, q.Text, q.Start, q.End, q.Step, func(row prom.Sample) {
				visit(row.Labels, row.Point.Time, row.Point.Value)
			})
		})
	}}
}

// OwnMatchers returns the matchers that keep other clusters out of a namespace's history on the usage backend.
func (a *Adapter) OwnMatchers(ctx context.Context, namespace string) ([]string, error) {
	a.own.mu.Lock()
	if time.Since(a.own.since) > ownMatchersAge {
		a.own.found, a.own.since = map[string][]string{}, time.Now()
	}
	matchers, known := a.own.found[namespace]
	a.own.mu.Unlock()
	if known {
		return matchers, nil
	}
	cluster, err := a.podsOf(ctx, namespace)
	if err != nil {
		return nil, fmt.Errorf("listing pods, to find this cluster's series: %w", err)
	}
	matchers, err = a.UsageBackend().OwnMatchers(ctx, []string{namespace}, cluster, time.Now())
	if err != nil {
		return nil, err
	}
	a.own.mu.Lock()
	defer a.own.mu.Unlock()
	a.own.found[namespace] = matchers
	return matchers, nil
}

func (a *Adapter) podsOf(ctx context.Context, namespace string) (history.Cluster, error) {
	cluster := history.Cluster{Pods: map[history.PodName]history.Pod{}}
	if a.options.Kube == nil {
		return cluster, nil
	}
	core, err := typedcorev1.NewForConfig(a.options.Kube)
	if err != nil {
		return cluster, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	pods, err := core.Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running", Limit: podsToCompare})
	if err != nil {
		return cluster, err
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		name := history.PodName{Namespace: namespace, Name: pod.Name}
		cluster.Pods[name] = history.Pod{UID: string(pod.UID), Node: pod.Spec.NodeName, Created: pod.CreationTimestamp.Time}
	}
	return cluster, nil
}

// inOwnCluster confines a query's selectors of the usage series to this cluster. Other series and other backends are left as they are.
func (a *Adapter) inOwnCluster(ctx context.Context, namespace string, backend *share.Backend, query string) (string, error) {
	set := a.current.Load()
	name, names := set.Config.Usage()
	if backend != set.Backends[name] || (!strings.Contains(query, names.CPU.Name) && !strings.Contains(query, names.Memory.Name)) {
		return query, nil
	}
	own, err := a.OwnMatchers(ctx, namespace)
	if err != nil || len(own) == 0 {
		return query, err
	}
	expr, exprErr := promql.ParseExpr(query)
	matchers, matchersErr := promql.ParseMetricSelector(names.CPU.Name + "{" + strings.Join(own, ",") + "}")
	if err := errors.Join(exprErr, matchersErr); err != nil {
		return "", fmt.Errorf("the query is not PromQL, so add %s to the backend's matchers: %w", strings.Join(own, ", "), err)
	}
	matchers = slices.DeleteFunc(matchers, promql.IsName)
	for _, selector := range promql.Selectors(expr) {
		if selector.Name == names.CPU.Name || selector.Name == names.Memory.Name {
			selector.LabelMatchers = slices.Concat(selector.LabelMatchers, matchers)
		}
	}
	return expr.String(), nil
}
