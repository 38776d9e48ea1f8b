package decision

import (
	"context"
	"fmt"
	"io"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
)

// Sizes is a Resizer without its spec, which may be the very thing that does not decode.
type Sizes struct {
	Metadata Metadata               `json:"metadata"`
	Status   v1alpha1.ResizerStatus `json:"status"`
	Loop     Loop                   `json:"loop"`
}

// ReadSizes gets a Resizer, and the Lease of the loop that wrote its status.
func ReadSizes(ctx context.Context, kube *rest.Config, namespace, name string) (*Sizes, error) {
	var s *Sizes
	err := awaitFirstStatus(func() ([]condition, error) {
		s = &Sizes{}
		err := lookup.GetJSON(ctx, kube, s, lookup.Object{Kind: lookup.Resizer, Name: name}.Path(namespace)...)
		return s.Status.Conditions, err
	})
	if err != nil {
		return nil, err
	}
	s.Loop = readLoop(ctx, kube, s.Metadata, s.Status.Lease, s.Status.Conditions)
	return s, nil
}

// IsHealthy reports whether nothing is known to keep the Resizer from doing its job.
func (s *Sizes) IsHealthy() bool { return isHealthy(s.Loop, s.Status.Conditions) }

// sizeNotes are the conditions that are worth a line, each with the status at which it is, in the order in which they matter.
var sizeNotes = []struct {
	kind    autoscalingv2.HorizontalPodAutoscalerConditionType
	status  corev1.ConditionStatus
	opening string
}{
	{v1alpha1.Stuck, corev1.ConditionTrue, "Stuck"},
	{v1alpha1.AbleToResize, corev1.ConditionFalse, "Not resizing"},
	{v1alpha1.RecommendationProvided, corev1.ConditionFalse, "Not known"},
	{v1alpha1.MemoryExhausted, corev1.ConditionTrue, "Out of memory"},
	{v1alpha1.ResizeRefused, corev1.ConditionTrue, "Refused"},
	{v1alpha1.EvictionBlocked, corev1.ConditionTrue, "Not evicting"},
	{v1alpha1.ResizeLimited, corev1.ConditionTrue, "Limited"},
	{v1alpha1.ResourceContested, corev1.ConditionTrue, "Contested"},
	{v1alpha1.UnknownContainer, corev1.ConditionTrue, "Note"},
}

// Print tells the report in sentences.
func (s *Sizes) Print(out io.Writer) {
	status, name := &s.Status, s.Metadata.Namespace+"/"+s.Metadata.Name
	if !ptr.Deref(s.Loop.Running, true) {
		printNoLoop(out, s.Metadata, s.Loop, `"Resizers are not run" and "autoscaler is idle"`)
		if len(status.Conditions) == 0 {
			return
		}
		fmt.Fprintln(out, "What follows is from before it stopped.")
	}
	if status.Reference == "" {
		fmt.Fprintf(out, "%s: its target has not been read.\n", name)
	} else {
		fmt.Fprintf(out, "%s: %d of %d pods of %s have the recommended requests.\n", name, status.SizedPods, status.Pods, status.Reference)
	}
	if status.ObservedGeneration != s.Metadata.Generation {
		fmt.Fprintln(out, "The spec has changed since this was decided.")
	}
	for _, r := range status.Recommendations {
		fmt.Fprintf(out, "  %s: %s\n    %s\n", r.Container, describeAmounts(r.Requests), r.Reason)
	}
	s.printNotes(out)
	if status.LastResizeTime != nil {
		fmt.Fprintf(out, "It last changed a pod at %s.\n", moment(*status.LastResizeTime))
	}
	if s.Loop.Running == nil {
		fmt.Fprintf(out, "Whether a loop is running is not known: %s.\n", s.Loop.Message)
	}
}

func (s *Sizes) printNotes(out io.Writer) {
	said := map[string]bool{}
	for _, note := range sizeNotes {
		for _, c := range s.Status.Conditions {
			if c.Type == note.kind && c.Status == note.status && !said[c.Message] {
				said[c.Message] = true
				fmt.Fprintf(out, "%s (%s): %s.\n", note.opening, c.Reason, c.Message)
			}
		}
	}
}

func describeAmounts(a v1alpha1.Amounts) string {
	var parts []string
	if a.CPU != nil {
		parts = append(parts, "cpu "+a.CPU.String())
	}
	if a.Memory != nil {
		parts = append(parts, "memory "+a.Memory.String())
	}
	if len(parts) == 0 {
		return "no recommendation"
	}
	return strings.Join(parts, ", ")
}
