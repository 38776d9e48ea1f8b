package manifest

import (
	"cmp"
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

// withoutField says what an HPA does for want of one of ownFields.
var withoutField = map[string]string{
	"syncPeriod": "an HPA decides every 15 s",
	"fallback":   "while a metric fails, an HPA keeps the count that it has",
	"schedules":  "an HPA has the same limits at all times",
	"events":     "an HPA orders no pods ahead of an event, and keeps its own maximum",
	"warmUp":     "an HPA counts a pod's samples once it is Ready",
	"zero":       "an HPA leaves a workload at zero, and has no activation or cooldown",
	"objective":  "an HPA follows the metrics' targets, with no forecast",
	"busy":       "an HPA removes pods whether or not they are busy",
}

// whyNoHPA says why an Autoscaler has no equal among HPAs, or is "" if it has one.
func (o *object) whyNoHPA() string {
	spec := get(o.node, "spec")
	for _, kind := range []string{"latency", "queue"} {
		if get(spec, "objective", kind) != nil && len(items(spec, "metrics")) == 0 {
			return "an HPA has no " + kind + " objective, and with no metrics it would scale on 80% of CPU; " +
				"take it out of the output to keep the Autoscaler, or add a metric with a target and convert it again"
		}
	}
	return ""
}

// dropOwnFields is for an Autoscaler that becomes an HPA.
func (o *object) dropOwnFields() {
	spec := get(o.node, "spec")
	for _, key := range ownFields {
		switch pair := take(spec, key); {
		case pair == nil:
		case key == "mode" && pair[1].Value == string(v1alpha1.ModeActive):
			o.doc.changed = true
		case key == "mode":
			o.differs(fmt.Sprintf("spec.mode is lost: an HPA has no %q mode, and will scale the workload", pair[1].Value))
		default:
			o.differs(fmt.Sprintf("spec.%s is lost: %s", key, cmp.Or(withoutField[key], "an HPA has no such field")))
		}
	}
	if minimum := get(spec, "minReplicas"); minimum != nil && minimum.Value == "0" {
		minimum.Value = "1"
		o.differs("spec.minReplicas became 1, since an HPA takes 0 only with the HPAScaleToZero feature gate; " +
			"if the workload is at zero now, scale it to 1, or the HPA will leave it there")
	}
	for _, direction := range directions {
		if get(spec, "behavior", direction, "tolerance") != nil {
			o.differs(fmt.Sprintf("spec.behavior.%s.tolerance needs Kubernetes 1.35, or the HPAConfigurableTolerance feature gate; "+
				"otherwise it is 0.1", direction))
		}
	}
}

// fitHPA writes out what an Autoscaler, or an older HPA, may leave unsaid.
func (o *object) fitHPA() {
	spec := get(o.node, "spec")
	target := get(spec, "scaleTargetRef")
	if text(target, "apiVersion") == "" && slices.Contains([]string{"Deployment", "StatefulSet", "ReplicaSet"}, text(target, "kind")) {
		setText(target, "apiVersion", "apps/v1")
		o.edited("spec.scaleTargetRef.apiVersion became apps/v1, since an HPA needs one")
	}
	for _, direction := range directions {
		rules := get(spec, "behavior", direction)
		if policies := get(rules, "policies"); policies != nil && policies.Kind == yaml.SequenceNode && len(policies.Content) == 0 {
			take(rules, "policies")
			o.edited(fmt.Sprintf("left out the empty spec.behavior.%s.policies, which an HPA refuses; the default ones apply", direction))
		}
	}
}
