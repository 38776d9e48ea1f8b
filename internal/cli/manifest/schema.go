package manifest

import (
	"context"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/deploy"
)

// specSchema checks a spec with the API server's own code, on the CRD that the chart installs.
type specSchema struct {
	structure *structural.Structural
	values    validation.SchemaValidator
	rules     *cel.Validator
}

var (
	autoscalerSchema = schemaOf(v1alpha1.Resource)
	resizerSchema    = schemaOf(v1alpha1.ResizerResource)
	metricRuleSchema = schemaOf(v1alpha1.MetricRuleResource)
	// clusterSchemas are those of the kinds that have no namespace.
	clusterSchemas = map[Kind]lazySchema{
		v1alpha1.FleetPolicyKind: schemaOf(v1alpha1.FleetPolicyResource), v1alpha1.NodeReserveKind: schemaOf(v1alpha1.NodeReserveResource),
	}
)

// lazySchema is compiled on first use, which the server never makes.
type lazySchema func() (*specSchema, error)

func schemaOf(resource string) lazySchema {
	return sync.OnceValues(func() (*specSchema, error) {
		text, err := deploy.CRD(v1alpha1.GroupVersion.Group, resource)
		if err != nil {
			return nil, err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := kubeyaml.Unmarshal(text, &crd); err != nil {
			return nil, err
		}
		written, spec := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"], &apiextensions.JSONSchemaProps{}
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&written, spec, nil); err != nil {
			return nil, err
		}
		s := &specSchema{}
		if s.structure, err = structural.NewStructural(spec); err != nil {
			return nil, err
		}
		s.rules = cel.NewValidator(s.structure, false, celconfig.PerCallLimit)
		s.values, _, err = validation.NewSchemaValidator(spec)
		return s, err
	})
}

// check returns the first reason for which the API server would refuse an object's spec.
func (lazy lazySchema) check(o *object) error {
	s, err := lazy()
	if err != nil {
		return err
	}
	data, err := toJSON(get(o.node, "spec"))
	if err != nil {
		return err
	}
	var spec map[string]any
	if err := json.Unmarshal(data, &spec); err != nil {
		return err
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(spec, s.structure)
	path := field.NewPath("spec")
	errs := append(validation.ValidateCustomResource(path, spec, s.values), listtype.ValidateListSetsAndMaps(path, s.structure, spec)...)
	if len(errs) == 0 {
		errs, _ = s.rules.Validate(context.Background(), path, s.structure, spec, nil, celconfig.RuntimeCELCostBudget)
	}
	return firstOf(errs)
}

func firstOf(errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	if _, isText := errs[0].BadValue.(string); !isText || len(errs[0].Error()) > 1000 {
		errs[0].BadValue = field.OmitValueType{}
	}
	return errs[0]
}
