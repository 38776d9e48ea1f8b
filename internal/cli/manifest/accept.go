package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/internal/yamltree"
)

// checkAccepted returns why the API server would refuse the object as it now stands, or why nothing could run it.
func (o *object) checkAccepted() error {
	kind := Kind(text(o.node, "kind"))
	var err error
	switch kind {
	case v1alpha1.ResizerKind:
		err = resizerSchema.check(o)
	case v1alpha1.MetricRuleKind:
		err = metricRuleSchema.check(o)
	default:
		err = o.checkScaler(kind)
	}
	if err = cmp.Or(err, o.checkMetadata()); err != nil {
		return fmt.Errorf("it would not be a valid %s: %w", kind, err)
	}
	return nil
}

func (o *object) checkMetadata() error {
	var meta metav1.ObjectMeta
	if node := get(o.node, "metadata"); node != nil {
		if err := decodeStrictly(node, &meta); err != nil {
			return fmt.Errorf("metadata: %w", err)
		}
	}
	if meta.Name == "" && meta.GenerateName != "" {
		meta.Name = meta.GenerateName + "abcde"
	}
	meta.Namespace, meta.OwnerReferences = cmp.Or(meta.Namespace, metav1.NamespaceDefault), nil
	return firstOf(apivalidation.ValidateObjectMeta(&meta, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")))
}

func (o *object) checkScaler(kind Kind) error {
	var spec v1alpha1.AutoscalerSpec
	if err := decodeStrictly(get(o.node, "spec"), &spec); err != nil {
		return err
	}
	// An HPA's spec is a part of an Autoscaler's, and the schema has the rules that the two share.
	shared := o
	if kind == HPA {
		shared = newObject(&document{}, yamltree.Clone(o.node), nil)
		shared.quoteDecimals()
	}
	if err := autoscalerSchema.check(shared); err != nil {
		return err
	}
	policy, err := decide.Compile(&spec, decide.StockPeriod)
	if err != nil {
		return err
	}
	if kind == HPA {
		return checkHPA(&spec, policy)
	}
	return policy.LeftOutErr
}

// checkHPA has what an Autoscaler may do and an HPA may not.
func checkHPA(spec *v1alpha1.AutoscalerSpec, policy *decide.Policy) error {
	target := spec.ScaleTargetRef
	if version, err := schema.ParseGroupVersion(target.APIVersion); err != nil || (version.Group == "" && target.Kind != "ReplicationController") {
		return errors.New("spec.scaleTargetRef.apiVersion must name the target's group and version")
	}
	references := []autoscalingv2.CrossVersionObjectReference{target}
	for i, m := range policy.Metrics {
		var selector *metav1.LabelSelector
		switch {
		case m.Spec.Object != nil:
			selector, references = m.Spec.Object.Metric.Selector, append(references, m.Object)
		case m.Spec.External != nil:
			selector = m.Spec.External.Metric.Selector
		case m.Spec.Pods != nil:
			selector = m.Spec.Pods.Metric.Selector
		}
		if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
			return fmt.Errorf("spec.metrics[%d]: the stock controller selects only by values that a Kubernetes label can have; "+
				"put the matcher in a MetricRule: %w", i, err)
		}
	}
	for _, reference := range references {
		if reference.Kind == "" || len(content.IsPathSegmentName(reference.Kind))+len(content.IsPathSegmentName(reference.Name)) > 0 {
			return fmt.Errorf("the reference to %.253q needs a kind, and no / or %% in that or in its name", reference.Name)
		}
	}
	return nil
}

var (
	targetTypes = []string{"AverageValue", "Value", "Utilization"}
	targetKeys  = []string{"averageValue", "value", "averageUtilization"}
	// usableKeys has the values that each source can go by, the one that the stock controller prefers first.
	usableKeys = map[string][]string{
		"object": {"averageValue", "value"}, "external": {"averageValue", "value"}, "pods": {"averageValue"},
		"resource": {"averageValue", "averageUtilization"}, "containerResource": {"averageValue", "averageUtilization"},
	}
)

// usedKey returns the value of a target that counts: the one that its type names, or else the first that the source can use.
func usedKey(source string, target *yaml.Node) string {
	set := slices.DeleteFunc(slices.Clone(usableKeys[source]), func(key string) bool { return text(target, key) == "" })
	if i := slices.Index(targetTypes, text(target, "type")); i >= 0 && slices.Contains(set, targetKeys[i]) {
		return targetKeys[i]
	}
	if len(set) == 0 {
		return ""
	}
	return set[0]
}

// mendTargets makes each target's type name the value that counts. For an HPA it also leaves only that value, since the
// API server refuses some pairs, and the stock controller prefers averageValue to what the type says.
func (o *object) mendTargets(to Kind) {
	o.sources(func(path, kind string, source *yaml.Node) {
		target := get(source, "target")
		used := usedKey(kind, target)
		if used == "" {
			return
		}
		meant := targetTypes[slices.Index(targetKeys, used)]
		if written := text(target, "type"); written != meant {
			setText(target, "type", meant)
			o.edited(fmt.Sprintf("%s.target.type %.40q became %s, since %s is what it has", path, written, meant, used))
		}
		for _, key := range targetKeys {
			if to == HPA && key != used && take(target, key) != nil {
				o.edited(fmt.Sprintf("%s.target.%s is lost: a target of type %s does not use it", path, key, meant))
			}
		}
	})
}
