package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/internal/kube/quantity"
	"github.com/bellows-k8s/bellows/internal/kube/watchcache"
)

// Reserve is one stored version of a NodeReserve. It is shared, and must not be changed.
type Reserve struct {
	v1alpha1.NodeReserve
	SpecErr error
}

func decodeReserve(u *undecoded) *Reserve {
	r := &Reserve{NodeReserve: v1alpha1.NodeReserve{ObjectMeta: u.ObjectMeta}}
	// The rest is labels and taints, whose values may look like any number.
	var amounts struct{ Unit json.RawMessage }
	err := json.Unmarshal(u.Spec, &amounts)
	if r.SpecErr = cmp.Or(err, quantity.VetAll(amounts.Unit)); r.SpecErr == nil {
		r.SpecErr = json.Unmarshal(u.Spec, &r.Spec)
	}
	if json.Unmarshal(u.Status, &r.Status) != nil {
		r.Status = v1alpha1.NodeReserveStatus{}
	}
	return r
}

// Reference names the reserve.
func (r *Reserve) Reference() *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.NodeReserveKind, Name: r.Name, UID: r.UID}
}

// WatchReserves starts the cache of NodeReserves, and calls changed after each change.
func (c *Term) WatchReserves(ctx context.Context, changed func()) {
	c.reserves = watchcache.Start(ctx, undecodedClient(c.watchingBellows, v1alpha1.NodeReserveResource), watchcache.Options[*undecoded, *Reserve]{
		Name: v1alpha1.NodeReserveResource, Optional: "NodeReserves are not run, for want of their CRD or of rights",
		Trim: decodeReserve, Changed: func(types.NamespacedName, **Reserve) { changed() },
	})
}

// Reserves returns all that are known.
func (c *Term) Reserves() []*Reserve { return c.reserves.All("") }

// PutReserveStatus replaces a reserve's status if the object is still at the given resourceVersion, and returns its new one.
func (c *Clients) PutReserveStatus(ctx context.Context, r *Reserve, version string, status *v1alpha1.NodeReserveStatus) (string, error) {
	return c.putStatus(ctx, v1alpha1.NodeReserveResource, r.Reference(), version, status)
}

// Scheduling is all nodes, all pods, and the pods that events are about to add.
type Scheduling struct {
	Nodes  []*podsize.Node
	Pods   []*podmodel.Pod
	Orders []Order
}

// Order is the count that an Autoscaler will set at some time, and the pods that it has now.
type Order struct {
	At       time.Time
	Replicas int32
	Pods     []*podmodel.Pod
}

type order struct {
	namespace string
	v1alpha1.Recommendation
}

func orderOf(namespace string, status *v1alpha1.AutoscalerStatus) *order {
	switch status.State {
	case v1alpha1.StateDryRun, v1alpha1.StatePaused, v1alpha1.StateYielding, v1alpha1.StateStopped:
		return nil
	}
	if e := status.Event; e != nil && e.Order != nil {
		return &order{namespace, *e.Order}
	}
	return nil
}

// Scheduling returns the cluster as the caches have it, if they are up to date.
func (c *Term) Scheduling(ctx context.Context) (Scheduling, error) {
	if err := check(ctx, c.reserves, c.nodes(), c.pods(), c.autoscalers); err != nil {
		return Scheduling{}, err
	}
	s := Scheduling{Nodes: c.nodes().All(""), Pods: c.pods().All("")}
	for _, scaler := range c.autoscalers.All("") {
		if scaler.order == nil {
			continue
		}
		// An Autoscaler that cannot read its target orders nothing either.
		if target, err := c.Target(ctx, scaler.order.namespace, scaler.neighbour.Target, nil); err == nil && target.SelectorErr == nil {
			pods, _ := c.Pods(ctx, target)
			s.Orders = append(s.Orders, Order{scaler.order.Time.Time, scaler.order.Replicas, pods.Counted})
		}
	}
	return s, nil
}
