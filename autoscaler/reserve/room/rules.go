package room

import (
	"math"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
)

// rule is one way to choose the room, and what it would have done over the history.
type rule struct {
	// margin is in units or, if the rule forecasts, in multiples of the uncertainty.
	margin    float64
	forecasts bool
	// waitedShare is of the new requests, and spare is the unit-minutes that no pod asked for.
	waitedShare, spare float64
}

func replayRules(history []forecast.Minute, s Settings) (rules []rule) {
	for units := 0.0; units < float64(s.MaxUnits); units = max(units+1, math.Round(units*1.1)) {
		rules = append(rules, rule{margin: units})
	}
	rules = append(rules, rule{margin: float64(s.MaxUnits)})
	// Both kinds are compared on the minutes that have a forecast.
	if first := slices.IndexFunc(history, func(m forecast.Minute) bool { return m.Uncertainty > 0 }); first >= 0 {
		history = history[first:]
		for margin := 0.0; margin < 12; margin = max(margin+0.1, margin*1.1) {
			rules = append(rules, rule{margin: margin, forecasts: true})
		}
	}
	for i := range rules {
		rules[i].replay(history, s)
	}
	return rules
}

// replay has a node serve from the whole minute after its time is up, and go as soon as it is not wanted.
func (r *rule) replay(history []forecast.Minute, s Settings) {
	lead := int((s.NodeTime+time.Minute-1)/time.Minute) + 1
	totals, ordered := make([]float64, 0, len(history)), make([]float64, 0, len(history))
	var added, waited float64
	for i, m := range history {
		if math.IsNaN(m.Load) {
			totals, ordered = totals[:0], ordered[:0]
			continue
		}
		if len(ordered) >= lead {
			rise := max(0, m.Load-history[i-1].Load)
			added += rise
			waited += min(rise, max(0, m.Load-slices.Min(ordered[len(ordered)-lead:])))
		}
		total := m.Load + r.margin
		if r.forecasts {
			total = m.Expected + r.margin*m.Uncertainty
		}
		totals = append(totals, total)
		kept := min(max(slices.Max(totals[max(0, len(totals)-KeptMinutes):]), m.Load), m.Load+float64(s.MaxUnits))
		ordered = append(ordered, math.Ceil(kept/s.NodeUnits)*s.NodeUnits)
		r.spare += kept - m.Load
	}
	r.waitedShare = waited / max(added, 1)
}

// cheapest returns the cheapest rule within an allowance. If none is, as under too low a maximum, it comes within a tenth of the best.
func cheapest(rules []rule, allowance float64, hasForecast bool) (best rule) {
	usable := slices.DeleteFunc(slices.Clone(rules), func(r rule) bool { return r.forecasts && !hasForecast })
	fewest := math.Inf(1)
	for _, r := range usable {
		fewest = min(fewest, r.waitedShare)
	}
	best.spare = math.Inf(1)
	for _, r := range usable {
		if r.waitedShare <= max(allowance, 1.1*fewest) && r.spare < best.spare {
			best = r
		}
	}
	return best
}
