package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bellows-k8s/bellows/deploy"
	"github.com/bellows-k8s/bellows/internal/yamltree"
)

// chartDefaults are the rules that the Helm chart adds unless rules.default is false.
var chartDefaults = deploy.DefaultRules()

// ParseWrapped is Parse for a file that may wrap its rules: Helm values, or manifests such as a ConfigMap,
// a Flux HelmRelease or an Argo CD Application. Lines are those of the outer file.
func ParseWrapped(data []byte, options Options) (*Config, error) {
	sources, err := locate(data)
	if err != nil {
		return nil, err
	}
	// Beside a rule file, MetricRules are just more manifests.
	if files := ruleFilesAmong(sources); len(files) > 0 {
		sources = files
	}
	if len(sources) > 1 {
		lines := make([]string, len(sources))
		for i, s := range sources {
			lines[i] = strconv.Itoa(s.root.Line)
		}
		cause := fmt.Sprintf("these manifests hold %d rule files, at lines %s", len(sources), strings.Join(lines, ", "))
		return nil, fileError(sources[1].root.Line, cause, "pass a file with exactly one")
	}
	return sources[0].compile(options, workFor(data))
}

// ParseAll is ParseWrapped for a file that may hold several sets of rules, such as one for each cluster. Each MetricRule is one.
func ParseAll(data []byte, options Options) ([]*Config, error) {
	sources, err := locate(data)
	if err != nil {
		return nil, err
	}
	configs, budget := make([]*Config, len(sources)), workFor(data)
	if files := ruleFilesAmong(sources); len(files) == 1 && len(sources) > 1 && options.RuleFile == nil {
		options.RuleFile, err = files[0].compile(options, workFor(data))
		if err != nil {
			return nil, err
		}
	}
	for i, s := range sources {
		configs[i], err = s.compile(options, budget)
		if err != nil {
			return nil, err
		}
	}
	return configs, nil
}

// source is one set of rules within a file.
type source struct {
	root *yaml.Node
	// isValues is true if root is the chart's values, and false if it is a rule file.
	isValues bool
	// metricRule, if set, is the MetricRule whose spec root is.
	metricRule *yaml.Node
}

func ruleFilesAmong(sources []source) []source {
	return slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return s.metricRule != nil })
}

func (s source) compile(options Options, budget *work) (*Config, error) {
	if s.metricRule != nil {
		namespace := cmp.Or(yamltree.Text(s.metricRule, "metadata", "namespace"), options.Namespace, "default")
		file := cmp.Or(options.RuleFile, &Config{options: options})
		return file.compileMetricRule(s.root, namespace, yamltree.Text(s.metricRule, "metadata", "name"), budget)
	}
	if s.isValues {
		return compileValues(s.root, options, budget)
	}
	return compile(s.root, options, budget)
}

var chartNames = []string{"bellows", "prometheus-adapter"}

// chartKeys are values of the chart that are not keys of a rule file.
var chartKeys = []string{
	"prometheus", "image", "replicas", "logLevel", "nameOverride", "metricsRelistInterval", "apis", "autoscaler", "resizer",
	"rbac", "certManager", "selfManagedTLS", "networkPolicy", "openshift",
}

func hasAny(node *yaml.Node, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return child(node, key) != nil })
}

// helmValues returns the chart's values if root is a values file, of the chart or of one that depends on it.
func helmValues(root *yaml.Node) *yaml.Node {
	for _, chart := range chartNames {
		if values := child(root, chart); values != nil {
			return values
		}
	}
	section := child(root, "rules")
	if hasAny(section, "custom", "external", "resource", "existing", "rules", "externalRules") ||
		(hasAny(section, "default") && !hasAny(section, "seriesQuery")) ||
		hasAny(child(root, "metrics"), "enabled", "serviceMonitor", "alerts", "dashboard") || hasAny(root, chartKeys...) {
		return root
	}
	return nil
}

func addEntry(mapping *yaml.Node, key string, value *yaml.Node) {
	if value != nil {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: value.Line}, value)
	}
}

// compileValues builds the file that the chart would render.
func compileValues(values *yaml.Node, options Options, budget *work) (*Config, error) {
	if err := misplacedRules(values); err != nil {
		return nil, err
	}
	section := yamltree.Get(values, "rules")
	const fix = "in Helm values, rules has the keys default, custom, external, resource and existing"
	if section != nil && section.Kind != yaml.MappingNode {
		return nil, fileError(section.Line, "rules must be a mapping of keys to values", fix)
	}
	withDefaults := true
	if setting := yamltree.Get(section, "default"); setting != nil {
		if setting.Kind != yaml.ScalarNode || setting.Decode(&withDefaults) != nil {
			return nil, fileError(setting.Line, "rules.default must be true or false", fix)
		}
	}
	file := &yaml.Node{Kind: yaml.MappingNode, Line: values.Line}
	addEntry(file, "rules", child(section, "custom"))
	addEntry(file, "externalRules", child(section, "external"))
	addEntry(file, "resourceRules", child(section, "resource"))
	addEntry(file, "backends", child(values, "backends"))
	addEntry(file, "providers", child(values, "providers"))
	addEntry(file, "usage", child(values, "usage"))
	addEntry(file, "tenants", child(values, "tenants"))
	config, err := compile(file, options, budget)
	if err != nil || !withDefaults {
		return config, err
	}
	defaults, err := Parse(chartDefaults, options)
	if err != nil {
		return nil, err
	}
	for i, rule := range defaults.Custom {
		rule.ID, rule.Line, rule.node = fmt.Sprintf("rules.default[%d]", i), 0, nil
		if err := rule.useBackend(config); err != nil {
			return nil, err
		}
	}
	config.Custom = append(defaults.Custom, config.Custom...)
	return config, nil
}
