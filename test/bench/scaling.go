package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/internal/kube/watchcache"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	podsEach    = 2
	steps       = 100
	idlePeriods = 4
	// driftingFleet is the size of the rows whose values drift.
	driftingFleet = 1000
)

// onLoad is the metric of most rows.
const onLoad = `metrics: [{type: Pods, pods: {metric: {name: load}, target: {type: AverageValue, averageValue: "100"}}}]`

// scalers say how a row's workloads are scaled.
type scalers struct {
	rules string
	// spec returns what a workload's autoscaler has beside its target and limits.
	spec func(w workload, isPeer bool) string
	// path is a request that is answered once the adapter is up.
	path func(workload) string
}

var onLoadRule = scalers{loadRule, func(workload, bool) string { return onLoad }, func(w workload) string { return w.metricPath("load") }}

const (
	autoscalerKind = "apiVersion: autoscaling.bellows.io/v1alpha1, kind: Autoscaler"
	hpaKind        = "apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler"
)

func (w workload) scaler(kind, spec string) string {
	return fmt.Sprintf(`{%s, metadata: {name: %s}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[2]s},
  minReplicas: %d, maxReplicas: 4, %s}}`, kind, w.name, podsEach, spec)
}

// autoscale gives each workload an HPA or an Autoscaler, and starts what runs them.
func (b *bench) autoscale(ctx context.Context, c *contender, fresh []workload, how scalers) error {
	kind := autoscalerKind
	if c.isPeer {
		kind = hpaKind
	}
	err := each(fresh, func(w workload) error { return b.Apply(ctx, w.namespace, w.scaler(kind, how.spec(w, c.isPeer))) })
	if err != nil {
		return err
	}
	return b.untilSettled(ctx, len(fresh), func() error {
		if err := b.serve(ctx, c, how.rules, how.path(fresh[0])); err != nil || !c.isPeer {
			return err
		}
		controller, err := b.StartControllers([]string{lab.StockHPA}, cmp.Or(c.period, hpaPeriod))
		c.processes = append(c.processes, controller)
		return err
	})
}

// untilSettled runs start, and returns a period after so many autoscalers have had their status written.
func (b *bench) untilSettled(ctx context.Context, count int, start func() error) error {
	var before usage
	if err := errors.Join(b.readCounters(ctx, &before), start()); err != nil {
		return err
	}
	err := await(ctx, 5*time.Second, func(ctx context.Context) (bool, error) {
		var now usage
		err := b.readCounters(ctx, &now)
		return now.since(before)[statusWrites] >= float64(count), err
	})
	return errors.Join(err, sleepUntil(ctx, time.Now().Add(hpaPeriod)))
}

// driftPause follows a fleet's first statuses. Bellows writes no values in it, and so is cheaper than later.
const driftPause = 30 * time.Second

// idle returns the cost of 15 s in which no autoscaler needs to scale.
func (b *bench) idle(ctx context.Context, c *contender) (usage, error) {
	if !c.isPeer {
		if err := sleepUntil(ctx, time.Now().Add(driftPause)); err != nil {
			return usage{}, err
		}
	}
	used, err := b.measure(ctx, c, func() error { return sleepUntil(ctx, time.Now().Add(idlePeriods*hpaPeriod)) })
	return used.per(idlePeriods), errors.Join(err, b.profile(ctx, c, func() error { return nil }))
}

// reactions doubles some workloads' load at random times, and returns how long each waited to be scaled above a count.
func (b *bench) reactions(ctx context.Context, double func(context.Context, ...workload) error, some []workload, from int32) ([]time.Duration, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var scaled sync.Map
	deployments := watchcache.Start(ctx, b.Client.AppsV1().Deployments, watchcache.Options[*appsv1.Deployment, int32]{
		Trim: func(d *appsv1.Deployment) int32 { return *d.Spec.Replicas },
		Changed: func(key types.NamespacedName, replicas *int32) {
			if replicas != nil && *replicas > from {
				scaled.LoadOrStore(key.Name, time.Now())
			}
		},
	})
	if err := deployments.Err(ctx); err != nil {
		return nil, err
	}
	stepped, random := make([]time.Time, len(some)), rand.New(rand.NewPCG(1, 1))
	for i, w := range some {
		err := sleepUntil(ctx, time.Now().Add(time.Duration(random.Int64N(int64(2*hpaPeriod/steps)))))
		stepped[i] = time.Now()
		if err := errors.Join(err, double(ctx, w)); err != nil {
			return nil, err
		}
	}
	var waits []time.Duration
	err := await(ctx, 100*time.Millisecond, func(context.Context) (bool, error) {
		for i := len(waits); i < len(some); i++ {
			at, done := scaled.Load(some[i].name)
			if !done {
				return false, nil
			}
			waits = append(waits, at.(time.Time).Sub(stepped[i]))
		}
		return true, nil
	})
	return waits, err
}

// reset takes away the peer's HPAs, to which Autoscalers would yield, and undoes their work.
func (b *bench) reset(ctx context.Context, c *contender, all []workload) error {
	if b.peer == "" || c.isPeer {
		return nil
	}
	return each(all, func(w workload) error {
		err := b.Client.AutoscalingV2().HorizontalPodAutoscalers(w.namespace).Delete(ctx, w.name, metav1.DeleteOptions{})
		_, patchErr := b.Client.AppsV1().Deployments(w.namespace).Patch(ctx, w.name, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, podsEach), metav1.PatchOptions{})
		return errors.Join(err, patchErr)
	})
}

// compareReactions has 1,000 workloads idle, and then doubles the load of some. supply makes their load while a trial runs.
func (b *bench) compareReactions(ctx context.Context, supply func([]workload, trialWithLoad) error) (peer, bellows result, _ error) {
	all := workloads(driftingFleet, podsEach)
	if err := b.create(ctx, all, true); err != nil {
		return peer, bellows, err
	}
	var some []workload
	for _, i := range rand.New(rand.NewPCG(2, 2)).Perm(len(all))[:steps] {
		some = append(some, all[i])
	}
	return b.compare(func(c *contender) (r result, _ error) {
		if err := b.reset(ctx, c, all); err != nil {
			return r, err
		}
		err := supply(all, func(ctx context.Context, double func(context.Context, ...workload) error) (err error) {
			if err := b.autoscale(ctx, c, all, onLoadRule); err != nil {
				return err
			}
			if r.usage, err = b.idle(ctx, c); err != nil {
				return err
			}
			waits, err := b.reactions(ctx, double, some, podsEach)
			if err == nil {
				r.median, r.worst = quantile(waits, 0.5).Seconds(), quantile(waits, 1).Seconds()
			}
			return err
		})
		return r, err
	})
}

type trialWithLoad func(ctx context.Context, double func(context.Context, ...workload) error) error

func (b *bench) step(ctx context.Context) ([]figure, error) {
	peer, bellows, err := b.compareReactions(ctx, func(all []workload, trial trialWithLoad) error {
		return b.withLoad(ctx, all, func(ctx context.Context, l *load) error { return trial(ctx, l.double) })
	})
	return append(reactionFigures(peer, bellows, timesLess(5)), idleFigures(peer, bellows, idleGoals{cpu: timesLess(3)})...), err
}

func reactionFigures(peer, bellows result, median goal) []figure {
	figures := []figure{
		{"median seconds", peer.median, bellows.median, median},
		{name: "worst of 100", reference: peer.worst, bellows: bellows.worst},
		freshnessFigure(peer, bellows),
	}
	return append(figures, memoryFigures(peer, bellows, goal{})...)
}

type idleGoals struct{ cpu, queries, samples goal }

func idleFigures(reference, bellows result, goals idleGoals) []figure {
	figures := cpuFigures(reference.usage, bellows.usage, goals.cpu)
	figures[0].name = "idle CPU-s per 15 s, all processes"
	return append(figures,
		figure{"queries per 15 s", reference.usage[queries], bellows.usage[queries], goals.queries},
		figure{"samples read per 15 s", reference.usage[samplesRead], bellows.usage[samplesRead], goals.samples},
		figure{name: "status writes per 15 s", reference: reference.usage[statusWrites], bellows: bellows.usage[statusWrites]},
	)
}
