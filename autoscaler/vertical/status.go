package vertical

import (
	"cmp"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/resizeplan"
)

type conditionType = autoscalingv2.HorizontalPodAutoscalerConditionType

var noWebhook = resizeplan.Finding{
	Reason: "NoWebhook", Message: "the mode Initial needs the webhook; set resizer.webhook.enabled in Bellows's chart",
}

var oldCRD = resizeplan.Finding{
	Reason:  "OldCRD",
	Message: "the Resizer CRD is older than Bellows, and drops what must be stored before a pod is changed; apply the chart's crds folder",
}

// statusOf keeps the last recommendations and history if the pass made no plan.
func (c *Controller) statusOf(r *resizer, o *outcome) *v1alpha1.ResizerStatus {
	next := r.latest.Load().DeepCopy()
	next.ObservedGeneration, next.Lease, next.Note = o.resizer.Generation, c.options.Lease, ""
	next.FleetPolicy = o.restraint.Status()
	conditions := publish.Conditions{List: &next.Conditions, Now: o.now}
	plan := o.plan
	if plan == nil {
		next.State = v1alpha1.State(o.stop.Reason)
		conditions.Set(v1alpha1.AbleToResize, false, o.stop.Reason, o.stop.Message)
		conditions.Set(v1alpha1.Stuck, true, o.stop.Reason, o.stop.Message)
		return next
	}
	next.Reference, next.Recommendations, next.History = o.reference, plan.Recommendations, plan.History
	next.Total, next.Pods, next.SizedPods = totalOf(plan.Recommendations), plan.Pods, plan.Sized
	if o.changedPod {
		next.LastResizeTime = new(metav1.NewTime(o.now))
	}

	failure := r.writeFailure()
	if o.resizer.Policy.Mode == v1alpha1.ResizeModeInitial && !c.options.HasWebhook && !o.standby.IsSet() {
		failure = noWebhook
	}
	if r.hasOldCRD && !o.standby.IsSet() {
		failure = oldCRD
	}
	unless := func(kind conditionType, problem resizeplan.Finding, otherwise string) {
		conditions.Set(kind, !problem.IsSet(), cmp.Or(problem.Reason, otherwise), problem.Message)
	}
	unless(v1alpha1.RecommendationProvided, plan.Unknown, "Recommended")
	unless(v1alpha1.AbleToResize, cmp.Or(o.standby, failure), "ReadyToResize")
	flag := func(kind conditionType, found resizeplan.Finding) {
		conditions.Flag(kind, found.Reason, "Resolved", found.Message)
	}
	flag(v1alpha1.ResizeLimited, plan.Limited)
	flag(v1alpha1.ResizeRefused, plan.Refused)
	flag(v1alpha1.ResourceContested, plan.Contested)
	flag(v1alpha1.MemoryExhausted, plan.Exhausted)
	flag(v1alpha1.EvictionBlocked, cmp.Or(plan.EvictionBlocked, r.evictionFailure))
	flag(v1alpha1.UnknownContainer, plan.WrongContainer)
	stuck := stuckOn(failure, plan.Unknown)
	flag(v1alpha1.Stuck, stuck)
	next.State = cmp.Or(v1alpha1.State(stuck.Reason), stateOf(o))
	return next
}

func totalOf(recommendations []v1alpha1.ContainerRecommendation) v1alpha1.Amounts {
	var total podsize.Amounts
	for _, recommended := range recommendations {
		for r, amount := range podsize.AmountsOf(recommended.Requests) {
			total[r] += amount
		}
	}
	return total.API()
}

// stuckOn returns the fault that keeps sizes from following use, with a state as its reason.
func stuckOn(failure, unknown resizeplan.Finding) resizeplan.Finding {
	switch {
	case failure.IsSet():
		return resizeplan.Finding{Reason: string(v1alpha1.StateCannotResize), Message: failure.Message}
	case unknown.Reason == resizeplan.UsageUnavailable, unknown.Reason == resizeplan.NoUsage:
		return resizeplan.Finding{Reason: string(v1alpha1.StateNoMetrics), Message: unknown.Message}
	}
	return resizeplan.Finding{}
}

// stateOf picks the word that matters most about a Resizer that is not stuck.
func stateOf(o *outcome) v1alpha1.State {
	switch plan := o.plan; {
	case o.restraint.IsSet() && o.resizer.Policy.ChangesPods():
		return v1alpha1.State(o.restraint.Mode)
	case plan.Refused.IsSet(), plan.Exhausted.Reason == resizeplan.KilledAfterRaise:
		return v1alpha1.StateRefused
	case plan.Changing > 0:
		return v1alpha1.StateResizing
	case plan.Exhausted.IsSet() && !o.standby.IsSet():
		return v1alpha1.StateLimited
	case plan.Unknown.Reason == resizeplan.NoRecentUsage && plan.Pods == 0:
		return v1alpha1.StateIdle
	case plan.Unknown.IsSet():
		return v1alpha1.StateLearning
	case o.standby.IsSet():
		return v1alpha1.State(o.standby.Reason)
	case plan.Limited.IsSet():
		return v1alpha1.StateLimited
	case plan.Contested.IsSet():
		return v1alpha1.StateContested
	}
	return v1alpha1.StateActive
}

// warningsOf returns the problems to tell of in events.
func warningsOf(o *outcome, next *v1alpha1.ResizerStatus) (warnings []publish.Warning) {
	if publish.IsTrue(next.Conditions, v1alpha1.Stuck) {
		stuck := publish.Condition(next.Conditions, v1alpha1.Stuck)
		warnings = append(warnings, publish.Warning{Reason: stuck.Reason, Message: stuck.Message})
	}
	if err := o.resizer.StatusErr; err != nil {
		warnings = append(warnings, publish.Warning{Reason: "InvalidStatus", Message: "the stored status is replaced: " + err.Error()})
	}
	if o.plan == nil {
		return warnings
	}
	for _, kind := range []conditionType{v1alpha1.ResizeRefused, v1alpha1.MemoryExhausted, v1alpha1.EvictionBlocked, v1alpha1.UnknownContainer} {
		if publish.IsTrue(next.Conditions, kind) {
			warnings = append(warnings, publish.Warning{Reason: string(kind), Message: publish.Condition(next.Conditions, kind).Message})
		}
	}
	for i, kill := range o.plan.Kills {
		warnings = append(warnings, publish.Warning{Reason: "OOMKilled", Index: i, Message: kill})
	}
	for i, shortage := range o.plan.Shortages {
		warnings = append(warnings, publish.Warning{Reason: "BackToTemplate", Index: i, Message: shortage})
	}
	return warnings
}
