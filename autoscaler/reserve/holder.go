package reserve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/reserve/room"
)

const (
	// reserveLabel has the name of the reserve that a placeholder is for.
	reserveLabel = "autoscaling.bellows.io/node-reserve"
	// templateAnnotation is a digest of the pod that a holder keeps room for.
	templateAnnotation = "autoscaling.bellows.io/template"
)

var (
	podTemplates = corev1.SchemeGroupVersion.WithResource("podtemplates")
	holderKinds  = map[v1alpha1.Via]schema.GroupVersionResource{
		v1alpha1.ViaPlaceholders:   appsv1.SchemeGroupVersion.WithResource("deployments"),
		v1alpha1.ViaCapacityBuffer: {Group: "autoscaling.x-k8s.io", Version: "v1beta1", Resource: "capacitybuffers"},
	}
)

// holder is what a Deployment and a CapacityBuffer have in common.
type holder struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas       int32                        `json:"replicas"`
		PodTemplateRef *corev1.LocalObjectReference `json:"podTemplateRef,omitempty"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status,omitzero"`
}

// isIgnored goes by the condition that the Cluster Autoscaler and Karpenter both set on a buffer that they count.
func (h *holder) isIgnored(now time.Time) bool {
	return h.Spec.PodTemplateRef != nil && h.Spec.Replicas > 0 && now.Sub(h.CreationTimestamp.Time) > 2*time.Minute &&
		meta.FindStatusCondition(h.Status.Conditions, "Provisioning") == nil
}

// holders reads and writes the objects that hold one reserve's room.
type holders struct {
	client  dynamic.Interface
	options *Options
	reserve *cluster.Reserve
}

func (h holders) name() string      { return "reserve-" + h.reserve.Name }
func (h holders) via() v1alpha1.Via { return cmp.Or(h.reserve.Spec.Via, v1alpha1.ViaPlaceholders) }

func (h holders) of(resource schema.GroupVersionResource) dynamic.ResourceInterface {
	return h.client.Resource(resource).Namespace(h.options.Namespace)
}

// read returns an empty holder if there is none.
func (h holders) read(ctx context.Context, resource schema.GroupVersionResource) (*holder, error) {
	found := &holder{}
	stored, err := h.of(resource).Get(ctx, h.name(), metav1.GetOptions{})
	switch {
	// A path that is not served gets a plain 404, and a missing object a Status.
	case apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		return nil, fmt.Errorf("%s in %s %w", resource.Resource, resource.GroupVersion(), errNotServed)
	case apierrors.IsNotFound(err):
		return found, nil
	case err != nil:
		return nil, err
	case !metav1.IsControlledBy(stored, h.reserve):
		return nil, fmt.Errorf("the %s %s/%s %w", stored.GetKind(), h.options.Namespace, h.name(), errForeign)
	}
	return found, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, found)
}

var (
	errForeign   = errors.New("belongs to something else; give the reserve another name")
	errNotServed = errors.New("are not installed; use via: Placeholders")
)

// write makes the holder keep so many units, unless it does.
func (h holders) write(ctx context.Context, now *holder, policy *room.Policy, units int32) error {
	template := h.template(policy)
	text, err := json.Marshal(template)
	digest := fmt.Sprintf("%08x", crc32.ChecksumIEEE(text))
	if err != nil || (now.Spec.Replicas == units && now.Annotations[templateAnnotation] == digest) {
		return err
	}
	metadata := metav1.ObjectMeta{
		Name: h.name(), Labels: template.Labels, Annotations: map[string]string{templateAnnotation: digest},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.NodeReserveKind, Name: h.reserve.Name, UID: h.reserve.UID, Controller: new(true),
		}},
	}
	resource := holderKinds[h.via()]
	if h.via() == v1alpha1.ViaPlaceholders {
		return h.apply(ctx, resource, &appsv1.Deployment{
			TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: metadata,
			Spec: appsv1.DeploymentSpec{
				Replicas: &units, Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template, RevisionHistoryLimit: new(int32(0)),
				// A surge would pass maxUnits.
				Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
			},
		})
	}
	if _, err := h.read(ctx, podTemplates); err != nil {
		return err
	}
	pod := &corev1.PodTemplate{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodTemplate"}, ObjectMeta: metadata, Template: template}
	if err := h.apply(ctx, podTemplates, pod); err != nil {
		return err
	}
	buffer := &holder{TypeMeta: metav1.TypeMeta{APIVersion: resource.GroupVersion().String(), Kind: "CapacityBuffer"}, ObjectMeta: metadata}
	buffer.Spec.Replicas, buffer.Spec.PodTemplateRef = units, &corev1.LocalObjectReference{Name: h.name()}
	return h.apply(ctx, resource, buffer)
}

func (h holders) apply(ctx context.Context, resource schema.GroupVersionResource, object metav1.Object) error {
	data, err := json.Marshal(object)
	if err == nil {
		_, err = h.of(resource).Patch(ctx, h.name(), types.ApplyPatchType, data, metav1.PatchOptions{FieldManager: podmodel.FieldManager, Force: new(true)})
	}
	return err
}

// shrink lowers the count and nothing else.
func (h holders) shrink(ctx context.Context, units int32) error {
	patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, units)
	_, err := h.of(holderKinds[h.via()]).Patch(ctx, h.name(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: podmodel.FieldManager})
	return err
}

// deleteOthers removes what an earlier value of via has left.
func (h holders) deleteOthers(ctx context.Context) error {
	for via, resource := range holderKinds {
		if via == h.via() {
			continue
		}
		found, err := h.read(ctx, resource)
		if err == nil && found.UID != "" {
			err = h.of(resource).Delete(ctx, h.name(), *metav1.NewPreconditionDeleteOptions(string(found.UID)))
		}
		if err != nil && !errors.Is(err, errForeign) && !errors.Is(err, errNotServed) {
			return err
		}
	}
	return nil
}

// template passes the Pod Security level restricted.
func (h holders) template(policy *room.Policy) corev1.PodTemplateSpec {
	unit := policy.Unit.Over(nil, podsize.Amounts{})
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      map[string]string{reserveLabel: h.reserve.Name},
			Annotations: map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"},
		},
		Spec: corev1.PodSpec{
			NodeSelector: policy.NodeSelector, Tolerations: policy.Tolerations,
			TerminationGracePeriodSeconds: new(int64(0)), AutomountServiceAccountToken: new(false),
			Containers: []corev1.Container{{
				Name: "pause", Image: h.options.Image, Resources: corev1.ResourceRequirements{Requests: unit, Limits: unit},
				SecurityContext: &corev1.SecurityContext{
					RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
					Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
			}},
		},
	}
	if h.via() == v1alpha1.ViaPlaceholders {
		template.Spec.PriorityClassName = h.options.PriorityClass
	}
	return template
}
