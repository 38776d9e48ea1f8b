package lab

import (
	"cmp"
	"fmt"
)

// Manifests returns the workload, and an HPA or Autoscaler with the given metric.
func (w *PastWorkload) Manifests(resources, metric string) string {
	return w.workload(resources) + w.scaler("name: "+w.Name, metric)
}

func (w *PastWorkload) target() string {
	if w.Kind == "Rollout" {
		return "apiVersion: argoproj.io/v1alpha1, kind: Rollout"
	}
	return "apiVersion: apps/v1, kind: " + cmp.Or(w.Kind, "Deployment")
}

func (w *PastWorkload) workload(resources string) string {
	return fmt.Sprintf("---\n{%s, metadata: {name: %s, namespace: %s}, spec: {%s}}\n", w.target(), w.Name, w.Namespace, w.podSpec(resources))
}

func (w *PastWorkload) podSpec(resources string) string {
	spec := fmt.Sprintf(`replicas: %d, selector: {matchLabels: {app: %s}},
  template: {metadata: {labels: {app: %[2]s, %s: "%v"}}, spec: {containers: [{name: app, image: none, resources: %s}]}}`,
		max(len(w.pods), w.Min), w.Name, injectLabel, w.HasSidecar, resources)
	if w.Kind == "StatefulSet" {
		spec += ", podManagementPolicy: Parallel"
	}
	return spec
}

// scaler takes the inside of its metadata.
func (w *PastWorkload) scaler(metadata, metrics string) string {
	kind := "apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler"
	if w.IsAutoscaler {
		kind = "apiVersion: autoscaling.bellows.io/v1alpha1, kind: Autoscaler"
	}
	behavior := ""
	if w.Window != 5 {
		behavior = fmt.Sprintf(", behavior: {scaleDown: {stabilizationWindowSeconds: %d}}", 60*w.Window)
	}
	return fmt.Sprintf(`---
{%s, metadata: {%s, namespace: %s}, spec: {scaleTargetRef: {%s, name: %s}, minReplicas: %d, maxReplicas: %d, metrics: [%s]%s}}
`, kind, metadata, w.Namespace, w.target(), w.Name, w.Min, w.Max, metrics, behavior)
}

// OnDemand is a metric for Manifests: the whole load, as an External metric.
func (w *PastWorkload) OnDemand() string {
	return fmt.Sprintf(`{type: External, external: {metric: {name: demand, selector: {matchLabels: {app: %s}}},
  target: {type: AverageValue, averageValue: "%g"}}}`, w.Name, w.Target)
}

// OnRequests is the same load as a Pods metric.
func (w *PastWorkload) OnRequests() string {
	return fmt.Sprintf(`{type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: "%g"}}}`, w.Target)
}

// Count is how many pods the workload had at the end of its past.
func (w *PastWorkload) Count() int { return len(w.pods) }
