package rightsize

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/size"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/usage"
)

// A history shorter than this may have missed a weekly peak. Seven daily runs span six days.
const shortOfAWeek = 6 * 24 * time.Hour

// advise sizes each of the workload's containers. OOM kills before start do not count.
func (w *workload) advise(past usage.Workload, recent usage.Readings, start time.Time) Workload {
	advice := Workload{Namespace: w.namespace, APIVersion: w.apiVersion, Kind: w.Kind, Name: w.Name, Failure: past.Err}
	if w.controller.Name != "" {
		advice.ManagedBy = w.controller.Kind + "/" + w.controller.Name
	}
	for _, pod := range w.pods {
		if isLive(pod) {
			advice.Pods++
			advice.HasPodResources = advice.HasPodResources || pod.Unresizable == podmodel.HasPodLevelResources
		}
	}
	if past.Err != nil {
		advice.Containers, advice.Error = []Container{}, past.Err.Error()
		return advice
	}
	for _, present := range w.containers() {
		c := Container{Name: present.name, Sidecar: present.sidecar, Request: present.request, Limit: present.limit, Restarts: present.restarts}
		for _, pod := range w.pods {
			if own, has := containerOf(pod, present.name); has && isLive(pod) {
				c.Pods, c.Requested = c.Pods+1, c.Requested.plus(own.request, 1)
			}
		}
		used, template := past.Containers[present.name], w.asCreated(present)
		since := later(used.ImageSince(), w.changedAt(present.name))
		c.sizeSince(used.History, since, template)
		c.allowForKills(w.worstKill(present.name, later(start, since)))
		if c.Recommendation != nil {
			c.Need = *c.Recommendation
			c.keepWhatIsShort(w, recent, template)
			c.keepLimits(w, template)
			c.Recommendation = new(c.Need.atLeast(c.Least))
			c.keepScaledRequests(w)
			c.findOwnSizes(w, used, since)
			c.compareWithLimits()
		}
		if len(past.Doubtful) > 0 {
			c.addReason("pods that could be another workload's are left out, such as %s; kube-state-metrics would tell", past.Doubtful[0])
		}
		advice.Containers = append(advice.Containers, c)
	}
	return advice
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// containers lists those of the template and of running pods, which also have what a webhook
// injects. Each is as in the newest running pod that has it.
func (w *workload) containers() (all []container) {
	sources := slices.DeleteFunc(slices.Clone(w.pods), func(pod *podmodel.Pod) bool { return !isLive(pod) })
	if w.template != nil {
		sources = append(sources, w.template)
	}
	if len(sources) == 0 {
		sources = w.pods
	}
	for _, source := range sources {
		for _, c := range containersOf(source) {
			if !slices.ContainsFunc(all, func(known container) bool { return known.name == c.name }) {
				all = append(all, c)
			}
		}
	}
	return all
}

// worstKill returns the container as it was in the pod where it was OOM-killed with the highest limit, or the zero value.
func (w *workload) worstKill(name string, start time.Time) (killed container) {
	for _, pod := range w.pods {
		c, _ := containerOf(pod, name)
		if c.killedAt.After(start) && (killed.killedAt.IsZero() || c.limit.MemoryBytes > killed.limit.MemoryBytes) {
			killed = c
		}
	}
	return killed
}

func sizingOf(history size.History) Sizing {
	decision, use := size.Fixed(history), size.UseOf(history)
	sizing := Sizing{HistorySeconds: use.Sampled.Seconds(), Reason: decision.Reason}
	if use.Sampled > 0 {
		sizing.Use = &Use{Typical: amountsFrom(use.Typical), High: amountsFrom(use.High)}
	}
	if decision.Known {
		sizing.Recommendation = new(amountsFrom(decision.Size))
		if use.Span < shortOfAWeek {
			sizing.addReason("under a week of history")
		}
	}
	return sizing
}

func (s *Sizing) addReason(format string, args ...any) {
	s.Reason += "; " + fmt.Sprintf(format, args...)
}

// allowForKills goes by the limit that killed the container, since samples rarely catch the spike.
func (c *Container) allowForKills(killed container) {
	if killed.killedAt.IsZero() {
		return
	}
	when, limit := killed.killedAt.UTC().Format("Jan 2"), killed.limit.MemoryBytes
	switch {
	case limit == 0:
		c.addReason("OOM-killed on %s with no limit of its own", when)
		if c.Recommendation != nil && c.Recommendation.MemoryBytes < c.Request.MemoryBytes {
			c.Recommendation.MemoryBytes = c.Request.MemoryBytes
			c.Reason += ", so memory is not lowered"
		}
	case c.Recommendation != nil && c.Recommendation.MemoryBytes < size.AfterOOM(limit):
		c.Recommendation.MemoryBytes = size.AfterOOM(limit)
		c.addReason("memory raised for an OOM kill at %s on %s", formatMemory(limit), when)
	default:
		c.addReason("OOM-killed at %s on %s", formatMemory(limit), when)
	}
}

// keepScaledRequests leaves alone a request that an autoscaler divides by. With a target of 50%, use
// settles at half of any request, so following the use would shrink the pods and double their number again and again.
func (c *Container) keepScaledRequests(w *workload) {
	if scaler := w.scalerOn(corev1.ResourceCPU, c.Name); scaler != "" && c.Request.CPUCores > 0 {
		c.addReason("CPU kept, since %s scales on its utilization (by use alone %s)", scaler, formatCPU(c.Recommendation.CPUCores))
		c.Recommendation.CPUCores, c.CPUIsKept = c.Request.CPUCores, true
	}
	if scaler := w.scalerOn(corev1.ResourceMemory, c.Name); scaler != "" && c.Request.MemoryBytes > 0 {
		c.addReason("memory kept, since %s scales on its utilization (by use alone %s)", scaler, formatMemory(c.Recommendation.MemoryBytes))
		c.Recommendation.MemoryBytes, c.MemoryIsKept = c.Request.MemoryBytes, true
	}
}

func (c *Container) compareWithLimits() {
	var tooLow []string
	if limit := c.Limit.CPUCores; limit > 0 && c.Recommendation.CPUCores > limit {
		tooLow = append(tooLow, "the CPU limit")
	}
	if limit := c.Limit.MemoryBytes; limit > 0 && c.Recommendation.MemoryBytes > limit {
		tooLow = append(tooLow, "the memory limit")
	}
	if len(tooLow) > 0 {
		c.addReason("raise %s too", strings.Join(tooLow, " and "))
	}
}

// findOwnSizes is for the pods that a Resizer would size by their own use.
func (c *Container) findOwnSizes(w *workload, used usage.Container, since time.Time) {
	least := *c.Recommendation
	for _, pod := range w.pods {
		peaks := used.Pods[pod.Name].From(since)
		cpu, memory := peaks.Compare(c.History)
		own, byUse := *c.Recommendation, amountsFrom(peaks.Fixed()).atLeast(c.Least)
		if cpu == size.Smaller && !c.CPUIsKept {
			own.CPUCores = min(own.CPUCores, byUse.CPUCores)
		}
		if itself, _ := containerOf(pod, c.Name); memory == size.Smaller && !c.MemoryIsKept && itself.killedAt.IsZero() {
			own.MemoryBytes = min(own.MemoryBytes, byUse.MemoryBytes)
		}
		if !isLive(pod) || own == *c.Recommendation {
			continue
		}
		if c.OwnSizes == nil {
			c.OwnSizes = map[string]Amounts{}
		}
		c.OwnSizes[pod.Name], least = own, Amounts{min(least.CPUCores, own.CPUCores), min(least.MemoryBytes, own.MemoryBytes)}
	}
	if len(c.OwnSizes) > 0 {
		c.addReason("this is for the busiest pods, and a Resizer would give %d of %d their own size, down to %s and %s",
			len(c.OwnSizes), c.Pods, formatCPU(least.CPUCores), formatMemory(least.MemoryBytes))
	}
}

// needsMoreToStart reports whether a start, which the recommendation leaves out, took half as much again.
func (c *Container) needsMoreToStart(cores float64) bool {
	return c.Recommendation != nil && cores > 1.5*c.Need.CPUCores
}

func (c *Container) noteStart(cores float64) {
	if c.needsMoreToStart(cores) {
		c.StartCPUCores = Amounts{CPUCores: cores}.rounded().CPUCores
		c.addReason("start-up is left out, and took at least %s: a CPU limit below that slows it", formatCPU(cores))
	}
}
