// Package latencyfit reads a workload's past requests, misses and pods, and learns from them as the loop would.
package latencyfit

import (
	"context"
	"errors"
	"fmt"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/latency"
	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// Source reads one page of a history.
type Source interface {
	History(ctx context.Context, m metric.Metric, page history.Span) ([]history.Point, error)
}

// Subject is a workload with a latency objective.
type Subject struct {
	Namespace string
	Workload  autoscalingv2.CrossVersionObjectReference
	Policy    *decide.Policy
	Startup   time.Duration
}

// Fit is what a history shows.
type Fit struct {
	Requests []history.Point
	// MissShare is of all requests at times when the pods could be counted.
	MissShare float64
	// Verdict has no curve if no load is known to meet the objective. Reason says what it rests on.
	Verdict latency.Verdict
	Reason  string
}

// Read fails if the requests, the misses and the pods are never known at the same time.
func Read(ctx context.Context, source Source, s Subject, span history.Span) (*Fit, error) {
	own := &s.Policy.Metrics[s.Policy.Objective.Metric]
	var figures [3][]history.Point
	for _, figure := range []metric.LatencyFigure{metric.Requests, metric.Misses, metric.ReadyPods} {
		m := metric.Metric{Namespace: s.Namespace, Workload: s.Workload, Spec: own.Spec, Query: own.Query.WithFigure(figure), Selector: own.Selector}
		m.LookBack = time.Since(span.Start)
		var err error
		figures[figure], err = history.Totals(ctx, span, func(page history.Span) ([]history.Point, error) { return source.History(ctx, m, page) })
		if err != nil {
			return nil, err
		}
	}
	minutes := latency.Minutes(figures[metric.Requests], figures[metric.Misses], figures[metric.ReadyPods])
	var requests, misses float64
	for _, minute := range minutes {
		requests, misses = requests+minute.Requests, misses+min(minute.Misses, minute.Requests)
	}
	switch {
	case len(figures[metric.ReadyPods]) == 0:
		return nil, fmt.Errorf("the past count of pods is not known: the histogram's pod label names none of %s, "+
			"and kube-state-metrics has no count", s.Workload.Name)
	case requests == 0:
		return nil, errors.New("the histogram has no requests in that time")
	}
	_, verdict := latency.Study(minutes, s.Policy.LatencySettings(s.Startup))
	return &Fit{Requests: figures[metric.Requests], MissShare: misses / requests, Verdict: verdict, Reason: s.Policy.DescribeCapacity(&verdict)}, nil
}
