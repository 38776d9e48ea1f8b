package review

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bellows-k8s/bellows/internal/cli/review/reviewer"
)

// paragraph is something about the fleet as a whole, and its list.
type paragraph struct {
	Text  string
	Items []string
}

func paragraphsOn(r *reviewer.Report) (all []paragraph) {
	if len(r.LeftOut) > 0 {
		all = append(all, describeLeftOut(r.LeftOut))
	}
	if hasDryRun(r) {
		all = append(all, describeDryRun(r.Workloads))
	}
	for _, e := range r.Events {
		all = append(all, describeEvent(e))
	}
	if t := r.Requests; t != nil {
		recommended, present := reviewer.SizeOf(t.Recommendation), reviewer.SizeOf(t.Request)
		all = append(all, paragraph{Text: fmt.Sprintf(
			"By their use alone, as bellows recommend has it, the pods that run now would request %s cores and %s GiB in place of %s and %s.",
			figure(recommended.CPUCores), figure(recommended.MemoryGiB), figure(present.CPUCores), figure(present.MemoryGiB))})
	}
	return all
}

// firstFew joins some names.
func firstFew(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func describeLeftOut(all []reviewer.LeftOut) paragraph {
	var total reviewer.Size
	var reasons []string
	names := map[string][]string{}
	for _, one := range all {
		total.CPUCores, total.MemoryGiB = total.CPUCores+one.CPUCores, total.MemoryGiB+one.MemoryGiB
		if names[one.Reason] == nil {
			reasons = append(reasons, one.Reason)
		}
		names[one.Reason] = append(names[one.Reason], strings.ToLower(one.Target)+" in "+one.Namespace)
	}
	p := paragraph{Text: fmt.Sprintf("Left out, with %s cores and %s GiB in all:", figure(total.CPUCores), figure(total.MemoryGiB))}
	for _, reason := range reasons {
		p.Items = append(p.Items, firstFew(names[reason])+": "+reason)
	}
	return p
}

func hasDryRun(r *reviewer.Report) bool {
	return slices.ContainsFunc(r.Workloads, func(w reviewer.Workload) bool { return w.DryRun != nil })
}

func describeDryRun(workloads []reviewer.Workload) (p paragraph) {
	// An HPA itself ignores a difference of this much.
	const notable = 0.1
	var count int
	var decided, ran float64
	for _, w := range workloads {
		d := w.DryRun
		if d == nil {
			continue
		}
		count, decided, ran = count+1, decided+d.MeanReplicas, ran+d.RanMeanReplicas
		if math.Abs(d.MeanReplicas-d.RanMeanReplicas) > notable*d.RanMeanReplicas {
			p.Items = append(p.Items, fmt.Sprintf("%s in %s: %s pods where %s ran",
				w.Ref(), w.Namespace, figure(d.MeanReplicas), figure(d.RanMeanReplicas)))
		}
	}
	p.Text = fmt.Sprintf("In a dry run, %d Autoscalers decided on %s pods where %s ran. %d differ by over a tenth.",
		count, figure(decided), figure(ran), len(p.Items))
	return p
}

// describeTaken leaves out a resource that the pods do not request.
func describeTaken(pods int32, cores, gib float64) string {
	switch {
	case cores > 0 && gib > 0:
		return fmt.Sprintf("%d pods, %s cores and %s GiB", pods, figure(cores), figure(gib))
	case cores > 0:
		return fmt.Sprintf("%d pods and %s cores", pods, figure(cores))
	case gib > 0:
		return fmt.Sprintf("%d pods and %s GiB", pods, figure(gib))
	}
	return fmt.Sprintf("%d pods", pods)
}

func describeEvent(e reviewer.Event) paragraph {
	p := paragraph{Items: slices.Clone(e.Obstacles), Text: fmt.Sprintf(
		"The event %s takes %s in %d workloads, which have %d pods now. Those with no autoscaler keep their count.",
		e.Name, describeTaken(e.Pods, e.CPUCores, e.MemoryGiB), e.Workloads, e.PodsNow)}
	if len(e.Obstacles) == 0 && e.Workloads > 0 {
		p.Text += " No maximum or quota of theirs is in the way."
	}
	if len(e.NotRehearsed) > 0 {
		p.Items = append(p.Items, "not rehearsed, for want of a replay: "+firstFew(e.NotRehearsed))
	}
	return p
}
