package v1alpha1

// Query is PromQL that an Autoscaler carries itself. It reads only the series of the Autoscaler's
// namespace, and those that the rule file's tenants policy shares.
//
// +kubebuilder:validation:XValidation:rule="!has(self.defaultIf) || has(self.default)",message="defaultIf needs default"
type Query struct {
	// name is what an External metric of this Autoscaler calls the query.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// query is plain PromQL, not a template. Its rows are added up.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Query string `json:"query"`

	// backend names an entry of the rule file's backends; the default backend if unset.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Backend string `json:"backend,omitempty"`

	// default is the value while the query has no rows. If unset, the metric then fails.
	// +optional
	Default *float64 `json:"default,omitempty"`

	// defaultIf is PromQL that must have a result for default to apply, such as up{job="web"} == 1.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	DefaultIf string `json:"defaultIf,omitempty"`
}
