package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/internal/kube/watchcache"
)

// discoveryAge is how long it may take to notice that the VPA's CRD has been installed.
const discoveryAge = 30 * time.Second

// Workload is a Resizer's target, and all that bears on the size of its pods.
type Workload struct {
	Ref podmodel.Ref
	// Pods includes those that have finished.
	Pods       []*podmodel.Pod
	Neighbours []*Neighbour
	// Events are those of the Resizer's policies, and of the workload's Autoscalers and theirs.
	Events event.List
	// YieldsTo names an older Resizer that changes the same pods, if there is one.
	YieldsTo string
	// Originals has the size at which resized pods were created, as other Resizers or the pods' owners have it.
	Originals map[podmodel.Template]podsize.Size
	// Changed says when the last rollout gave a container a new image or a larger size. It is only looked up for a new Resizer.
	Changed map[string]time.Time
	Limits
}

// NoTargetError means that a Resizer's targetRef names nothing that could own pods.
type NoTargetError struct{ Message string }

func (e *NoTargetError) Error() string { return "spec.targetRef: " + e.Message }

// Workload finds a target's pods by their owners, so it needs no selector and no right to read a
// custom resource. A workload in between that has a Resizer of its own is left to that.
func (c *Term) Workload(ctx context.Context, r *Resizer) (*Workload, error) {
	scalers, err := c.checkSizing(ctx)
	if err != nil {
		return nil, err
	}
	target, err := c.findTarget(ctx, r)
	if err != nil {
		return nil, err
	}
	w := &Workload{Ref: target, Limits: c.limits().of(r.Namespace)}
	if first := oldestThatChangesPods(c.resizersOf(r.Namespace, target)); first != nil && first.UID != r.UID {
		w.YieldsTo = first.Name
	}
	family := c.descendants(r.Namespace, target)
	for _, member := range family {
		w.Pods = append(w.Pods, c.pods().WithKey(r.Namespace, member.String())...)
	}
	for _, member := range append(family, c.ancestors(ctx, r.Namespace, target)...) {
		for _, cache := range scalers {
			for _, named := range cache.WithKey(r.Namespace, member.Name) {
				if c.refOf(named.neighbour.Target) == member {
					w.Neighbours = append(w.Neighbours, named.neighbour)
				}
			}
		}
	}
	w.Events = c.FleetEvents(ctx, r.Namespace, r.Labels)
	for _, n := range w.Neighbours {
		if n.Kind == v1alpha1.Kind {
			w.Events = slices.Concat(w.Events, n.events, c.FleetEvents(ctx, r.Namespace, n.labels))
		}
	}
	if err := errors.Join(c.findOriginals(ctx, r.Namespace, w), c.findChanges(ctx, r, w)); err != nil {
		return nil, fmt.Errorf("the pods' template cannot be read: %w", err)
	}
	return w, nil
}

// checkSizing returns the caches of the autoscalers whose kinds the cluster has, if all that a Resizer needs is up to date.
func (c *Term) checkSizing(ctx context.Context) ([]*watchcache.Cache[*scaler], error) {
	all := append(c.admissionCaches(), c.pods())
	if err := c.Resources.Refresh(ctx, discoveryAge); err != nil {
		return nil, err
	}
	scalers := []*watchcache.Cache[*scaler]{c.hpas, c.autoscalers}
	if c.Resources.Serves(vpaVersion) {
		scalers = append(scalers, c.vpas())
	}
	scalers = slices.DeleteFunc(scalers, func(cache *watchcache.Cache[*scaler]) bool { return apierrors.IsNotFound(cache.Err(ctx)) })
	for _, cache := range scalers {
		all = append(all, cache)
	}
	return scalers, check(ctx, append([]watched{c.resizers.Load()}, all...)...)
}

func (c *Cluster) findTarget(ctx context.Context, r *Resizer) (podmodel.Ref, error) {
	ref := r.Spec.TargetRef
	resource, known, err := c.Resources.FindFresh(ctx, KindOf(ref))
	if err != nil {
		return podmodel.Ref{}, err
	}
	target := c.refOf(ref)
	_, isBuiltIn := workloadResources[target.GroupKind]
	switch {
	case !known:
		return target, &NoTargetError{fmt.Sprintf("the cluster has no kind %q in %q", ref.Kind, ref.APIVersion)}
	case !resource.Namespaced:
		return target, &NoTargetError{ref.Kind + " is cluster-scoped, and a Resizer works only within its namespace"}
	case !isBuiltIn && target.Group == "":
		return target, &NoTargetError{"a " + target.Kind + " owns no pods; name a workload, such as a Deployment"}
	case isBuiltIn && c.cachedWorkload(ctx, r.Namespace, target) == nil:
		return target, &NoTargetError{apierrors.NewNotFound(resource.GroupResource(), ref.Name).Error()}
	}
	return target, nil
}

// refOf spells a kind as owner references do. The kind is empty if the cluster has none such.
func (c *Clients) refOf(ref autoscalingv2.CrossVersionObjectReference) podmodel.Ref {
	resource, _ := c.Resources.Find(KindOf(ref))
	return podmodel.Ref{GroupKind: schema.GroupKind{Group: resource.Group, Kind: resource.Kind}, Name: ref.Name}
}

func (c *Cluster) resizersOf(namespace string, target podmodel.Ref) []*Resizer {
	named := c.resizers.Load().WithKey(namespace, target.Name)
	return slices.DeleteFunc(named, func(r *Resizer) bool { return c.refOf(r.Spec.TargetRef) != target })
}

// descendants returns a target and the workloads below it.
func (c *Cluster) descendants(namespace string, target podmodel.Ref) []podmodel.Ref {
	family := []podmodel.Ref{target}
	for i := 0; i < len(family); i++ {
		key := family[i].String()
		for _, kind := range workloadKinds {
			// An object has one controller, so a cycle can only lead back to the target, which has a Resizer.
			for _, found := range c.workloads[kind]().WithKey(namespace, key) {
				if child := (podmodel.Ref{GroupKind: kind, Name: found.name}); child != target && len(c.resizersOf(namespace, child)) == 0 {
					family = append(family, child)
				}
			}
		}
	}
	return family
}

func (c *Cluster) ancestors(ctx context.Context, namespace string, target podmodel.Ref) (chain []podmodel.Ref) {
	controllerOf := func(of podmodel.Owner) (podmodel.Owner, bool) {
		return c.cachedWorkload(ctx, namespace, of.Ref).controller()
	}
	for owner := range podmodel.Chain(podmodel.Owner{Ref: target}, controllerOf) {
		if owner.Ref != target && !owner.IsNone() {
			chain = append(chain, owner.Ref)
		}
	}
	return chain
}

// Namespace is what reading the usage in one namespace takes.
type Namespace struct {
	// Targets are those of its Resizers.
	Targets []podmodel.Ref
	Pods    []*podmodel.Pod
	// Owners has the controller of each built-in workload.
	Owners map[podmodel.Ref]podmodel.Ref
	Nodes  sets.Set[string]
}

// Namespace returns a namespace as the caches have it.
func (c *Term) Namespace(ctx context.Context, name string) (Namespace, error) {
	if _, err := c.checkSizing(ctx); err != nil {
		return Namespace{}, err
	}
	found := Namespace{Pods: c.pods().All(name), Owners: map[podmodel.Ref]podmodel.Ref{}, Nodes: c.limits().readNodes().names}
	for _, r := range c.resizers.Load().All(name) {
		if target, err := c.findTarget(ctx, r); err == nil && !slices.Contains(found.Targets, target) {
			found.Targets = append(found.Targets, target)
		}
	}
	for kind, cache := range c.workloads {
		for _, w := range cache().All(name) {
			found.Owners[podmodel.Ref{GroupKind: kind, Name: w.name}] = w.owner.Ref
		}
	}
	return found, nil
}
