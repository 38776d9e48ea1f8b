package explain

import (
	"context"
	"strings"

	"k8s.io/metrics/pkg/apis/external_metrics"

	"github.com/bellows-k8s/bellows/adapter/metricrules"
)

const stepQuery = "query"

// readMetricRules adds the namespace's MetricRules to the rules. Without the CRD, or the right to list them, there are none.
func (e *explainer) readMetricRules(ctx context.Context) {
	e.metricRules, _ = metricrules.List(ctx, e.Kube, e.Namespace)
	if e.Rules == nil {
		return
	}
	for _, object := range e.metricRules {
		e.Rules.Teams().Put(object.MetricRule)
	}
}

// sayWhatStatusHas is for a team, which can read its MetricRules but neither the rule file nor Prometheus.
func (m *Metric) sayWhatStatusHas(objects []*metricrules.Object, r request) (isFound bool) {
	for _, object := range objects {
		for _, served := range object.Status.Metrics {
			sameAPI := (served.Resource == "") == (r.group == external_metrics.GroupName)
			// An HPA names a kind, and status a resource.
			stem := strings.TrimSuffix(strings.ToLower(r.subject.Resource.Resource), "y")
			if !sameAPI || !strings.HasPrefix(served.Resource, stem) || !strings.EqualFold(served.Name, r.subject.Metric) {
				continue
			}
			m.say(stepRule, "%s of MetricRule %s gives it, says that object's status", served.Rule, object.Name)
			for _, finding := range object.Status.Findings {
				if finding.Rule == served.Rule {
					m.say(stepRule, "%s: %s", finding.Severity, strings.TrimSuffix(finding.Cause+"; "+finding.Fix, "; "))
				}
			}
			m.say(stepQuery, "%s", served.Query)
			isFound = true
		}
	}
	return isFound
}
