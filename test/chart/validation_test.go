package chart_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValuesThatWorkWithTheAdapterAreTaken(t *testing.T) {
	for name, values := range map[string]string{
		"keys of a parent chart or an older version": "{global: {registry: x}, enabled: true, psp: {create: false}, image: {registry: x}, rules: {extra: 1}}",
		"quoted numbers":                        `{replicas: "2", logLevel: "4", listenPort: "6443", prometheus: {port: "9090"}, service: {port: "443"}}`,
		"a quoted true":                         `{rules: {default: "true"}, hostNetwork: {enabled: "true"}, automountServiceAccountToken: "false"}`,
		"empty values of the wrong type":        `{resources: [], tolerations: {}, extraArguments: {}, podAnnotations: [], affinity: "", rules: {custom: {}, external: "", resource: []}}`,
		"nulls":                                 "{replicas: null, strategy: null, securityContext: null, podSecurityContext: null, livenessProbe: null, customLabels: null, rules: {custom: null, existing: null, resource: null}}",
		"placeholders beside rules.existing":    "rules: {existing: mine, custom: [placeholder], external: true, resource: {enabled: true}}",
		"a numeric tag":                         "image: {tag: 20260101}",
		"a certificate from an extra volume":    "{tls: {enable: true, ca: x}, extraArguments: [--tls-cert-file=/tls/crt]}",
		"Bellows in the adapter's project":      "image: {repository: registry.example/prometheus-adapter/bellows}",
		"Bellows under the adapter's name":      "image: {repository: registry.example/prometheus-adapter, tag: v0.12.0, skipNameCheck: true}",
		"matchers added to the default backend": `backends: [{name: default, matchers: ['cluster="eu"']}]`,
	} {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, render(t, values).container(t).Args, "--secure-port=6443")
		})
	}
}

func TestMistakesAreRefusedWithTheReason(t *testing.T) {
	for values, reason := range map[string]string{
		"image: {repository: registry.example/prometheus-adapter/prometheus-adapter}": "is prometheus-adapter's image",
		"image: {repository: mirror.example/k8s-prometheus-adapter-amd64}":            "is prometheus-adapter's image",
		"image: {tag: v0.12.0}":                              "is a release of prometheus-adapter",
		"{apis: null, autoscaler: null, metrics: null}":      "--reuse-values",
		"apis: {resource: true}":                             "apis.resource needs rules.resource",
		"{backends: [{name: a}], rules: {existing: mine}}":   "backends would be ignored",
		kedaProvider + "rules: {existing: mine}":             "providers would be ignored",
		kedaProvider + "apis: {external: loopOnly}":          "apis.external is loopOnly",
		kedaProvider + "apis: {external: false}":             "provider keda would get no request",
		"tls: {enable: true}":                                "needs tls.certificate",
		"metrics: {enabled: false, alerts: {enabled: true}}": "need metrics.enabled",
		"metrics: {port: 6443}":                              "must differ",

		"{selfManagedTLS: {enabled: true}, certManager: {enabled: true}}": "choose one source",
		"{openshift: {enabled: true}, hostNetwork: {enabled: true}}":      "restricted policy refuses",
		"{networkPolicy: {enabled: true}, hostNetwork: {enabled: true}}":  "would protect nothing",

		// The schema's wording differs between versions of Helm, but all name the value.
		"image: {digest: 4f2a}":                         "digest",
		"autoscaler: {namespaces: shop}":                "namespaces",
		`autoscaler: {namespaces: ["shop,mail"]}`:       "namespaces",
		"replicas: two":                                 "replicas",
		"listenPort: 70000":                             "listenPort",
		"metricsRelistInterval: 60":                     "metricsRelistInterval",
		`rules: {default: "false"}`:                     "default",
		"rules: {custom: {seriesQuery: up}}":            "custom",
		"rules: {external: [{metricQuery: up}]}":        "metricQuery",
		"rules: {custom: [{resources: {override: 1}}]}": "override",
		"extraArguments: --v=6":                         "extraArguments",
		"image: {pullSecrets: [{name: registry}]}":      "pullSecrets",
		"podAnnotations: {port: 9764}":                  "podAnnotations",
		"autoscaler: {enable: false}":                   "enable",
		"autoscaler: {syncPeriod: 2}":                   "syncPeriod",
		`apis: {external: "false"}`:                     "external",
	} {
		t.Run(values, func(t *testing.T) {
			_, err := helmTemplate(t, "bellows", values)
			assert.ErrorContains(t, err, reason)
		})
	}
}
