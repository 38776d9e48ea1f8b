// Package manifest reads and converts HorizontalPodAutoscalers and Autoscalers of every version.
// It edits the YAML tree rather than typed objects, so that comments and the order of fields survive.
package manifest

import (
	"fmt"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/yamltree"
)

// MaxBytes is the size of the largest input.
const MaxBytes = 16 << 20

// Kind is one of the two kinds that describe autoscaling.
type Kind string

// The kinds. An HPA is read in any version and written as autoscaling/v2.
const (
	Autoscaler Kind = v1alpha1.Kind
	HPA        Kind = "HorizontalPodAutoscaler"
)

// Entry is one HPA or Autoscaler of a file.
type Entry struct {
	// Kind is what it was written as.
	Kind Kind
	// Autoscaler is what it means.
	Autoscaler *v1alpha1.Autoscaler
	// Pod is the pod template of the workload that it scales, if the same file holds that.
	Pod *corev1.PodSpec
	// Warnings tell what was reinterpreted.
	Warnings []string

	object *object
}

// Read returns the HPAs and Autoscalers of a YAML or JSON stream, in order.
func Read(input []byte) ([]Entry, error) {
	documents, err := split(input)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, doc := range documents {
		for _, o := range doc.objects((*object).isAutoscaler) {
			a, err := o.modernize()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", o, err)
			}
			entry := Entry{Kind: o.kind, Autoscaler: a, object: o}
			for _, warning := range o.warnings {
				entry.Warnings = append(entry.Warnings, warning.Text)
			}
			entries = append(entries, entry)
		}
	}
	workloads := indexWorkloads(documents)
	for i := range entries {
		if entries[i].Pod, err = workloads.podOf(entries[i].Autoscaler); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// WithSpec returns the entry's manifest, of the kind that it was given in, with another spec.
// Fields that stay the same keep their spelling and comments.
func (e *Entry) WithSpec(spec *v1alpha1.AutoscalerSpec) ([]byte, error) {
	before, err := toNode(new(yamltree.Reader), &e.Autoscaler.Spec)
	if err != nil {
		return nil, err
	}
	after, err := toNode(new(yamltree.Reader), spec)
	if err != nil {
		return nil, err
	}
	edited := *e.object
	edited.node = yamltree.Clone(edited.node)
	set(edited.node, "spec", patch(get(edited.node, "spec"), before, after))
	edited.become(e.Kind)
	return edited.doc.encode([]*yaml.Node{edited.node})
}
