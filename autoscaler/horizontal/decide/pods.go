package decide

import (
	"errors"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/internal/kube/quantity"
)

const (
	cpuStartup     = 5 * time.Minute
	readinessDelay = 30 * time.Second
)

var errNoPods = errors.New("the target has no pods")

// Sample is one pod's value of a metric.
type Sample struct {
	Value  int64
	Time   time.Time
	Window time.Duration
	// Containers are the parts of Value, for a metric that watches limits.
	Containers []podmodel.ContainerCPU
}

// Tally sums up a per-pod metric over a workload's pods.
type Tally struct {
	// Counted pods have a sample that is trusted, Missing ones have none, and Unready ones are
	// pending or, for CPU, still starting.
	Counted, Missing, Unready int32
	// Usage is the sum of the counted samples.
	Usage int64
	// UnreadyUsage is the sum of the samples that unready pods have.
	UnreadyUsage int64
	// The requests of each class of pod, for a Utilization target.
	CountedRequest, MissingRequest, UnreadyRequest int64
	// MissingUsage is what the missing pods are assumed to use when a Utilization target scales down.
	MissingUsage int64
	// Warming are those of the counted pods that are within spec.warmUp. If there are any,
	// WarmingRequest is their share of CountedRequest, and WarmUsage the others' share of Usage.
	Warming                   int32
	WarmingRequest, WarmUsage int64
	// LimitShares is the sum, over the counted pods, of the largest share of its CPU limit that any container uses.
	LimitShares float64
	// Window is the longest time that a counted sample averages over, or 0 if none says.
	Window time.Duration
}

// ReadValue makes the reading of an Object or External metric.
func ReadValue(value int64, pods []*podmodel.Pod) Reading {
	reading := Reading{Value: value, NoPods: len(pods) == 0}
	for _, pod := range pods {
		if pod.Phase == corev1.PodRunning && pod.Ready == corev1.ConditionTrue {
			reading.ReadyPods++
		}
	}
	return reading
}

// ReadPods makes the reading of a per-pod metric. Samples of pods that are gone or have finished are left out.
func (p *Policy) ReadPods(m *Metric, pods []*podmodel.Pod, samples map[string]Sample, now time.Time) Reading {
	if len(pods) == 0 {
		return Reading{Err: errNoPods}
	}
	var t Tally
	for _, pod := range pods {
		var request int64
		if m.TargetType == autoscalingv2.UtilizationMetricType && pod.Phase != corev1.PodSucceeded {
			var err error
			if request, err = pod.Request(corev1.ResourceName(m.Name), m.Container); err != nil {
				return Reading{Err: err}
			}
		}
		switch sample, sampled := samples[pod.Name]; {
		case pod.Deleting || pod.IsFinished():
		case pod.Phase == corev1.PodPending,
			sampled && m.IsResource() && m.Name == string(corev1.ResourceCPU) && isStarting(pod, sample, now):
			t.Unready++
			t.UnreadyUsage = quantity.Add(t.UnreadyUsage, sample.Value)
			t.UnreadyRequest = quantity.Add(t.UnreadyRequest, request)
		case !sampled:
			t.Missing++
			t.MissingRequest = quantity.Add(t.MissingRequest, request)
			t.MissingUsage = quantity.Add(t.MissingUsage, mulDiv(request, max(100, m.Target), 100))
		default:
			t.Counted++
			t.Usage = quantity.Add(t.Usage, sample.Value)
			t.CountedRequest = quantity.Add(t.CountedRequest, request)
			t.LimitShares += limitShare(pod, sample)
			t.Window = max(t.Window, sample.Window)
			if p.WarmUp > 0 && isWarming(pod, p.WarmUp, now) {
				t.Warming++
				t.WarmingRequest = quantity.Add(t.WarmingRequest, request)
			} else {
				t.WarmUsage = quantity.Add(t.WarmUsage, sample.Value)
			}
		}
	}
	return Reading{Pods: t}
}

// limitShare returns how near the fullest container is to its limit. An idle sidecar's room is of no use to a throttled app.
func limitShare(p *podmodel.Pod, sample Sample) (share float64) {
	for _, limit := range p.CPULimits {
		var used int64
		for _, use := range sample.Containers {
			if limit.Container == "" || limit.Container == use.Container {
				used = quantity.Add(used, use.Milli)
			}
		}
		share = max(share, float64(used)/float64(limit.Milli))
	}
	return share
}

// isWarming reports whether a pod has yet to be Ready for the length of warmUp.
func isWarming(p *podmodel.Pod, warmUp time.Duration, now time.Time) bool {
	return p.FirstReady.IsZero() || now.Before(p.FirstReady.Add(warmUp))
}

// isStarting is the stock controller's test of whether a CPU sample may show start-up work rather than load.
func isStarting(p *podmodel.Pod, sample Sample, now time.Time) bool {
	switch {
	case p.Ready == "" || p.Started.IsZero():
		return true
	case p.Started.Add(cpuStartup).After(now):
		return p.Ready == corev1.ConditionFalse || sample.Time.Before(p.ReadyChanged.Add(sample.Window))
	default:
		return p.Ready == corev1.ConditionFalse && p.Started.Add(readinessDelay).After(p.ReadyChanged)
	}
}
