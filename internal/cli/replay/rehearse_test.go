package replay

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

var kindsOfScaling = map[string]string{
	"target":   "metrics: [" + fmt.Sprintf(onCounter, 70) + "]",
	"capacity": "metrics: [" + fmt.Sprintf(onCounter, 70) + `], objective: {capacity: "100", maxUnserved: 0.1%}`,
	"latency":  `objective: {latency: {histogram: took_seconds, under: 250ms, share: "99%"}}`,
	"queue":    `objective: {queue: {backlog: lag, arrivals: offset, under: 60s, share: "99%"}}`,
}

// slowToStart has pods that serve 100, and take three minutes to start.
func slowToStart(t *testing.T, spec string, scoreFrom time.Duration) *Scenario {
	var a v1alpha1.Autoscaler
	require.NoError(t, yaml.UnmarshalStrict([]byte("{syncPeriod: 15s, "+spec+"}"), &a.Spec))
	s, err := NewScenario(&a, Model{Capacity: 100, Startup: 3 * time.Minute, ScrapeInterval: 15 * time.Second, RateWindow: time.Minute, ScoreFrom: scoreFrom})
	require.NoError(t, err)
	return s
}

// tripledWave has three times the load on one day, or on none.
func tripledWave(t *testing.T, days, tripled int) *Trace {
	loads := make([]float64, days*24*60)
	for i := range loads {
		loads[i] = 2000 + 1000*math.Sin(2*math.Pi*float64(i)/(24*60))
		if i/(24*60) == tripled {
			loads[i] *= 3
		}
	}
	return traceOf(t, time.Minute, loads...)
}

func TestPodsThatSaturateAreReadyForAnEventOnlyIfItIsAnnounced(t *testing.T) {
	for name, spec := range kindsOfScaling {
		s, sale := slowToStart(t, "maxReplicas: 50, "+spec, 0), dayAt(3)
		sale.End, sale.MaxReplicas = sale.Start.Add(time.Hour), 300
		told, err := s.rehearse(t.Context(), tripledWave(t, 4, -1), sale, true)
		require.NoError(t, err)
		assert.GreaterOrEqual(t, told.ReadyAtStart, int32(3*2000/100), name)
		assert.Less(t, told.Pods, int32(2*3*2300/100), name)
		assert.Less(t, told.UnservedShare, 0.005, name)

		untold, err := s.rehearse(t.Context(), tripledWave(t, 4, -1), sale, false)
		require.NoError(t, err)
		assert.Greater(t, untold.Pods, untold.MaxReplicas, name)
		assert.Greater(t, untold.UnservedShare, 0.1, name)
	}
}

func TestADayThatIsForgottenCostsNothingAfterwards(t *testing.T) {
	forgotten := fmt.Sprintf(", events: [{name: sale, start: %q, end: %q}]", monday.Add(3*day).Format(time.RFC3339), monday.Add(4*day).Format(time.RFC3339))
	hoursAfter := func(events string, tripled int) float64 {
		s := slowToStart(t, "maxReplicas: 200, "+kindsOfScaling["capacity"]+events, 4*day+time.Hour)
		result, err := s.Replay(t.Context(), tripledWave(t, 8, tripled))
		require.NoError(t, err)
		return result.ReplicaHours
	}
	usual := hoursAfter("", -1)
	assert.Greater(t, hoursAfter("", 3), 1.1*usual)
	assert.Less(t, hoursAfter(forgotten, 3), 1.01*usual)
}

func TestAnEventTakesItsPodsThoughTheTargetIsAlmostTheCapacity(t *testing.T) {
	for source, isServed := range map[CapacitySource]bool{CapacityEstimate: true, CapacityGiven: false} {
		s := slowToStart(t, "maxReplicas: 200, metrics: ["+fmt.Sprintf(onCounter, 97)+"]", 0)
		s.capacitySource = source
		r, err := s.rehearse(t.Context(), tripledWave(t, 3, -1), dayAt(3), false)
		require.NoError(t, err)
		assert.InDelta(t, 90, r.Pods, 10, source)
		assert.Equal(t, isServed, r.UnservedShare < 0.05, source)
	}
}

func TestAPodsRequestsAreThoseOfItsRunningContainers(t *testing.T) {
	cpu := func(amount string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
	}
	cores, gib := RequestsOf(&corev1.PodSpec{
		Containers: []corev1.Container{
			{Name: "app", Resources: corev1.ResourceRequirements{Requests: cpu("1")}},
			{Name: "only-limited", Resources: corev1.ResourceRequirements{Limits: cpu("500m")}},
			{Name: "bare"},
		},
		InitContainers: []corev1.Container{{Name: "setup", Resources: corev1.ResourceRequirements{Requests: cpu("8")}}},
	})
	assert.Equal(t, 1.5, cores)
	assert.Zero(t, gib)
}
