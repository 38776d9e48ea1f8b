package chart_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type serviceReference struct {
	Name, Namespace string
	Port            int
}

type apiService = manifest[struct {
	Group, Version                        string
	GroupPriorityMinimum, VersionPriority int
	Service                               serviceReference
	CABundle                              []byte
	InsecureSkipTLSVerify                 bool
}]

const kedaProvider = "providers: [{name: keda, group: external.metrics.k8s.io, url: 'https://keda.example'}]\n"

func TestAPIGroupsFollowTheRulesAndTheSwitches(t *testing.T) {
	const (
		custom1, custom2   = "v1beta1.custom.metrics.k8s.io", "v1beta2.custom.metrics.k8s.io"
		external, resource = "v1beta1.external.metrics.k8s.io", "v1beta1.metrics.k8s.io"
		allRules           = "rules: {external: [{seriesQuery: backlog}], resource: {window: 1m}}\n"
	)
	for name, c := range map[string]struct {
		values          string
		registered, off []string
	}{
		"defaults":                {"", []string{custom1, custom2}, nil},
		"no rules":                {"rules: {default: false}", nil, nil},
		"all rules":               {allRules, []string{custom1, custom2, external, resource}, nil},
		"beside KEDA":             {allRules + "apis: {external: false}", []string{custom1, custom2, resource}, []string{"external"}},
		"the loop beside KEDA":    {allRules + "apis: {external: loopOnly}", []string{custom1, custom2, resource}, nil},
		"in front of KEDA":        {kedaProvider, []string{custom1, custom2, external}, nil},
		"beside metrics-server":   {allRules + "apis: {resource: false}", []string{custom1, custom2, external}, []string{"resource"}},
		"beside another adapter":  {allRules + "apis: {custom: false}", []string{external, resource}, []string{"custom"}},
		"the user's own v1beta2":  {"apis: {customV1beta2: false}", []string{custom1}, nil},
		"existing rules":          {"rules: {existing: mine}", []string{custom1, custom2}, nil},
		"existing, with switches": {"{rules: {existing: mine, default: false}, apis: {external: true, resource: true}}", []string{external, resource}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := render(t, c.values)
			assert.ElementsMatch(t, c.registered, r.names("APIService"))
			var off []string
			for _, arg := range r.container(t).Args {
				if api, found := strings.CutSuffix(arg, "-metrics=false"); found {
					off = append(off, strings.TrimPrefix(api, "--"))
				}
			}
			assert.Equal(t, c.off, off)
		})
	}
}

func TestCustomV1beta1StaysPreferred(t *testing.T) {
	apis := all[apiService](t, render(t, ""), "APIService")
	require.Len(t, apis, 2)
	slices.SortFunc(apis, func(a, b apiService) int { return strings.Compare(a.Spec.Version, b.Spec.Version) })
	assert.Greater(t, apis[0].Spec.VersionPriority, apis[1].Spec.VersionPriority)
}
