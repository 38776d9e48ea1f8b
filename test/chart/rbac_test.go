package chart_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// bindings and roles return the namespaced and the cluster-wide kind alike.
func (r release) bindings(t *testing.T) []rbacv1.RoleBinding {
	return slices.Concat(all[rbacv1.RoleBinding](t, r, "RoleBinding"), all[rbacv1.RoleBinding](t, r, "ClusterRoleBinding"))
}

func (r release) roles(t *testing.T) []rbacv1.Role {
	return slices.Concat(all[rbacv1.Role](t, r, "Role"), all[rbacv1.Role](t, r, "ClusterRole"))
}

// grants lists what the release's own roles allow a ServiceAccount, in the form "list deployments.apps".
func (r release) grants(t *testing.T, account string) (grants []string) {
	bindings := r.bindings(t)
	for _, role := range r.roles(t) {
		if slices.ContainsFunc(bindings, func(b rbacv1.RoleBinding) bool { return b.RoleRef.Name == role.Name && b.Subjects[0].Name == account }) {
			grants = append(grants, spellOut(role.Rules)...)
		}
	}
	return grants
}

func spellOut(rules []rbacv1.PolicyRule) (grants []string) {
	for _, rule := range rules {
		named := ""
		if len(rule.ResourceNames) > 0 {
			named = " named " + strings.Join(rule.ResourceNames, ",")
		}
		for _, verb := range rule.Verbs {
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					grants = append(grants, verb+" "+schema.GroupResource{Group: group, Resource: resource}.String()+named)
				}
			}
		}
	}
	return grants
}

func withVerbs(grants []string, verbs ...string) []string {
	return slices.DeleteFunc(grants, func(grant string) bool { return !slices.Contains(verbs, strings.Fields(grant)[0]) })
}

func TestWritesOtherThanAMetricRulesStatusAndTheCertificateNeedTheLoop(t *testing.T) {
	writes := func(values string) []string {
		return withVerbs(render(t, values).grants(t, "bellows"), writeVerbs...)
	}
	serving := []string{
		"update metricrules/status.autoscaling.bellows.io", "update secrets named bellows-serving-cert",
		"update apiservices.apiregistration.k8s.io named v1beta1.custom.metrics.k8s.io,v1beta2.custom.metrics.k8s.io",
	}
	reporting := slices.Concat(serving, []string{
		"update autoscalers/status.autoscaling.bellows.io", "update resizers/status.autoscaling.bellows.io", "create events", "patch events",
		"create leases.coordination.k8s.io", "update leases.coordination.k8s.io named bellows",
	})
	assert.ElementsMatch(t, reporting, writes("autoscaler: {dryRun: true}"))
	assert.ElementsMatch(t, append(reporting, "update */scale.*"), writes(""))
	assert.ElementsMatch(t, append(reporting, "update */scale.*", "update horizontalpodautoscalers/status.autoscaling"), writes("autoscaler: {manageHPAs: true}"))
	assert.ElementsMatch(t, append(reporting, "update */scale.*", "patch pods"), writes("autoscaler: {allowDeletionCost: true}"))
	assert.ElementsMatch(t, reporting, writes("autoscaler: {allowDeletionCost: true, dryRun: true}"))
	assert.ElementsMatch(t, serving, writes("autoscaler: {enabled: false, manageHPAs: true}"))
	assert.NotContains(t, render(t, "autoscaler: {enabled: false}").grants(t, "bellows"), "get */scale.*")
}

func TestTheAccountWatchesWhatTheRulesName(t *testing.T) {
	mapping := func(resources string) string {
		return "rules: {default: false, custom: [{resources: " + resources + "}]}"
	}
	usual := []string{"namespaces", "pods", "services"}
	for name, c := range map[string]struct {
		values  string
		watched []string
	}{
		"default rules":       {"", usual},
		"an existing file":    {"rules: {default: false, existing: mine}", usual},
		"a label template":    {mapping("{template: <<.Resource>>}"), usual},
		"singular and plural": {mapping("{overrides: {a: {resource: pod}, b: {resource: Pods}, c: {resource: endpoints}}}"), []string{"pods", "endpoints"}},
		"built-in groups": {
			mapping("{overrides: {a: {resource: deployment}, b: {group: networking, resource: ingress}, c: {group: core, resource: node}}}"),
			[]string{"deployments.apps", "ingresses.networking.k8s.io", "nodes"},
		},
		"custom resources": {
			mapping("{overrides: {a: {group: a.example, resource: gateway}, b: {group: a.example, resource: proxy}, c: {group: a.example, resource: service}, d: {resource: rollouts}}}"),
			[]string{"gateways.a.example", "proxies.a.example", "services.a.example", "rollouts.*"},
		},
		"never Secrets":  {mapping(`{overrides: {a: {resource: secret}, b: {resource: "*"}, c: {}}}`), nil},
		"external rules": {"rules: {default: false, external: [{resources: {overrides: {ns: {resource: namespace}}}}]}", nil},
		"resource rules": {"rules: {default: false, resource: {window: 1m}}", []string{"nodes", "pods"}},
		"extra rules":    {"rules: {default: false}\nrbac: {extraRules: [{apiGroups: [batch], resources: [jobs], verbs: [watch]}]}", []string{"jobs.batch"}},
	} {
		t.Run(name, func(t *testing.T) {
			values := c.values + "\nautoscaler: {enabled: false}"
			if !strings.Contains(values, "existing") {
				values += "\ntenants: {enabled: false}"
			}
			var watched []string
			for _, grant := range withVerbs(render(t, values).grants(t, "bellows"), "watch") {
				if !strings.HasPrefix(grant, "watch apiservices") {
					watched = append(watched, strings.TrimPrefix(grant, "watch "))
				}
			}
			assert.ElementsMatch(t, append(c.watched, "metricrules.autoscaling.bellows.io"), watched)
		})
	}
}

func TestViewersReadAutoscalersAndEditorsWriteThem(t *testing.T) {
	aggregated := func(r release, into string) (grants []string) {
		for _, role := range r.roles(t) {
			if role.Labels["rbac.authorization.k8s.io/aggregate-to-"+into] == "true" {
				grants = append(grants, spellOut(role.Rules)...)
			}
		}
		return grants
	}
	r := render(t, "rules: {resource: {window: 1m}}")
	assert.Subset(t, aggregated(r, "view"), []string{"list autoscalers.autoscaling.bellows.io", "list pods.metrics.k8s.io"})
	assert.Equal(t, aggregated(r, "view"), withVerbs(aggregated(r, "view"), "get", "list", "watch"))
	assert.Contains(t, aggregated(r, "edit"), "create autoscalers.autoscaling.bellows.io")
	assert.NotContains(t, aggregated(r, "edit"), "update autoscalers/status.autoscaling.bellows.io")
	assert.Empty(t, aggregated(render(t, "rbac: {aggregateRoles: false}"), "view"))

	const writeRules, readMetrics = "create metricrules.autoscaling.bellows.io", "list *.external.metrics.k8s.io"
	assert.Contains(t, aggregated(r, "view"), "list metricrules.autoscaling.bellows.io")
	assert.NotContains(t, aggregated(r, "view"), readMetrics)
	assert.NotContains(t, aggregated(r, "edit"), "update metricrules/status.autoscaling.bellows.io")
	assert.Subset(t, aggregated(render(t, "autoscaler: {enabled: false}"), "edit"), []string{writeRules, readMetrics})
	assert.NotContains(t, aggregated(render(t, "rbac: {editorsReadMetrics: false}"), "edit"), readMetrics)
	off := aggregated(render(t, "tenants: {enabled: false}"), "edit")
	assert.NotContains(t, off, writeRules)
	assert.NotContains(t, off, readMetrics)
}

func TestTheAccountWatchesWhatMetricRulesUsuallyName(t *testing.T) {
	assert.Subset(t, render(t, "rules: {default: false}\nautoscaler: {enabled: false}").grants(t, "bellows"), []string{"watch pods", "watch services"})
}

func TestNodeReservesGetTheirRightsAndTheirPriorityClassOnlyIfAskedFor(t *testing.T) {
	for values, isOn := range map[string]bool{"": false, "nodeReserve: null": false, "nodeReserve: {enabled: true}": true} {
		r := render(t, values)
		assert.Equal(t, isOn, slices.Contains(r.grants(t, "bellows"), "create deployments.apps"), values)
		assert.Equal(t, isOn, slices.Contains(r.names("PriorityClass"), "bellows-placeholder"), values)
	}
	assert.NotContains(t, render(t, "{nodeReserve: {enabled: true}, autoscaler: {dryRun: true}}").grants(t, "bellows"), "create deployments.apps")
}
