package history

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var notInLabel, wordBoundary = regexp.MustCompile(`[^a-zA-Z0-9_]`), regexp.MustCompile(`([a-z0-9])([A-Z])`)

// Selector returns a series with a backend's matchers, and some more before them.
func Selector(series string, backends []string, matchers ...string) string {
	return series + "{" + strings.Join(slices.Concat(matchers, backends), ",") + "}"
}

// Pool is the nodes with some labels, as kube-state-metrics shows them.
type Pool struct {
	NodeLabels       map[string]string
	PlaceholderClass string
	// Matchers go into every selector.
	Matchers []string
}

// Units returns a query for what the pool's pods request, in units of so many cores and bytes. One of those may be 0.
// Pods that have finished, those of DaemonSets and placeholders are left out.
func (p Pool) Units(cores, bytes float64) string {
	var parts []string
	for resource, unit := range map[string]float64{"cpu": cores, "memory": bytes} {
		if unit > 0 {
			parts = append(parts, fmt.Sprintf("%s / %g", p.requests(resource), unit))
		}
	}
	slices.Sort(parts)
	return "max(" + strings.Join(parts, " or ") + ")"
}

func (p Pool) requests(resource string) string {
	// Copies of kube-state-metrics have the same series.
	query := "max by (namespace, pod, container, node, resource) (" +
		Selector("kube_pod_container_resource_requests", p.Matchers, fmt.Sprintf("resource=%q", resource)) + ")"
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(p.NodeLabels)) {
		name := strings.ToLower(wordBoundary.ReplaceAllString(notInLabel.ReplaceAllString(key, "_"), "${1}_${2}"))
		labels = append(labels, fmt.Sprintf("label_%s=%q", name, p.NodeLabels[key]))
	}
	if len(labels) > 0 {
		query += " and on (node) " + Selector("kube_node_labels", p.Matchers, labels...)
	}
	for _, leftOut := range []string{
		Selector("kube_pod_status_phase", p.Matchers, `phase=~"Succeeded|Failed"`) + " == 1",
		Selector("kube_pod_info", p.Matchers, `created_by_kind=~"DaemonSet|Node"`),
		Selector("kube_pod_info", p.Matchers, fmt.Sprintf("priority_class=%q", p.PlaceholderClass)),
	} {
		query += " unless on (namespace, pod) " + leftOut
	}
	return "sum by (resource) (" + query + ")"
}
