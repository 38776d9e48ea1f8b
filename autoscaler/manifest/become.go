package manifest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

// ownFields are the fields of an Autoscaler's spec that an HPA lacks.
var ownFields = func() (keys []string) {
	hpa := reflect.TypeFor[autoscalingv2.HorizontalPodAutoscalerSpec]()
	for _, field := range reflect.VisibleFields(reflect.TypeFor[v1alpha1.AutoscalerSpec]()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if _, shared := hpa.FieldByName(field.Name); !shared && key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}()

// become changes the kind of an object that has been modernized.
func (o *object) become(to Kind) {
	version := hpaVersion
	if to == Autoscaler {
		version = v1alpha1.GroupVersion.String()
		o.quoteDecimals()
	} else if o.kind == Autoscaler {
		o.dropOwnFields()
		o.dropUnusedTargets()
	}
	if o.kind == HPA && to == Autoscaler && o.madeByKEDA() {
		o.takeOverFromKEDA()
	}
	if o.kind == to {
		o.noteOwner()
	} else {
		o.dropOwners()
	}
	o.setType(version, to)
}

// setType also changes that of a typed list.
func (o *object) setType(version string, to Kind) {
	if o.version == version {
		return
	}
	o.doc.changed = true
	if get(o.node, "kind") == nil {
		take(o.node, "apiVersion")
		take(o.node, "kind")
		o.node.Content = slices.Insert(o.node.Content, 0, scalar("apiVersion"), scalar(""), scalar("kind"), scalar(""))
	}
	setText(o.node, "apiVersion", version)
	setText(o.node, "kind", string(to))
	if text(o.list, "kind") == string(o.kind)+"List" {
		setText(o.list, "apiVersion", version)
		setText(o.list, "kind", string(to)+"List")
	}
}

// makeListPlain is for an object of a typed list whose other items may keep their kind.
func (o *object) makeListPlain() {
	if o.list != nil {
		setText(o.list, "apiVersion", "v1")
		setText(o.list, "kind", "List")
	}
}

// quoteDecimals is needed because a CRD takes a quantity only as an integer or a string.
func (o *object) quoteDecimals() {
	o.quantities(func(_ string, value *yaml.Node) {
		if value.Tag == "!!float" {
			value.Tag, value.Style, o.doc.changed = "!!str", yaml.DoubleQuotedStyle, true
		}
	})
}

func (o *object) dropOwnFields() {
	spec := get(o.node, "spec")
	for _, key := range ownFields {
		switch pair := take(spec, key); {
		case pair == nil:
		case key == "mode" && pair[1].Value != string(v1alpha1.ModeActive):
			o.edited(fmt.Sprintf("spec.mode is lost: an HPA has no %q mode, and will scale the workload", pair[1].Value))
		default:
			o.edited(fmt.Sprintf("spec.%s is lost: an HPA has no such field", key))
		}
	}
	if text(spec, "minReplicas") == "0" {
		o.warn("spec.minReplicas is 0, which an HPA accepts only with the HPAScaleToZero feature gate")
	}
}

// dropUnusedTargets leaves the one value that target.type names. An Autoscaler goes by the type,
// whereas the stock controller prefers averageValue.
func (o *object) dropUnusedTargets() {
	kinds, keys := []string{"Value", "AverageValue", "Utilization"}, []string{"value", "averageValue", "averageUtilization"}
	o.sources(func(path, _ string, source *yaml.Node) {
		target := get(source, "target")
		used := slices.Index(kinds, text(target, "type"))
		if used < 0 || get(target, keys[used]) == nil {
			return
		}
		for i, key := range keys {
			if i != used && take(target, key) != nil {
				o.edited(fmt.Sprintf("%s.target.%s is lost: a target of type %s does not use it", path, key, kinds[used]))
			}
		}
	})
}
