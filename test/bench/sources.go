package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const usageRules = `
resourceRules:
  window: 15s
  cpu: &queries
    containerQuery: 'sum(load{<<.LabelMatchers>>}) by (<<.GroupBy>>)'
    nodeQuery: 'sum(node_load{<<.LabelMatchers>>}) by (<<.GroupBy>>)'
    resources: {template: '<<.Resource>>'}
    containerLabel: container
  memory: *queries`

// idleAlone measures the loop on 1,000 Autoscalers that are at rest once start has run.
func (b *bench) idleAlone(ctx context.Context, all []workload, start func(*contender) error) ([]figure, error) {
	return alone(func(c *contender) (figures []figure, _ error) {
		err := b.withLoad(ctx, all, func(ctx context.Context, _ *load) (err error) {
			if err := b.untilSettled(ctx, len(all), func() error { return start(c) }); err != nil {
				return err
			}
			var r result
			if r.usage, err = b.idle(ctx, c); err != nil {
				return err
			}
			if err := keepsUp(ctx, c, len(all), &r); err != nil {
				return err
			}
			warnings, err := b.warnings(ctx)
			figures = append(idleFigures(unmeasuredResult(), r, idleGoals{}),
				figure{name: "requests to the API server per 15 s", reference: unmeasured, bellows: r.usage[allAPIRequests]},
				figure{"decisions missed in 15 ticks", unmeasured, r.undecided, none}, figure{"warnings", unmeasured, warnings, none})
			return err
		})
		return figures, err
	})
}

// cpu has a second copy of Bellows stand where metrics-server would. Its CPU is not counted.
func (b *bench) cpu(ctx context.Context) ([]figure, error) {
	const onCPU = `minReplicas: 2, metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: "100"}}}]`
	all := workloads(1000, podsEach)
	if err := b.create(ctx, all, true); err != nil {
		return nil, err
	}
	if err := each(all, func(w workload) error { return b.applyAutoscaler(ctx, w, "apps/v1", "Deployment", onCPU) }); err != nil {
		return nil, err
	}
	provider, err := b.StartAdapter(ctx, lab.AdapterOptions{Rules: usageRules, Args: []string{"--autoscaler=false"}})
	if err != nil {
		return nil, err
	}
	return b.idleAlone(ctx, all, func(c *contender) error {
		return errors.Join(b.Register(ctx, provider.Port, lab.Resource), b.start(ctx, c, lab.AdapterOptions{}))
	})
}

func (b *bench) customResource(ctx context.Context) ([]figure, error) {
	all := workloads(1000, podsEach)
	if err := errors.Join(b.Apply(ctx, "", rolloutCRD), b.create(ctx, all, true)); err != nil {
		return nil, err
	}
	err := each(all, func(w workload) error {
		rollout := fmt.Sprintf(`{apiVersion: example.com/v1, kind: Rollout, metadata: {name: %s}, spec: {replicas: %d}, status: {selector: app=%[1]s}}`,
			w.name, podsEach)
		return errors.Join(b.Apply(ctx, w.namespace, rollout), b.applyAutoscaler(ctx, w, "example.com/v1", "Rollout", onLoad))
	})
	if err != nil {
		return nil, err
	}
	return b.idleAlone(ctx, all, func(c *contender) error { return b.start(ctx, c, lab.AdapterOptions{Rules: loadRule}) })
}

// history measures the second leader, which has none of what the first had read.
func (b *bench) history(ctx context.Context) ([]figure, error) {
	const count, during = 1000, 2 * time.Minute
	all := workloads(count, podsEach)
	past := make([]*lab.PastWorkload, count)
	for i, w := range all {
		past[i] = &lab.PastWorkload{
			Namespace: w.namespace, Name: w.name, Load: lab.DailyLoad(20, 60, i), Target: 40, Min: podsEach, Max: podsEach,
			CoresPerRequest: 0.01, Bytes: 300 * mebibyte,
		}
	}
	if err := errors.Join(b.create(ctx, all, true), b.Prometheus.WriteWorkloads(ctx, 72*time.Hour, past)); err != nil {
		return nil, err
	}
	var latest []lab.Series
	err := each(all, func(w workload) error {
		resizer := fmt.Sprintf(`{apiVersion: autoscaling.bellows.io/v1alpha1, kind: Resizer, metadata: {name: %s},
  spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}}}`, w.name)
		spec := fmt.Sprintf(`minReplicas: 2, objective: {capacity: "100", maxUnserved: "0.5%%", startup: 30s}, metrics: [%s]`,
			(&lab.PastWorkload{Name: w.name, Target: 40}).OnDemand())
		return errors.Join(b.Apply(ctx, w.namespace, resizer), b.applyAutoscaler(ctx, w, "apps/v1", "Deployment", spec))
	})
	for _, w := range past {
		latest = append(latest, lab.Gauge(w.Demand(), w.Load(time.Now())))
	}
	if err := errors.Join(err, b.Prometheus.Write(ctx, latest...)); err != nil {
		return nil, err
	}
	options := lab.AdapterOptions{Rules: "rules:" + lab.PastRules}
	return alone(func(c *contender) ([]figure, error) {
		if err := b.untilSettled(ctx, count, func() error { return b.start(ctx, c, options) }); err != nil {
			return nil, err
		}
		first := c.adapter
		c.processes = nil
		if err := b.start(ctx, c, options); err != nil {
			return nil, err
		}
		first.Signal(syscall.SIGTERM)
		used, err := b.measure(ctx, c, func() error { return sleepUntil(ctx, time.Now().Add(during)) })
		own, ownErr := c.adapter.Metrics(ctx)
		perSecond := used.per(during.Seconds())
		return []figure{
			{name: "range queries a second", reference: unmeasured, bellows: perSecond[rangeQueries]},
			{name: "samples read a second", reference: unmeasured, bellows: perSecond[samplesRead]},
			{name: "cores of Prometheus", reference: unmeasured, bellows: perSecond[prometheusCPU]},
			{name: "cores of Bellows", reference: unmeasured, bellows: perSecond[adapterCPU]},
			{name: "objectives that have read their history", reference: unmeasured, bellows: own.Sum("bellows_autoscaler_objective_fit_seconds_count")},
			{name: "queries for the Resizers", reference: unmeasured, bellows: own.Sum("bellows_resizer_history_queries_total")},
			{name: "mean seconds between an Autoscaler's decisions", reference: unmeasured,
				bellows: count * during.Seconds() / own.Sum("bellows_autoscaler_decisions_total")},
			{"steps", unmeasured, own.Sum(scaleWrites), none},
		}, errors.Join(err, ownErr)
	})
}
