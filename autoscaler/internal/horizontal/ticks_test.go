package horizontal

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/bellows-k8s/bellows/autoscaler/internal/decide"
	"github.com/bellows-k8s/bellows/internal/tick"
)

func TestTicksFallOnMultiplesOfThePeriod(t *testing.T) {
	ticks := ticks{period: 2 * time.Second}
	at := func(milliseconds int64) time.Time { return time.UnixMilli(1_000_000 + milliseconds) }

	assert.Equal(t, tick.Tick{Time: at(500), Period: 1500 * time.Millisecond}, ticks.begin(at(500), true),
		"a new spec is decided on answers no older than it")
	assert.Equal(t, time.Second, ticks.scheduleNext(at(3000)), "a missed tick is not made up for")
	assert.Equal(t, tick.Tick{Time: at(4000), Period: 2 * time.Second}, ticks.begin(at(4100), false))
	assert.Equal(t, at(6000), ticks.begin(at(5999), false).Time, "a timer may be a little early by the wall clock")
	assert.Equal(t, 2001*time.Millisecond, ticks.scheduleNext(at(5999)))
}

func TestPeriodStretchesOnlyForMetricsThatStaySlow(t *testing.T) {
	const base = 2 * time.Second
	var ticks ticks
	for _, step := range []struct{ wait, period time.Duration }{
		{10 * time.Millisecond, base}, {3 * time.Second, base}, {2500 * time.Millisecond, 6 * time.Second},
		{time.Minute, 6 * time.Second}, {time.Minute, 14 * time.Second},
	} {
		ticks.noteWait(step.wait)
		ticks.setPeriod(&decide.Policy{Period: base})
		assert.Equal(t, step.period, ticks.period, "after a wait of %s", step.wait)
	}
	ticks.setPeriod(&decide.Policy{Period: time.Second, PeriodIsFixed: true})
	assert.Equal(t, time.Second, ticks.period)

	ticks.noteWait(time.Millisecond)
	ticks.setPeriod(&decide.Policy{Period: base})
	assert.Equal(t, base, ticks.period)
}
