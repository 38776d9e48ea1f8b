package vertical

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/bellows-k8s/bellows/autoscaler/internal/resizeplan"
)

// act makes a plan's writes. It stops at the first that fails for a reason that is not one pod's own.
func (c *Controller) act(ctx context.Context, r *resizer, o *outcome) {
	if o.plan.Changing == 0 {
		r.writeFailure = resizeplan.Finding{}
	}
	if o.plan.History.Eviction == nil {
		r.evictionFailure = resizeplan.Finding{}
	}
	var done []resizeplan.Resize
	for _, resize := range o.plan.Resizes {
		if c.podWrites.Wait(ctx) != nil || r.isGone.Load() {
			return
		}
		if c.resize(ctx, r, o, resize) {
			done = append(done, resize)
		} else if r.writeFailure.IsSet() {
			break
		}
	}
	c.tellOfResizes(o, done)
	if o.plan.Evict != nil && len(o.plan.Resizes) == 0 && c.podWrites.Wait(ctx) == nil {
		c.evict(ctx, r, o)
	}
}

func (c *Controller) resize(ctx context.Context, r *resizer, o *outcome, resize resizeplan.Resize) (accepted bool) {
	err := c.cluster.Resize(ctx, o.resizer.Namespace, resize.Pod, resize.To)
	countWrite("resize", err)
	r.writeFailure = resizeplan.Finding{}
	switch {
	case err == nil:
		r.lastWrite, o.changedPod = o.now, true
	// The pod has changed or gone since it was read.
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
	case lacksRight(err):
		r.writeFailure = resizeplan.Finding{Reason: "NotAllowed", Message: "Bellows may not resize pods; set resizer.allowResize in its chart"}
	case !resize.Undo && (apierrors.IsForbidden(err) || apierrors.IsInvalid(err)):
		why := resizeplan.Finding{Reason: string(apierrors.ReasonForError(err)), Message: err.Error()}
		o.plan.Refused = resizeplan.Refuse(&o.plan.History, resize, why, o.now)
	default:
		// The write may have landed, so the pause before the next pods starts all the same.
		r.lastWrite = o.now
		r.writeFailure = resizeplan.Finding{Reason: "FailedResize", Message: fmt.Sprintf("cannot resize pod %s: %v", resize.Pod.Name, err)}
	}
	return err == nil
}

// lacksRight tells the authorizer's refusal from that of a quota or a policy, which have the same code.
func lacksRight(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), ` resource "pods/`)
}

func (c *Controller) tellOfResizes(o *outcome, done []resizeplan.Resize) {
	if len(done) == 0 {
		return
	}
	first := done[0]
	reason, verb := "SuccessfulResize", "Resized"
	if first.Undo {
		reason, verb = "ResizeUndone", "Took back the resize of"
	}
	message := fmt.Sprintf("%s pod %s: %s", verb, first.Pod.Name, first.Change())
	if len(done) > 1 {
		message += fmt.Sprintf(" (and %d more)", len(done)-1)
	}
	c.event(o, corev1.EventTypeNormal, reason, message)
}

func (c *Controller) evict(ctx context.Context, r *resizer, o *outcome) {
	pod := o.plan.Evict
	err := c.cluster.Evict(ctx, o.resizer.Namespace, pod)
	countWrite("evict", err)
	r.evictionFailure = resizeplan.Finding{}
	switch {
	case err == nil:
		r.lastWrite, o.changedPod = o.now, true
		o.plan.History.Eviction.Time.Time = o.now
		c.event(o, corev1.EventTypeNormal, "Evicted", fmt.Sprintf("Evicted pod %s, which cannot be resized in place", pod.Name))
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
	case lacksRight(err):
		r.evictionFailure = resizeplan.Finding{Reason: "NotAllowed", Message: "Bellows may not evict pods; set resizer.allowEviction in its chart"}
	case apierrors.IsTooManyRequests(err):
		r.evictionFailure = resizeplan.Finding{Reason: "DisruptionBudget", Message: fmt.Sprintf("pod %s is not evicted: %v", pod.Name, err)}
	default:
		r.lastWrite = o.now
		r.evictionFailure = resizeplan.Finding{Reason: "FailedEviction", Message: fmt.Sprintf("cannot evict pod %s: %v", pod.Name, err)}
	}
}
