package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// Each row of this file runs for less than the five minutes for which Prometheus shows a sample, so its series are written once a trial.

func spreadOver(namespaces, count int) (all []workload) {
	for i := range count {
		all = append(all, newWorkload(fmt.Sprint("team-", i%namespaces), fmt.Sprint("app-", i), podsEach))
	}
	return all
}

var onOwnQueue = scalers{
	rules: backlogRule,
	spec:  func(w workload, _ bool) string { return "metrics: [" + onQueue(w.name) + "]" },
	path: func(w workload) string {
		return "/apis/external.metrics.k8s.io/v1beta1/namespaces/" + w.namespace + "/backlog"
	},
}

func (b *bench) queues(ctx context.Context) ([]figure, error) {
	return b.compareIdle(ctx, spreadOver(1, 500), onOwnQueue)
}

func (b *bench) namespaces(ctx context.Context) ([]figure, error) {
	return b.compareIdle(ctx, spreadOver(500, 500), onLoadRule)
}

func (b *bench) ownQueries(ctx context.Context) ([]figure, error) {
	how := onOwnQueue
	how.spec = func(w workload, isPeer bool) string {
		if isPeer {
			return onOwnQueue.spec(w, isPeer)
		}
		return fmt.Sprintf(`queries: [{name: jobs, query: 'sum(backlog{queue=%q})'}],
  metrics: [{type: External, external: {metric: {name: jobs}, target: {type: AverageValue, averageValue: "10"}}}]`, w.name)
	}
	return b.compareIdle(ctx, spreadOver(500, 500), how)
}

func (b *bench) compareIdle(ctx context.Context, all []workload, how scalers) ([]figure, error) {
	if err := b.create(ctx, all, true); err != nil {
		return nil, err
	}
	var warnings float64
	peer, bellows, err := b.compare(func(c *contender) (r result, _ error) {
		var queues []lab.Series
		for _, w := range all {
			queues = append(queues, queueOf(w.namespace, w.name, 10*podsEach))
		}
		if err := errors.Join(b.reset(ctx, c, all), b.Prometheus.Write(ctx, queues...)); err != nil {
			return r, err
		}
		err := b.withLoad(ctx, all, func(ctx context.Context, _ *load) (err error) {
			if err := b.autoscale(ctx, c, all, how); err != nil {
				return err
			}
			if r.usage, err = b.idle(ctx, c); err != nil {
				return err
			}
			warnings, err = b.warnings(ctx)
			return err
		})
		return r, err
	})
	figures := idleFigures(peer, bellows, idleGoals{cpu: timesLess(3), queries: timesLess(3)})
	return append(figures, figure{"warnings, such as a failed metric", unmeasured, warnings, none}), err
}

// wide has selectors that all match every row, and a rule that does not add them up.
func (b *bench) wide(ctx context.Context) ([]figure, error) {
	const selectors, rows, wanted = 16, 50_000, 5
	w := newWorkload("shop", "web", podsEach)
	var series []lab.Series
	for i := range rows {
		series = append(series, queueOf(w.namespace, fmt.Sprint("queue-", i), 1))
	}
	var metrics []string
	for i := range selectors {
		metrics = append(metrics, fmt.Sprintf(`{type: External, external: {target: {type: AverageValue, averageValue: "%d"},
  metric: {name: backlog, selector: {matchExpressions: [{key: queue, operator: NotIn, values: [other-%d]}]}}}}`, rows/wanted, i))
	}
	err := errors.Join(b.create(ctx, []workload{w}, true), b.Prometheus.Write(ctx, series...),
		b.applyAutoscaler(ctx, w, "apps/v1", "Deployment", "metrics: ["+strings.Join(metrics, ",")+"]"))
	if err != nil {
		return nil, err
	}
	var failing, replicas float64
	r, err := try(&contender{}, func(c *contender) (r result, _ error) {
		rules := strings.Replace(backlogRule, "sum(<<.Series>>{<<.LabelMatchers>>}) by (queue)", "<<.Series>>{<<.LabelMatchers>>}", 1)
		if err := errors.Join(b.start(ctx, c, lab.AdapterOptions{Rules: rules}), sleepUntil(ctx, time.Now().Add(time.Minute))); err != nil {
			return r, err
		}
		own, err := c.adapter.Metrics(ctx)
		replicas = own.Sum("bellows_autoscaler_current_replicas")
		failing = selectors - own.Sum("bellows_autoscaler_metric_proposal")/wanted
		return r, err
	})
	return []figure{
		{"peak memory, MiB", unmeasured, r.peakMiB, below(256)},
		{"metrics without the right proposal", unmeasured, failing, none},
		{name: "replicas", reference: unmeasured, bellows: replicas},
	}, err
}
