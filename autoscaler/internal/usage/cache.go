package usage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bellows-k8s/bellows/autoscaler/internal/size"
	"github.com/bellows-k8s/bellows/internal/usageseries"
)

const (
	// A namespace is read at most once in freshFor, or in failedFor after an error.
	freshFor, failedFor = time.Minute, 15 * time.Second
	// overlap is read again each time, since the newest step was not over and samples arrive late.
	overlap = 3 * size.Step
	// forgetAfter is how long a workload is kept up to date though nobody asks for it.
	forgetAfter = time.Hour
)

// Cache keeps workloads' histories, and reads only what is new. It is safe for concurrent use.
type Cache struct {
	reader *Reader

	// mu guards namespaces and all that they hold, and is never held during a query.
	mu         sync.Mutex
	namespaces map[string]*cachedNamespace
	sweptAt    time.Time
}

type cachedNamespace struct {
	// reading lets one caller read for all.
	reading *semaphore.Weighted
	// callers counts those who read or wait to.
	callers   int
	workloads map[Ref]*cachedWorkload
}

type cachedWorkload struct {
	askedAt time.Time
	askedIn *Namespace
	// containers is replaced and never changed, since callers hold it. readAt is zero until it is whole.
	containers Containers
	readAt     time.Time
	// err is that of the last read, which was at triedAt.
	err     error
	triedAt time.Time
}

// NewCache makes no request.
func NewCache(source usageseries.Source) *Cache {
	return &Cache{reader: NewReader(source), namespaces: map[string]*cachedNamespace{}}
}

// Get returns the last size.Window of the workloads that have any usage. The result must not be
// changed. Workloads that are new to the cache are read together, so ask for all of a namespace's at once.
func (c *Cache) Get(ctx context.Context, namespace Namespace, now time.Time) (map[Ref]Containers, error) {
	cached := c.register(namespace, now)
	defer c.leave(cached)
	if err := cached.reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer cached.reading.Release(1)
	for _, isNew := range []bool{false, true} {
		due, span := c.due(namespace, isNew, now)
		if len(due.Workloads) == 0 {
			continue
		}
		result, err := c.reader.Read(ctx, []Namespace{due}, span, now, nil)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		c.store(due, result[due.Name], err, now)
	}
	return c.lookUp(namespace)
}

func (c *Cache) register(namespace Namespace, now time.Time) *cachedNamespace {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now.Sub(c.sweptAt) >= freshFor {
		c.sweep(now)
	}
	cached := c.namespaces[namespace.Name]
	if cached == nil {
		cached = &cachedNamespace{reading: semaphore.NewWeighted(1), workloads: map[Ref]*cachedWorkload{}}
		c.namespaces[namespace.Name] = cached
	}
	cached.callers++
	for _, ref := range namespace.Workloads {
		if cached.workloads[ref] == nil {
			cached.workloads[ref] = &cachedWorkload{}
		}
		cached.workloads[ref].askedAt, cached.workloads[ref].askedIn = now, &namespace
	}
	return cached
}

func (c *Cache) leave(cached *cachedNamespace) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached.callers--
}

func (c *Cache) sweep(now time.Time) {
	c.sweptAt = now
	for name, cached := range c.namespaces {
		if cached.callers > 0 {
			continue
		}
		for ref, workload := range cached.workloads {
			if now.Sub(workload.askedAt) > forgetAfter {
				delete(cached.workloads, ref)
			}
		}
		if len(cached.workloads) == 0 {
			delete(c.namespaces, name)
		}
	}
}

func (w *cachedWorkload) isDue(now time.Time) bool {
	if w.err != nil {
		return now.Sub(w.triedAt) >= failedFor
	}
	return now.Sub(w.triedAt) >= freshFor
}

// due returns all of a namespace's new workloads, or all its others, if one that is asked for is due. It also says how far back to read.
func (c *Cache) due(asked Namespace, isNew bool, now time.Time) (due Namespace, span time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	workloads := c.namespaces[asked.Name].workloads
	if !slices.ContainsFunc(asked.Workloads, func(ref Ref) bool {
		return workloads[ref].readAt.IsZero() == isNew && workloads[ref].isDue(now)
	}) {
		return Namespace{}, 0
	}
	due = Namespace{Name: asked.Name, Owners: map[Ref]Ref{}}
	merged := map[*Namespace]bool{}
	for ref, workload := range workloads {
		if workload.readAt.IsZero() != isNew {
			continue
		}
		due.Workloads = append(due.Workloads, ref)
		span = max(span, min(now.Sub(workload.readAt), size.Window-overlap)+overlap, overlap)
		if merged[workload.askedIn] {
			continue
		}
		merged[workload.askedIn] = true
		for object, owner := range workload.askedIn.Owners {
			// One caller's foreign pod may be another's own.
			due.Owners[object] = cmp.Or(owner, due.Owners[object])
		}
	}
	return due, span
}

func (c *Cache) store(read Namespace, found map[Ref]Containers, err error, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, ref := range read.Workloads {
		workload := c.namespaces[read.Name].workloads[ref]
		workload.err, workload.triedAt = err, now
		if err == nil {
			workload.containers, workload.readAt = extend(workload.containers, found[ref], stepHolding(now)), now
		}
	}
}

// extend returns new histories up to end, in which later samples replace earlier ones.
func extend(earlier, later Containers, end time.Time) Containers {
	extended := Containers{}
	for _, containers := range []Containers{earlier, later} {
		for name, part := range containers {
			whole, known := extended[name]
			if !known {
				whole = size.NewHistory(end, int(size.Window/size.Step))
			}
			whole.Batch = whole.Batch || part.Batch
			shift := len(whole.CPU) - len(part.CPU) - int(end.Sub(part.End)/size.Step)
			hasCPU, hasMemory := overlay(whole.CPU, part.CPU, shift), overlay(whole.Memory, part.Memory, shift)
			if hasCPU || hasMemory {
				extended[name] = whole
			}
		}
	}
	return extended
}

// overlay copies the samples that fit, and reports whether there were any.
func overlay(whole, part []float32, shift int) (copied bool) {
	for i, value := range part {
		if at := i + shift; at >= 0 && at < len(whole) && !math.IsNaN(float64(value)) {
			whole[at], copied = value, true
		}
	}
	return copied
}

func (c *Cache) lookUp(namespace Namespace) (map[Ref]Containers, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := map[Ref]Containers{}
	for _, ref := range namespace.Workloads {
		workload := c.namespaces[namespace.Name].workloads[ref]
		if workload.err != nil {
			return nil, workload.err
		}
		if len(workload.containers) > 0 {
			found[ref] = workload.containers
		}
	}
	return found, nil
}
