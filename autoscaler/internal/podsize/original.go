package podsize

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/internal/quantity"
)

// OriginalAnnotation holds the size that a pod had before the webhook set it.
const OriginalAnnotation = "autoscaling.bellows.io/original-size"

// OriginalOf reads that annotation. It returns nil if there is none, or none that can be read.
func OriginalOf(pod *corev1.Pod) Size {
	text, annotated := pod.Annotations[OriginalAnnotation]
	if !annotated || quantity.VetAll([]byte(text)) != nil {
		return nil
	}
	var containers []v1alpha1.ContainerSize
	if json.Unmarshal([]byte(text), &containers) != nil {
		return nil
	}
	return SizeOf(containers)
}

// TemplateOfOriginal returns the template that a stored size is for.
func TemplateOfOriginal(original v1alpha1.OriginalSize) Template {
	return Template{original.Owner, original.Revision}
}

// StoredOriginal returns the size that a Resizer's history has for a template's pods, or nil.
func StoredOriginal(history *v1alpha1.ResizerHistory, template Template) Size {
	for _, original := range history.Originals {
		if TemplateOfOriginal(original) == template {
			return SizeOf(original.Containers)
		}
	}
	return nil
}
