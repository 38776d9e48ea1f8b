package cluster

import (
	"context"
	"encoding/json"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

const (
	// HPAKind is the kind of a subject that is not an Autoscaler.
	HPAKind = "HorizontalPodAutoscaler"
	// historyAnnotation holds a managed HPA's history, for which its status has no field.
	historyAnnotation = "autoscaling.bellows.io/history"
)

// Key names an Autoscaler or an HPA.
type Key struct{ Kind, Namespace, Name string }

// Subject is one version of an Autoscaler or an HPA.
type Subject struct {
	Key
	UID             types.UID
	ResourceVersion string
	Generation      int64
	Created         time.Time
	Deleting        bool
	Labels          map[string]string
	Spec            *v1alpha1.AutoscalerSpec
	// SpecErr says why the spec could not be decoded in full.
	SpecErr error
	// AsRival is all that is kept of the status.
	AsRival RivalStatus

	// hpa is the whole object, for writing a managed HPA's status.
	hpa *autoscalingv2.HorizontalPodAutoscaler
}

// Saved is a subject's status as it is stored.
type Saved struct {
	Status v1alpha1.AutoscalerStatus
	// HistoryErr says why Status has no history, though one is stored.
	HistoryErr error
}

func newSubject(kind string, meta *metav1.ObjectMeta, spec v1alpha1.AutoscalerSpec) *Subject {
	return &Subject{
		Key: Key{kind, meta.Namespace, meta.Name}, UID: meta.UID, ResourceVersion: meta.ResourceVersion, Generation: meta.Generation,
		Created: meta.CreationTimestamp.Time, Deleting: meta.DeletionTimestamp != nil, Labels: meta.Labels, Spec: &spec,
	}
}

// fromRivalHPA keeps only what yielding needs.
func fromRivalHPA(hpa *autoscalingv2.HorizontalPodAutoscaler) *scaler {
	subject := newSubject(HPAKind, &hpa.ObjectMeta, v1alpha1.AutoscalerSpec{ScaleTargetRef: hpa.Spec.ScaleTargetRef})
	subject.AsRival = rivalStatusOfHPA(hpa)
	return &scaler{neighbour: hpaNeighbour(hpa), subject: subject, saved: &Saved{}}
}

func fromManagedHPA(hpa *autoscalingv2.HorizontalPodAutoscaler) *scaler {
	subject := newSubject(HPAKind, &hpa.ObjectMeta, SpecOf(hpa))
	subject.AsRival = rivalStatusOfHPA(hpa)
	subject.hpa = &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: hpa.ObjectMeta, Spec: hpa.Spec}
	subject.hpa.ManagedFields = nil
	saved := &Saved{Status: v1alpha1.AutoscalerStatus{HorizontalPodAutoscalerStatus: hpa.Status}}
	saved.Status.History, saved.HistoryErr = decodeHistory([]byte(hpa.Annotations[historyAnnotation]))
	return &scaler{neighbour: hpaNeighbour(hpa), subject: subject, saved: saved}
}

// SpecOf returns an HPA's spec as an Autoscaler's.
func SpecOf(hpa *autoscalingv2.HorizontalPodAutoscaler) v1alpha1.AutoscalerSpec {
	return v1alpha1.AutoscalerSpec{
		ScaleTargetRef: hpa.Spec.ScaleTargetRef, MinReplicas: hpa.Spec.MinReplicas, MaxReplicas: hpa.Spec.MaxReplicas,
		Metrics: hpa.Spec.Metrics, Behavior: hpa.Spec.Behavior,
	}
}

// Reference returns what an event about the subject refers to.
func (s *Subject) Reference() *corev1.ObjectReference {
	version := v1alpha1.GroupVersion
	if s.Kind == HPAKind {
		version = autoscalingv2.SchemeGroupVersion
	}
	return &corev1.ObjectReference{APIVersion: version.String(), Kind: s.Kind, Namespace: s.Namespace, Name: s.Name, UID: s.UID}
}

// PutStatus replaces a subject's status if the object is still at the given resourceVersion, and returns its new one.
func (c *Clients) PutStatus(ctx context.Context, s *Subject, version string, status *v1alpha1.AutoscalerStatus) (string, error) {
	if s.Kind == HPAKind {
		return c.putHPAStatus(ctx, s, version, status)
	}
	body := struct {
		*v1alpha1.AutoscalerStatus
		// The HPA's own field is left out at zero, which kubectl would show as a blank.
		CurrentReplicas *int32 `json:"currentReplicas,omitempty"`
	}{AutoscalerStatus: status}
	if targetWasRead := status.History != nil || status.CurrentReplicas > 0; targetWasRead {
		body.CurrentReplicas = &status.CurrentReplicas
	}
	return c.putStatus(ctx, v1alpha1.Resource, s.Reference(), version, body)
}

func (c *Clients) putHPAStatus(ctx context.Context, s *Subject, version string, status *v1alpha1.AutoscalerStatus) (string, error) {
	history, err := json.Marshal(status.History)
	if err != nil {
		return "", err
	}
	hpa := s.hpa.DeepCopy()
	hpa.ResourceVersion, hpa.Status = version, status.HorizontalPodAutoscalerStatus
	metav1.SetMetaDataAnnotation(&hpa.ObjectMeta, historyAnnotation, string(history))
	hpa, err = c.writingHPAs.HorizontalPodAutoscalers(s.Namespace).UpdateStatus(ctx, hpa, metav1.UpdateOptions{})
	if err != nil {
		return "", err
	}
	return hpa.ResourceVersion, nil
}
