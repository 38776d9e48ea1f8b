package explain

import (
	"context"
	"fmt"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/bellows-k8s/bellows/adapter/explain"
	"github.com/bellows-k8s/bellows/internal/cli/compare"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
)

func (e *explainer) explainHPA(ctx context.Context, name string) ([]Metric, error) {
	client, err := kubernetes.NewForConfig(e.Kube)
	if err != nil {
		return nil, err
	}
	hpa, err := client.AutoscalingV2().HorizontalPodAutoscalers(e.Namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w in namespace %s; %s", err, e.Namespace, e.otherScalers(ctx, name))
	}
	if err != nil {
		return nil, err
	}
	probes, err := e.prober.Probes(ctx, hpa)
	if err != nil {
		return nil, err
	}
	metrics := make([]Metric, len(probes))
	for i, probe := range probes {
		r := request{name: probe.Name, group: probe.Group, ofHPA: true, namespace: e.Namespace}
		r.subject, r.notes = subjectOf(hpa, i), complaintAbout(hpa, i)
		r.read = probe.Read
		metrics[i] = e.follow(ctx, r)
		// The controller's account is not the user's, so only the HPA's status can show that it lacks a permission.
		if metrics[i].EmptyAt == "" && len(r.notes) > 0 && strings.Contains(r.notes[0].Text, "is forbidden") {
			metrics[i].EmptyAt = stepHPA
			metrics[i].Next = []string{e.Commands.kubectl("describe", "hpa", name, "-n", e.Namespace)}
		}
	}
	return metrics, nil
}

// subjectOf returns the kind and the name of an HPA's metric. Those of CPU and memory have no name.
func subjectOf(hpa *autoscalingv2.HorizontalPodAutoscaler, index int) Subject {
	s := Subject{Kind: HPA, Name: hpa.Name}
	s.Resource, s.Metric = compare.MetricOf(hpa, index)
	return s
}

// complaintAbout returns what the HPA's controller last said about a metric that it could not read.
func complaintAbout(hpa *autoscalingv2.HorizontalPodAutoscaler, index int) []explain.Step {
	if index >= len(hpa.Spec.Metrics) {
		return nil
	}
	reason := "FailedGet" + string(hpa.Spec.Metrics[index].Type) + "Metric"
	for _, c := range hpa.Status.Conditions {
		if c.Status == corev1.ConditionFalse && c.Reason == reason && strings.Contains(c.Message, subjectOf(hpa, index).Metric) {
			return []explain.Step{{Name: stepHPA, Text: fmt.Sprintf("its status last said %s: %s", c.Reason, c.Message)}}
		}
	}
	return nil
}

// otherScalers says what there is in place of an HPA that does not exist. What may not be read is left out.
func (e *explainer) otherScalers(ctx context.Context, name string) string {
	var object struct{}
	if lookup.GetJSON(ctx, e.Kube, &object, lookup.Object{Kind: lookup.Autoscaler, Name: name}.Path(e.Namespace)...) == nil {
		return "it is an Autoscaler. Next: " + e.Commands.decision(name, e.Namespace)
	}
	anywhere := lookup.Listing{Resource: lookup.HPA.Resource, Fields: "metadata.name=" + name}
	namesakes, err := lookup.All[*metav1.PartialObjectMetadata](ctx, e.Kube, anywhere)
	if err == nil && len(namesakes) > 0 {
		namespace := namesakes[0].Namespace
		return fmt.Sprintf("there is one in %s. Next: %s", namespace, e.Commands.explain(Subject{Kind: HPA, Name: name}, namespace))
	}
	return "to list those that exist: " + e.Commands.kubectl("get", "hpa", "-n", e.Namespace)
}
