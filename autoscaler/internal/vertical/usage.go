package vertical

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"

	"github.com/bellows-k8s/bellows/autoscaler/internal/resizeplan"
	"github.com/bellows-k8s/bellows/autoscaler/internal/usage"
	"github.com/bellows-k8s/bellows/internal/fair"
)

const (
	usagePeriod, usageRetry = time.Minute, 15 * time.Second
	// gatherFor lets the Resizers of one kubectl apply be read together.
	gatherFor = time.Second
	// A namespace's first read takes many queries. It gives up its slot, so that others stay current meanwhile.
	usageSlots, usageSlotTime = 2, 30 * time.Second
)

// UsageCache is the part of *usage.Cache that the controller uses.
type UsageCache interface {
	Get(ctx context.Context, namespace usage.Namespace, now time.Time) (map[usage.Ref]usage.Containers, error)
}

// usageReader keeps the usage of each namespace that has Resizers up to date.
type usageReader struct {
	cluster Cluster
	cache   UsageCache
	changed func(namespace string)
	queue   workqueue.TypedDelayingInterface[string]

	mu         sync.Mutex
	namespaces map[string]namespaceUsage
}

type namespaceUsage struct {
	asked sets.Set[usage.Ref]
	found map[usage.Ref]usage.Containers
	err   error
}

func newUsageReader(c Cluster, cache UsageCache, changed func(namespace string)) *usageReader {
	queue := fair.NewWorkQueue(fair.Order[string]{Namespace: func(namespace string) string { return namespace }})
	return &usageReader{cluster: c, cache: cache, changed: changed, queue: queue, namespaces: map[string]namespaceUsage{}}
}

func (u *usageReader) run(ctx context.Context) {
	fair.Workers[string]{
		Slots: usageSlots, SlotTime: usageSlotTime, Work: func(namespace string) { u.read(ctx, namespace) },
	}.Serve(ctx, u.queue)
}

// get never waits. For a workload that has not been read yet, it queues a read.
func (u *usageReader) get(namespace string, workload usage.Ref) resizeplan.Usage {
	u.mu.Lock()
	defer u.mu.Unlock()
	known := u.namespaces[namespace]
	if !known.asked.Has(workload) {
		u.queue.AddAfter(namespace, gatherFor)
		return resizeplan.Usage{Loading: true}
	}
	return resizeplan.Usage{Containers: known.found[workload], Err: known.err}
}

func (u *usageReader) read(ctx context.Context, name string) {
	namespace, err := u.cluster.UsageOf(ctx, name)
	if err != nil {
		// Passes report this themselves.
		u.queue.AddAfter(name, usageRetry)
		return
	}
	if len(namespace.Workloads) == 0 {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.namespaces, name)
		return
	}
	found, err := u.cache.Get(ctx, namespace, time.Now())
	if ctx.Err() != nil {
		return
	}
	u.mu.Lock()
	before := u.namespaces[name]
	u.namespaces[name] = namespaceUsage{sets.New(namespace.Workloads...), found, err}
	u.mu.Unlock()
	if slices.ContainsFunc(namespace.Workloads, func(ref usage.Ref) bool { return !before.asked.Has(ref) }) {
		u.changed(name)
	}
	if err != nil {
		u.queue.AddAfter(name, usageRetry)
	} else {
		u.queue.AddAfter(name, usagePeriod)
	}
}
