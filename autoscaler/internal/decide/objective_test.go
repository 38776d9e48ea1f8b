package decide

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/internal/forecast"
)

const (
	onRequests = `{type: External, external: {metric: {name: requests}, target: {type: AverageValue, averageValue: "50"}}}`
	onJobs     = `{type: External, external: {metric: {name: jobs}, target: {type: AverageValue, averageValue: "1"}}}`
	onLatency  = `{type: External, external: {metric: {name: p99}, target: {type: Value, value: "1"}}}`
	onCores    = `{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: "50"}}}`
	halfOfOne  = `capacity: "100", maxUnserved: "0.5%"`
)

func compileObjective(t require.TestingT, metrics, objective, more string) (*Policy, error) {
	var spec v1alpha1.AutoscalerSpec
	text := "{maxReplicas: 100, metrics: [" + metrics + "], objective: {" + objective + "}, " + more + "}"
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &spec))
	return Compile(&spec, DefaultPeriod)
}

func TestBadObjectives(t *testing.T) {
	for _, c := range []struct{ metrics, objective, more, want string }{
		{onRequests, `capacity: "0", maxUnserved: "1%"`, "", "spec.objective.capacity"},
		{onRequests, `capacity: "-1", maxUnserved: "1%"`, "", "spec.objective.capacity"},
		{onRequests, `capacity: "1", maxUnserved: "0%"`, "", "spec.objective.maxUnserved"},
		{onRequests, `capacity: "1", maxUnserved: "50.1%"`, "", "spec.objective.maxUnserved"},
		{onRequests, `capacity: "1", maxUnserved: "0.5"`, "", "such as 0.5%"},
		{onRequests, halfOfOne + ", startup: 2h", "", "spec.objective.startup"},
		{onRequests, halfOfOne + ", timeZone: Mars/Olympus", "", "spec.objective.timeZone"},
		{onRequests, halfOfOne, "syncPeriod: 5m", "spec.syncPeriod"},
		{onLatency, halfOfOne, "", "no metric divides among pods"},
		{onLatency + "," + onJobs, halfOfOne + ", metric: p99", "", `must name one of the metrics that divide among pods: ["jobs"]`},
		{onRequests + "," + onJobs, halfOfOne, "", `["requests" "jobs"]`},
	} {
		_, err := compileObjective(t, c.metrics, c.objective, c.more)
		assert.ErrorContains(t, err, c.want)
	}
}

// forecasting is a stepper that has learned a steady load of 950, and follows its own decisions.
type forecasting struct {
	*Stepper
	now time.Time
}

func newForecasting(t require.TestingT, metrics, more string) *forecasting {
	policy, err := compileObjective(t, metrics, halfOfOne+", metric: "+map[bool]string{true: "cpu", false: "requests"}[metrics == onCores], more)
	require.NoError(t, err)
	now := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	f := &forecasting{NewStepper(policy, 10, false, now), now}
	f.Model().Seed(forecast.Past{Start: now.Add(-72 * time.Hour), Loads: slices.Repeat([]float64{950}, 72*60)})
	f.Model().Adopt(f.Model().FitJob(now).Run())
	return f
}

func (f *forecasting) hold(length time.Duration, readings ...Reading) (d Decision) {
	for end := f.now.Add(length); f.now.Before(end); f.now = f.now.Add(DefaultPeriod) {
		d = f.Decide(Observation{Replicas: f.replicas, Ready: f.replicas, Readings: readings}, f.now)
		if d.Desired != d.Current {
			f.Intend(&d, f.now)
			f.SeeCount(d.Desired, f.now)
		}
	}
	return d
}

func totalOf(load int64) Reading { return Reading{Value: load * 1000} }

func TestOnlyWrittenBehaviorBindsAForecast(t *testing.T) {
	free := newForecasting(t, onRequests, "")
	d := free.hold(6*time.Minute, totalOf(950))
	assert.Equal(t, "requests: (950 expected within 1m + 0 headroom) / 100 a pod = 9.50, so 10", free.policy.Cause(&d))
	assert.GreaterOrEqual(t, free.hold(2*time.Second, totalOf(5000)).Desired, int32(50))
	assert.EqualValues(t, 10, free.hold(2*time.Minute, totalOf(950)).Desired)

	bound := newForecasting(t, onRequests, `behavior: {scaleDown: {stabilizationWindowSeconds: 300},
  scaleUp: {policies: [{type: Pods, value: 5, periodSeconds: 60}]}}`)
	bound.hold(6*time.Minute, totalOf(950))
	assert.EqualValues(t, 15, bound.hold(2*time.Second, totalOf(5000)).Desired)
	assert.EqualValues(t, 15, bound.hold(4*time.Minute, totalOf(950)).Desired)
}

func TestAnotherMetricRaisesTheCountAndKeepsItsWindow(t *testing.T) {
	f := newForecasting(t, onRequests+","+onJobs, "")
	assert.EqualValues(t, 18, f.hold(time.Minute, totalOf(950), totalOf(18)).Desired)
	assert.EqualValues(t, 18, f.hold(4*time.Minute, totalOf(950), totalOf(1)).Desired)
	assert.EqualValues(t, 10, f.hold(2*time.Minute, totalOf(950), totalOf(1)).Desired)
}

func TestCPUAtItsLimitGetsTheOrdinaryTarget(t *testing.T) {
	f := newForecasting(t, onCores, "")
	assert.EqualValues(t, 10, f.hold(time.Minute, Reading{Pods: Tally{Counted: 10, Usage: 950_000}}).Desired)
	assert.EqualValues(t, 20, f.hold(2*time.Second, Reading{Pods: Tally{Counted: 10, Usage: 1000_000}}).Desired)
}

func TestPodsWithNoSampleAreNotTakenAsIdle(t *testing.T) {
	f := newForecasting(t, onCores, "")
	assert.EqualValues(t, 10, f.hold(10*time.Minute, Reading{Pods: Tally{Counted: 5, Missing: 5, Usage: 475_000}}).Desired)
}

func TestWithNoForecastThePresentLoadIsStillServed(t *testing.T) {
	policy, err := compileObjective(t, onRequests, `capacity: "25", maxUnserved: "1%"`, "")
	require.NoError(t, err)
	f := &forecasting{NewStepper(policy, 30, false, time.Unix(1e9, 0)), time.Unix(1e9, 0)}
	assert.EqualValues(t, 38, f.hold(time.Minute, totalOf(950)).Desired, "the target alone would ask for 19")
}

// BenchmarkDecideWithObjective is a whole decision, the model's step included.
func BenchmarkDecideWithObjective(b *testing.B) {
	f := newForecasting(b, onRequests, "")
	for b.Loop() {
		f.hold(DefaultPeriod, totalOf(900+f.now.Unix()/15%100))
	}
}

func TestTheSummaryClaimsNoMoreTimeThanWasWatched(t *testing.T) {
	assert.Contains(t, summarize(forecast.Tally{Minutes: 1.0 / 3}, false), "over 20s watched")
	assert.Contains(t, summarize(forecast.Tally{Minutes: 90}, false), "over 1h30m watched")
}
