package chart_test

import (
	"testing"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubelabels "k8s.io/apimachinery/pkg/labels"
)

type alert struct {
	Alert, Expr, For    string
	Labels, Annotations map[string]string
}

func (r release) alerts(t *testing.T) map[string]alert {
	t.Helper()
	type group struct {
		Name  string
		Rules []alert
	}
	byName := map[string]alert{}
	for _, a := range only[manifest[struct{ Groups []group }]](t, r, "PrometheusRule").Spec.Groups[0].Rules {
		byName[a.Alert] = a
	}
	return byName
}

func TestMonitoringObjectsAreOptIn(t *testing.T) {
	r := render(t, "")
	assert.Empty(t, r.names("ServiceMonitor"))
	assert.Empty(t, r.names("PrometheusRule"))
	assert.Contains(t, r.container(t).Args, "--metrics-address=:9764")
	assert.Len(t, render(t, "metrics: {enabled: false}").container(t).Ports, 1)
}

func TestServiceMonitorLeadsToTheMetricsPort(t *testing.T) {
	type endpoint struct {
		Port, Interval string
		HonorLabels    bool
		Authorization  struct{ Credentials struct{ Name, Key string } }
	}
	r := render(t, "metrics: {port: 9000, serviceMonitor: {enabled: true, labels: {release: stack}}}")
	monitor := only[manifest[struct {
		Selector  metav1.LabelSelector
		Endpoints []endpoint
	}]](t, r, "ServiceMonitor")
	assert.Equal(t, "stack", monitor.Labels["release"])

	var selected []corev1.Service
	for _, service := range all[corev1.Service](t, r, "Service") {
		if kubelabels.SelectorFromSet(monitor.Spec.Selector.MatchLabels).Matches(kubelabels.Set(service.Labels)) {
			selected = append(selected, service)
		}
	}
	require.Len(t, selected, 1)
	assert.Equal(t, "bellows-metrics", selected[0].Name, "the alerts take this for the job")
	port := selected[0].Spec.Ports[0]
	want := endpoint{Port: port.Name, Interval: "30s", HonorLabels: true}
	want.Authorization.Credentials.Name, want.Authorization.Credentials.Key = r.find(t, "Secret", "bellows-scraper").Name, corev1.ServiceAccountTokenKey
	assert.Equal(t, []endpoint{want}, monitor.Spec.Endpoints)
	assert.Contains(t, r.container(t).Ports, corev1.ContainerPort{Name: port.TargetPort.String(), ContainerPort: 9000})
}

func TestScrapesCanDoWithoutAToken(t *testing.T) {
	r := render(t, "metrics: {requireToken: false, serviceMonitor: {enabled: true}}")
	assert.Contains(t, r.container(t).Args, "--metrics-require-token=false")
	assert.NotContains(t, r.names("Secret"), "bellows-scraper")
	assert.NotContains(t, string(r.find(t, "ServiceMonitor", "bellows").text), "authorization")
}

func TestAlertsKeepToTheReleaseAndSayWhatToDo(t *testing.T) {
	alerts := render(t, "{nodeReserve: {enabled: true}, metrics: {alerts: {enabled: true, alertLabels: {team: platform}}}}").alerts(t)
	assert.Len(t, alerts, 21)
	for name, a := range alerts {
		expr, err := parser.NewParser(parser.Options{}).ParseExpr(a.Expr)
		require.NoError(t, err, name)
		for _, matchers := range parser.ExtractSelectors(expr) {
			assert.Contains(t, matchers, labels.MustNewMatcher(labels.MatchEqual, "job", "bellows-metrics"), name)
		}
		assert.NotEmpty(t, a.Annotations["description"], name)
		assert.NotEmpty(t, a.Labels["severity"], name)
		assert.Equal(t, "platform", a.Labels["team"], name)
	}
}

func TestAlertsCanBeLeftOut(t *testing.T) {
	alerts := render(t, `{autoscaler: {enabled: false}, certManager: {enabled: true}, metrics: {alerts: {enabled: true, selector: 'app="b"', disabled: [BellowsRuleFailing]}}}`).alerts(t)
	assert.Len(t, alerts, 2)
	assert.Contains(t, alerts["BellowsRuleReloadFailed"].Expr, `{app="b"}`)
}
