package decide

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/latency"
)

func forBothCounters(t *testing.T, test func(t *testing.T, countsDropped bool)) {
	t.Run("only what is served is counted", func(t *testing.T) { test(t, false) })
	t.Run("timeouts are counted", func(t *testing.T) { test(t, true) })
}

func TestTheCapacityIsFoundFromAnyStart(t *testing.T) {
	forBothCounters(t, func(t *testing.T, countsDropped bool) {
		for _, pods := range []int{3, 14, 19, 90} {
			s := newService(t, pods, steadyAt(1500))
			s.countsDropped = countsDropped
			learning := s.run(8 * time.Hour)
			later := s.run(16 * time.Hour)
			assert.InEpsilon(t, trueCapacity, s.capacity(), 0.05, "from %d pods", pods)
			assert.Less(t, later.missShare(), 0.01, "from %d pods", pods)
			assert.Less(t, later.podMinutes/(16*60), 23.0, "from %d pods", pods)
			if pods >= 19 {
				assert.Less(t, learning.missShare(), 0.01, "from %d pods", pods)
			}
		}
	})
}

func TestALatencyObjectiveHoldsThroughAWeekWithItsForecast(t *testing.T) {
	s := newService(t, 30, daily(1500))
	s.run(3 * 24 * time.Hour)
	week := s.run(7 * 24 * time.Hour)
	assert.True(t, s.last.Forecast.IsActive())
	assert.Less(t, week.missShare(), 0.01)
	assert.Less(t, week.podMinutes/(7*24*60), 1.2*1500/trueCapacity)
	attained, err := strconv.ParseFloat(s.status().AttainedPercent, 64)
	require.NoError(t, err)
	assert.InDelta(t, 100*(1-week.missShare()), attained, 0.05)
}

func TestASurgeThatTheHistogramHidesIsServedAndBooked(t *testing.T) {
	forBothCounters(t, func(t *testing.T, countsDropped bool) {
		s := settled(t)
		s.countsDropped, s.load = countsDropped, steadyAt(4500)
		before := s.last.Forecast.Week.ActualUnserved
		surge := s.run(10 * time.Minute)
		assert.Less(t, s.run(10*time.Minute).missShare(), 0.01)
		assert.InEpsilon(t, surge.misses*scrapeEvery.Minutes(), s.last.Forecast.Week.ActualUnserved-before, 0.5)
		assert.Positive(t, s.status().DemandUnknownSeconds)
		assert.InEpsilon(t, trueCapacity, s.capacity(), 0.05)
	})
}

func TestAReleaseIsLearnedAgain(t *testing.T) {
	forBothCounters(t, func(t *testing.T, countsDropped bool) {
		for _, cost := range []float64{0.6, 1, 1.4, 3} {
			s := settled(t)
			s.countsDropped, s.cost, s.template = countsDropped, cost, "second"
			s.run(time.Minute)
			assert.Equal(t, latency.Earlier, s.last.Forecast.Latency.Basis)
			assert.Greater(t, s.pods(), int32(23), "it starts cautiously")
			s.run(15 * time.Minute)
			assert.Less(t, s.run(5*time.Minute).missShare(), 0.01, "at %g times the cost", cost)
			s.run(12 * time.Hour)
			assert.InEpsilon(t, trueCapacity/cost, s.capacity(), 0.07, "at %g times the cost", cost)
		}
	})
}

func TestPodsThatBecomeSlowerWithNoRolloutGetMore(t *testing.T) {
	forBothCounters(t, func(t *testing.T, countsDropped bool) {
		for _, cost := range []float64{1.25, 1.4, 2} {
			s := settled(t)
			s.countsDropped, s.cost = countsDropped, cost
			assert.Less(t, s.run(12*time.Hour).missShare(), 0.02, "at %g times the cost", cost)
			assert.InEpsilon(t, trueCapacity/cost, s.capacity(), 0.07, "at %g times the cost", cost)
			assert.Less(t, s.run(time.Hour).missShare(), 0.01, "at %g times the cost", cost)
		}
	})
}

func TestASlowDependencyGetsOneTrialAndTeachesNothing(t *testing.T) {
	for _, share := range []float64{0.05, 0.4, 1} {
		s := settled(t)
		usual, capacity := s.pods(), s.capacity()
		s.idleMisses = share
		trial := s.run(20 * time.Minute)
		assert.LessOrEqual(t, trial.most, 2*usual, "with %g slow", share)
		rest := s.run(3 * time.Hour)
		assert.Equal(t, map[latency.State]bool{latency.SlowDependency: true}, rest.states, "with %g slow", share)
		assert.LessOrEqual(t, rest.most, usual+2, "with %g slow", share)
		s.idleMisses = 0.002
		s.run(10 * time.Minute)
		assert.Equal(t, latency.OnTime, s.last.Forecast.Latency.State)
		assert.InEpsilon(t, capacity, s.capacity(), 0.03)
	}
}

func TestADependencyThatTurnsSlowRightAfterTheFirstCapacityGetsOneTrial(t *testing.T) {
	for _, share := range []float64{0.05, 0.15, 0.4, 1} {
		for _, wait := range []time.Duration{0, 15 * time.Second, time.Minute} {
			name := fmt.Sprintf("%g slow after %s", share, wait)
			s := newService(t, 3, steadyAt(4))
			for s.run(scrapeEvery); s.capacity() == 0; {
				s.run(scrapeEvery)
			}
			s.run(wait)
			capacity := s.capacity()
			s.idleMisses = share
			assert.LessOrEqual(t, s.run(time.Hour).most, int32(6), name)
			assert.Equal(t, latency.SlowDependency, s.last.Forecast.Latency.State, name)
			assert.GreaterOrEqual(t, s.capacity(), capacity, name)
		}
	}
}

func TestBriefSlownessThatEndsAsThePodsComeLeavesTheCapacity(t *testing.T) {
	s := settled(t)
	for minutes := range 12 {
		s.idleMisses = 1
		s.run(time.Duration(minutes+1) * 20 * time.Second)
		s.idleMisses = 0.002
		s.run(2 * time.Hour)
	}
	assert.InEpsilon(t, trueCapacity, s.capacity(), 0.07)
	assert.Less(t, s.pods(), int32(25))
}

func TestAnObjectiveThatNoCountMeetsIsNamedAndDoesNotReachTheMaximum(t *testing.T) {
	for _, share := range []float64{0.02, 0.3, 1} {
		for _, pods := range []int{2, 20, 60} {
			s := newService(t, pods, daily(40*float64(pods)))
			s.idleMisses = share
			name := fmt.Sprintf("%d pods with %g slow", pods, share)
			assert.Less(t, s.run(time.Hour).most, int32(mostPods), name)
			day := s.run(24 * time.Hour)
			assert.Equal(t, latency.Unattainable, s.last.Forecast.Latency.State, name)
			assert.Less(t, day.podMinutes/(24*60), 1.3*float64(pods), name)
			assert.Nil(t, s.status().Capacity, name)
		}
	}
}

func TestPodsThatTurnRequestsAwayAndAreNeverSlowAreNotScaledDownWithoutEnd(t *testing.T) {
	for name, load := range map[string]func(time.Duration) float64{"steady": steadyAt(1500), "daily": daily(1500)} {
		s := newService(t, 30, load)
		s.longestQueue, s.idleMisses = 0, 0
		assert.Less(t, s.run(5*24*time.Hour).missShare(), 0.01, name)
	}
}

func TestADryRunLearnsOnlyWhatHappens(t *testing.T) {
	s := newService(t, 30, daily(1200))
	s.isFixed = true
	s.run(3 * 24 * time.Hour)
	assert.InEpsilon(t, 1.5*1200/30, s.capacity(), 0.04)
	assert.Equal(t, latency.AtLeast, s.last.Forecast.Latency.Basis)
	assert.LessOrEqual(t, s.last.Forecast.Latency.Planned, s.capacity())
	assert.Contains(t, s.status().Summary, "by estimate")
}

func TestWhatWasLearnedOutlivesALeader(t *testing.T) {
	s := settled(t)
	before := s.status()
	s.changeLeader()
	assert.Zero(t, s.run(30*time.Minute).steps)
	after := s.status()
	assert.InEpsilon(t, before.Capacity.AsApproximateFloat64(), after.Capacity.AsApproximateFloat64(), 0.01)
	assert.Contains(t, after.CapacityReason, "measured")
	assert.Contains(t, after.Summary, "over 6h2")
}

func TestColdPodsDoNotLowerTheCapacity(t *testing.T) {
	s := newService(t, 10, daily(500))
	s.startup, s.coldFor = 2*time.Minute, 2*time.Minute
	s.run(2 * 24 * time.Hour)
	assert.InEpsilon(t, trueCapacity, s.capacity(), 0.07)
}

func TestFewPodsDoNotSwing(t *testing.T) {
	for _, load := range []float64{110, 210, 320, 410} {
		s := newService(t, 6, steadyAt(load))
		s.run(24 * time.Hour)
		days := s.run(4 * 24 * time.Hour)
		assert.Greater(t, float64(days.fewest), load/throughput, "at a load of %g", load)
		assert.LessOrEqual(t, days.most-days.fewest, int32(1), "at a load of %g", load)
	}
}

func TestSlowPodsAreNotMultipliedForAStepThatNeedsOneMore(t *testing.T) {
	s := newService(t, 4, steadyAt(310))
	s.startup, s.longestQueue = 6*time.Minute, 60
	s.run(6 * time.Hour)
	usual := s.pods()
	s.load = steadyAt(1.04 * throughput * float64(usual))
	assert.LessOrEqual(t, s.run(time.Hour).most, 2*usual+1)
	assert.Less(t, s.run(time.Hour).missShare(), 0.01)
}

// At 220 the two pods are saturated. A fourth then stays as headroom until there is a forecast.
func TestTwoSlowPodsThatNeedAThirdEndAsThree(t *testing.T) {
	for load, most := range map[float64]int32{190: 3, 220: 5} {
		s := newService(t, 2, steadyAt(150))
		s.startup, s.longestQueue = 6*time.Minute, 60
		s.run(6 * time.Hour)
		require.EqualValues(t, 2, s.pods())
		s.load = steadyAt(load)
		assert.LessOrEqual(t, s.run(72*time.Hour).most, most)
		assert.InDelta(t, 3, s.run(4*time.Hour).podMinutes/240, 0.2)
	}
}

func TestIdlePodsAreNotMultipliedWhenTheLoadComes(t *testing.T) {
	s := newService(t, 10, steadyAt(10))
	s.run(4 * time.Minute)
	s.load = steadyAt(500)
	assert.LessOrEqual(t, s.run(time.Hour).most, int32(40))
	assert.Less(t, s.pods(), int32(12))
}

func TestTooFewRequestsHoldTheCount(t *testing.T) {
	s := newService(t, 5, steadyAt(0.002))
	day := s.run(24 * time.Hour)
	assert.Equal(t, map[latency.State]bool{latency.TooFewRequests: true}, day.states)
	assert.Zero(t, day.steps)
}

func TestSlowPodsThatThenFinishNothingAreKept(t *testing.T) {
	s := settled(t)
	usual := s.pods()
	s.idleMisses = 1
	s.run(time.Minute)
	s.load = steadyAt(0)
	assert.GreaterOrEqual(t, s.run(25*time.Minute).fewest, usual)
	s.run(20 * time.Minute)
	assert.Equal(t, int32(1), s.pods())
}

func TestTheFirstRatesOfNewTrafficAreNotTakenForTheCapacity(t *testing.T) {
	s := newService(t, 10, func(at time.Duration) float64 { return 500 * min(1, at.Minutes()/3) })
	assert.LessOrEqual(t, s.run(10*time.Minute).most, int32(11))
}

func TestANewLeaderCancelsNoPodsWhileRequestsAreSlow(t *testing.T) {
	s := newService(t, 3, steadyAt(1500))
	s.startup = 10 * time.Minute
	s.run(5 * time.Minute)
	for s.pods() < 20 {
		s.readyAt = append(s.readyAt, s.now+s.startup)
	}
	s.changeLeader()
	assert.Equal(t, int32(20), s.run(9*time.Minute).fewest)
}
