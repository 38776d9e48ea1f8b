package reviewer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/internal/cli/audit"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/cli/rightsize"
	"github.com/bellows-k8s/bellows/internal/cli/scaledobject"
	"github.com/bellows-k8s/bellows/internal/kube/quantity"
)

// subject is an HPA or an Autoscaler as the cluster stores it.
type subject struct {
	audit.Scaler
	namespace string
	// manifestName names the Autoscaler and the Resizer that are offered.
	manifestName string
	labels       labels.Set
	created      time.Time
	// keda is the ScaledObject that made an HPA, or nil. isConverted is true once Spec is that one's, as an Autoscaler's.
	keda        *scaledobject.ScaledObject
	isConverted bool
	// sizes is true for one subject of each workload, which is given what smaller requests would save.
	sizes bool
	// isRestrained is true if Spec.Mode is from a FleetPolicy.
	isRestrained bool
	// owner is the object that made it, or nil.
	owner   *metav1.OwnerReference
	specErr error
	status  v1alpha1.AutoscalerStatus
	// neighbours has all that acts on the same target, this one included.
	neighbours *audit.Workload
}

type inventory struct {
	subjects  []*subject
	workloads audit.Workloads
	warnings  []string
	// lacksSizers is true if Resizers or VPAs could not be listed.
	lacksSizers   bool
	scaledObjects map[types.NamespacedName]*scaledobject.ScaledObject
	announced     *lookup.FleetEvents
}

// list needs only HPAs to be listed. Any other kind may not be installed.
func list(ctx context.Context, config *rest.Config, namespace string) (*inventory, error) {
	inv := &inventory{workloads: audit.Workloads{}, scaledObjects: map[types.NamespacedName]*scaledobject.ScaledObject{}}
	for _, source := range []struct {
		listing lookup.Listing
		add     func(object *unstructured.Unstructured)
	}{
		{lookup.Listing{Resource: scaledObjects, Namespace: namespace}, inv.addScaledObject},
		{lookup.HPA.In(namespace), inv.addScaler},
		{lookup.Autoscaler.In(namespace), inv.addScaler},
		{lookup.Resizer.In(namespace), inv.addResizer},
		{lookup.Listing{Resource: cluster.VPAs, Namespace: namespace}, inv.addVPA},
	} {
		err := lookup.Each(ctx, config, source.listing, func(object *unstructured.Unstructured) error {
			source.add(object)
			return nil
		})
		switch resource := source.listing.Resource; {
		case err != nil && resource == lookup.HPA.Resource:
			return nil, fmt.Errorf("listing HPAs: %w", err)
		case err != nil:
			inv.leaveOut(resource.Resource, err)
			inv.lacksSizers = inv.lacksSizers || resource == lookup.Resizer.Resource || resource == cluster.VPAs
		}
	}
	var err error
	if inv.announced, err = lookup.ListFleetEvents(ctx, config); err != nil {
		inv.leaveOut(v1alpha1.FleetPolicyResource, err)
	}
	inv.chooseWhoSizes()
	inv.nameAfterScaledObjects()
	return inv, nil
}

func (inv *inventory) leaveOut(resource string, err error) {
	inv.warnings = append(inv.warnings, fmt.Sprintf("%s are left out, since they cannot be listed: %v", resource, err))
}

// nameAfterScaledObjects offers web in place of keda-hpa-web, as bellows convert does.
func (inv *inventory) nameAfterScaledObjects() {
	for _, s := range inv.subjects {
		if s.owner != nil && s.owner.Kind == scaledobject.Kind && !inv.isTakenFrom(s, s.owner.Name) {
			s.manifestName = s.owner.Name
		}
	}
}

// isTakenFrom reports whether the manifests of another workload in the namespace have a name.
func (inv *inventory) isTakenFrom(s *subject, name string) bool {
	return slices.ContainsFunc(inv.subjects, func(other *subject) bool {
		return other.namespace == s.namespace && other.manifestName == name && other.key() != s.key()
	})
}

// chooseWhoSizes prefers the subject that sets the count, since its saving of pods and that of requests depend on each other.
func (inv *inventory) chooseWhoSizes() {
	chosen := map[audit.Key]*subject{}
	for _, s := range inv.subjects {
		if chosen[s.key()] == nil || s.whyNotInCharge() == "" {
			chosen[s.key()] = s
		}
	}
	for _, s := range chosen {
		s.sizes = true
	}
}

// whyNotInCharge keeps two scalers of one workload from both being given its saving.
func (s *subject) whyNotInCharge() string {
	outranks := func(rival *audit.Scaler) bool { return rival.Kind == cluster.HPAKind || s.Kind == v1alpha1.Kind }
	switch {
	case !s.Acts():
		return fmt.Sprintf("its mode is %s, so it does not set the count", s.Spec.Mode)
	case s.status.State == v1alpha1.StateNotRun:
		return "no loop runs it, so it does not set the count"
	case slices.ContainsFunc(s.neighbours.Rivals(&s.Scaler), outranks):
		return "another autoscaler has the same workload"
	}
	return ""
}

// addUnscaled adds a workload that has no autoscaler.
func (inv *inventory) addUnscaled(w rightsize.Workload) {
	target := autoscalingv2.CrossVersionObjectReference{APIVersion: w.APIVersion, Kind: w.Kind, Name: w.Name}
	scaler := audit.Scaler{Kind: w.Kind, Name: w.Name, Spec: &v1alpha1.AutoscalerSpec{ScaleTargetRef: target}}
	s := &subject{Scaler: scaler, namespace: w.Namespace, sizes: true}
	s.neighbours, s.manifestName = inv.workloads.At(s.key()), w.Name
	if inv.isTakenFrom(s, w.Name) {
		s.manifestName += "-" + strings.ToLower(w.Kind)
	}
	inv.subjects = append(inv.subjects, s)
}

func (inv *inventory) addScaler(object *unstructured.Unstructured) {
	s := &subject{namespace: object.GetNamespace(), labels: object.GetLabels(), created: object.GetCreationTimestamp().Time}
	if owners := object.GetOwnerReferences(); len(owners) > 0 {
		if s.owner = &owners[0]; s.owner.Kind == scaledobject.Kind {
			s.keda = inv.scaledObjects[types.NamespacedName{Namespace: s.namespace, Name: s.owner.Name}]
		}
	}
	s.Scaler = audit.Scaler{Kind: object.GetKind(), Name: object.GetName()}
	s.manifestName = s.Name
	s.Spec, s.specErr = lookup.SpecOf(object)
	// A status that cannot be read tells of no fault, and the metrics are then asked directly.
	if status, err := json.Marshal(object.Object["status"]); err == nil && quantity.Vet(status) == nil {
		_ = json.Unmarshal(status, &s.status)
	}
	if policy := s.status.FleetPolicy; policy != nil && s.Acts() {
		s.Spec.Mode, s.isRestrained = policy.Mode, true
	}
	s.neighbours = inv.workloads.At(s.key())
	s.neighbours.Scalers = append(s.neighbours.Scalers, &s.Scaler)
	inv.subjects = append(inv.subjects, s)
}

func (s *subject) key() audit.Key { return audit.KeyOf(s.namespace, s.Spec.ScaleTargetRef) }

func (inv *inventory) addResizer(object *unstructured.Unstructured) {
	r := cluster.DecodeResizer(&metav1.ObjectMeta{}, specOf(object), nil)
	w := inv.workloads.At(audit.KeyOf(object.GetNamespace(), r.Spec.TargetRef))
	w.Sizers = append(w.Sizers, audit.Resizer(object.GetName(), r.Policy))
}

func (inv *inventory) addVPA(object *unstructured.Unstructured) {
	vpa, target := audit.VPA(object.GetName(), specOf(object))
	w := inv.workloads.At(audit.KeyOf(object.GetNamespace(), target))
	w.Sizers = append(w.Sizers, vpa)
}

// specOf cannot fail, since the object was read from JSON.
func specOf(object *unstructured.Unstructured) []byte {
	text, _ := json.Marshal(object.Object["spec"])
	return text
}
