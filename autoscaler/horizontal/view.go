package horizontal

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/observe"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/status"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
)

// A view expires after one to two times viewLasts, since no cache reports some changes, such as a kind that is removed.
const viewLasts = 30 * time.Second

// view is what a pass found in the caches. Later passes use it as it is while nothing in the namespace has changed.
type view struct {
	// The view holds while the spec and the count of changes stay the same, until it expires.
	spec    *v1alpha1.AutoscalerSpec
	changes uint64
	expires time.Time

	target        *cluster.Target
	fleetEvents   event.List
	standby       status.Blocked
	pods, foreign []*podmodel.Pod
	workload      observe.Workload
	unschedulable int
	podsAreCached bool
}

// currentView returns the last view if that still holds. Otherwise it returns an empty one for this pass to fill in.
func (c *Controller) currentView(ctx context.Context, s *scaler, version *subject) *view {
	changes, last := s.changes.Count(), s.view
	isCurrent := last != nil && last.spec == version.Spec && last.changes == changes && time.Now().Before(last.expires)
	// A step, or its failure, leaves another reading of the target.
	isCurrent = isCurrent && last.target == s.target && !s.target.NeedsPolling()
	if isCurrent && c.cluster.SeesChanges(ctx, s.target) && c.cluster.CheckCaches(ctx, version.Kind) == nil {
		return last
	}
	s.view = nil
	return &view{spec: version.Spec, changes: changes, expires: time.Now().Add(viewLasts + rand.N(viewLasts))}
}

// showsTheSame compares objects by identity, since the caches replace an object that changes.
func (v *view) showsTheSame(other *view) bool {
	if v == other {
		return true
	}
	return v.spec == other.spec && v.target == other.target && v.standby == other.standby && slices.Equal(v.fleetEvents, other.fleetEvents) &&
		slices.Equal(v.pods, other.pods) && slices.Equal(v.foreign, other.foreign) && v.workload.PodsErr == nil && other.workload.PodsErr == nil
}

func (v *view) hasPods() bool { return v.workload.Selector != nil }

// isReusable is false for a view that may go out of date with no change being counted.
func (v *view) isReusable() bool {
	return v.podsAreCached && v.standby.Reason != status.CachesNotSynced
}

func (v *view) setPods(pods cluster.Pods, err error) {
	v.pods, v.foreign, v.podsAreCached = pods.Counted, pods.Foreign, pods.Cached
	v.workload = observe.Workload{Namespace: v.target.Namespace, Selector: v.target.Selector, Pods: pods.Counted, PodsErr: err}
	for _, pod := range pods.Counted {
		if pod.Unschedulable && !pod.Deleting {
			v.unschedulable++
		}
	}
	for _, pod := range slices.Concat(pods.Counted, pods.Foreign) {
		v.workload.Selected = append(v.workload.Selected, pod.Name)
	}
	slices.Sort(v.workload.Selected)
}
