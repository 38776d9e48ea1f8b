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
	var working sync.WaitGroup
	defer working.Wait()
	slots := make(chan struct{}, w.Slots)
	for {
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		if w.Limiter != nil && w.Limiter.WaitN(ctx, w.Cost) != nil {
			return
		}
		item, ok := w.next(queue)
		if !ok || ctx.Err() != nil {
			return
		}
		working.Go(func() {
			defer queue.Done(item)
			expiry := time.AfterFunc(w.SlotTime, func() { <-slots })
			w.Work(item)
			if expiry.Stop() {
				<-slots
			}
		})
	}
}

func (w Workers[T]) next(queue workqueue.TypedInterface[T]) (T, bool) {
	for {
		item, shutDown := queue.Get()
		if shutDown || w.Obsolete == nil || !w.Obsolete(item) {
			return item, !shutDown
		}
		queue.Done(item)
	}
}
