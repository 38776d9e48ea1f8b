package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/bellows-k8s/bellows/internal/kube/apiresources"
)

// pollInterval is how long a reading serves for a target that no cache holds. It is the stock
// controller's period. Every step reads the target afresh.
const pollInterval = 15 * time.Second

// Target is a workload as its /scale subresource shows it. It is shared, and must not be changed.
type Target struct {
	Resource        schema.GroupResource
	Namespace, Name string
	UID             types.UID
	ResourceVersion string
	Replicas        int32

	Selector     labels.Selector
	SelectorText string
	SelectorErr  error

	// Cached is true if a change to the workload will show in Changes.
	Cached bool
	// readAt is when /scale was read; zero for a target from a cache.
	readAt time.Time
}

// NewTarget parses a workload's selector.
func NewTarget(resource schema.GroupResource, meta *metav1.ObjectMeta, replicas int32, selector string) *Target {
	t := &Target{
		Resource: resource, Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion,
		Replicas: replicas, SelectorText: selector,
	}
	var err error
	t.Selector, err = labels.Parse(selector)
	switch {
	case err != nil:
		t.SelectorErr = fmt.Errorf("the target's status.selector cannot be parsed: %w", err)
	case t.Selector.Empty():
		t.SelectorErr = errors.New("the target's /scale has no status.selector; a CRD needs labelSelectorPath")
	}
	return t
}

// Expired returns the same reading, marked as due to be taken again.
func (t *Target) Expired() *Target {
	expired := *t
	expired.readAt, expired.Cached = time.Time{}, false
	return &expired
}

// NeedsPolling reports whether a target that no cache holds is due to be read again.
func (t *Target) NeedsPolling() bool {
	// A new custom resource has no selector until its controller has seen it, which is soon.
	return !t.Cached && (t.SelectorErr != nil || time.Since(t.readAt) >= pollInterval)
}

// IsNewer reports whether one resourceVersion of an object is later than another.
func IsNewer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order > 0
}

// Newest returns the resourceVersion that the watch has brought, unless a write has returned a later one.
func Newest(watched, written string) string {
	if IsNewer(written, watched) {
		return written
	}
	return watched
}

// KindOf returns a reference's group and kind, in the form that the resource index takes.
func KindOf(ref autoscalingv2.CrossVersionObjectReference) schema.GroupResource {
	return schema.GroupResource{Group: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group, Resource: ref.Kind}
}

// ResourceOf returns the resource that a reference names, since one kind has several spellings.
func (c *Clients) ResourceOf(ref autoscalingv2.CrossVersionObjectReference) schema.GroupResource {
	resource, _ := c.Resources.Find(KindOf(ref))
	return resource.GroupResource()
}

// NotScalable says why no object of a kind can be a target.
type NotScalable string

func (e NotScalable) Error() string { return string(e) }

func (c *Clients) scalable(ctx context.Context, ref autoscalingv2.CrossVersionObjectReference) (apiresources.Resource, error) {
	resource, known, err := c.Resources.FindFresh(ctx, KindOf(ref))
	switch {
	case err != nil:
	case !known:
		err = NotScalable(fmt.Sprintf("the cluster has no kind %q in %q", ref.Kind, ref.APIVersion))
	case !resource.Namespaced:
		err = NotScalable(ref.Kind + " is cluster-scoped, and an autoscaler scales only within its namespace")
	case !resource.Scalable:
		// The CRD may gain one.
		err = errors.Join(NotScalable(ref.Kind+" has no /scale subresource"), c.Resources.Refresh(ctx, apiresources.Prompt))
	}
	return resource, err
}

// ReadTarget reads a workload's /scale, with no cache.
func (c *Clients) ReadTarget(ctx context.Context, namespace string, ref autoscalingv2.CrossVersionObjectReference) (*Target, error) {
	resource, err := c.scalable(ctx, ref)
	if err != nil {
		return nil, err
	}
	target, err := c.polling.get(ctx, resource.GroupResource(), namespace, ref.Name)
	if apierrors.IsNotFound(err) {
		// The version that the cluster serves may have changed.
		err = errors.Join(err, c.Resources.Refresh(ctx, 6*apiresources.Prompt))
	}
	return target, err
}

// Target returns a workload, from a cache if it is of a built-in kind. last is the caller's latest
// reading, or nil. The result is never older than that.
func (c *Term) Target(ctx context.Context, namespace string, ref autoscalingv2.CrossVersionObjectReference, last *Target) (*Target, error) {
	resource, err := c.scalable(ctx, ref)
	if err != nil {
		return nil, err
	}
	if last != nil && (last.Resource != resource.GroupResource() || last.Name != ref.Name) {
		last = nil
	}
	start, isBuiltIn := c.targets[resource.GroupResource()]
	if !isBuiltIn || start().Err(ctx) != nil || start().Stale() != nil {
		return c.poll(ctx, namespace, ref, last)
	}
	cached, exists, err := start().Get(ctx, namespace, ref.Name)
	switch {
	case err != nil:
		return nil, err
	case !exists:
		return nil, apierrors.NewNotFound(resource.GroupResource(), ref.Name)
	case cached.target == nil:
		return c.poll(ctx, namespace, ref, last)
	case last != nil && last != cached.target && IsNewer(last.ResourceVersion, cached.target.ResourceVersion):
		return last, nil
	}
	return cached.target, nil
}

func (c *Term) poll(ctx context.Context, namespace string, ref autoscalingv2.CrossVersionObjectReference, last *Target) (*Target, error) {
	if last != nil && !last.Cached && !last.NeedsPolling() {
		return last, nil
	}
	release, err := c.pollGate.Enter(ctx, namespace)
	if err != nil {
		return nil, err
	}
	defer release()
	return c.ReadTarget(ctx, namespace, ref)
}
