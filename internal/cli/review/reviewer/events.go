package reviewer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresources "k8s.io/component-helpers/resource"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
)

// rehearse replays each event that is still to come. Its load reaches an HPA too, which is not told of it.
func (r *reviewer) rehearse(ctx context.Context, w *workload) {
	announced, unread := r.announced.For(ctx, w.Namespace, w.subject.labels)
	w.Notes = append(w.Notes, unread...)
	w.events = replay.Coming(slices.Concat(w.policy.Events, announced), r.options.Now, r.options.Factor)
	if w.present != nil {
		rehearsals, notes := w.present.RehearseAll(ctx, w.trace, w.events, w.Kind == v1alpha1.Kind)
		w.Rehearsals, w.Notes = rehearsals, append(w.Notes, notes...)
	}
}

// growth is the pods that an event adds to a workload.
type growth struct {
	pod  *corev1.PodSpec
	pods int32
}

// sumUpEvents takes events of one name for one, since teams each write their own.
func (r *reviewer) sumUpEvents(ctx context.Context, all []*workload) (events []Event) {
	byName := map[string][]*workload{}
	for _, w := range all {
		for _, e := range w.events {
			byName[e.Name] = append(byName[e.Name], w)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sum, added := Event{Name: name}, map[string][]growth{}
		for _, w := range byName[name] {
			i := slices.IndexFunc(w.Rehearsals, func(r *replay.Rehearsal) bool { return r.Event == name })
			if i < 0 {
				sum.NotRehearsed = append(sum.NotRehearsed, w.Namespace+"/"+w.Name)
				continue
			}
			sum.add(w, w.Rehearsals[i])
			if w.pod != nil {
				added[w.Namespace] = append(added[w.Namespace], growth{w.pod, max(0, w.Rehearsals[i].Pods-w.podsNow)})
			}
		}
		for _, namespace := range slices.Sorted(maps.Keys(added)) {
			sum.Obstacles = append(sum.Obstacles, r.checkQuotas(ctx, namespace, added[namespace])...)
		}
		events = append(events, sum)
	}
	return events
}

func (e *Event) add(w *workload, r *replay.Rehearsal) {
	e.Workloads, e.Pods, e.PodsNow = e.Workloads+1, e.Pods+r.Pods, e.PodsNow+w.podsNow
	e.CPUCores, e.MemoryGiB = e.CPUCores+r.CPUCores, e.MemoryGiB+r.MemoryGiB
	if r.Pods > r.MaxReplicas {
		e.Obstacles = append(e.Obstacles, fmt.Sprintf("%s/%s needs %d pods, and its maximum is %d", w.Namespace, w.Name, r.Pods, r.MaxReplicas))
	}
}

// checkQuotas says which of a namespace's quotas have no room for some more pods.
func (r *reviewer) checkQuotas(ctx context.Context, namespace string, added []growth) (obstacles []string) {
	quotas, err := r.live.core.ResourceQuotas(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return []string{fmt.Sprintf("the quotas of %s are not known: %s", namespace, oneLine(err))}
	}
	for _, quota := range quotas.Items {
		scoped, more := podsize.QuotaOf(&quota), map[corev1.ResourceName]float64{}
		for _, g := range added {
			if scoped.Counts(podsize.Scope{PriorityClass: g.pod.PriorityClassName, Terminating: g.pod.ActiveDeadlineSeconds != nil}) {
				g.addTo(more)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(more)) {
			hard, isBounded := quota.Spec.Hard[name]
			used := quota.Status.Used[name]
			if need := used.AsApproximateFloat64() + more[name]; isBounded && need > hard.AsApproximateFloat64() {
				unit := cmp.Or(quotaUnits[name], quotaUnit{1, ""})
				obstacles = append(obstacles, fmt.Sprintf("%s needs %.4g%s of %s, and the quota %s allows %s",
					namespace, need/unit.size, unit.suffix, name, quota.Name, &hard))
			}
		}
	}
	return obstacles
}

type quotaUnit struct {
	size   float64
	suffix string
}

var quotaUnits = map[corev1.ResourceName]quotaUnit{
	corev1.ResourceMemory: {gibibyte, "Gi"}, corev1.ResourceRequestsMemory: {gibibyte, "Gi"}, corev1.ResourceLimitsMemory: {gibibyte, "Gi"},
}

// addTo goes by the names that a quota has for what a pod uses.
func (g growth) addTo(total map[corev1.ResourceName]float64) {
	pod, pods := &corev1.Pod{Spec: *g.pod}, float64(g.pods)
	total[corev1.ResourcePods] += pods
	total["count/pods"] += pods
	for name, amount := range podresources.PodRequests(pod, podresources.PodResourcesOptions{}) {
		total[name] += pods * amount.AsApproximateFloat64()
		total["requests."+name] += pods * amount.AsApproximateFloat64()
	}
	for name, amount := range podresources.PodLimits(pod, podresources.PodResourcesOptions{}) {
		total["limits."+name] += pods * amount.AsApproximateFloat64()
	}
}
