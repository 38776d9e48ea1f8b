package scaledobject

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
)

// maxTriggers is as many metrics as an Autoscaler takes, less one that schedules may need.
const maxTriggers = 63

// conversion is one ScaledObject on its way.
type conversion struct {
	// period is how often KEDA reads the triggers.
	period time.Duration
	from   *ScaledObject
	to     v1alpha1.AutoscalerSpec
	notes  []Note
}

// Note is something that the Autoscaler lacks, or does differently.
type Note struct {
	Text string
	// ChangesScaling is true if the count can come out otherwise than under KEDA.
	ChangesScaling bool
}

func (c *conversion) note(format string, args ...any) {
	c.notes = append(c.notes, Note{Text: fmt.Sprintf(format, args...)})
}

func (c *conversion) differs(format string, args ...any) {
	c.notes = append(c.notes, Note{fmt.Sprintf(format, args...), true})
}

// Convert returns the Autoscaler's spec, and a note for each thing that it lacks or does differently.
// Every trigger's type must pass CanConvert, and there must be no scalingModifiers.
func Convert(from *ScaledObject) (*v1alpha1.AutoscalerSpec, []Note, error) {
	c := &conversion{from: from}
	if err := c.checkNumbers(); err != nil {
		return nil, nil, err
	}
	c.convertTarget()
	if err := c.convertTriggers(); err != nil {
		return nil, nil, err
	}
	if err := c.convertAnnotations(); err != nil {
		return nil, nil, err
	}
	c.convertZero()
	c.convertPolling()
	if err := c.convertFallback(); err != nil {
		return nil, nil, err
	}
	policy, err := decide.Compile(c.withoutQueries(), decide.DefaultPeriod)
	if err == nil {
		err = policy.LeftOutErr
	}
	if err != nil {
		return nil, nil, fmt.Errorf("as an Autoscaler it would not be valid: %w", err)
	}
	return &c.to, c.notes, nil
}

// withoutQueries is for checking the rest. Whether a query is allowed depends on the cluster's rule file.
func (c *conversion) withoutQueries() *v1alpha1.AutoscalerSpec {
	rest := c.to
	rest.Queries = nil
	return &rest
}

func (c *conversion) checkNumbers() error {
	switch s := &c.from.Spec; {
	case s.MinReplicaCount < 0 || s.MinReplicaCount > ptr.Deref(s.MaxReplicaCount, defaultMaxReplicas):
		return fmt.Errorf("spec.minReplicaCount must be from 0 to maxReplicaCount, which is %d unless it is set", defaultMaxReplicas)
	case ptr.Deref(s.PollingInterval, 1) < 1:
		return errors.New("spec.pollingInterval must be at least 1")
	case ptr.Deref(s.CooldownPeriod, 0) < 0:
		return errors.New("spec.cooldownPeriod must not be negative")
	case len(s.Triggers) > maxTriggers:
		return fmt.Errorf("it has %d triggers, and the limit is %d", len(s.Triggers), maxTriggers)
	}
	return nil
}

func (c *conversion) convertTarget() {
	s := &c.from.Spec
	c.to.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{
		APIVersion: cmp.Or(s.ScaleTargetRef.APIVersion, "apps/v1"), Kind: cmp.Or(s.ScaleTargetRef.Kind, "Deployment"), Name: s.ScaleTargetRef.Name,
	}
	c.to.MinReplicas, c.to.MaxReplicas = new(s.MinReplicaCount), ptr.Deref(s.MaxReplicaCount, defaultMaxReplicas)
	c.to.Behavior = s.Advanced.HPA.Behavior.DeepCopy()
	// KEDA ends any zero, also one below a minimum above 0.
	c.to.Zero = &v1alpha1.Zero{Wake: v1alpha1.WakeAlways}
	if s.ScaleTargetRef.EnvSourceContainerName != "" {
		c.note("spec.scaleTargetRef.envSourceContainerName is left out: Bellows reads nothing from a container's environment")
	}
	if s.Advanced.HPA.Name != "" {
		c.note("spec.advanced.horizontalPodAutoscalerConfig.name is left out: Bellows makes no HPA")
	}
	if s.Advanced.RestoreToOriginalReplicaCount {
		c.differs("spec.advanced.restoreToOriginalReplicaCount has no equal. " +
			"Set it to false before you delete the ScaledObject, or KEDA will then reset the count")
	}
}

func (c *conversion) keepAwake() { *c.to.MinReplicas = max(*c.to.MinReplicas, 1) }

func (c *conversion) convertZero() {
	s := &c.from.Spec
	if *c.to.MinReplicas == 0 && len(c.to.Queries) == 0 && len(c.to.Schedules) == 0 {
		c.keepAwake()
		c.note("minReplicas is 1, not 0: with only cpu and memory triggers, KEDA keeps one pod too")
	}
	if len(c.to.Metrics) == 0 || (*c.to.MinReplicas == 0 && len(c.to.Queries) == 0) {
		c.addIdleMetric()
	}
	if s.IdleReplicaCount != nil {
		c.differs("spec.idleReplicaCount has no equal, so the workload keeps %d pods while idle; set minReplicas to %d to let it go lower",
			*c.to.MinReplicas, *s.IdleReplicaCount)
	}
	cooldown := ptr.Deref(s.CooldownPeriod, defaultCooldownSeconds)
	if *c.to.MinReplicas == 0 || s.CooldownPeriod != nil {
		c.to.Zero.Cooldown = &metav1.Duration{Duration: time.Duration(cooldown) * time.Second}
	}
	if s.InitialCooldownPeriod != 0 {
		c.differs("spec.initialCooldownPeriod has no equal: a new Autoscaler waits for one cooldown, %ds, before it goes to zero", cooldown)
	}
}

// convertPolling keeps the faster of KEDA's two rates. pollingInterval only wakes a workload, unless the
// HPA too gets cached values.
func (c *conversion) convertPolling() {
	s := &c.from.Spec
	polling := time.Duration(ptr.Deref(s.PollingInterval, defaultPollingSeconds)) * time.Second
	cachesAny := slices.ContainsFunc(s.Triggers, func(t trigger) bool { return t.UseCachedMetrics })
	longest, why := hpaPeriod, "KEDA's HPA reads the triggers that often while there are pods"
	if !slices.ContainsFunc(s.Triggers, func(t trigger) bool { return !t.UseCachedMetrics }) {
		longest, why = time.Hour, "that is the longest"
	} else if polling > longest && cachesAny {
		c.note("useCachedMetrics has no equal for some triggers only: all are read every %s", longest)
	}
	c.period = min(polling, longest)
	// Whoever has not chosen a pace gets Bellows's own, which reacts sooner.
	if s.PollingInterval != nil || cachesAny {
		c.to.SyncPeriod = &metav1.Duration{Duration: c.period}
	}
	if s.PollingInterval != nil && polling > longest {
		c.note("spec.pollingInterval is %d, but syncPeriod is %s: %s", *s.PollingInterval, longest, why)
	}
}

func (c *conversion) convertFallback() error {
	f := c.from.Spec.Fallback
	if f == nil {
		return nil
	}
	if f.FailureThreshold < 0 || f.Replicas < 0 {
		return errors.New("spec.fallback: failureThreshold and replicas must not be negative")
	}
	const holds = "spec.fallback is left out: while a metric fails an Autoscaler holds its count"
	switch behavior := cmp.Or(f.Behavior, "static"); {
	case !slices.Contains([]string{"static", "currentReplicas", "currentReplicasIfHigher", "currentReplicasIfLower"}, behavior):
		return fmt.Errorf("spec.fallback.behavior %.40q is not static, currentReplicas, currentReplicasIfHigher or currentReplicasIfLower", behavior)
	case behavior == "currentReplicas", behavior == "currentReplicasIfHigher" && f.Replicas == 0:
		c.note("%s, which is what it asks for", holds)
		return nil
	case behavior == "currentReplicasIfLower", f.Replicas == 0:
		c.differs("%s, and does not scale down to %d as KEDA does", holds, f.Replicas)
		return nil
	case behavior == "static":
		c.differs("spec.fallback is a floor: while a metric fails the count rises to %d, but does not fall to it as under KEDA", f.Replicas)
	}
	const longest = 30 * 24 * time.Hour
	failures := min(time.Duration(f.FailureThreshold), longest/c.period)
	c.to.Fallback = &v1alpha1.Fallback{Replicas: f.Replicas, After: metav1.Duration{Duration: failures * c.period}}
	return nil
}
