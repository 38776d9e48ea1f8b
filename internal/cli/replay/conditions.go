package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
)

// Shows is what a metric counts while demand is above the pods' capacity.
type Shows string

// What a metric can show.
const (
	// ShowsServed is a counter in the pods, or their CPU.
	ShowsServed Shows = "served"
	// ShowsDemand is a counter ahead of the pods, which includes what they turn away.
	ShowsDemand Shows = "demand"
)

// CapacityChange is a time from which a pod serves another amount, as after a release that makes requests dearer.
type CapacityChange struct {
	// At counts from the trace's first sample.
	At       time.Duration
	Capacity float64
}

// ScrapeGap is a time in which the load goes on and no scrape succeeds.
type ScrapeGap struct {
	// From counts from the trace's first sample.
	From, Length time.Duration
}

func (g ScrapeGap) covers(at time.Duration) bool { return g.From <= at && at-g.From < g.Length }

func isAmount(amount float64) bool { return amount >= 0.001 && amount <= maxDemand }

// checkConditions also puts the changes in order.
func (m *Model) checkConditions() error {
	if !slices.Contains([]Shows{"", ShowsServed, ShowsDemand}, m.Shows) {
		return fmt.Errorf("a metric shows %s or %s, not %q", ShowsServed, ShowsDemand, m.Shows)
	}
	if slices.ContainsFunc(m.CapacityChanges, func(c CapacityChange) bool { return c.At < 0 || !isAmount(c.Capacity) }) {
		return fmt.Errorf("a change of capacity needs a time that is not negative, and an amount from 0.001 to %g", maxDemand)
	}
	if slices.ContainsFunc(m.ScrapeGaps, func(g ScrapeGap) bool { return g.From < 0 || g.Length <= 0 }) {
		return errors.New("a gap in the scrapes needs a start that is not negative, and a length above 0")
	}
	m.CapacityChanges = slices.SortedStableFunc(slices.Values(m.CapacityChanges), func(a, b CapacityChange) int { return cmp.Compare(a.At, b.At) })
	return nil
}

// chooseShows assumes the worse case wherever the metric could be of that kind.
func (s *Scenario) chooseShows(policy *decide.Policy) {
	switch {
	case s.metric.IsResource():
		s.model.Shows = ShowsServed
	case s.model.Shows != "":
	// What wakes a workload from zero, or waits for it, is not counted by its pods.
	case (policy.Min == 0 && !s.needsPods()) || s.isBacklog():
		s.model.Shows = ShowsDemand
	default:
		s.model.Shows = ShowsServed
	}
}

// capacityAt returns what one pod serves at a time, and when that next changes.
func (m *Model) capacityAt(at time.Duration) (capacity float64, until time.Duration) {
	capacity, until = m.Capacity, maxSpan+day
	for _, change := range m.CapacityChanges {
		if change.At > at {
			return capacity, change.At
		}
		capacity = change.Capacity
	}
	return capacity, until
}
