package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	backlogRule = `
externalRules:
- seriesQuery: 'backlog{namespace!=""}'
  resources: {overrides: {namespace: {resource: namespace}}}
  metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>}) by (queue)'`
	scaleWrites = "bellows_autoscaler_scale_writes_total"
	// defaultQPS is the default of --autoscaler-qps.
	defaultQPS = 100
)

// onQueue is a metric that asks for a replica for each 10 in a queue.
func onQueue(queue string) string {
	return fmt.Sprintf(`{type: External, external: {metric: {name: backlog, selector: {matchLabels: {queue: %s}}},
  target: {type: AverageValue, averageValue: "10"}}}`, queue)
}

func queueOf(namespace, queue string, depth float64) lab.Series {
	return lab.Gauge(fmt.Sprintf(`backlog{namespace=%q,queue=%q}`, namespace, queue), depth)
}

func (b *bench) applyAutoscaler(ctx context.Context, w workload, apiVersion, kind, more string) error {
	return b.Apply(ctx, w.namespace, fmt.Sprintf(`{apiVersion: autoscaling.bellows.io/v1alpha1, kind: Autoscaler, metadata: {name: %s},
  spec: {scaleTargetRef: {apiVersion: %s, kind: %s, name: %[1]s}, maxReplicas: 100, %[4]s}}`, w.name, apiVersion, kind, more))
}

// warnings returns the number of Warning events about Autoscalers.
func (b *bench) warnings(ctx context.Context) (float64, error) {
	events, err := b.Client.CoreV1().Events("").List(ctx, metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.kind=Autoscaler"})
	return float64(len(events.Items)), err
}

// alone runs a row that has no peer.
func alone(measure func(*contender) ([]figure, error)) (figures []figure, _ error) {
	r, err := try(&contender{}, func(c *contender) (_ result, err error) {
		figures, err = measure(c)
		return result{}, err
	})
	return append(figures, figure{name: "peak memory, MiB", reference: unmeasured, bellows: r.peakMiB}), err
}

func (b *bench) slowBackend(ctx context.Context) ([]figure, error) {
	const count, latency, during = 500, 300 * time.Millisecond, 2 * time.Minute
	var all []workload
	var queues []lab.Series
	for i := range count {
		all = append(all, newWorkload("workers", fmt.Sprint("queue-", i), 1))
		queues = append(queues, queueOf("workers", all[i].name, 10))
	}
	backend, err := lab.NewProxy(b.Prometheus.URL)
	if err != nil {
		return nil, err
	}
	defer backend.Close()
	backend.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		time.Sleep(latency)
		next.ServeHTTP(w, r)
	})
	if err := b.create(ctx, all, true); err != nil {
		return nil, err
	}
	err = each(all, func(w workload) error {
		return b.applyAutoscaler(ctx, w, "apps/v1", "Deployment", "fallback: {after: 30s, replicas: 4}, metrics: ["+onQueue(w.name)+"]")
	})
	if err := errors.Join(err, b.Prometheus.Write(ctx, queues...)); err != nil {
		return nil, err
	}
	return alone(func(c *contender) ([]figure, error) {
		if err := b.start(ctx, c, lab.AdapterOptions{Rules: backlogRule, PrometheusURL: backend.URL}); err != nil {
			return nil, err
		}
		if err := sleepUntil(ctx, time.Now().Add(during)); err != nil {
			return nil, err
		}
		own, err := c.adapter.Metrics(ctx)
		warnings, warningsErr := b.warnings(ctx)
		between := count * during.Seconds() / own.Sum("bellows_autoscaler_decisions_total")
		return []figure{
			{"warnings, such as a failed metric", unmeasured, warnings, none},
			{"steps, such as by a fallback", unmeasured, own.Sum(scaleWrites), none},
			{name: "mean seconds between an Autoscaler's decisions", reference: unmeasured, bellows: between},
			{name: "Autoscalers that say they are late", reference: unmeasured, bellows: own.Sum("bellows_autoscaler_condition", "condition", "Late")},
		}, errors.Join(err, warningsErr)
	})
}

func (b *bench) surge(ctx context.Context) ([]figure, error) {
	all := workloads(4000, podsEach)
	if err := b.create(ctx, all, true); err != nil {
		return nil, err
	}
	return alone(func(c *contender) (figures []figure, _ error) {
		err := b.withLoad(ctx, all, func(ctx context.Context, l *load) (err error) {
			if err := b.autoscale(ctx, c, all, onLoadRule); err != nil {
				return err
			}
			if err := l.double(ctx, all...); err != nil {
				return err
			}
			figures, err = b.followSteps(ctx, c, len(all))
			return err
		})
		return figures, err
	})
}

// followSteps waits until so many steps have been made, and returns their pace.
func (b *bench) followSteps(ctx context.Context, c *contender, count int) ([]figure, error) {
	const stretch = 15 * time.Second
	var (
		own   lab.Samples
		rates []float64
		made  float64
		start = time.Now()
	)
	for last := start; made < float64(count) && time.Since(start) < patience; last = time.Now() {
		err := sleepUntil(ctx, last.Add(stretch))
		if err == nil {
			own, err = c.adapter.Metrics(ctx)
		}
		if err != nil {
			return nil, err
		}
		before := made
		made = own.Sum(scaleWrites, "result", "success")
		rates = append(rates, (made-before)/time.Since(last).Seconds())
	}
	if len(rates) < 3 {
		return nil, errors.New("the steps ended too soon to have a pace")
	}
	// The first stretch has the wait for the first decisions, and the last is not full.
	steady := rates[1 : len(rates)-1]
	warnings, err := b.warnings(ctx)
	return []figure{
		{"workloads not scaled", unmeasured, float64(count) - made, none},
		{"steps that failed or were overtaken", unmeasured, own.Sum(scaleWrites) - made, none},
		{"warnings", unmeasured, warnings, none},
		{"steps a second in the slowest 15 s", unmeasured, slices.Min(steady), above(0.9 * defaultQPS / 3)},
		{name: "  in the fastest", reference: unmeasured, bellows: slices.Max(steady)},
		{name: "seconds until all were seen scaled, to within 15", reference: unmeasured, bellows: time.Since(start).Seconds()},
	}, err
}

const rolloutCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: rollouts.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {kind: Rollout, plural: rollouts}, versions: [{name: v1, served: true, storage: true,
  subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}},
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

// makeNoise gives one namespace 30 Autoscalers of 64 metrics each, and another a custom resource that follows one queue.
func (b *bench) makeNoise(ctx context.Context, quiet workload) error {
	var noisy []workload
	for i := range 30 {
		noisy = append(noisy, newWorkload("noisy", fmt.Sprint("app-", i), 1))
	}
	err := errors.Join(b.Apply(ctx, "", rolloutCRD), b.create(ctx, noisy, true), b.create(ctx, []workload{quiet}, false))
	if err != nil {
		return err
	}
	err = each(noisy, func(w workload) error {
		var metrics []string
		var queues []lab.Series
		for i := range 64 {
			queue := fmt.Sprint(w.name, "-", i)
			metrics, queues = append(metrics, onQueue(queue)), append(queues, queueOf(w.namespace, queue, 10))
		}
		spec := "metrics: [" + strings.Join(metrics, ",") + "]"
		return errors.Join(b.Prometheus.Write(ctx, queues...), b.applyAutoscaler(ctx, w, "apps/v1", "Deployment", spec))
	})
	const rollout = `{apiVersion: example.com/v1, kind: Rollout, metadata: {name: web}, spec: {replicas: 1}, status: {selector: app=web}}`
	return errors.Join(err, b.Apply(ctx, quiet.namespace, rollout), b.Prometheus.Write(ctx, queueOf(quiet.namespace, "mail", 10)),
		b.applyAutoscaler(ctx, quiet, "example.com/v1", "Rollout", "behavior: {}, metrics: ["+onQueue("mail")+"]"))
}

func (b *bench) noisyNamespace(ctx context.Context) ([]figure, error) {
	quiet := newWorkload("quiet", "web", 0)
	if err := b.makeNoise(ctx, quiet); err != nil {
		return nil, err
	}
	return alone(func(c *contender) ([]figure, error) {
		// The first copy stands where KEDA would. The second has the loop, and no rules.
		if err := b.start(ctx, c, lab.AdapterOptions{Rules: backlogRule, Args: []string{"--autoscaler=false"}}); err != nil {
			return nil, err
		}
		if err := errors.Join(b.Register(ctx, c.adapter.Port, lab.External), b.start(ctx, c, lab.AdapterOptions{})); err != nil {
			return nil, err
		}
		var worst time.Duration
		for step := 1.0; step <= 5; step++ {
			err := sleepUntil(ctx, time.Now().Add(hpaPeriod))
			start := time.Now()
			if err := errors.Join(err, b.Prometheus.Write(ctx, queueOf(quiet.namespace, "mail", 10+10*step))); err != nil {
				return nil, err
			}
			if err := awaitSteps(ctx, c, step); err != nil {
				return nil, err
			}
			worst = max(worst, time.Since(start))
		}
		warnings, err := b.warnings(ctx)
		return []figure{{"seconds to scale, worst of 5", unmeasured, worst.Seconds(), below(15)}, {"warnings", unmeasured, warnings, none}}, err
	})
}

// awaitSteps waits until the latest copy of Bellows has made so many steps.
func awaitSteps(ctx context.Context, c *contender, steps float64) error {
	return await(ctx, 25*time.Millisecond, func(ctx context.Context) (bool, error) {
		own, err := c.adapter.Metrics(ctx)
		return own.Sum(scaleWrites, "result", "success") >= steps, err
	})
}
