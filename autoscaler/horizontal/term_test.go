package horizontal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/fleet"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/observe"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/internal/metric"
)

type call int

const (
	readCache call = iota
	readMetric
	getScale
	putScale
	putStatus
	calls
)

// fault is what goes wrong with one call. The zero value is nothing.
type fault struct {
	delay time.Duration
	err   error
	// lands makes a write take effect though err is returned: at once, or landsAfter the reply.
	lands      bool
	landsAfter time.Duration
	// stale has the cache give what it gave last time.
	stale  bool
	panics bool
}

var (
	errRefused  = errors.New("connection refused")
	errServer   = apierrors.NewInternalError(errors.New("etcd is busy"))
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "web", errors.New("the object has been modified"))
	errEmpty    = errors.New("the metrics API returned no value")
	errFenced   = errors.New("this copy does not hold the Lease")
)

// term is one leader's connection to the world. It is the controller's Cluster, Reader and event recorder.
type term struct {
	record.FakeRecorder
	*world
	controller *Controller
	stop       context.CancelFunc
}

func (t *term) wallClock(instant time.Time) (now time.Time) {
	t.locked(func() { now = instant.Add(t.skew).Round(0) })
	return now
}

// begin counts a call, and waits out its delay.
func (t *term) begin(c call, namespace, name string) (l *workload, f fault) {
	t.locked(func() {
		l = t.workloads[namespace+"/"+name]
		l.calls[c]++
		switch {
		case t.leader != t:
			f.err = errFenced
		case t.inject != nil:
			f = t.inject(c, l)
		}
		if c >= getScale {
			l.steps = append(l.steps, span{time.Now(), time.Now().Add(f.delay)})
		}
	})
	if f.panics {
		panic("injected")
	}
	time.Sleep(f.delay)
	return l, f
}

// write applies a write as its fault says.
func (t *term) write(f fault, apply func() error) (err error) {
	switch {
	case f.landsAfter > 0:
		time.AfterFunc(f.landsAfter, func() { t.locked(func() { _ = apply() }) })
	case f.err == nil || f.lands:
		t.locked(func() { err = apply() })
	}
	return cmp.Or(f.err, err)
}

func (t *term) Target(_ context.Context, namespace string, ref autoscalingv2.CrossVersionObjectReference, last *cluster.Target) (*cluster.Target, error) {
	l, f := t.begin(readCache, namespace, ref.Name)
	if f.err != nil {
		return nil, f.err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// A new leader's cache starts from a current list.
	if !f.stale || last == nil {
		l.cached = l.target
	} else {
		// The cache has yet to catch up.
		t.changes.Note()
	}
	if last != nil && cluster.IsNewer(last.ResourceVersion, l.cached.ResourceVersion) {
		return last, nil
	}
	return l.cached, nil
}

func (t *term) ResourceOf(autoscalingv2.CrossVersionObjectReference) schema.GroupResource {
	return schema.GroupResource{Resource: "deployments"}
}

func (t *term) Pods(_ context.Context, target *cluster.Target) (cluster.Pods, error) {
	pods := cluster.Pods{Cached: true}
	for i := int32(0); t.hasPods && i < target.Replicas; i++ {
		pod := podmodel.Pod{Name: fmt.Sprint(target.Name, "-", i), Phase: corev1.PodRunning, Ready: corev1.ConditionTrue}
		pods.Counted = append(pods.Counted, &pod)
	}
	return pods, nil
}

func (t *term) Changes(string) *cluster.Changes { return &t.changes }

func (t *term) SeesChanges(context.Context, *cluster.Target) bool { return true }

func (t *term) CheckCaches(context.Context, string) (err error) {
	t.locked(func() { err = t.cacheErr })
	return err
}

func (t *term) GetScale(_ context.Context, target *cluster.Target) (live *cluster.Target, _ error) {
	l, f := t.begin(getScale, target.Namespace, target.Name)
	t.locked(func() { live = l.target })
	return live, f.err
}

func (*term) FleetEvents(context.Context, string, labels.Set) event.List { return nil }

func (*term) Restraint(context.Context, string, labels.Set, *v1alpha1.AppliedPolicy) fleet.Restraint {
	return fleet.Restraint{}
}

func (*term) SetGoesFirst(context.Context, string, *podmodel.Pod, bool) error { return nil }

func (t *term) PutScale(_ context.Context, target *cluster.Target, replicas int32) (*cluster.Target, error) {
	sent := time.Now()
	l, f := t.begin(putScale, target.Namespace, target.Name)
	written := make(chan *cluster.Target, 1)
	err := t.write(f, func() error {
		if l.target.ResourceVersion != target.ResourceVersion {
			return errConflict
		}
		if l.onWrite != nil {
			l.onWrite(replicas, sent)
		}
		t.setCount(l, replicas)
		written <- l.target
		return nil
	})
	if err != nil {
		return nil, err
	}
	return <-written, nil
}

func (t *term) PutStatus(_ context.Context, s *cluster.Subject, version string, status *v1alpha1.AutoscalerStatus) (string, error) {
	l, f := t.begin(putStatus, s.Namespace, s.Name)
	written := make(chan string, 1)
	err := t.write(f, func() error {
		if l.subject.ResourceVersion != version {
			return errConflict
		}
		next := *l.subject
		next.ResourceVersion = t.nextVersion()
		l.subject, l.status = &next, status
		t.announce(l)
		written <- next.ResourceVersion
		return nil
	})
	if err != nil {
		return "", err
	}
	return <-written, nil
}

func (t *term) Read(_ context.Context, _ *decide.Policy, w *observe.Workload, _ metric.Freshness, into []decide.Reading) {
	name, _ := w.Selector.RequiresExactMatch("app")
	start := time.Now()
	l, f := t.begin(readMetric, w.Namespace, name)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.leader == t {
		l.readings = append(l.readings, reading{span{start, time.Now()}, t, l.needs, f.err != nil})
	}
	into[0] = decide.Reading{Value: int64(l.needs)*10_000 + l.excess, Err: f.err}
}

func (t *term) Event(object runtime.Object, _, reason, _ string) {
	reference := object.(*corev1.ObjectReference)
	t.locked(func() {
		l := t.workloads[reference.Namespace+"/"+reference.Name]
		l.events = append(l.events, reason)
	})
}
