package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/internal/kube/watchcache"
)

// pause stops a fleet in the middle of a surge, when its queue of steps is at its longest.
func (b *bench) pause(ctx context.Context) (figures []figure, _ error) {
	all := workloads(10_000, 1)
	if err := b.create(ctx, all, true); err != nil {
		return nil, err
	}
	var steps, lastStep atomic.Int64
	deployments := watchcache.Start(ctx, b.Client.AppsV1().Deployments, watchcache.Options[*appsv1.Deployment, int64]{
		Trim: func(d *appsv1.Deployment) int64 { return d.Generation },
		Changed: func(_ types.NamespacedName, generation *int64) {
			if generation != nil && *generation > 1 {
				steps.Add(1)
				lastStep.Store(time.Now().UnixNano())
			}
		},
	})
	// Each is under its minimum, and so needs a step.
	err := errors.Join(deployments.Err(ctx), each(all, func(w workload) error { return b.Apply(ctx, w.namespace, w.scaler(autoscalerKind, onLoad)) }))
	if err != nil {
		return nil, err
	}
	_, err = try(&contender{}, func(c *contender) (r result, _ error) {
		if err := b.launch(c, loadRule); err != nil {
			return r, err
		}
		if err := await(ctx, time.Second, func(context.Context) (bool, error) { return steps.Load() >= 500, nil }); err != nil {
			return r, err
		}
		began := time.Now()
		_, err := b.shell(ctx, "bellows pause -A")
		confirmed := time.Since(began).Seconds()
		err = errors.Join(err, sleepUntil(ctx, began.Add(30*time.Second)))
		figures = []figure{
			{"seconds from the command to the last step", unmeasured, max(0, time.Unix(0, lastStep.Load()).Sub(began).Seconds()), below(5)},
			{name: "seconds until the command has confirmed it", reference: unmeasured, bellows: confirmed},
			{"steps that were held back", unmeasured, float64(len(all)) - float64(steps.Load()), above(0)},
		}
		return r, err
	})
	return figures, err
}
