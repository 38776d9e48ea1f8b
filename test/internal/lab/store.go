package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// StoreNamespace is where a Store runs.
const StoreNamespace = "store"

// StoreRules follow PastRules. They serve what KEDA and metrics-server would.
const StoreRules = `
- seriesQuery: keda_scaler_metrics_value
  resources: {namespaced: false}
  name: {as: s0-datadog}
  metricsQuery: 'sum(<<.Series>>{metric="s0-datadog"})'
- seriesQuery: keda_scaler_metrics_value
  resources: {namespaced: false}
  name: {as: s0-prometheus}
  metricsQuery: 'sum(<<.Series>>{metric="s0-prometheus"})'
resourceRules:
  window: 1m
  cpu:
    containerLabel: container
    resources: {template: <<.Resource>>}
    containerQuery: 'sum(rate(container_cpu_usage_seconds_total{<<.LabelMatchers>>,container!=""}[3m])) by (<<.GroupBy>>)'
    nodeQuery: 'sum(rate(container_cpu_usage_seconds_total{<<.LabelMatchers>>,container=""}[3m])) by (<<.GroupBy>>)'
  memory:
    containerLabel: container
    resources: {template: <<.Resource>>}
    containerQuery: 'sum(container_memory_working_set_bytes{<<.LabelMatchers>>,container!=""}) by (<<.GroupBy>>)'
    nodeQuery: 'sum(container_memory_working_set_bytes{<<.LabelMatchers>>,container=""}) by (<<.GroupBy>>)'
`

// Store is 15 workloads of the kinds that real clusters have. No KEDA and no Argo Rollouts runs, so the lab makes what they would.
type Store []*StoreWorkload

// StoreWorkload has an autoscaler if it has Metrics, and a ScaledObject if it has a Trigger.
type StoreWorkload struct {
	PastWorkload
	Resources, Metrics, Trigger string
}

// NewStore returns one that has no past yet.
func NewStore() (s Store) {
	const (
		mebibyte = 1 << 20
		usual    = "{requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 2, memory: 1Gi}}"
		large    = "{requests: {cpu: 4, memory: 8Gi}, limits: {memory: 8Gi}}"
		onCPU    = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}"
		onMemory = "{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 80}}}"
	)
	add := func(resources, metrics string, w PastWorkload) *StoreWorkload {
		w.Namespace, w.Window, w.HasStackLabels, w.CoresPerRequest = StoreNamespace, 5, true, 0.01
		if w.Load == nil {
			w.Load = DailyLoad(120, 450, len(s))
		}
		if w.Max == 0 {
			w.Min, w.Max = 2, 30
		}
		w.Target, w.Bytes = 50, max(w.Bytes, 300*mebibyte)
		s = append(s, &StoreWorkload{PastWorkload: w, Resources: resources, Metrics: metrics})
		return s[len(s)-1]
	}
	calm := DailyLoad(60, 300, 3)
	withNightlyBatch := func(t time.Time) float64 {
		if t.Hour() == 2 && t.Minute() >= 5 && t.Minute() < 20 {
			return 1190
		}
		return calm(t)
	}
	slowsFrom60 := func(perPod float64) float64 { return min(1, 0.001+0.009*math.Pow(perPod/60, 20)) }
	for _, w := range []PastWorkload{
		{Name: "api"}, {Name: "search", MissShare: slowsFrom60}, {Name: "checkout", Load: withNightlyBatch, IsAutoscaler: true},
	} {
		added := add(usual, "", w)
		added.Metrics = added.OnDemand()
	}
	add(usual, onCPU, PastWorkload{Name: "front", HasSidecar: true})
	add(usual, onCPU+","+onMemory, PastWorkload{Name: "cart"})
	add(usual, onMemory+","+onCPU, PastWorkload{Name: "orders-jvm", Bytes: 790 * mebibyte, NeverShrinks: true})
	add(usual, onCPU, PastWorkload{Name: "catalog", Kind: "Rollout"})
	add(usual, onCPU, PastWorkload{Name: "sessions", Kind: "StatefulSet"})
	add(usual, "", PastWorkload{Name: "mailer", KEDAMetric: "s0-prometheus"}).Trigger =
		`{type: prometheus, metadata: {serverAddress: "http://prometheus:9090", query: 'sum(demand{app="mailer"})', threshold: "50"}}`
	add(usual, "", PastWorkload{Name: "ingest", KEDAMetric: "s0-datadog"}).Trigger = `{type: datadog, metadata: {query: "sum:hits{*}", queryValue: "50"}}`
	add(large, "", PastWorkload{Name: "db", Kind: "StatefulSet", Min: 3, Max: 3, Bytes: 5000 * mebibyte})
	for _, name := range []string{"admin", "reports", "legacy", "images"} {
		add(large, "", PastWorkload{Name: name, Min: 2, Max: 2, Load: DailyLoad(20, 80, len(s)), HasSidecar: name == "admin"})
	}
	return s
}

// Past is for Prometheus.WriteWorkloads, which comes before Start.
func (s Store) Past() (all []*PastWorkload) {
	for _, w := range s {
		all = append(all, &w.PastWorkload)
	}
	return all
}

var (
	rollouts      = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "rollouts"}
	scaledObjects = schema.GroupVersionResource{Group: "keda.sh", Version: "v1alpha1", Resource: "scaledobjects"}
)

func (l *Lab) installLooseCRD(ctx context.Context, resource schema.GroupVersionResource, kind string) error {
	err := l.Apply(ctx, "", fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s},
  spec: {group: %[2]s, scope: Namespaced, names: {kind: %s, plural: %[1]s}, versions: [{name: v1alpha1, served: true, storage: true,
    subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}},
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, resource.Resource, resource.Group, kind))
	return errors.Join(err, l.awaitResource(ctx, resource))
}

// Start makes the objects, and a pod that has no owner.
func (s Store) Start(ctx context.Context, l *Lab) error {
	err := errors.Join(l.injectSidecars(ctx), l.installLooseCRD(ctx, rollouts, "Rollout"), l.installLooseCRD(ctx, scaledObjects, "ScaledObject"),
		l.Apply(ctx, StoreNamespace, "{apiVersion: v1, kind: Namespace, metadata: {name: "+StoreNamespace+`}}
---
{apiVersion: v1, kind: Pod, metadata: {name: debug}, spec: {containers: [{name: shell, image: none, resources: {requests: {cpu: 500m}}}]}}`))
	for _, w := range s {
		if err == nil {
			err = w.start(ctx, l)
		}
	}
	return err
}

func (w *StoreWorkload) start(ctx context.Context, l *Lab) error {
	if err := l.Apply(ctx, w.Namespace, w.workload(w.Resources)); err != nil {
		return err
	}
	if w.Kind == "Rollout" {
		if err := w.startRollout(ctx, l); err != nil {
			return err
		}
	}
	switch {
	case w.Trigger != "":
		return w.startScaledObject(ctx, l)
	case w.Metrics != "":
		return l.Apply(ctx, w.Namespace, w.scaler("name: "+w.Name, w.Metrics))
	}
	return nil
}

// ownedBy returns the entry of metadata for an object that the workload's custom resource has made.
func (w *StoreWorkload) ownedBy(ctx context.Context, l *Lab, resource schema.GroupVersionResource) (string, error) {
	owner, err := l.Dynamic.Resource(resource).Namespace(w.Namespace).Get(ctx, w.Name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: true}]",
		owner.GetAPIVersion(), owner.GetKind(), w.Name, owner.GetUID()), nil
}

func (w *StoreWorkload) startRollout(ctx context.Context, l *Lab) error {
	status := fmt.Appendf(nil, `{"status": {"replicas": %d, "selector": "app=%s"}}`, len(w.pods), w.Name)
	_, patchErr := l.Dynamic.Resource(rollouts).Namespace(w.Namespace).Patch(ctx, w.Name, types.MergePatchType, status, metav1.PatchOptions{})
	owner, err := w.ownedBy(ctx, l, rollouts)
	return errors.Join(patchErr, err, l.Apply(ctx, w.Namespace,
		fmt.Sprintf("{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: %s-%s, %s}, spec: {%s}}", w.Name, pastHash, owner, w.podSpec(w.Resources))))
}

func (w *StoreWorkload) startScaledObject(ctx context.Context, l *Lab) error {
	applyErr := l.Apply(ctx, w.Namespace, fmt.Sprintf(`{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: %s},
  spec: {scaleTargetRef: {name: %[1]s}, minReplicaCount: %d, maxReplicaCount: %d, triggers: [%s]}}`, w.Name, w.Min, w.Max, w.Trigger))
	owner, err := w.ownedBy(ctx, l, scaledObjects)
	metadata := fmt.Sprintf("name: keda-hpa-%s, labels: {scaledobject.keda.sh/name: %[1]s}, %s", w.Name, owner)
	metric := fmt.Sprintf(`{type: External, external: {metric: {name: %s}, target: {type: AverageValue, averageValue: "%g"}}}`, w.KEDAMetric, w.Target)
	return errors.Join(applyErr, err, l.Apply(ctx, w.Namespace, w.scaler(metadata, metric)))
}

// Run goes on writing the workloads' series, for the pods that they really have, until ctx ends or something fails.
func (s Store) Run(ctx context.Context, l *Lab) error {
	const interval = 15 * time.Second
	counts := map[string]pastPod{}
	for _, w := range s {
		for _, pod := range w.pods {
			counts[pod.name] = pod
		}
	}
	for ; ; time.Sleep(interval) {
		var series []Series
		add := func(number float64, format string, args ...any) {
			series = append(series, Gauge(fmt.Sprintf(format, args...), number))
		}
		for _, w := range s {
			pods, err := l.Client.CoreV1().Pods(w.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "app=" + w.Name})
			if err != nil {
				return err
			}
			load := w.Load(time.Now())
			for _, pod := range pods.Items {
				counted := counts[pod.Name]
				counted.name = pod.Name
				w.serve(&counted, load/float64(len(pods.Items)), interval)
				counts[pod.Name] = counted
				w.addUsage(counted, add)
				w.addHistogram(counted, add)
			}
			w.addTotals(load, len(pods.Items), add)
			if err := w.followRollout(ctx, l); err != nil {
				return err
			}
		}
		if err := l.Prometheus.Write(ctx, series...); err != nil {
			return err
		}
	}
}

// followRollout gives a Rollout's count to its ReplicaSet.
func (w *StoreWorkload) followRollout(ctx context.Context, l *Lab) error {
	if w.Kind != "Rollout" {
		return nil
	}
	scale, err := l.Dynamic.Resource(rollouts).Namespace(w.Namespace).Get(ctx, w.Name, metav1.GetOptions{}, "scale")
	if err != nil {
		return err
	}
	patch, _ := json.Marshal(map[string]any{"spec": scale.Object["spec"]})
	_, err = l.Client.AppsV1().ReplicaSets(w.Namespace).Patch(ctx, w.Name+"-"+pastHash, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
