package adapter

import (
	"context"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bellows-k8s/bellows/adapter/internal/catalog"
	"github.com/bellows-k8s/bellows/adapter/internal/ruleset"
	"github.com/bellows-k8s/bellows/adapter/internal/teams"
	"github.com/bellows-k8s/bellows/adapter/internal/values"
	"github.com/bellows-k8s/bellows/internal/podnames"
	"github.com/bellows-k8s/bellows/internal/textselector"
)

// pastQueryFor finds a metric's rule, and writes its query for all the pods that the workload has had.
func (a *Adapter) pastQueryFor(
	ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, metric autoscalingv2.MetricSpec,
) (pastQuery, error) {
	var pods string
	if metric.Object == nil && metric.External == nil {
		if len(validation.IsDNS1123Subdomain(workload.Name)) > 0 {
			return pastQuery{}, fmt.Errorf("%q is not a workload's name", workload.Name)
		}
		pods = podnames.Pattern(workload.Kind, workload.Name)
	}
	switch {
	case metric.Resource != nil:
		return pastResourceQuery(a.current.Load(), namespace, pods, metric.Resource.Name, "")
	case metric.ContainerResource != nil:
		return pastResourceQuery(a.current.Load(), namespace, pods, metric.ContainerResource.Name, metric.ContainerResource.Container)
	}
	r, err := a.beginNamed(ctx, namespace, metric)
	if err != nil {
		return pastQuery{}, err
	}
	query := pastQuery{backend: r.Backend}
	switch {
	case metric.Pods != nil:
		r.Request.ObjectPattern = pods
		query.podLabel, query.filter = r.Request.ObjectLabel, rowFilter{label: r.Request.ObjectLabel}
	case metric.Object != nil:
		query.filter = rowFilter{r.Request.ObjectLabel, r.Request.Objects[0]}
	}
	query.text, err = r.Rule.Query(r.Request)
	return query, err
}

func (a *Adapter) beginNamed(ctx context.Context, namespace string, metric autoscalingv2.MetricSpec) (*values.Reading, error) {
	request := teams.Request{Namespace: namespace, Owner: namespace}
	var id autoscalingv2.MetricIdentifier
	var resource schema.GroupResource
	var objects []string
	switch {
	case metric.External != nil:
		id = metric.External.Metric
	case metric.Pods != nil:
		id, resource = metric.Pods.Metric, corev1.Resource("pods")
	case metric.Object != nil:
		described := metric.Object.DescribedObject
		id, objects = metric.Object.Metric, []string{described.Name}
		resource, _ = a.resolve(schema.GroupResource{Group: schema.FromAPIVersionAndKind(described.APIVersion, "").Group, Resource: described.Kind})
		if resource == corev1.Resource("namespaces") {
			request.Namespace, objects = "", []string{namespace}
		}
	}
	var err error
	request.Key = catalog.Key{Resource: resource, Metric: id.Name}
	request.Selector, err = textselector.From(id.Selector)
	if err != nil {
		return nil, err
	}
	r, err := a.teams.Begin(ctx, request)
	if err != nil {
		return nil, err
	}
	r.Request.Objects = objects
	return r, nil
}

func pastResourceQuery(set *ruleset.Set, namespace, pods string, resource corev1.ResourceName, container string) (pastQuery, error) {
	if resource != corev1.ResourceCPU && resource != corev1.ResourceMemory {
		return pastQuery{}, fmt.Errorf("only cpu and memory have a history, and %q has none", resource)
	}
	if set.Config.Resource == nil {
		return pastUsageQuery(set, namespace, pods, resource, container), nil
	}
	queries := set.Config.Resource.CPU
	if resource == corev1.ResourceMemory {
		queries = set.Config.Resource.Memory
	}
	if queries.Containers.Err != nil {
		return pastQuery{}, queries.Containers.Err
	}
	r := values.BeginUsage(set, queries.Containers, "pod", namespace, nil)
	r.Request.ObjectPattern = pods
	text, err := r.Rule.Query(r.Request)
	return pastQuery{backend: r.Backend, text: text, filter: rowFilter{queries.ContainerLabel, container}, podLabel: r.Request.ObjectLabel}, err
}

// pastUsageQuery reads cAdvisor's series, which hold what metrics-server has served.
func pastUsageQuery(set *ruleset.Set, namespace, pods string, resource corev1.ResourceName, container string) pastQuery {
	backend, n := set.Config.Usage()
	own := []string{fmt.Sprintf("%s=%q", n.NamespaceLabel, namespace), fmt.Sprintf("%s=~%q", n.PodLabel, pods)}
	// Three minutes hold two samples at any scrape interval up to 90 s.
	use := "rate(" + n.Containers(n.CPU, own...) + "[3m])"
	if resource == corev1.ResourceMemory {
		use = n.Containers(n.Memory, own...)
	}
	// A container has several series after a restart, or if two jobs scrape the kubelet.
	text := fmt.Sprintf("max by (%s, %s) (%s)", n.PodLabel, n.ContainerLabel, use)
	return pastQuery{backend: set.Backends[backend], text: text, filter: rowFilter{n.ContainerLabel, container}, podLabel: n.PodLabel}
}
