package cluster

import (
	"context"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/fleet"
	"github.com/bellows-k8s/bellows/internal/kube/watchcache"
)

// policyCaches has the FleetPolicies and, once one selects by them, the namespaces' labels.
type policyCaches struct {
	policies   func() *watchcache.Cache[*fleet.Policy]
	namespaces func() *watchcache.Cache[labels.Set]
	listener   atomic.Pointer[func()]
}

func (c *Cluster) addPolicyCaches(ctx context.Context) {
	c.fleet.policies = sync.OnceValue(func() *watchcache.Cache[*fleet.Policy] {
		return watchcache.Start(ctx, undecodedClient(c.watchingBellows, v1alpha1.FleetPolicyResource), watchcache.Options[*undecoded, *fleet.Policy]{
			Name: v1alpha1.FleetPolicyResource, Optional: "FleetPolicies are not obeyed, for want of their CRD or of rights",
			Trim:    func(u *undecoded) *fleet.Policy { return fleet.Decode(u.Name, u.Spec) },
			Changed: func(types.NamespacedName, **fleet.Policy) { c.notePolicyChange() },
		})
	})
	namespaces := func(string) watchcache.Client[*corev1.NamespaceList] { return c.watching.CoreV1().Namespaces() }
	c.fleet.namespaces = sync.OnceValue(func() *watchcache.Cache[labels.Set] {
		return watchcache.Start(ctx, namespaces, watchcache.Options[*corev1.Namespace, labels.Set]{
			Name: "namespaces", Trim: func(n *corev1.Namespace) labels.Set { return n.Labels },
			Changed: func(key types.NamespacedName, _ *labels.Set) { c.changes.of(key.Name).Note() },
		})
	})
}

func (c *Cluster) notePolicyChange() {
	for i := range c.changes {
		c.changes[i].Note()
	}
	if tell := c.fleet.listener.Load(); tell != nil {
		(*tell)()
	}
}

// OnPolicyChange has a function called after each change of a FleetPolicy, until ctx ends.
func (c *Cluster) OnPolicyChange(ctx context.Context, listener func()) {
	c.fleet.listener.Store(&listener)
	context.AfterFunc(ctx, func() { c.fleet.listener.CompareAndSwap(&listener, nil) })
}

// Restraint returns what FleetPolicies ask of an object now. last is the one in its status, or nil.
func (c *Cluster) Restraint(ctx context.Context, namespace string, own labels.Set, last *v1alpha1.AppliedPolicy) fleet.Restraint {
	policies := c.fleet.policies()
	switch err := policies.Err(ctx); {
	// Without its CRD there is no policy.
	case apierrors.IsNotFound(err):
		return fleet.Restraint{}
	case err != nil:
		return fleet.WhileUnreadable(last, err)
	}
	return fleet.On(c.selectable(ctx, namespace, own), policies.All(""))
}

// FleetEvents returns the events that FleetPolicies have for an object, as they were last read.
func (c *Cluster) FleetEvents(ctx context.Context, namespace string, own labels.Set) event.List {
	return fleet.EventsOf(c.selectable(ctx, namespace, own), c.fleet.policies().All(""))
}

func (c *Cluster) selectable(ctx context.Context, namespace string, own labels.Set) fleet.Object {
	return fleet.Object{Labels: own, Namespace: func() (labels.Set, error) { return c.namespaceLabels(ctx, namespace) }}
}

func (c *Cluster) namespaceLabels(ctx context.Context, name string) (labels.Set, error) {
	if name == "" {
		return nil, nil
	}
	cache := c.fleet.namespaces()
	if err := cache.Err(ctx); err != nil {
		return nil, err
	}
	found, isKnown, err := cache.Get(ctx, "", name)
	if err == nil && !isKnown {
		err = apierrors.NewNotFound(corev1.Resource("namespaces"), name)
	}
	return found, err
}
