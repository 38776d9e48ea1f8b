package history

import (
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

const hpaKind = "HorizontalPodAutoscaler"

// Scaler is an HPA or an Autoscaler.
type Scaler struct {
	Kind, Namespace, Name string
	// Matchers are the backend's own, which go into every selector.
	Matchers []string
}

func (s Scaler) selector(series string, matchers ...string) string {
	return Selector(series, slices.Concat(matchers, s.Matchers), fmt.Sprintf("namespace=%q", s.Namespace))
}

// Own returns the selector for one of the series that Bellows exports for the scaler, such as current_replicas.
func (s Scaler) Own(name string, matchers ...string) string {
	return s.selector("bellows_autoscaler_"+name, append(matchers, fmt.Sprintf("name=%q", s.Name), fmt.Sprintf("kind=%q", s.Kind))...)
}

// OwnOrStock returns a query for one of Bellows's series or, for an HPA, for its equal in kube-state-metrics.
func (s Scaler) OwnOrStock(own, stock string) string {
	query := "max(" + s.Own(own) + ")"
	if s.Kind == hpaKind {
		query += " or max(" + s.selector("kube_horizontalpodautoscaler_"+stock, fmt.Sprintf("horizontalpodautoscaler=%q", s.Name)) + ")"
	}
	return query
}

// workloadSeries are kube-state-metrics's counts, the best first. The label that names the workload is its kind in lower case.
var workloadSeries = map[string][]string{
	"Deployment":            {"kube_deployment_spec_replicas", "kube_deployment_status_replicas", "kube_deployment_status_replicas_available"},
	"StatefulSet":           {"kube_statefulset_replicas", "kube_statefulset_status_replicas", "kube_statefulset_status_replicas_ready"},
	"ReplicaSet":            {"kube_replicaset_spec_replicas"},
	"ReplicationController": {"kube_replicationcontroller_spec_replicas"},
}

// ReadyPods returns a query for kube-state-metrics's count of a workload's ready pods, or "" if it has none for that kind.
func ReadyPods(namespace string, target autoscalingv2.CrossVersionObjectReference) string {
	series := map[string]string{"Deployment": "kube_deployment_status_replicas_available", "StatefulSet": "kube_statefulset_status_replicas_ready"}
	if series[target.Kind] == "" {
		return ""
	}
	return fmt.Sprintf("max(%s{namespace=%q,%s=%q})", series[target.Kind], namespace, strings.ToLower(target.Kind), target.Name)
}

// Count returns a query for the count of the scaler's target. The workload's own series come first, since they
// also cover the time before the scaler was made.
func (s Scaler) Count(target autoscalingv2.CrossVersionObjectReference) string {
	var parts []string
	for _, series := range workloadSeries[target.Kind] {
		parts = append(parts, "max("+s.selector(series, fmt.Sprintf("%s=%q", strings.ToLower(target.Kind), target.Name))+")")
	}
	return strings.Join(append(parts, s.OwnOrStock("current_replicas", "status_current_replicas")), " or ")
}
