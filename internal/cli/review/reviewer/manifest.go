package reviewer

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/internal/cli/audit"
	"github.com/bellows-k8s/bellows/internal/cli/scaledobject"
)

// manifest returns an Autoscaler with the given spec, unless that is nil, and a Resizer if the pods are to be resized.
func (w *workload) manifest(spec *v1alpha1.AutoscalerSpec, resizes bool) string {
	meta := metav1.ObjectMeta{Namespace: w.Namespace, Name: w.subject.manifestName}
	typeOf := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind}
	}
	var documents []string
	// The API's types always marshal.
	if spec != nil {
		spec = spec.DeepCopy()
		if w.subject.isRestrained {
			spec.Mode = ""
		}
		text, _ := yaml.Marshal(v1alpha1.Autoscaler{TypeMeta: typeOf(v1alpha1.Kind), ObjectMeta: meta, Spec: *spec})
		documents = append(documents, w.autoscalerComment(spec)+string(text))
	}
	if resizes {
		resizer := v1alpha1.ResizerSpec{TargetRef: w.subject.Spec.ScaleTargetRef, Mode: v1alpha1.ResizeModeInPlace, Containers: w.floors}
		text, _ := yaml.Marshal(v1alpha1.Resizer{TypeMeta: typeOf(v1alpha1.ResizerKind), ObjectMeta: meta, Spec: resizer})
		comment := "# With the chart's resizer.allowResize, this resizes pods as soon as it is applied.\n"
		if len(w.floors) > 0 {
			comment += "# minAllowed is for the greater load on each pod. Remove it once the objective has run for a week.\n"
		}
		isReplaced := func(s audit.Sizer) bool { return s.Kind == v1alpha1.ResizerKind && s.Name == meta.Name }
		if slices.ContainsFunc(w.subject.neighbours.Sizers, isReplaced) {
			comment += "# This replaces the Resizer of the same name. Copy any bounds that it has.\n"
		}
		documents = append(documents, comment+string(text))
	}
	var first string
	for _, line := range w.lowLimits {
		first += "# " + line + "\n"
	}
	return first + strings.Join(documents, "---\n")
}

// howToReplaceHPA never advises deleting an HPA that its owner would make again.
func (w *workload) howToReplaceHPA() string {
	const waits = "# This changes nothing until the HPA is gone"
	switch owner := w.subject.owner; {
	case owner == nil:
		return fmt.Sprintf("%s: kubectl delete hpa %s -n %s\n", waits, w.Name, w.Namespace)
	case w.subject.isConverted:
		return fmt.Sprintf("%s: kubectl delete scaledobject %s -n %s\n", waits, owner.Name, w.Namespace) +
			"# bellows convert names what else differs from KEDA.\n"
	case owner.Kind == scaledobject.Kind:
		return fmt.Sprintf("# The HPA belongs to the ScaledObject %[1]s, and the metrics that KEDA serves for it end with that. "+
			"So do not apply this as it is:\n"+
			"# copy its objective into the output of kubectl get scaledobject %[1]s -n %[2]s -o yaml | bellows convert\n"+
			"# and, once that is applied, run kubectl delete scaledobject %[1]s -n %[2]s\n", owner.Name, w.Namespace)
	default:
		return fmt.Sprintf("%s. %s %s made it and would make it again, so switch autoscaling off there.\n", waits, owner.Kind, owner.Name)
	}
}

func (w *workload) autoscalerComment(spec *v1alpha1.AutoscalerSpec) (comment string) {
	if w.Kind == cluster.HPAKind {
		comment = w.howToReplaceHPA()
		isReplaced := func(s *audit.Scaler) bool { return s.Kind == v1alpha1.Kind && s.Name == w.subject.manifestName }
		if slices.ContainsFunc(w.subject.neighbours.Scalers, isReplaced) {
			comment += "# It replaces the Autoscaler of the same name.\n"
		}
	}
	if spec.HasQueueObjective() {
		comment += "# If the exporter runs in another namespace, its series must be in tenants.shared.\n"
	}
	if spec.HasOwnMetrics() {
		comment += "# Set under and share to what you promise your users.\n"
	} else if w.Capacity.Source != "given" {
		comment += "# The capacity was not measured. Confirm it with a load test.\n"
	}
	return comment
}
