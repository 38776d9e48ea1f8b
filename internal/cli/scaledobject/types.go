// Package scaledobject turns the spec of a KEDA ScaledObject into an Autoscaler's, and says where the two differ.
//
// Defaults and meanings are those of KEDA 2.20.
package scaledobject

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The names under which the API server knows a ScaledObject.
const (
	Group = "keda.sh"
	Kind  = "ScaledObject"
)

// KEDA's defaults.
const (
	defaultMaxReplicas     = 100
	defaultPollingSeconds  = 30
	defaultCooldownSeconds = 300
	// hpaPeriod is how often the HPA that KEDA makes reads the triggers, whatever pollingInterval says.
	hpaPeriod = 15 * time.Second
)

// ScaledObject is what a manifest of that kind may hold.
type ScaledObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec spec `json:"spec"`
}

type spec struct {
	ScaleTargetRef struct {
		Name                   string `json:"name"`
		APIVersion             string `json:"apiVersion"`
		Kind                   string `json:"kind"`
		EnvSourceContainerName string `json:"envSourceContainerName"`
	} `json:"scaleTargetRef"`

	PollingInterval       *int32 `json:"pollingInterval"`
	InitialCooldownPeriod int32  `json:"initialCooldownPeriod"`
	CooldownPeriod        *int32 `json:"cooldownPeriod"`
	IdleReplicaCount      *int32 `json:"idleReplicaCount"`
	MinReplicaCount       int32  `json:"minReplicaCount"`
	MaxReplicaCount       *int32 `json:"maxReplicaCount"`

	Advanced advanced  `json:"advanced"`
	Triggers []trigger `json:"triggers"`
	Fallback *fallback `json:"fallback"`
}

type advanced struct {
	HPA struct {
		Name     string                                         `json:"name"`
		Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior"`
	} `json:"horizontalPodAutoscalerConfig"`
	RestoreToOriginalReplicaCount bool               `json:"restoreToOriginalReplicaCount"`
	ScalingModifiers              map[string]setting `json:"scalingModifiers"`
}

type fallback struct {
	FailureThreshold int32  `json:"failureThreshold"`
	Replicas         int32  `json:"replicas"`
	Behavior         string `json:"behavior"`
}

type trigger struct {
	Type              string                         `json:"type"`
	Name              string                         `json:"name"`
	MetricType        autoscalingv2.MetricTargetType `json:"metricType"`
	UseCachedMetrics  bool                           `json:"useCachedMetrics"`
	Metadata          map[string]setting             `json:"metadata"`
	AuthenticationRef *struct {
		Name string `json:"name"`
		Kind string `json:"kind"`
	} `json:"authenticationRef"`
}

// setting is a value of a trigger's metadata. KEDA takes only text there, but people leave the quotes off numbers.
type setting string

// UnmarshalJSON implements json.Unmarshaler.
func (s *setting) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '{', '[':
		return errors.New("a trigger's metadata holds a mapping or a list where KEDA takes text; put text that starts with { or [ in quotes")
	case '"', 'n':
		return json.Unmarshal(data, (*string)(s))
	}
	*s = setting(data)
	return nil
}

// IsConvertible reports whether Convert can take it.
func (s *ScaledObject) IsConvertible() bool {
	isForeign := func(t trigger) bool { return !CanConvert(t.Type) }
	return len(s.Spec.Triggers) > 0 && len(s.Spec.Advanced.ScalingModifiers) == 0 && !slices.ContainsFunc(s.Spec.Triggers, isForeign)
}
