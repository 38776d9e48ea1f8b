package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/internal/kube/quantity"
)

// Resizer is one stored version of a Resizer. It is shared, and must not be changed.
type Resizer struct {
	types.NamespacedName
	UID             types.UID
	ResourceVersion string
	Generation      int64
	Created         time.Time
	Deleting        bool
	Labels          map[string]string
	Spec            v1alpha1.ResizerSpec
	// Policy is nil if SpecErr is not.
	Policy  *podsize.Policy
	SpecErr error
	// Status is empty if StatusErr is set.
	Status    v1alpha1.ResizerStatus
	StatusErr error
}

// DecodeResizer always succeeds, so that one bad Resizer cannot fail the list of all.
func DecodeResizer(meta *metav1.ObjectMeta, spec, status []byte) *Resizer {
	r := &Resizer{
		NamespacedName: types.NamespacedName{Namespace: meta.Namespace, Name: meta.Name}, UID: meta.UID,
		ResourceVersion: meta.ResourceVersion, Generation: meta.Generation, Created: meta.CreationTimestamp.Time,
		Deleting: meta.DeletionTimestamp != nil, Labels: meta.Labels,
	}
	err := quantity.VetAll(spec)
	if err == nil {
		err = json.Unmarshal(spec, &r.Spec)
	}
	if err == nil {
		r.Policy, r.SpecErr = podsize.Compile(&r.Spec)
	} else {
		r.SpecErr = fmt.Errorf("spec: %w", err)
		// The target ties the Resizer to its history, which a typo must not cost.
		var readable struct{ TargetRef json.RawMessage }
		if json.Unmarshal(spec, &readable) == nil {
			_ = json.Unmarshal(readable.TargetRef, &r.Spec.TargetRef)
		}
	}
	if len(status) > 0 {
		r.Status, r.StatusErr = decodeResizerStatus(status)
	}
	return r
}

func decodeResizerStatus(data []byte) (status v1alpha1.ResizerStatus, _ error) {
	if err := quantity.VetAll(data); err != nil {
		return status, err
	}
	if err := json.Unmarshal(data, &status); err != nil {
		return v1alpha1.ResizerStatus{}, err
	}
	return status, nil
}

// ChangesPods reports whether the Resizer is meant to do more than recommend.
func (r *Resizer) ChangesPods() bool { return r.Policy != nil && r.Policy.ChangesPods() && !r.Deleting }

// oldestThatChangesPods returns the one that acts among the Resizers of one workload, or nil.
func oldestThatChangesPods(resizers []*Resizer) *Resizer {
	resizers = slices.DeleteFunc(resizers, func(r *Resizer) bool { return !r.ChangesPods() })
	if len(resizers) == 0 {
		return nil
	}
	return slices.MinFunc(resizers, func(a, b *Resizer) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
}

// Reference returns what an event about the Resizer refers to.
func (r *Resizer) Reference() *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.ResizerKind, Namespace: r.Namespace, Name: r.Name, UID: r.UID,
	}
}

// PutResizerStatus replaces a Resizer's status if the object is still at the given resourceVersion, and returns its new one.
func (c *Clients) PutResizerStatus(ctx context.Context, r *Resizer, version string, status *v1alpha1.ResizerStatus) (string, error) {
	return c.putStatus(ctx, v1alpha1.ResizerResource, r.Reference(), version, status)
}
