package adapter

import (
	"context"
	"errors"

	"github.com/bellows-k8s/bellows/adapter/prom"
	"github.com/bellows-k8s/bellows/internal/usageseries"
)

// UsageBackend returns where the rules in use say that containers' past usage is kept.
func (a *Adapter) UsageBackend() usageseries.Backend {
	set := a.current.Load()
	name, names := set.Config.Usage()
	backend := set.Backends[name]
	lane := backend.NewLane()
	return usageseries.Backend{Names: names, Query: func(ctx context.Context, q usageseries.Query, visit usageseries.Visit) error {
		return withRetryAdvice(lane.DoFor(ctx, q.Namespace, func() error {
			return backend.QueryRange(ctx, q.Text, q.Start, q.End, q.Step, func(row prom.Sample) {
				visit(row.Labels, row.Point.Time, row.Point.Value)
			})
		}))
	}}
}

func withRetryAdvice(err error) error {
	failure, ok := errors.AsType[*prom.Error](err)
	if !ok {
		return err
	}
	switch failure.Reason {
	case prom.Refused, prom.Timeout, prom.ReplyTooLarge:
		return &usageseries.Error{Err: err, TooLarge: true}
	case prom.Overloaded, prom.ServerError, prom.Partial, prom.BadReply:
		return &usageseries.Error{Err: err, RetryAfter: failure.RetryAfter}
	}
	return err
}
