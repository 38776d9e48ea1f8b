// Package publish is how every controller tells users what it found and did: conditions, events,
// and a writer of status that holds up no pass. What a status says is each controller's own.
package publish

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/bellows-k8s/bellows/internal/fair"
	"github.com/bellows-k8s/bellows/internal/kube"
)

const (
	writerSlots    = 4
	writerSlotTime = 2 * time.Second
	firstRetry     = 200 * time.Millisecond
	longestRetry   = 15 * time.Second
	// A conflict means that the watch has yet to bring someone's edit. Only quietRetries in a row go unsaid.
	quietRetries = 4
)

var statusWrites = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "bellows_autoscaler_status_writes_total", Help: "Attempts to write status.",
}, []string{"result"})

// Writer writes the status of objects of any kind in the background, for each namespace in turn.
// An object is queued once however often its status changes, and is tried again with backoff.
type Writer struct {
	events     record.EventRecorder
	namespaces kube.Namespaces

	queue   workqueue.TypedRateLimitingInterface[*Object]
	limit   *rate.Limiter
	logging rate.Sometimes
}

// NewWriter returns a writer that makes at most qps writes a second once it runs.
// It drops the status and events of objects in other namespaces.
func NewWriter(events record.EventRecorder, qps float32, namespaces kube.Namespaces) *Writer {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[*Object](firstRetry, longestRetry)
	inTurn := fair.NewWorkQueue(fair.Order[*Object]{
		Namespace: func(o *Object) string { return o.reference.Namespace },
		Urgent:    func(o *Object) bool { return !o.onlyDrifts.Load() },
	})
	return &Writer{
		events:     events,
		namespaces: namespaces,
		queue:      workqueue.NewTypedRateLimitingQueueWithConfig(backoff, workqueue.TypedRateLimitingQueueConfig[*Object]{DelayingQueue: inTurn}),
		limit:      rate.NewLimiter(rate.Limit(qps), int(2*qps)+1),
		logging:    rate.Sometimes{Interval: 30 * time.Second},
	}
}

// Run writes until ctx ends.
func (w *Writer) Run(ctx context.Context) {
	fair.Workers[*Object]{
		Slots: writerSlots, SlotTime: writerSlotTime, Limiter: w.limit, Cost: 1,
		Obsolete: (*Object).hasNothingToWrite,
		Work:     func(o *Object) { w.writeQueued(ctx, o) },
	}.Serve(ctx, w.queue)
}

// Len returns how many objects wait for their turn.
func (w *Writer) Len() int { return w.queue.Len() }

// Put writes one status. written is the resourceVersion that the last Put returned, which the watch may not have brought yet.
type Put func(ctx context.Context, written string) (version string, err error)

// Object is the status of one object on its way to the API server.
type Object struct {
	reference *corev1.ObjectReference
	unwritten atomic.Pointer[Put]
	// retrying is true while the object waits out a backoff.
	retrying atomic.Bool
	// onlyDrifts is true if the unwritten status has nothing new but values.
	onlyDrifts atomic.Bool

	// writing orders the writes, and guards written.
	writing *semaphore.Weighted
	written string
	// warned belongs to the writer's worker.
	warned Warned
}

// NewObject returns an object with nothing to write.
func NewObject(reference *corev1.ObjectReference) *Object {
	return &Object{reference: reference, writing: semaphore.NewWeighted(1)}
}

// Reference names the object.
func (o *Object) Reference() *corev1.ObjectReference { return o.reference }

// hasNothingToWrite is asked as the object leaves the queue. That ends any backoff, or Queue would never add it again.
func (o *Object) hasNothingToWrite() bool {
	o.retrying.Store(false)
	return o.unwritten.Load() == nil
}

// Queue has a status written soon, in place of any that is still waiting.
func (w *Writer) Queue(o *Object, put Put) {
	o.onlyDrifts.Store(false)
	w.enqueue(o, put)
}

// QueueDrift has a status written after all that have more news than values. If it replaces one of those, it keeps that one's place.
func (w *Writer) QueueDrift(o *Object, put Put) {
	if o.unwritten.Load() == nil {
		o.onlyDrifts.Store(true)
	}
	w.enqueue(o, put)
}

func (w *Writer) enqueue(o *Object, put Put) {
	// An object of the whole cluster gets its status, but no events: those would be written in the namespace default.
	if namespace := o.reference.Namespace; namespace != "" && !w.namespaces.Has(namespace) {
		return
	}
	o.unwritten.Store(&put)
	if !o.retrying.Load() {
		w.queue.Add(o)
	}
}

// WriteNow writes a status at once, outside the rate limit, in place of any that is still waiting. It does not try again.
func (w *Writer) WriteNow(ctx context.Context, o *Object, put Put) error {
	if !w.namespaces.Has(o.reference.Namespace) {
		return errors.New(kube.NamespaceExcluded(o.reference.Namespace))
	}
	o.unwritten.Store(&put)
	return o.write(ctx)
}

// Event sends an event about an object.
func (w *Writer) Event(about *corev1.ObjectReference, kind, reason, message string) {
	if w.namespaces.Has(about.Namespace) {
		w.events.Event(about, kind, reason, message)
	}
}

// Forget drops what is waiting for an object.
func (w *Writer) Forget(o *Object) {
	o.unwritten.Store(nil)
	w.queue.Forget(o)
}

func (o *Object) write(ctx context.Context) error {
	if err := o.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer o.writing.Release(1)
	put := o.unwritten.Load()
	if put == nil {
		return nil
	}
	version, err := (*put)(ctx, o.written)
	switch {
	case err == nil:
		o.written = version
		o.unwritten.CompareAndSwap(put, nil)
		o.retrying.Store(false)
		statusWrites.WithLabelValues("success").Inc()
	case apierrors.IsConflict(err):
		statusWrites.WithLabelValues("conflict").Inc()
	default:
		statusWrites.WithLabelValues("failure").Inc()
	}
	return err
}

func (w *Writer) writeQueued(ctx context.Context, o *Object) {
	err := o.write(ctx)
	// The watch will tell of a deleted object. Its status has nowhere to go.
	if err == nil || apierrors.IsNotFound(err) || ctx.Err() != nil {
		w.queue.Forget(o)
		return
	}
	if !apierrors.IsConflict(err) || w.queue.NumRequeues(o) >= quietRetries {
		w.warn(o, err)
	}
	o.retrying.Store(true)
	w.queue.AddRateLimited(o)
}

func (w *Writer) warn(o *Object, err error) {
	warning := Warning{Reason: "FailedUpdateStatus", Message: err.Error()}
	if o.warned.IsDue(warning, time.Now()) {
		w.Event(o.reference, corev1.EventTypeWarning, warning.Reason, warning.Message)
	}
	w.logging.Do(func() {
		klog.ErrorS(err, "Cannot write status", "kind", o.reference.Kind, "object", klog.KRef(o.reference.Namespace, o.reference.Name))
	})
}
