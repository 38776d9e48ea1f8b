package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	loadRule = `
rules:
- seriesQuery: 'load{namespace!="",pod!=""}'
  resources: {overrides: {namespace: {resource: namespace}, pod: {resource: pod}}}
  metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>)'`
	loadTarget = 100
)

// load stands in for scraping. Each pod's gauge wanders within the tolerance, so that status has
// something to report, until its workload is doubled.
type load struct {
	prometheus *lab.Prometheus

	mu      sync.Mutex
	doubled map[string]bool
	// hasCounts adds what kube-state-metrics would export if no count changed.
	hasCounts bool
}

func (l *load) write(ctx context.Context, some ...workload) error {
	var series []lab.Series
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range some {
		if l.hasCounts {
			series = append(series, lab.Gauge(fmt.Sprintf(`kube_deployment_spec_replicas{namespace=%q,deployment=%q}`, w.namespace, w.name), float64(len(w.pods))))
		}
		for _, pod := range w.pods {
			value := loadTarget * (0.95 + rand.Float64()/20)
			if l.doubled[w.name] {
				value *= 2
			}
			series = append(series, lab.Gauge(fmt.Sprintf(`load{namespace=%q,pod=%q}`, w.namespace, pod), value))
		}
	}
	return l.prometheus.Write(ctx, series...)
}

func (l *load) double(ctx context.Context, some ...workload) error {
	l.mu.Lock()
	for _, w := range some {
		l.doubled[w.name] = true
	}
	l.mu.Unlock()
	return l.write(ctx, some...)
}

// withLoad keeps the workloads' gauges fresh while work runs.
func (b *bench) withLoad(ctx context.Context, all []workload, work func(context.Context, *load) error) error {
	l := &load{prometheus: b.Prometheus, doubled: map[string]bool{}}
	if err := l.write(ctx, all...); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for sleepUntil(ctx, time.Now().Add(hpaPeriod)) == nil {
			if err := l.write(ctx, all...); err != nil {
				stop(err)
			}
		}
	}()
	if err := work(ctx, l); context.Cause(ctx) == nil {
		return err
	}
	return context.Cause(ctx)
}
