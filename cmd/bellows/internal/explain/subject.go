package explain

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is the sort of thing to explain.
type Kind uint8

// The kinds.
const (
	Custom Kind = iota
	External
	HPA
	Autoscaler
	Resizer
)

// Subject is what to explain.
type Subject struct {
	Kind Kind
	// Resource is that of a custom metric, as it was typed.
	Resource schema.GroupResource
	// Name is the object's. It is empty for an external metric, and for the objects that Selector selects.
	Name, Metric string
	// Selector selects objects or an external metric's series, and MetricSelector the series of either.
	Selector, MetricSelector labels.Selector
}

const forms = "RESOURCE/METRIC, RESOURCE/NAME/METRIC, external/METRIC, hpa/NAME, autoscaler/NAME and resizer/NAME"

// ParseSubject reads a form such as pods/load, services/web/load or hpa/web. The selectors select everything.
func ParseSubject(what string) (Subject, error) {
	parts := strings.Split(what, "/")
	if len(parts) > 3 || slices.Contains(parts, "") || (len(parts) == 3 && parts[0] == "external") {
		return Subject{}, fmt.Errorf("%q is none of %s", what, forms)
	}
	s := Subject{Selector: labels.Everything(), MetricSelector: labels.Everything()}
	last := parts[len(parts)-1]
	resource, _, _ := strings.Cut(strings.ToLower(parts[0]), ".")
	switch kind := strings.TrimSuffix(resource, "s"); {
	case len(parts) == 1 || (len(parts) == 2 && kind == "external"):
		s.Kind, s.Metric = External, last
	case len(parts) == 2 && (kind == "autoscaler" || resource == "bas"):
		s.Kind, s.Name = Autoscaler, last
	case len(parts) == 2 && (kind == "resizer" || resource == "brs"):
		s.Kind, s.Name = Resizer, last
	case len(parts) == 2 && (kind == "hpa" || kind == "horizontalpodautoscaler"):
		s.Kind, s.Name = HPA, last
	default:
		s.Resource, s.Metric = schema.ParseGroupResource(parts[0]), last
		if len(parts) == 3 && parts[1] != "*" {
			s.Name = parts[1]
		}
	}
	return s, nil
}

func (s Subject) String() string {
	first := map[Kind]string{Custom: s.Resource.String(), External: "external", HPA: "hpa", Autoscaler: "autoscaler", Resizer: "resizer"}[s.Kind]
	return strings.Join(slices.DeleteFunc([]string{first, s.Name, s.Metric}, func(part string) bool { return part == "" }), "/")
}

// instead returns the request for another metric, with as much of this one as still applies.
func (s Subject) instead(path string) Subject {
	other, _ := ParseSubject(path)
	sameObjects := strings.HasPrefix(other.Resource.Resource, strings.ToLower(s.Resource.Resource))
	if other.Kind == s.Kind && sameObjects {
		other.Name, other.Selector, other.MetricSelector = s.Name, s.Selector, s.MetricSelector
	}
	return other
}
