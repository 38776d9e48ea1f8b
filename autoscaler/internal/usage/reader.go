// Package usage reads what workloads' containers have used, from Prometheus. `bellows recommend`
// reads through a Reader, and the live controller through a Cache on top of one.
package usage

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/bellows-k8s/bellows/autoscaler/internal/size"
	"github.com/bellows-k8s/bellows/internal/usageseries"
)

const (
	// A page is the time that one query covers. It is halved when a backend finds it too large.
	longestPage, shortestPage = 24 * time.Hour, 45 * time.Minute
	// podsPerPage keeps a day of pods with two containers each to about 20 MB.
	podsPerPage = 1000

	// The burst is one namespace's whole history.
	queriesPerSecond, queryBurst, queriesAtOnce = 10, 45, 2

	// A query that fails for a passing reason is tried again after 1, 2 and 4 seconds, or when the backend says.
	retries                      = 3
	firstRetryDelay, longestWait = time.Second, time.Minute
)

var queries = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "bellows_resizer_history_queries_total", Help: "Queries for containers' past usage.",
}, []string{"result"})

// Ref names an object within a namespace.
type Ref struct{ Kind, Name string }

// Namespace is what to read in one namespace.
type Namespace struct {
	Name      string
	Workloads []Ref
	// Owners gives the controller of each object that the caller knows of, such as a pod's
	// ReplicaSet and that one's Deployment. The zero Ref is no controller.
	Owners map[Ref]Ref
}

// Containers is a workload's history, by the container's name.
type Containers map[string]size.History

// Result has the workloads that had any usage, by namespace.
type Result map[string]map[Ref]Containers

// Reader sends queries at a pace that all its callers share.
type Reader struct {
	source usageseries.Source
	pace   *rate.Limiter
	slots  *semaphore.Weighted
}

// NewReader makes no request.
func NewReader(source usageseries.Source) *Reader {
	return &Reader{source, rate.NewLimiter(queriesPerSecond, queryBurst), semaphore.NewWeighted(queriesAtOnce)}
}

// Read returns usage over the span that ends at now, in three queries a page for all the namespaces
// together. It tells progress, which may be nil, the time that each page covered. A page that cannot
// be read fails the whole, since it might hold the peak.
func (r *Reader) Read(
	ctx context.Context, namespaces []Namespace, span time.Duration, now time.Time, progress func(time.Duration),
) (Result, error) {
	backend := r.source.UsageBackend()
	texts := newQueryTexts(backend.Names, namespaces)
	found := newCollector(backend.Names, namespaces, stepHolding(now), int((span+size.Step-1)/size.Step))
	page := firstPage(namespaces)
	for end := found.end; end.After(found.start()); {
		length := min(page, end.Sub(found.start()))
		err := r.readPage(ctx, backend, texts, found, end, length)
		failure, _ := errors.AsType[*usageseries.Error](err)
		switch {
		case err == nil:
			end = end.Add(-length)
			if progress != nil {
				progress(length)
			}
		case failure != nil && failure.TooLarge && length/2 >= shortestPage && ctx.Err() == nil:
			page = (length / 2).Truncate(size.Step)
		default:
			return nil, err
		}
	}
	return found.result, nil
}

// stepHolding returns the end of the step that a time lies in. Query frontends move a range to whole steps anyway.
func stepHolding(t time.Time) time.Time { return t.Add(size.Step - 1).Truncate(size.Step) }

func firstPage(namespaces []Namespace) time.Duration {
	pods := 0
	for _, namespace := range namespaces {
		pods += namespace.Pods()
	}
	page := longestPage
	for ; pods > podsPerPage && page/2 >= shortestPage; pods /= 2 {
		page /= 2
	}
	return page
}

// Pods counts the pods that the namespace is known to have now.
func (n Namespace) Pods() (count int) {
	for object := range n.Owners {
		if object.Kind == podKind {
			count++
		}
	}
	return count
}

// readPage reads the steps after end-length, up to end. Owners come first, so that usage is added up as it arrives.
func (r *Reader) readPage(
	ctx context.Context, backend usageseries.Backend, texts queryTexts, found *collector, end time.Time, length time.Duration,
) error {
	first := end.Add(size.Step - length)
	found.beginPage(first)
	for _, q := range []struct {
		text  string
		start time.Time
		visit usageseries.Visit
	}{
		{texts.owners(length + cpuRange), end, found.addOwner},
		// The earlier steps show whether a pod had only just started.
		{texts.cpu(), first.Add(-startUp), found.addCPU},
		{texts.memory(), first, found.addMemory},
	} {
		query := usageseries.Query{Namespace: texts.firstNamespace, Text: q.text, Start: q.start, End: end, Step: size.Step}
		if err := r.sendWithRetries(ctx, backend, query, q.visit); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) sendWithRetries(ctx context.Context, backend usageseries.Backend, query usageseries.Query, visit usageseries.Visit) error {
	for try := 0; ; try++ {
		err := r.send(ctx, backend, query, visit)
		failure, ok := errors.AsType[*usageseries.Error](err)
		if !ok || failure.TooLarge || try == retries {
			return err
		}
		select {
		case <-time.After(min(max(firstRetryDelay<<try, failure.RetryAfter), longestWait)):
		case <-ctx.Done():
			return err
		}
	}
}

func (r *Reader) send(ctx context.Context, backend usageseries.Backend, query usageseries.Query, visit usageseries.Visit) error {
	if err := r.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.slots.Release(1)
	if err := r.pace.Wait(ctx); err != nil {
		return err
	}
	err := backend.Query(ctx, query, visit)
	if err != nil {
		queries.WithLabelValues("failure").Inc()
		return err
	}
	queries.WithLabelValues("success").Inc()
	return nil
}
