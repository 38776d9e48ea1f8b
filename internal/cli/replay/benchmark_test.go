package replay

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func weekOfLoad(b *testing.B) *Trace {
	const samplesADay = 24 * 60 * 4
	return traceOf(b, 15*time.Second, waves(7*samplesADay, samplesADay)...)
}

// BenchmarkDecisions replays a week at 2 s and skips no decision.
func BenchmarkDecisions(b *testing.B) {
	for name, metric := range map[string]string{"external": external, "cpu": cpu} {
		b.Run(name, func(b *testing.B) {
			model := usual
			model.Request = 20
			s, trace, decisions := scenarioOf(b, metric, "behavior: {}", model), weekOfLoad(b), 0
			policy, err := s.compile(&s.autoscaler.Spec, 0)
			require.NoError(b, err)
			for b.Loop() {
				r := s.newReplay(policy, trace, nil)
				r.everyTick = true
				_, err := r.run(b.Context())
				require.NoError(b, err)
				decisions += int(trace.duration() / policy.Period)
			}
			b.ReportMetric(float64(decisions)/b.Elapsed().Seconds(), "decisions/s")
		})
	}
}

// BenchmarkSimulateWeek includes both references, the timeline and the charts.
func BenchmarkSimulateWeek(b *testing.B) {
	s, trace := scenarioOf(b, external, "", usual), weekOfLoad(b)
	for b.Loop() {
		_, err := s.Run(b.Context(), trace)
		require.NoError(b, err)
	}
}

func BenchmarkTuneWeek(b *testing.B) {
	s, trace := scenarioOf(b, external, "", usual), weekOfLoad(b)
	for b.Loop() {
		_, err := s.Tune(b.Context(), trace, Goal{FitShare: 0.7, MaxUnserved: new(0.001)})
		require.NoError(b, err)
	}
}

func TestMemoryDoesNotFollowDecisions(t *testing.T) {
	s := scenarioOf(t, external, "", usual)
	// Three rows, and nearly four million ticks.
	trace := traceOf(t, 30*day, 10, 50, 20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run(t, s, trace)
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}
