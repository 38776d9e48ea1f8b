package main

import (
	"context"
	"syscall"
	"time"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// takeOver starts a second copy, signals the leader, and returns how long the second took to scale a workload.
func (b *bench) takeOver(ctx context.Context, c *contender, l *load, w workload, signal syscall.Signal) (time.Duration, error) {
	leader := c.adapter
	if err := b.start(ctx, c, lab.AdapterOptions{Rules: loadRule}); err != nil {
		return 0, err
	}
	// By then the second copy has seen the Lease renewed.
	if err := sleepUntil(ctx, time.Now().Add(3*time.Second)); err != nil {
		return 0, err
	}
	start := time.Now()
	leader.Signal(signal)
	if err := l.double(ctx, w); err != nil {
		return 0, err
	}
	err := awaitSteps(ctx, c, 1)
	return time.Since(start), err
}

func (b *bench) failover(ctx context.Context) ([]figure, error) {
	signals := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGTERM, syscall.SIGTERM}
	all := workloads(len(signals), podsEach)
	if err := b.create(ctx, all, true); err != nil {
		return nil, err
	}
	worst := map[syscall.Signal]float64{}
	_, err := try(&contender{}, func(c *contender) (result, error) {
		return result{}, b.withLoad(ctx, all, func(ctx context.Context, l *load) error {
			if err := b.autoscale(ctx, c, all, onLoadRule); err != nil {
				return err
			}
			for i, signal := range signals {
				took, err := b.takeOver(ctx, c, l, all[i], signal)
				if err != nil {
					return err
				}
				worst[signal] = max(worst[signal], took.Seconds())
			}
			return nil
		})
	})
	return []figure{
		{"after SIGKILL", unmeasured, worst[syscall.SIGKILL], below(25)},
		{"after SIGTERM", unmeasured, worst[syscall.SIGTERM], below(3)},
	}, err
}
