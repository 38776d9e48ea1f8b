package audit

import (
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/internal/diag"
)

// Invalid is the finding for a spec that cannot be used.
func Invalid(err error) diag.Finding {
	return diag.Finding{Severity: diag.Error, Code: diag.InvalidSpec, Cause: err.Error()}
}

// CheckScaler returns the findings about one of the workload's scalers.
func (w *Workload) CheckScaler(s *Scaler) (findings []diag.Finding) {
	policy, err := decide.Compile(s.Spec, decide.StockPeriod)
	if err != nil {
		return []diag.Finding{Invalid(err)}
	}
	findings = checkSpec(s.Spec, policy)
	for i := range policy.Metrics {
		findings = append(findings, w.checkRequests(&policy.Metrics[i])...)
	}
	if s.Acts() {
		findings = slices.Concat(findings, w.checkRivals(s), w.checkSizers(s))
	}
	return findings
}

func checkSpec(spec *v1alpha1.AutoscalerSpec, policy *decide.Policy) (findings []diag.Finding) {
	modes := []v1alpha1.Mode{v1alpha1.ModeActive, v1alpha1.ModeDryRun, v1alpha1.ModePaused}
	if spec.Mode != "" && !slices.Contains(modes, spec.Mode) {
		findings = append(findings, Invalid(field.NotSupported(field.NewPath("spec", "mode"), spec.Mode, modes)))
	}
	if policy.LeftOutErr != nil {
		findings = append(findings, Invalid(policy.LeftOutErr))
	}
	for _, name := range policy.UnreadQueries {
		findings = append(findings, diag.Finding{
			Severity: diag.Warning, Code: diag.UnreadQuery,
			Cause: fmt.Sprintf("no External metric is called %q, so that query is never read", name),
			Fix:   "give the metric the query's name",
		})
	}
	if policy.Min == policy.Max {
		findings = append(findings, diag.Finding{
			Severity: diag.Warning, Code: diag.FixedCount,
			Cause: fmt.Sprintf("minReplicas and maxReplicas are both %d, so the metrics change nothing", policy.Max),
			Fix:   "widen the limits, or delete the autoscaler and set the workload's replicas",
		})
	}
	return findings
}

func (w *Workload) checkRequests(m *decide.Metric) []diag.Finding {
	var findings []diag.Finding
	for _, pod := range w.Pods {
		finding, found := checkPod(m, pod)
		if !found {
			return nil
		}
		findings = append(findings, finding)
	}
	return findings[:min(len(findings), 1)]
}

func checkPod(m *decide.Metric, pod *corev1.PodSpec) (_ diag.Finding, found bool) {
	containers := slices.DeleteFunc(RunningContainers(pod), func(c corev1.Container) bool { return m.Container != "" && c.Name != m.Container })
	if m.Container != "" && len(containers) == 0 {
		return diag.Finding{
			Severity: diag.Error, Code: diag.MissingContainer,
			Cause: fmt.Sprintf("the pods have no container named %s, so its %s cannot be read", m.Container, m.Name),
			Fix:   "correct containerResource.container",
		}, true
	}
	resource := corev1.ResourceName(m.Name)
	setForWholePod := m.Container == "" && pod.Resources != nil && isRequested(*pod.Resources, resource)
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return !isRequested(c.Resources, resource) })
	if m.TargetType != autoscalingv2.UtilizationMetricType || setForWholePod || i < 0 {
		return diag.Finding{}, false
	}
	return diag.Finding{
		Severity: diag.Error, Code: diag.MissingRequest,
		Cause: fmt.Sprintf("container %s requests no %s, and a Utilization target is a share of the request", containers[i].Name, resource),
		Fix:   fmt.Sprintf("set its resources.requests.%s, or use an AverageValue target", resource),
	}, true
}

// isRequested counts a limit too, since Kubernetes takes a missing request to equal it.
func isRequested(resources corev1.ResourceRequirements, name corev1.ResourceName) bool {
	_, requested := resources.Requests[name]
	_, limited := resources.Limits[name]
	return requested || limited
}

// RunningContainers returns those that run for as long as the pod does.
func RunningContainers(pod *corev1.PodSpec) []corev1.Container {
	sidecars := slices.DeleteFunc(slices.Clone(pod.InitContainers), func(c corev1.Container) bool {
		return ptr.Deref(c.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
	})
	return slices.Concat(pod.Containers, sidecars)
}

func (w *Workload) checkRivals(s *Scaler) (findings []diag.Finding) {
	for _, rival := range w.Rivals(s) {
		finding := diag.Finding{Severity: diag.Warning, Code: diag.TwoScalers, Fix: "delete one of them"}
		finding.Cause = fmt.Sprintf("%s %s scales the same workload, so ", rival.Kind, rival.Name)
		switch {
		case (s.Kind == v1alpha1.Kind) != (rival.Kind == v1alpha1.Kind):
			// The Autoscaler yields, which is how it is tried out.
			continue
		case s.Kind != rival.Kind:
			finding.Cause += "KEDA refuses the ScaledObject, unless that is the HPA which it made or was told to take over"
		case s.Kind != v1alpha1.Kind:
			finding.Severity = diag.Error
			finding.Cause += "the stock controller runs neither"
			finding.Fix = "put the metrics of both into one"
		default:
			finding.Cause += "only the older of the two acts"
		}
		if !slices.Contains(findings, finding) {
			findings = append(findings, finding)
		}
	}
	return findings
}

// checkSizers finds a VPA that changes what the scaler divides by. A Resizer allows for any scaler by itself.
func (w *Workload) checkSizers(s *Scaler) (findings []diag.Finding) {
	dividesBy := cluster.ScalerNeighbour(cluster.HPAKind, s.Name, s.Spec).Contests
	for _, sizer := range w.Sizers {
		if sizer.Kind != cluster.VPAKind {
			continue
		}
		for _, resource := range common(dividesBy, sizer.Sets) {
			findings = append(findings, diag.Finding{
				Severity: diag.Error, Code: diag.VerticalConflict,
				Cause: fmt.Sprintf("%s %s changes the %s request that the Utilization target is a share of", sizer.Kind, sizer.Name, resource),
				Fix:   fmt.Sprintf("leave %s out of the VPA's controlledResources, or replace the VPA with a Resizer", resource),
			})
		}
	}
	return findings
}
