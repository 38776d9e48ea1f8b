// Package cluster is what controllers know of a cluster, and how they write to it: the clients,
// the caches, the workloads that can be scaled, and which pods each of those owns.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/internal/fair"
	"github.com/bellows-k8s/bellows/internal/kube/watchcache"
)

// Cluster holds the caches that any copy may need, since the webhook reads them too. No resource is watched twice.
// Each cache starts on first use, so a cluster with no Autoscaler and no Resizer pays for almost none.
type Cluster struct {
	*Clients

	// workloads has a cache for each built-in kind that owns pods, and targets those of them that can be scaled.
	workloads map[schema.GroupKind]func() *watchcache.Cache[*workload]
	targets   map[schema.GroupResource]func() *watchcache.Cache[*workload]
	limits    func() *limitCaches
	nodes     func() *watchcache.Cache[*podsize.Node]
	changes   *changeCounters
	fleet     policyCaches
	// resizers is nil if Resizers are off.
	resizers atomic.Pointer[resizerWatch]
	// done is closed when the caches are to stop.
	done <-chan struct{}
	// originals are from Resizers' statuses, and templates from pods' owners.
	originals byTemplate[podsize.Size]
	templates byTemplate[*podmodel.Pod]
}

// New returns a cluster whose caches stop when ctx ends.
func New(ctx context.Context, clients *Clients) *Cluster {
	c := &Cluster{
		Clients: clients, changes: new(changeCounters), done: ctx.Done(),
		nodes: sync.OnceValue(func() *watchcache.Cache[*podsize.Node] { return startNodeCache(ctx, clients) }),
	}
	c.limits = sync.OnceValue(func() *limitCaches { return startLimitCaches(ctx, clients, c.nodes()) })
	c.addWorkloadCaches(ctx)
	c.addPolicyCaches(ctx)
	return c
}

// Term adds the caches that only the leader needs, for all of its controllers.
type Term struct {
	*Cluster

	autoscalers, hpas *watchcache.Cache[*scaler]
	pods              func() *watchcache.Cache[*podmodel.Pod]
	reserves          *watchcache.Cache[*Reserve]
	vpas              func() *watchcache.Cache[*scaler]
	// pollGate admits the reads of targets that no cache holds.
	pollGate *fair.Gate
}

// Lead begins a term of leadership, whose caches stop when ctx ends.
func (c *Cluster) Lead(ctx context.Context) *Term {
	const pollsInAll, pollsForANamespace = 16, 4
	return &Term{
		Cluster:  c,
		pollGate: fair.NewCappedGate(pollsInAll, pollsForANamespace),
		pods: sync.OnceValue(func() *watchcache.Cache[*podmodel.Pod] {
			return watchcache.Start(ctx, c.watching.CoreV1().Pods, watchcache.Options[*corev1.Pod, *podmodel.Pod]{
				Name: "pods", Trim: podmodel.Of, Merge: podmodel.Merge, Changed: noting[*podmodel.Pod](c.changes),
				IndexLabels: true, IndexKey: func(p *podmodel.Pod) string { return p.Owner.String() },
			})
		}),
		vpas: sync.OnceValue(func() *watchcache.Cache[*scaler] {
			return watchcache.Start(ctx, undecodedClient(c.watchingVPAs, VPAs.Resource), watchcache.Options[*undecoded, *scaler]{
				Name: VPAs.Resource, IndexKey: (*scaler).targetName,
				Trim: func(vpa *undecoded) *scaler { return &scaler{neighbour: VPANeighbour(vpa.Name, vpa.Spec)} },
			})
		}),
	}
}

// Listener is told of each version of an Autoscaler or HPA, in order for each kind. subject and
// saved are nil after a deletion. They are shared, and must not be changed.
type Listener func(key Key, subject *Subject, saved *Saved)

// scaler is what is cached of an Autoscaler, an HPA or a VPA.
type scaler struct {
	neighbour *Neighbour
	// order is nil unless an event is about to add pods.
	order *order
	// These are dropped once the listener has them.
	subject *Subject
	saved   *Saved
}

func (s *scaler) targetName() string { return s.neighbour.Target.Name }

// WatchSubjects starts to watch Autoscalers and HPAs. Unless wholeHPAs is set, only an HPA's target is read.
// It is called once, before any controller makes a pass.
func (c *Term) WatchSubjects(ctx context.Context, wholeHPAs bool, listener Listener) {
	tell := func(kind string) func(types.NamespacedName, **scaler) {
		return func(name types.NamespacedName, now **scaler) {
			var next scaler
			if now != nil {
				next = **now
				(*now).subject, (*now).saved = nil, nil
			}
			listener(Key{kind, name.Namespace, name.Name}, next.subject, next.saved)
		}
	}
	trimHPA := fromRivalHPA
	if wholeHPAs {
		trimHPA = fromManagedHPA
	}
	c.autoscalers = watchcache.Start(ctx, undecodedClient(c.watchingBellows, v1alpha1.Resource), watchcache.Options[*undecoded, *scaler]{
		Name: v1alpha1.Resource, Trim: fromAutoscaler, IndexKey: (*scaler).targetName, Changed: tell(v1alpha1.Kind),
	})
	c.hpas = watchcache.Start(ctx, c.watching.AutoscalingV2().HorizontalPodAutoscalers,
		watchcache.Options[*autoscalingv2.HorizontalPodAutoscaler, *scaler]{
			Name: "horizontalpodautoscalers", Trim: trimHPA, IndexKey: (*scaler).targetName, Changed: tell(HPAKind),
		})
}

// CheckCaches returns why a step for a subject of the given kind could rest on old facts, or nil.
func (c *Term) CheckCaches(ctx context.Context, kind string) error {
	err := cmp.Or(c.hpas.Err(ctx), c.hpas.Stale(), c.pods().Stale())
	if err == nil && kind == v1alpha1.Kind {
		err = cmp.Or(c.autoscalers.Err(ctx), c.autoscalers.Stale())
	}
	return err
}

// watched is a cache of any type.
type watched interface {
	Err(context.Context) error
	Stale() error
}

// check returns why some cache could give old facts, or none.
func check(ctx context.Context, caches ...watched) error {
	for _, cache := range caches {
		err := cache.Err(ctx)
		if err == nil {
			err = cache.Stale()
		}
		if err != nil {
			return fmt.Errorf("the view of the cluster may be out of date: %w", err)
		}
	}
	return nil
}
