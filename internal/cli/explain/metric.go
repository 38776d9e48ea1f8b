package explain

import (
	"context"
	"fmt"

	"github.com/bellows-k8s/bellows/adapter/explain"
	"github.com/bellows-k8s/bellows/internal/kube/apiresources"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// requestFor returns the request for a custom or an external metric.
func (e *explainer) requestFor(ctx context.Context, s Subject) (request, error) {
	r := request{name: s.String(), subject: s, namespace: e.Namespace}
	if s.Kind == External {
		more, _ := s.MetricSelector.Requirements()
		return r.asking(metric.Request{Group: metric.ExternalGroup, Selector: s.Selector.Add(more...)}), nil
	}
	resources, err := apiresources.New(e.Kube)
	if err != nil {
		return r, err
	}
	found, known, err := resources.FindFresh(ctx, s.Resource)
	if err != nil {
		return r, err
	}
	if !known {
		return r, fmt.Errorf("the cluster has no resource %q; kubectl api-resources lists them. Most metrics are pods/%s or external/%[2]s",
			s.Resource, s.Metric)
	}
	r.subject.Resource = found.GroupResource()
	if !found.Namespaced {
		r.namespace = ""
	}
	if s.Name != "" && !s.Selector.Empty() {
		text := fmt.Sprintf("the selector %s has no effect, since one object is named; --metric-selector selects among its series", s.Selector)
		r.notes = append(r.notes, explain.Step{Name: stepObjects, Text: text})
	}
	return r.asking(metric.Request{
		Group: metric.CustomGroup, Selector: s.MetricSelector, Resource: r.subject.Resource, Object: s.Name, Objects: s.Selector,
	}), nil
}

// asking completes what is asked with the request's namespace and name.
func (r request) asking(asked metric.Request) request {
	r.group, asked.Namespace, asked.Name = asked.Group, r.namespace, r.subject.Metric
	r.read = func(ctx context.Context, from metric.Reader) (readings, error) {
		result, err := from.Read(ctx, asked, metric.Freshness{})
		values := readings{}
		for _, value := range result.Values {
			values[value.Object] += float64(value.Milli) / 1000
		}
		return values, err
	}
	return r
}
