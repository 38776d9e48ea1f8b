package manifest

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

// Weight ranks warnings, the gravest first.
type Weight int

// The weights.
const (
	// NotConverted is for an object that is printed as it was.
	NotConverted Weight = iota
	// ChangesScaling is for a count or a size that can come out otherwise than before.
	ChangesScaling
	Remark
)

// Warning is something that was dropped or reinterpreted.
type Warning struct {
	Weight Weight
	Text   string
}

// Convert rewrites every HPA and Autoscaler in a YAML or JSON stream as the given kind. Towards Autoscalers it
// also rewrites KEDA's ScaledObjects, and VerticalPodAutoscalers as Resizers. Documents that need no change keep
// their bytes. Whatever it drops or reinterprets gets a warning, and those come in the order of their weights.
// An object that the API server would refuse is an error.
func Convert(input []byte, to Kind) (output []byte, warnings []Warning, err error) {
	if to != Autoscaler && to != HPA {
		return nil, nil, fmt.Errorf("cannot convert to %q", to)
	}
	documents, err := split(input)
	if err != nil {
		return nil, nil, err
	}
	var out bytes.Buffer
	found := false
	for _, doc := range documents {
		for _, o := range doc.objects(func(o *object) bool { return o.converter(to) != nil }) {
			if err := o.converter(to)(to); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", o, err)
			}
			found, warnings = true, append(warnings, o.warnings...)
		}
		if err := doc.write(&out); err != nil {
			return nil, nil, err
		}
	}
	if !found {
		warnings = append(warnings, Warning{Remark, "the input has no HorizontalPodAutoscaler, Autoscaler, ScaledObject or VerticalPodAutoscaler"})
	}
	slices.SortStableFunc(warnings, func(a, b Warning) int { return int(a.Weight - b.Weight) })
	return out.Bytes(), warnings, nil
}

// converter returns nil for an object that only passes through.
func (o *object) converter(to Kind) func(Kind) error {
	switch {
	case o.isAutoscaler():
		return o.convertScaler
	case o.isKEDAs():
		return o.convertScaledObject
	case o.kind == vpaKind, o.kind == v1alpha1.ResizerKind && to == HPA:
		return o.convertVPA
	}
	return nil
}

// convertScaler turns an HPA or an Autoscaler into one of the two.
func (o *object) convertScaler(to Kind) error {
	if why := o.whyNoHPA(); why != "" && o.kind == Autoscaler && to == HPA {
		o.stays(why)
		o.makeListPlain()
		return nil
	}
	a, err := o.modernize()
	if err != nil {
		return err
	}
	var rule *object
	if o.kind == Autoscaler && to == HPA {
		if rule, err = o.moveQueries(a); err != nil {
			return err
		}
	}
	o.mendTargets(to)
	if to == HPA {
		o.fitHPA()
	}
	o.become(to)
	if isPatch(a) {
		return nil
	}
	if rule != nil {
		if err := rule.checkAccepted(); err != nil {
			return err
		}
	}
	return o.checkAccepted()
}

// isPatch is true of a Kustomize patch, which is incomplete on purpose.
func isPatch(a *v1alpha1.Autoscaler) bool {
	return a.Spec.ScaleTargetRef.Name == "" || a.Spec.MaxReplicas == 0
}
