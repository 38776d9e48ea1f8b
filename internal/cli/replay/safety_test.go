package replay

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
)

func steady(load float64) func(time.Duration) float64 {
	return func(time.Duration) float64 { return load }
}

func doublingAt(when time.Duration) func(time.Duration) float64 {
	return func(at time.Duration) float64 {
		if at >= when {
			return 2000
		}
		return 1000
	}
}

// dailyWave goes from 1,000 at midnight to 3,000 at noon.
func dailyWave(at time.Duration) float64 { return 2000 - 1000*math.Cos(2*math.Pi*at.Hours()/24) }

func TestADoublingIsServedWhateverThePodsCeiling(t *testing.T) {
	for _, serves := range []float64{80, 85, 88, 90, 91, 93, 95, 97, 100, 150} {
		for _, metric := range []string{onCounter, onPods, onCores} {
			c := readmeExample(serves, 2*time.Hour, doublingAt(time.Hour))
			c.metric = metric
			name := fmt.Sprintf("pods that serve %g, on %.18s", serves, metric)
			o, plain := c.objective(t), c.plain(t)
			assert.LessOrEqual(t, o.UnservedShare, c.bound+2*plain.UnservedShare, name)
			steps := o.stepsBetween(time.Hour, time.Hour+90*time.Second)
			require.NotEmpty(t, steps, name)
			assert.GreaterOrEqual(t, slices.Max(steps), int32(22), name)
			assert.Equal(t, "Saturated", o.reasonAt(time.Hour+90*time.Second), name)
			assert.Equal(t, "Forecasting", o.reasonAt(time.Hour+10*time.Minute), name)
			assert.Less(t, o.ReplicaHours, 1.1*plain.ReplicaHours, name)
			assert.Positive(t, o.status.DemandUnknownSeconds, name)
			assert.Contains(t, o.status.Summary, "demand was unknown", name)
			assert.Positive(t, *o.status.BudgetSpentPercent, name)
		}
	}
}

// Pods that start within the rate's window come before the reading has caught up, and are full as soon as they do.
func TestADoublingIsNoticedWhenPodsStartQuickly(t *testing.T) {
	for _, window := range []time.Duration{time.Minute, 2 * time.Minute, 5 * time.Minute} {
		for _, startup := range []time.Duration{5 * time.Second, 15 * time.Second, 30 * time.Second} {
			for _, serves := range []float64{97, 100} {
				c := readmeExample(serves, 2*time.Hour, doublingAt(time.Hour))
				c.model.Startup, c.model.RateWindow = startup, window
				name := fmt.Sprintf("a window of %s, and pods that start in %s and serve %g", window, startup, serves)
				o, plain := c.objective(t), c.plain(t)
				assert.Less(t, o.UnservedShare, 1.5*plain.UnservedShare, name)
				assert.Equal(t, "Saturated", o.reasonAt(time.Hour+window), name)
				assert.InDelta(t, 0, math.Log2(o.reported()/o.UnservedShare), 1, name)
			}
		}
	}
}

func TestAReadingThatDipsCancelsNoPodsOnTheirWay(t *testing.T) {
	c := readmeExample(97, 2*time.Hour, doublingAt(time.Hour))
	c.model.Startup = 4 * time.Minute
	c.alter = func(at time.Duration, r *decide.Reading) {
		if at > time.Hour+2*time.Minute && at < time.Hour+3*time.Minute {
			r.Value = r.Value * 8 / 10
		}
	}
	steps := c.objective(t).stepsBetween(time.Hour, time.Hour+5*time.Minute)
	assert.True(t, slices.IsSorted(steps), steps)
	assert.EqualValues(t, 24, slices.Max(steps))
}

func TestThrottledPodsFollowADailyWave(t *testing.T) {
	for _, serves := range []float64{90, 98, 100} {
		c := readmeExample(serves, 3*day, dailyWave)
		c.metric = onCores
		o, plain := c.objective(t), c.plain(t)
		assert.Less(t, o.UnservedShare, c.bound/5, serves)
		assert.Less(t, o.ReplicaHours, 0.92*plain.ReplicaHours, serves)
		assert.Less(t, float64(o.ScaleEvents)/c.length.Hours(), 3.0, "steps an hour, at %g", serves)
	}
}

func TestADearerReleaseIsFollowed(t *testing.T) {
	for name, rollouts := range map[string][]time.Duration{"with a rollout": {8 * time.Hour}, "with none": nil} {
		for shape, demand := range map[string]func(time.Duration) float64{"steady": steady(2000), "wave": dailyWave} {
			c := readmeExample(100, day, demand)
			c.model.CapacityChanges, c.rollouts = []CapacityChange{{8 * time.Hour, 100 / 1.4}}, rollouts
			o := c.objective(t)
			assert.Less(t, o.UnservedShare, c.bound, name, shape)
			assert.NotEqual(t, "Forecasting", o.reasonAt(8*time.Hour+4*time.Minute), name, shape)
			assert.Positive(t, o.status.DemandUnknownSeconds, name, shape)
			require.NotNil(t, o.status.Ceiling, name, shape)
			assert.InDelta(t, 100/1.4, o.status.Ceiling.AsApproximateFloat64(), 2, name, shape)
		}
	}
}

// The target alone takes these to one pod, since each step down lowers the total.
func TestPodsThatServeAFractionOfTheirCapacityGetMore(t *testing.T) {
	for _, serves := range []float64{10, 25, 40} {
		overstated := readmeExample(serves, 12*time.Hour, dailyWave)
		slowed := readmeExample(100, 12*time.Hour, dailyWave)
		slowed.model.CapacityChanges = []CapacityChange{{3 * time.Hour, serves}}
		released := slowed
		released.rollouts = []time.Duration{3 * time.Hour}
		for name, c := range map[string]closedLoop{"from the start": overstated, "after a release": released, "with no rollout": slowed} {
			o := c.objective(t)
			assert.Less(t, o.UnservedShare, 0.02, "%g %s", serves, name)
			assert.Positive(t, o.status.DemandUnknownSeconds, "%g %s", serves, name)
		}
	}
}

func TestPodsThatSlowedWhileThereWasNoReadingGetMoreAtOnce(t *testing.T) {
	const gapStart, gapEnd = 3 * time.Hour, 3*time.Hour + 15*time.Minute
	for _, serves := range []float64{30, 60} {
		c := readmeExample(100, 5*time.Hour, dailyWave)
		c.model.CapacityChanges = []CapacityChange{{gapStart + time.Minute, serves}}
		c.alter = func(at time.Duration, r *decide.Reading) {
			if at >= gapStart && at < gapEnd {
				r.Err = errors.New("the backend is down")
			}
		}
		o := c.objective(t)
		before := slices.Concat([]int32{0}, o.stepsBetween(0, gapEnd))
		after := o.stepsBetween(gapEnd, gapEnd+5*time.Minute)
		require.NotEmpty(t, after, serves)
		assert.Greater(t, after[0], before[len(before)-1], serves)
	}
}

func TestIdlePodsAreNotMultipliedOnADayWithNoLoad(t *testing.T) {
	onOwnCores := strings.Replace(onPods, "requests", "cpu_usage", 1)
	for metric, idleUse := range map[string]int64{onCores: 30, onOwnCores: 30, onPods: 2} {
		c := readmeExample(100, 12*time.Hour, dailyWave)
		c.metric, c.rollouts = metric, []time.Duration{3 * time.Hour}
		c.alter = func(at time.Duration, r *decide.Reading) {
			if at > 3*time.Hour {
				r.Pods.Usage = 1000 * idleUse * int64(r.Pods.Counted)
			}
		}
		steps := c.objective(t).stepsBetween(4*time.Hour, 12*time.Hour)
		assert.Less(t, slices.Max(append(steps, 0)), int32(30), "%s; a usual day needs 30", metric)
	}
}

func TestARolloutReturnsToTheTargetAndLeavesItInBoundedSteps(t *testing.T) {
	c := readmeExample(100, 2*time.Hour, steady(2000))
	c.target, c.rollouts = 50, []time.Duration{time.Hour}
	o := c.objective(t)
	assert.Equal(t, "NewTemplate", o.reasonAt(time.Hour+5*time.Minute))
	steps := o.stepsBetween(time.Hour, time.Hour+20*time.Minute)
	require.Greater(t, len(steps), 3)
	assert.EqualValues(t, 40, steps[0])
	for i, count := range steps[1:] {
		assert.Greater(t, float64(count), 0.79*float64(steps[i]), steps)
	}
	assert.Less(t, slices.Min(steps), int32(25))
}

func TestAFallFarBelowTheForecastWaitsOutTheWindow(t *testing.T) {
	for name, change := range map[string]func(*closedLoop){
		"half of the series go missing": func(c *closedLoop) {
			c.alter = func(at time.Duration, r *decide.Reading) {
				if at > time.Hour && at < time.Hour+3*time.Minute {
					r.Value /= 2
				}
			}
		},
		"all go missing under a long rate": func(c *closedLoop) {
			c.model.RateWindow, c.model.ScrapeGaps = 5*time.Minute, []ScrapeGap{{time.Hour, 3 * time.Minute}}
		},
		"and for longer than it": func(c *closedLoop) {
			c.model.RateWindow, c.model.ScrapeGaps = 5*time.Minute, []ScrapeGap{{time.Hour + 20*time.Second, 10 * time.Minute}}
		},
	} {
		c := readmeExample(100, 2*time.Hour, steady(2000))
		change(&c)
		o := c.objective(t)
		before := o.stepsBetween(0, time.Hour)
		for _, count := range o.stepsBetween(time.Hour, time.Hour+25*time.Minute) {
			assert.GreaterOrEqual(t, count, before[len(before)-1], name)
		}
		assert.Zero(t, o.UnservedShare, name)
	}
}

func TestALastingFallIsFollowed(t *testing.T) {
	c := readmeExample(100, 2*time.Hour, func(at time.Duration) float64 { return 3000 - doublingAt(time.Hour)(at) })
	o := c.objective(t)
	assert.Empty(t, o.stepsBetween(time.Hour, time.Hour+5*time.Minute))
	assert.Less(t, slices.Min(o.stepsBetween(time.Hour, time.Hour+10*time.Minute)), int32(15))
}

func TestANewLeaderMakesNoStep(t *testing.T) {
	for load := 900.0; load < 3000; load += 137 {
		c := readmeExample(100, 2*time.Hour, steady(load))
		c.leaders = []leaderChange{{time.Hour, 8 * time.Minute}, {time.Hour + time.Minute, 8 * time.Minute}}
		o := c.objective(t)
		assert.Equal(t, "LoadingHistory", o.reasonAt(time.Hour+5*time.Minute))
		assert.Empty(t, o.stepsBetween(time.Hour, 2*time.Hour), load)
		assert.Less(t, float64(o.steps[len(o.steps)-1].replicas), 0.95*load/70)
	}
}

func TestANewLeaderMeetsASurgeBeforeItHasItsHistory(t *testing.T) {
	c := readmeExample(97, 2*time.Hour, doublingAt(time.Hour+time.Minute))
	c.leaders = []leaderChange{{time.Hour, 30 * time.Minute}}
	assert.LessOrEqual(t, c.objective(t).UnservedShare, c.bound+2*c.plain(t).UnservedShare)
}

func TestAReadingThatCannotBeALoadChangesNothing(t *testing.T) {
	with := func(change func(*decide.Reading)) *loopRun {
		c := readmeExample(100, 4*time.Hour, dailyWave)
		c.alter = func(at time.Duration, r *decide.Reading) {
			if at > time.Hour && at < time.Hour+3*time.Minute {
				change(r)
			}
		}
		return c.objective(t)
	}
	absent := with(func(r *decide.Reading) { r.Err = errors.New("no value") })
	// The adapter gives 1e12 for 1e300, and another provider may give the most that a Quantity holds.
	for _, value := range []int64{-5000, 1e12 * 1000, math.MaxInt64} {
		o := with(func(r *decide.Reading) { r.Value = value })
		assert.Equal(t, absent.steps, o.steps, value)
		assert.Equal(t, absent.status, o.status, value)
	}
	// A rule gives 0 for NaN, unless it says onNaN: missing.
	zero := with(func(r *decide.Reading) { r.Value = 0 })
	assert.Equal(t, absent.stepper.Model().Known(), zero.stepper.Model().Known())
	assert.InEpsilon(t, absent.ReplicaHours, zero.ReplicaHours, 0.01)
	assert.Zero(t, zero.UnservedShare)
}

// On the way down from a low target, each step gives pods more than they have ever served, and may start a trial.
func TestATrialThatFindsNothingHoldsTheCountOnlyForSomeHours(t *testing.T) {
	for hour := 0; hour < 24; hour += 2 {
		c := readmeExample(100, day, func(at time.Duration) float64 {
			at += time.Duration(hour) * time.Hour
			return dailyWave(at) / 5 * (1 + 0.03*math.Sin(at.Minutes()/17) + 0.02*math.Sin(at.Minutes()/5.3))
		})
		c.target = 40
		o := c.objective(t)
		assert.Zero(t, o.UnservedShare, "from %d o'clock", hour)
		assert.Less(t, o.ReplicaHours/24, 6.0, "from %d o'clock; the load fills 4 pods on average, and the target runs 10", hour)
	}
}
