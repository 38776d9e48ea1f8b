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

// parseSubject reads a metric such as pods/load or services/web/load. The selectors select everything.
func parseSubject(what string) (Subject, error) {
	parts := strings.Split(what, "/")
	if len(parts) > 3 || slices.Contains(parts, "") || (len(parts) == 3 && parts[0] == "external") {
		return Subject{}, fmt.Errorf("%q is none of %s", what, forms)
	}
	s := Subject{Selector: labels.Everything(), MetricSelector: labels.Everything()}
	last := parts[len(parts)-1]
	resource, _, _ := strings.Cut(strings.ToLower(parts[0]), ".")
	if len(parts) == 2 && strings.TrimSuffix(resource, "s") == "metricrule" {
		return Subject{}, fmt.Errorf("a MetricRule is explained by its metrics, as pods/METRIC or external/METRIC; "+
			"kubectl describe metricrule %s lists them, with their queries and any fault", last)
	}
	if len(parts) == 1 || (len(parts) == 2 && strings.TrimSuffix(resource, "s") == "external") {
		s.Kind, s.Metric = External, last
		return s, nil
	}
	s.Resource, s.Metric = schema.ParseGroupResource(parts[0]), last
	if len(parts) == 3 && parts[1] != "*" {
		s.Name = parts[1]
	}
	return s, nil
}

func (s Subject) String() string {
	first := map[Kind]string{Custom: s.Resource.String(), External: "external", HPA: "hpa"}[s.Kind]
	return strings.Join(slices.DeleteFunc([]string{first, s.Name, s.Metric}, func(part string) bool { return part == "" }), "/")
}

// instead returns the request for another metric, with as much of this one as still applies.
func (s Subject) instead(path string) Subject {
	other, _ := parseSubject(path)
	sameObjects := strings.HasPrefix(other.Resource.Resource, strings.ToLower(s.Resource.Resource))
	if other.Kind == s.Kind && sameObjects {
		other.Name, other.Selector, other.MetricSelector = s.Name, s.Selector, s.MetricSelector
	}
	return other
}
