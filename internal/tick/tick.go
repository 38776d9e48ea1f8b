// Package tick lets the autoscaler loop tell the adapter, through a context, how fresh an answer
// must be and when it will ask again. The adapter notes there what it answered (inputs.go).
package tick

import (
	"context"
	"time"
)

// Tick is one scheduled pass of the loop.
type Tick struct {
	// Time is when the pass fell due. An answer from before it is too old.
	Time time.Time
	// Period is the time until the next pass.
	Period time.Duration
	// Inputs, if set, is told of all that the pass reads.
	Inputs *Inputs
}

type key struct{}

// With marks a context as belonging to a tick.
func With(ctx context.Context, t Tick) context.Context { return context.WithValue(ctx, key{}, t) }

// From returns the context's tick. It reports false for a request that did not come from the loop.
func From(ctx context.Context) (Tick, bool) {
	t, ok := ctx.Value(key{}).(Tick)
	return t, ok
}
