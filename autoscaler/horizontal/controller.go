// Package horizontal keeps workloads at the replica count that their Autoscalers call for.
//
// There are two queues, and both serve namespaces in turn. A pass (pass.go) reads a target and its
// metrics, and decides. If the count must change, the Autoscaler joins the queue of steps, where
// scale-ups go first. Its passes go on meanwhile, so the step (step.go) acts on the latest decision.
// A decision for fewer pods first waits for a count of its metrics' series (census.go).
// A pass that finds the same objects and readings as the last only repeats its decision (standing.go).
// No deadline runs while anything waits in a queue: overload makes decisions later, not different.
package horizontal

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/fleet"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/observe"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/status"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
	"github.com/bellows-k8s/bellows/internal/fair"
	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/kube"
	"github.com/bellows-k8s/bellows/internal/metric"
)

const (
	passSlots    = 256
	passSlotTime = 500 * time.Millisecond
	stepSlots    = 8
	stepSlotTime = 2 * time.Second
	// requestsPerStep are reading /scale, recording the step in status, and writing /scale.
	requestsPerStep = 3
	// drainTime is how long a leader that is stopping lets the steps under way go on.
	drainTime = 500 * time.Millisecond
)

// Cluster is the part of *cluster.Term that the controller uses.
type Cluster interface {
	Target(ctx context.Context, namespace string, ref autoscalingv2.CrossVersionObjectReference, last *cluster.Target) (*cluster.Target, error)
	ResourceOf(ref autoscalingv2.CrossVersionObjectReference) schema.GroupResource
	Pods(ctx context.Context, t *cluster.Target) (cluster.Pods, error)
	Changes(namespace string) *cluster.Changes
	SeesChanges(ctx context.Context, t *cluster.Target) bool
	CheckCaches(ctx context.Context, kind string) error
	Restraint(ctx context.Context, namespace string, own labels.Set, last *v1alpha1.AppliedPolicy) fleet.Restraint
	FleetEvents(ctx context.Context, namespace string, own labels.Set) event.List
	GetScale(ctx context.Context, t *cluster.Target) (*cluster.Target, error)
	PutScale(ctx context.Context, t *cluster.Target, replicas int32) (*cluster.Target, error)
	SetGoesFirst(ctx context.Context, namespace string, pod *podmodel.Pod, goesFirst bool) error
	PutStatus(ctx context.Context, s *cluster.Subject, version string, status *v1alpha1.AutoscalerStatus) (string, error)
}

// Reader is the part of observe.Reader that the controller uses.
type Reader interface {
	Read(ctx context.Context, policy *decide.Policy, w *observe.Workload, fresh metric.Freshness, into []decide.Reading)
}

// Options are the controller's settings.
type Options struct {
	// SyncPeriod is the period of an Autoscaler that sets none.
	SyncPeriod time.Duration
	// QPS limits the requests that steps make, and DriftQPS the status writes that only bring values up to date.
	QPS, DriftQPS      float32
	ManageHPAs, DryRun bool
	Namespaces         kube.Namespaces
	// Lease is the namespace and name of the Lease under which the controller runs.
	Lease string
	// Source gives objectives their history. Before a scale-down it counts series, and says which pods are busy. It may be nil.
	Source metric.Source
}

// Controller runs the Autoscalers for one term of leadership.
type Controller struct {
	options   Options
	cluster   Cluster
	reader    Reader
	writer    *publish.Writer
	reporters *status.Fleet
	registry  *registry
	clock     *clock

	passes, steps workqueue.TypedDelayingInterface[*scaler]
	stepRequests  *rate.Limiter
	timetable     *timetable
	// histories and fits are the objectives' work in the background.
	histories, fits workqueue.TypedDelayingInterface[*scaler]
	// historyReads have left their queue, and are under way or wait for their turn.
	historyReads atomic.Int32
	pager        *history.Pager
	studies      *fair.Gate
}

// New returns a controller that learns of Autoscalers and HPAs through Changed.
func New(c Cluster, reader Reader, writer *publish.Writer, options Options) *Controller {
	namespace := func(s *scaler) string { return s.namespace }
	isUrgent := func(s *scaler) bool { return s.stepPriority() == urgentStep }
	passes := fair.NewWorkQueue(fair.Order[*scaler]{Namespace: namespace})
	return &Controller{
		options: options, cluster: c, reader: reader, writer: writer, registry: newRegistry(), clock: newClock(wallTimeOf),
		reporters:    status.NewFleet(writer, options.Lease, options.DriftQPS),
		passes:       passes,
		timetable:    &timetable{byTick: map[int64]*tickWaiters{}, onTick: passes.Add},
		steps:        fair.NewWorkQueue(fair.Order[*scaler]{Namespace: namespace, Urgent: isUrgent}),
		histories:    fair.NewWorkQueue(fair.Order[*scaler]{Namespace: namespace}),
		fits:         fair.NewWorkQueue(fair.Order[*scaler]{Namespace: namespace}),
		pager:        history.NewPager(historyLimits),
		studies:      fair.NewCappedGate(studiesAtOnce, studiesOfANamespace),
		stepRequests: rate.NewLimiter(rate.Limit(options.QPS), int(options.QPS)+requestsPerStep),
	}
}

// Run makes passes and steps until ctx ends.
func (c *Controller) Run(ctx context.Context) {
	klog.InfoS("The autoscaler is running", "dryRun", c.options.DryRun, "manageHPAs", c.options.ManageHPAs)
	// A step that has been recorded is worth finishing during a shutdown. The fence still applies.
	stepCtx, endSteps := context.WithCancel(context.WithoutCancel(ctx))
	defer endSteps()
	context.AfterFunc(ctx, func() { time.AfterFunc(drainTime, endSteps) })

	c.serveObjectives(ctx)
	go wait.UntilWithContext(ctx, c.reportLatePasses, lateAfter/5)
	// Passes write nothing themselves, so one that hangs need not delay the handover.
	go fair.Workers[*scaler]{
		Slots: passSlots, SlotTime: passSlotTime,
		Obsolete: (*scaler).isGone,
		Work:     func(s *scaler) { c.runPass(ctx, s) },
	}.Serve(ctx, c.passes)
	fair.Workers[*scaler]{
		Slots: stepSlots, SlotTime: stepSlotTime, Limiter: c.stepRequests, Cost: requestsPerStep,
		Obsolete: func(s *scaler) bool { return s.isGone() || s.stepPriority() == noStep },
		Work:     func(s *scaler) { c.runStep(stepCtx, s) },
	}.Serve(ctx, c.steps)
}

// Changed takes a new version of an Autoscaler or an HPA. It is a cluster.Listener.
func (c *Controller) Changed(key cluster.Key, next *cluster.Subject, saved *cluster.Saved) {
	s := c.registry.get(key)
	if s != nil && (next == nil || next.UID != s.subject.Load().UID) {
		c.registry.remove(s)
		if s.isManaged() {
			s.reporter.Forget()
		}
		s = nil
	}
	if next == nil {
		return
	}
	if s != nil && s.takeUnedited(next) {
		return
	}
	managed := key.Kind == v1alpha1.Kind || c.options.ManageHPAs
	if s == nil {
		s = newScaler(key.Namespace, c.cluster.Changes(key.Namespace))
		if managed {
			c.manage(s, next, saved)
		}
	}
	version := &subject{Subject: next}
	if managed {
		version.compile(c.options.SyncPeriod)
	}
	c.registry.put(s, version)
	if managed {
		c.passAfter(s, 0)
	}
}

// PoliciesChanged brings forward the passes that are not due soon.
func (c *Controller) PoliciesChanged() {
	for _, s := range c.registry.managed() {
		if policy := s.subject.Load().policy; policy != nil && policy.Period > decide.DefaultPeriod {
			c.passAfter(s, 0)
		}
	}
}

func (c *Controller) manage(s *scaler, first *cluster.Subject, saved *cluster.Saved) {
	put := func(ctx context.Context, next *v1alpha1.AutoscalerStatus, written string) (string, error) {
		latest := s.subject.Load().Subject
		return c.cluster.PutStatus(ctx, latest, cluster.Newest(latest.ResourceVersion, written), next)
	}
	s.reporter = c.reporters.NewReporter(first.Reference(), saved.Status, put)
	if saved.HistoryErr != nil {
		s.warnOfHistory(first, saved.HistoryErr)
	}
}
