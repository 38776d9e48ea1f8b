package vertical

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/klog/v2"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/fleet"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/resizeplan"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/usage"
	"github.com/bellows-k8s/bellows/internal/kube"
)

// period bounds the time until an OOM kill is answered. busyPeriod applies while pods are changing.
const period, busyPeriod = 10 * time.Second, 2 * time.Second

var panicLog = rate.Sometimes{Interval: time.Minute}

// outcome is what one pass found.
type outcome struct {
	resizer *cluster.Resizer
	now     time.Time
	// plan is nil if the pass stopped before one. stop then says why, with a state as its reason.
	plan *resizeplan.Plan
	stop resizeplan.Finding
	// standby is why the plan would not be acted on.
	standby   resizeplan.Finding
	restraint fleet.Restraint
	reference string
	// changedPod is true if a resize or an eviction was accepted.
	changedPod bool
}

// pass returns the time until the next.
func (c *Controller) pass(ctx context.Context, r *resizer) time.Duration {
	o := &outcome{resizer: r.stored.Load(), now: time.Now().Truncate(time.Second), restraint: c.restraintOn(ctx, r)}
	if o.resizer.Deleting {
		return period
	}
	c.planAndAct(ctx, r, o)
	if ctx.Err() != nil {
		return period
	}
	c.report(r, o)
	if o.plan != nil && o.plan.Changing > 0 && !r.writeFailure().IsSet() {
		return busyPeriod
	}
	return period
}

func (c *Controller) planAndAct(ctx context.Context, r *resizer, o *outcome) {
	defer stopOnPanic(o)
	if !c.options.Namespaces.Has(o.resizer.Namespace) {
		o.stopFor(v1alpha1.StateNotRun, errors.New(kube.NamespaceExcluded(o.resizer.Namespace)))
		return
	}
	if o.resizer.SpecErr != nil {
		o.stopFor(v1alpha1.StateInvalid, o.resizer.SpecErr)
		return
	}
	workload, err := c.cluster.Workload(ctx, o.resizer)
	if _, isMissing := errors.AsType[*cluster.NoTargetError](err); isMissing {
		o.stopFor(v1alpha1.StateNoTarget, err)
		return
	} else if err != nil {
		o.stopFor(v1alpha1.StateCannotWatch, err)
		return
	}
	o.reference, o.standby = workload.Ref.Kind+"/"+workload.Ref.Name, c.standby(o, workload)
	last := r.latest.Load()
	if last.Reference != "" && last.Reference != o.reference {
		// Another workload's kills and sizes say nothing about this one.
		last = &v1alpha1.ResizerStatus{}
	}
	o.plan = new(resizeplan.Make(resizeplan.Input{
		Now: o.now, Namespace: o.resizer.Namespace, Policy: o.resizer.Policy, Generation: o.resizer.Generation, Last: last, Workload: workload,
		Usage:   c.usage.get(o.resizer.Namespace, usage.RefOf(workload.Ref), !o.standby.IsSet()),
		Standby: o.standby.IsSet(), HasWebhook: c.options.HasWebhook, LastWrite: r.lastWrite, ResizingSince: r.resizingSince,
		Resized: r.resized, ResizedBefore: r.resizedBefore, Resting: r.resting(workload.Pods, o.now),
	}))
	r.resizingSince = o.plan.ResizingSince
	// Autoscalers read a pod's original size from the same watch, and the next leader from the same status.
	if equality.Semantic.DeepEqual(o.plan.History, o.resizer.Status.History) {
		c.act(ctx, r, o)
	}
}

func (o *outcome) stopFor(state v1alpha1.State, err error) {
	o.plan, o.stop = nil, resizeplan.Finding{Reason: string(state), Message: err.Error()}
}

// stopOnPanic turns a panic into a condition of the one Resizer, so that the others and the metrics APIs go on.
func stopOnPanic(o *outcome) {
	if cause := recover(); cause != nil {
		panicLog.Do(func() {
			klog.ErrorS(nil, "Recovered from a panic", "resizer", o.resizer.NamespacedName, "cause", cause, "stack", string(debug.Stack()))
		})
		o.stopFor(v1alpha1.StateCrashed, fmt.Errorf("a fault in Bellows, which its log has in full: %.200v", cause))
	}
}

func (c *Controller) restraintOn(ctx context.Context, r *resizer) fleet.Restraint {
	stored := r.stored.Load()
	return c.cluster.Restraint(ctx, stored.Namespace, stored.Labels, r.latest.Load().FleetPolicy)
}

func (c *Controller) standby(o *outcome, workload *cluster.Workload) resizeplan.Finding {
	because := func(state v1alpha1.State, message string) resizeplan.Finding {
		return resizeplan.Finding{Reason: string(state), Message: message}
	}
	switch {
	case !o.resizer.Policy.ChangesPods():
		return because(v1alpha1.StateRecommending, "the mode is Recommend, which changes nothing")
	case o.restraint.IsSet():
		return because(v1alpha1.State(o.restraint.Mode), o.restraint.Message)
	case c.options.DryRun:
		return because(v1alpha1.StateDryRun, "Bellows runs with --autoscaler-dry-run")
	case workload.YieldsTo != "":
		return because(v1alpha1.StateYielding, fmt.Sprintf("the older Resizer %s sizes the same pods", workload.YieldsTo))
	}
	return resizeplan.Finding{}
}

// report sends the events that are due, and queues the status if it is not what is stored.
func (c *Controller) report(r *resizer, o *outcome) {
	wholeAt := r.wholeAt.Load()
	r.hasOldCRD = len(o.resizer.Status.History.Containers) == 0 && (r.hasOldCRD || (wholeAt != nil && *wholeAt == o.resizer.ResourceVersion))
	next := c.statusOf(r, o)
	r.latest.Store(next)
	for _, warning := range warningsOf(o, next) {
		if r.warned.IsDue(warning, time.Now()) {
			c.event(o, corev1.EventTypeWarning, warning.Reason, warning.Message)
		}
	}
	if equality.Semantic.DeepEqual(next, &o.resizer.Status) {
		c.writer.Forget(r.object)
		return
	}
	c.writer.Queue(r.object, func(ctx context.Context, written string) (string, error) {
		stored := r.stored.Load()
		version, err := c.cluster.PutResizerStatus(ctx, stored, cluster.Newest(stored.ResourceVersion, written), next)
		if err == nil && len(next.History.Containers) > 0 {
			r.wholeAt.Store(&version)
		}
		return version, err
	})
}

func (c *Controller) event(o *outcome, kind, reason, message string) {
	c.writer.Event(o.resizer.Reference(), kind, reason, message)
}
