package room

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
)

var (
	start = time.Date(2027, 1, 11, 0, 0, 0, 0, time.UTC)
	usual = Settings{MaxWaiting: 0.05, MaxUnits: 100, NodeTime: 3 * time.Minute, NodeUnits: 1}
)

func at(minute int) time.Time { return start.Add(time.Duration(minute) * time.Minute) }

// seeded has seen the week before minute 0.
func seeded(requested func(minute int) float64) *Planner {
	past := forecast.Past{Start: at(-7 * 1440)}
	for minute := -7 * 1440; minute < 0; minute++ {
		past.Loads = append(past.Loads, requested(minute))
	}
	p := NewPlanner()
	p.Seed(past)
	return p
}

func morningRush(minute int) float64 {
	sinceEight := float64((minute+7*1440)%1440 - 8*60)
	return 50 + math.Round(min(max(5*sinceEight, 0), 200, max(2000-5*sinceEight, 0)))
}

func TestRoomComesBeforeADailyRiseAndGoesAfterIt(t *testing.T) {
	p := seeded(morningRush)
	var ordered []float64
	var added, waited, kept float64
	for minute := range 1440 {
		requested := morningRush(minute)
		if minute >= 4 {
			rise := max(0, requested-morningRush(minute-1))
			added, waited = added+rise, waited+min(rise, max(0, requested-ordered[minute-4]))
		}
		units := float64(p.Step(at(minute), Reading{Requested: requested}, usual).Units)
		ordered, kept = append(ordered, requested+units), kept+units
	}
	assert.LessOrEqual(t, waited/added, usual.MaxWaiting)
	assert.Less(t, kept/1440, 10.0, "a fixed reserve would need 20")
}

func TestRoomStaysForTenMinutesAfterPodsHaveGone(t *testing.T) {
	p := seeded(func(int) float64 { return 50 })
	assert.Zero(t, p.Step(at(0), Reading{Requested: 50}, usual).Units)
	assert.EqualValues(t, 20, p.Step(at(1), Reading{Requested: 30}, usual).Units)
	for minute := 2; minute <= 2*KeptMinutes; minute++ {
		assert.Equal(t, minute < KeptMinutes, p.Step(at(minute), Reading{Requested: 30}, usual).Units == 20, minute)
	}
}

func TestTheMaximumHoldsAndIsSaidToBeTooLow(t *testing.T) {
	low := usual
	low.MaxUnits = 3
	plan := seeded(morningRush).Step(at(0), Reading{Requested: 50}, low)
	assert.True(t, plan.IsShort, "the rush needs more, though this minute does not")
	plan = seeded(func(int) float64 { return 50 }).Step(at(0), Reading{Requested: 50, Announced: 1e12}, low)
	assert.EqualValues(t, 3, plan.Units)
	assert.True(t, plan.IsShort)
}

func TestAnEventIsAddedAndNotLearned(t *testing.T) {
	sale := event.List{{Start: at(-600), End: at(-500)}}
	p := seeded(func(minute int) float64 {
		if sale.Covers(at(minute)) {
			return 150
		}
		return 50
	})
	assert.EqualValues(t, 12, p.Step(at(0), Reading{Requested: 50, Announced: 12, Events: sale}, usual).Units)
}

func TestMoreIsKeptOncePodsHaveWaited(t *testing.T) {
	unitsAfter := func(waited float64) int32 {
		random := rand.New(rand.NewPCG(1, 1))
		p := seeded(func(int) float64 { return math.Round(100 + 10*random.NormFloat64()) })
		return p.Step(at(0), Reading{Requested: 100, NewPods: 1000, WaitedPods: waited}, usual).Units
	}
	assert.Greater(t, unitsAfter(200), unitsAfter(10))
}

func TestANewPoolKeepsATenth(t *testing.T) {
	plan := NewPlanner().Step(at(0), Reading{Requested: 45}, usual)
	assert.Equal(t, TooLittleHistory, plan.Basis)
	assert.EqualValues(t, 5, plan.Units)
}
