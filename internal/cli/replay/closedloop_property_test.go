package replay

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/errgroup"
)

// kind sorts the scenarios by what their metric can tell the loop.
type kind string

const (
	// observable is everything else.
	observable kind = "observable"
	// blind is a metric that counts what pods turn away, with pods that serve less than their stated capacity. Its
	// readings are the very same as with pods that serve it all, so no rule can tell the two apart.
	blind kind = "blind"
	// unannounced is pods that become slower with no rollout. That reads as a fall of the load until a trial finds it out.
	unannounced kind = "unannounced"
)

func (c *closedLoop) kind() kind {
	last, _ := c.model.capacityAt(c.length)
	switch {
	case c.model.Shows == ShowsDemand && c.metric != onCores && min(last, c.model.Capacity) < statedCapacity:
		return blind
	case len(c.model.CapacityChanges) > len(c.rollouts) && last < min(c.model.Capacity, statedCapacity):
		return unannounced
	}
	return observable
}

// verdict is how one scenario's objective did.
type verdict struct {
	kind kind
	// excess is the demand left unserved beyond twice the plain target's, in days of the objective's budget.
	excess float64
	// unknownShare is how much of the time status marks as unknown.
	unknownShare float64
	// hasIdleTarget is true if the target is under half of the stated capacity.
	hasIdleTarget bool
}

// allowedExcess is in days of budget.
func (v verdict) allowedExcess() float64 {
	switch {
	case v.kind == blind:
		return math.Inf(1)
	case v.kind == unannounced:
		return 21
	// Surges that come with no warning cost an objective more than a target that keeps over half of each pod idle.
	case v.hasIdleTarget:
		return 14
	}
	return 7
}

func judge(t *testing.T, seed int) verdict {
	c := randomLoop(uint64(seed))
	o, plain := c.objective(t), c.plain(t)
	v := verdict{
		kind: c.kind(), excess: (o.UnservedShare - 2*plain.UnservedShare) / c.bound,
		unknownShare: float64(o.status.DemandUnknownSeconds) / c.length.Seconds(), hasIdleTarget: 2*c.target < statedCapacity,
	}
	if v.kind == blind {
		assert.Contains(t, o.status.Summary, "if a pod serves", "seed %d: status names what it rests on", seed)
		return v
	}
	if v.unknownShare == 0 {
		// A rate averages out a burst of seconds, so a hundredth of the budget can go unseen.
		reported, truth := max(o.reported(), c.bound/100), max(o.watchedUnserved, c.bound/100)
		assert.LessOrEqual(t, math.Abs(math.Log2(reported/truth)), 1.0, "seed %d: status says %g, and the truth is %g", seed, reported, truth)
	}
	return v
}

// A scenario packs a bad week's trouble into one day. The bound is a share of a week's demand, so that day may spend seven days' budget.
func TestAnObjectiveIsNeverMuchWorseThanItsTarget(t *testing.T) {
	verdicts := make([]verdict, 600)
	if testing.Short() {
		verdicts = verdicts[:200]
	}
	var workers errgroup.Group
	workers.SetLimit(4)
	for seed := range verdicts {
		workers.Go(func() error {
			verdicts[seed] = judge(t, seed)
			return nil
		})
	}
	assert.NoError(t, workers.Wait())

	for _, k := range []kind{observable, unannounced, blind} {
		var all, overDay, overWeek int
		var worst, unknown float64
		for seed, v := range verdicts {
			if v.kind != k {
				continue
			}
			all, worst, unknown = all+1, max(worst, v.excess), unknown+v.unknownShare
			if v.excess > 1 {
				overDay++
			}
			if v.excess > 7 {
				overWeek++
			}
			assert.LessOrEqual(t, v.excess, v.allowedExcess(), "seed %d", seed)
		}
		figures := fmt.Sprintf("%s: of %d, %d passed a day's budget and %d a week's; the worst spent %.1f days'; %.1f%% of the time was unknown",
			k, all, overDay, overWeek, worst, 100*unknown/float64(all))
		t.Log(figures)
		assert.Less(t, unknown/float64(all), 0.05, "to call everything unknown says nothing; %s", figures)
		switch k {
		case observable:
			assert.LessOrEqual(t, overDay, all/25, figures)
		case unannounced:
			assert.LessOrEqual(t, overWeek, all/25, figures)
		}
	}
}
