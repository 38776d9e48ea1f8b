package decision

import (
	"fmt"
	"io"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
	"github.com/bellows-k8s/bellows/internal/cli/console"
)

// notes are the conditions that are worth a line while they are true.
var notes = []autoscalingv2.HorizontalPodAutoscalerConditionType{
	v1alpha1.PodsUnschedulable, v1alpha1.ReplicasContested, v1alpha1.ForeignPods, v1alpha1.InvalidSchedule, v1alpha1.Late,
	v1alpha1.ScaleDownHeld,
}

// Print tells the report in sentences.
func (r *Report) Print(out io.Writer) {
	status := &r.Status
	if !ptr.Deref(r.Loop.Running, true) {
		printNoLoop(out, r.Metadata, r.Loop, `"autoscaler is idle"`)
		if len(status.Conditions) == 0 {
			return
		}
		fmt.Fprintln(out, "What follows is from before it stopped.")
	}
	r.printCount(out)
	if ptr.Deref(status.ObservedGeneration, 0) != r.Metadata.Generation {
		fmt.Fprintln(out, "The spec has changed since this was decided.")
	}
	if status.Decision != nil {
		printDecision(out, status)
	}
	if e := status.Event; e != nil {
		const day = "Mon Jan 2 15:04 MST"
		fmt.Fprintf(out, "It knows of the event %s, from %s to %s.\n", e.Name, e.Start.Local().Format(day), e.End.Local().Format(day))
	}
	printObjective(out, status)
	printConditions(out, status)
	printSteps(out, status)
	if r.Loop.Running == nil {
		fmt.Fprintf(out, "Whether a loop is running is not known: %s.\n", r.Loop.Message)
	}
}

func printSteps(out io.Writer, status *v1alpha1.AutoscalerStatus) {
	if status.LastScaleTime != nil {
		fmt.Fprintf(out, "It last scaled at %s.\n", moment(*status.LastScaleTime))
	}
	if len(status.RecentSteps) == 0 {
		return
	}
	fmt.Fprintln(out, "Its recent steps follow. --since 12h or --at 02:10 reads earlier ones from Prometheus.")
	table := console.NewTable(out)
	for _, step := range status.RecentSteps {
		fmt.Fprintf(table, "  %s\t%d -> %d\t%s\n", step.Time.Local().Format("Jan 2 15:04:05"), step.From, step.To, step.Reason)
	}
	_ = table.Flush()
}

func (r *Report) printCount(out io.Writer) {
	status := &r.Status
	if status.Reference == "" {
		fmt.Fprintf(out, "%s/%s: its target has not been read.\n", r.Metadata.Namespace, r.Metadata.Name)
		return
	}
	count := fmt.Sprintf("has %d replicas", status.CurrentReplicas)
	switch {
	case slices.ContainsFunc(status.Conditions, targetIsUnread):
		count = "was not read"
	case status.CurrentReplicas == 1:
		count = "has 1 replica"
	}
	fmt.Fprintf(out, "%s/%s: %s %s", r.Metadata.Namespace, r.Metadata.Name, status.Reference, count)
	if status.MinReplicas != nil && status.MaxReplicas != nil {
		fmt.Fprintf(out, "; the limits are %d and %d", *status.MinReplicas, *status.MaxReplicas)
	}
	fmt.Fprintln(out, ".")
}

func targetIsUnread(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
	return c.Reason == "FailedGetScale" || c.Reason == "InvalidSpec"
}

func printDecision(out io.Writer, status *v1alpha1.AutoscalerStatus) {
	d := status.Decision
	for _, m := range d.Metrics {
		switch {
		case m.Proposal == nil:
			fmt.Fprintf(out, "  %s failed: %s\n", m.Name, m.Error)
		case m.Won && len(d.Metrics) > 1:
			fmt.Fprintf(out, "  %s asks for %d, and wins: %s\n", m.Name, *m.Proposal, m.Arithmetic)
		default:
			fmt.Fprintf(out, "  %s asks for %d: %s\n", m.Name, *m.Proposal, m.Arithmetic)
		}
		if m.Default != "" {
			fmt.Fprintf(out, "    That is its default, and was not measured: %s.\n", m.Default)
		}
		if m.Query != "" {
			fmt.Fprintf(out, "    Its query: %s\n", m.Query)
		}
	}
	decided := status.DesiredReplicas
	for _, adjustment := range d.Adjustments {
		decided = adjustment.Replicas
		fmt.Fprintf(out, "  But %s.\n", adjustment.Message)
	}
	fmt.Fprintf(out, "Decided on %d, as of %s.\n", decided, moment(d.Time))
	if d.ScaleDownAt != nil {
		fmt.Fprintf(out, "If the load stays as it is, the scale-down starts at %s.\n", moment(*d.ScaleDownAt))
	}
}

func printObjective(out io.Writer, status *v1alpha1.AutoscalerStatus) {
	o := status.Objective
	if o == nil {
		return
	}
	for _, c := range status.Conditions {
		if c.Type == v1alpha1.ObjectiveActive && c.Status == corev1.ConditionTrue {
			fmt.Fprintf(out, "The objective is active: %s.\n", c.Message)
		} else if c.Type == v1alpha1.ObjectiveActive {
			fmt.Fprintf(out, "The objective is not active (%s): %s.\n", c.Reason, c.Message)
		}
	}
	printLatency(out, status)
	printQueue(out, status)
	fmt.Fprintf(out, "  Start-up: pods take %s to serve.\n", o.Startup.Duration)
	if o.HeadroomReason != "" {
		fmt.Fprintf(out, "  Headroom: %s.\n", o.HeadroomReason)
	}
	if o.Ceiling != nil && o.Capacity != nil {
		fmt.Fprintf(out, "  Ceiling: for now a pod is given at most %.12g.\n", o.Ceiling.AsApproximateFloat64())
	} else if o.Ceiling != nil {
		fmt.Fprintf(out, "  Ceiling: a pod is taken to serve %.12g and not its stated capacity, by what pods have been seen to serve.\n",
			o.Ceiling.AsApproximateFloat64())
	}
	switch {
	case o.BudgetSpentPercent == nil:
	case o.AttainedPercent != "":
		fmt.Fprintf(out, "  Budget: %d%% of the week's is left; %s.\n", max(0, 100-*o.BudgetSpentPercent), o.Summary)
	case o.Summary == "":
	case o.DemandUnknownSeconds > 0:
		fmt.Fprintf(out, "  Budget: not known, and estimated at %d%% of the week's spent; %s.\n", *o.BudgetSpentPercent, o.Summary)
	default:
		fmt.Fprintf(out, "  Budget: %d%% of the week's is spent; %s.\n", *o.BudgetSpentPercent, o.Summary)
	}
}

func printLatency(out io.Writer, status *v1alpha1.AutoscalerStatus) {
	o, met := status.Objective, publish.Condition(status.Conditions, v1alpha1.LatencyMet)
	if met.Reason == "" {
		return
	}
	fmt.Fprintf(out, "  Latency (%s): %s.\n", met.Reason, met.Message)
	if o.Note != "" {
		fmt.Fprintf(out, "  Note: %s.\n", o.Note)
	}
	if o.Capacity != nil {
		fmt.Fprintf(out, "  Capacity: %.12g requests a second for one pod, which is %s.\n", o.Capacity.AsApproximateFloat64(), o.CapacityReason)
	}
}

func printQueue(out io.Writer, status *v1alpha1.AutoscalerStatus) {
	o, met := status.Objective, publish.Condition(status.Conditions, v1alpha1.WaitMet)
	if met.Reason == "" {
		return
	}
	fmt.Fprintf(out, "  Queue (%s): %s.\n", met.Reason, met.Message)
	if o.Wait != nil {
		fmt.Fprintf(out, "  Wait: the oldest message is estimated to be %s old.\n", o.Wait.Duration)
	}
	if o.Capacity != nil {
		fmt.Fprintf(out, "  Rate: %.12g messages a second for one consumer, which is %s.\n", o.Capacity.AsApproximateFloat64(), o.CapacityReason)
	}
	if o.Rebalance != nil {
		fmt.Fprintf(out, "  Rebalance: a change of the count stops the consumers for about %s.\n", o.Rebalance.Duration)
	}
}

// printConditions says each message once: a fault first, then any other reason for not scaling, then notes.
func printConditions(out io.Writer, status *v1alpha1.AutoscalerStatus) {
	said := map[string]bool{}
	if status.Decision != nil {
		for _, adjustment := range status.Decision.Adjustments {
			said[adjustment.Message] = adjustment.Reason == string(v1alpha1.ScaleDownHeld)
		}
	}
	say := func(opening string, c autoscalingv2.HorizontalPodAutoscalerCondition) {
		if !said[c.Message] {
			said[c.Message] = true
			fmt.Fprintf(out, "%s: %s.\n", opening, c.Message)
		}
	}
	for _, c := range status.Conditions {
		if c.Type == v1alpha1.Stuck && c.Status == corev1.ConditionTrue {
			say("Stuck ("+c.Reason+")", c)
		}
	}
	for _, c := range status.Conditions {
		stops := c.Type == autoscalingv2.AbleToScale || (c.Type == autoscalingv2.ScalingActive && status.Decision == nil)
		switch holds := c.Status == corev1.ConditionTrue; {
		case stops && !holds:
			say("Not scaling ("+c.Reason+")", c)
		case holds && slices.Contains(notes, c.Type):
			say("Note", c)
		}
	}
}

func moment(t metav1.Time) string {
	clock := t.Local().Format("15:04:05 MST")
	if ahead := time.Until(t.Time); ahead > 0 {
		return fmt.Sprintf("%s (in %s)", clock, duration.HumanDuration(ahead))
	}
	return fmt.Sprintf("%s (%s ago)", clock, duration.HumanDuration(time.Since(t.Time)))
}
