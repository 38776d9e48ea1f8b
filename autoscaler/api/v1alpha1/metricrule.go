package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The names under which the API server knows a MetricRule.
const (
	MetricRuleKind     = "MetricRule"
	MetricRuleResource = "metricrules"
)

// MetricRuleReady is the condition that is true while every rule of a MetricRule can be used.
const MetricRuleReady = "Ready"

// MetricRule holds a team's own rules. They are served in its namespace only, and read only that
// namespace's series and those that the rule file's tenants policy shares.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Metrics,type=string,JSONPath=`.status.summary`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type MetricRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MetricRuleSpec `json:"spec"`
	// +kubebuilder:default={summary:"(no status yet; Bellows writes none outside autoscaler.namespaces)"}
	// +optional
	Status MetricRuleStatus `json:"status,omitzero"`
}

// MetricRuleList is a list of MetricRules.
//
// +kubebuilder:object:root=true
type MetricRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MetricRule `json:"items"`
}

// MetricRuleSpec has rules as the rule file has them.
type MetricRuleSpec struct {
	// rules give custom metrics, which describe objects.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Rules []Rule `json:"rules,omitempty"`

	// externalRules give external metrics.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	ExternalRules []Rule `json:"externalRules,omitempty"`
}

// Rule leads from series to metrics.
type Rule struct {
	// seriesQuery selects the series.
	// +kubebuilder:validation:MaxLength=65536
	SeriesQuery string `json:"seriesQuery"`

	// seriesFilters narrow the series by name.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	SeriesFilters []SeriesFilter `json:"seriesFilters,omitempty"`

	// resources says which labels name which objects. The namespace needs no entry.
	// +optional
	Resources RuleResources `json:"resources,omitzero"`

	// name derives a metric's name from a series' name.
	// +optional
	Name RuleName `json:"name,omitzero"`

	// metricsQuery is the template of the query, with << and >> as delimiters.
	// +kubebuilder:validation:MaxLength=65536
	MetricsQuery string `json:"metricsQuery"`

	// backend names an entry of the rule file's backends; the default backend if unset.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Backend string `json:"backend,omitempty"`

	// default is the value of an object that exists and has no series.
	// +optional
	Default *float64 `json:"default,omitempty"`

	// defaultIf is the template of a query that must have a result for default to apply.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	DefaultIf string `json:"defaultIf,omitempty"`

	// onNaN is zero, the default, or missing.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	OnNaN string `json:"onNaN,omitempty"`
}

// SeriesFilter is a regex that a series' name must match, or must not.
type SeriesFilter struct {
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Is string `json:"is,omitempty"`
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	IsNot string `json:"isNot,omitempty"`
}

// RuleResources maps labels to Kubernetes resources.
type RuleResources struct {
	// template gives the label of any resource, such as <<.Resource>>.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Template string `json:"template,omitempty"`

	// overrides maps single labels.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Overrides map[string]RuleResource `json:"overrides,omitempty"`

	// namespaced is accepted so that a rule can be copied from the rule file. It lifts no confinement.
	// +optional
	Namespaced *bool `json:"namespaced,omitempty"`
}

// RuleResource names a Kubernetes resource.
type RuleResource struct {
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Group string `json:"group,omitempty"`
	// +kubebuilder:validation:MaxLength=253
	Resource string `json:"resource"`
}

// RuleName renames a series.
type RuleName struct {
	// matches is a regex for the series' name.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Matches string `json:"matches,omitempty"`
	// as is the metric's name, in which ${1} is the regex's first group.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	As string `json:"as,omitempty"`
}

// MetricRuleStatus says what the rules give, and what is wrong with them.
type MetricRuleStatus struct {
	// observedGeneration is the generation that this status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions has Ready.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// metrics are the first 100 that are served.
	// +listType=atomic
	// +optional
	Metrics []ServedMetric `json:"metrics,omitempty"`

	// summary names the first few metrics, for kubectl get.
	// +optional
	Summary string `json:"summary,omitempty"`

	// findings are those of bellows check.
	// +listType=atomic
	// +optional
	Findings []RuleFinding `json:"findings,omitempty"`
}

// ServedMetric is a metric that a MetricRule gives.
type ServedMetric struct {
	// name is what an HPA or an Autoscaler calls the metric.
	Name string `json:"name"`
	// resource is what a custom metric describes, such as pods. An external metric has none.
	// +optional
	Resource string `json:"resource,omitempty"`
	// rule is the rule that gives it, such as rules[0].
	Rule string `json:"rule"`
	// query is the PromQL that is sent for it, here for an object named NAME and with no selector.
	// +optional
	Query string `json:"query,omitempty"`
}

// RuleFinding is a mistake, or a likely one.
type RuleFinding struct {
	// severity is error or warning.
	Severity string `json:"severity"`
	// rule is the rule's place in the spec, such as rules[0].
	// +optional
	Rule string `json:"rule,omitempty"`
	// cause says what is wrong.
	Cause string `json:"cause"`
	// fix says what to do.
	// +optional
	Fix string `json:"fix,omitempty"`
}
