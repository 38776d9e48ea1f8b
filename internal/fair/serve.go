package fair

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
)

// Workers say how a work queue is served.
type Workers[T comparable] struct {
	// Slots is how many items are worked on at once. One that has taken SlotTime gives its slot
	// up and goes on, so that items that hang do not hold back the rest.
	Slots    int
	SlotTime time.Duration
	// Limiter, if set, gives Cost tokens for each item. An item is chosen only once they are
	// there, so it never waits for them, and one that becomes urgent meanwhile goes first.
	Limiter *rate.Limiter
	Cost    int
	// Obsolete, if set, drops an item at no cost.
	Obsolete func(T) bool
	// Work is never called twice at once for one item.
	Work func(T)
}

// Serve works on a queue's items until ctx ends. It then shuts the queue down, and returns when the work under way is done.
func (w Workers[T]) Serve(ctx context.Context, queue workqueue.TypedInterface[T]) {
	context.AfterFunc(ctx, queue.ShutDown)
	p := &pool[T]{Workers: w, ctx: ctx, queue: queue, choosing: make(chan struct{}, 1)}
	p.working.Add(w.Slots)
	for range w.Slots {
		go p.fillSlot()
	}
	p.working.Wait()
}

// pool has a goroutine for each slot. One for each item would have to grow its stack each time, which costs more than a pass.
type pool[T comparable] struct {
	Workers[T]
	ctx     context.Context
	queue   workqueue.TypedInterface[T]
	working sync.WaitGroup
	// choosing is held by the one worker that waits for tokens, so that idle ones do not save them up.
	choosing chan struct{}
}

// fillSlot works on items until one takes so long that another goroutine has taken the slot over.
func (p *pool[T]) fillSlot() {
	defer p.working.Done()
	takeOver := time.AfterFunc(time.Hour, p.fillSlot)
	takeOver.Stop()
	for {
		item, ok := p.next()
		if !ok || p.ctx.Err() != nil {
			return
		}
		// The successor is counted before it can start.
		p.working.Add(1)
		takeOver.Reset(p.SlotTime)
		p.Work(item)
		p.queue.Done(item)
		if !takeOver.Stop() {
			return
		}
		p.working.Done()
	}
}

func (p *pool[T]) next() (item T, ok bool) {
	if p.Limiter != nil {
		p.choosing <- struct{}{}
		defer func() { <-p.choosing }()
		if p.Limiter.WaitN(p.ctx, p.Cost) != nil {
			return item, false
		}
	}
	for {
		item, shutDown := p.queue.Get()
		if shutDown || p.Obsolete == nil || !p.Obsolete(item) {
			return item, !shutDown
		}
		p.queue.Done(item)
	}
}
