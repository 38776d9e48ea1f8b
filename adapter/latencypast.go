package adapter

import (
	"context"
	"time"

	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/kube"
	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/internal/promql/histogram"
)

const (
	// A history has a step each minute, and a shorter window would skip the requests between two.
	shortestPastWindow = time.Minute
	// firstLookBack is longer than any window of a survey.
	firstLookBack = 10 * time.Minute
	// The scrape interval is also looked at this long ago. If it was shortened before that, there is a day of history.
	earlierScrapes = 24 * time.Hour
)

// pastLayoutOf is layoutOf for a history. With no samples now it looks 10 minutes back, then 20, 40 and so on, up to m.LookBack.
func (a *Adapter) pastLayoutOf(ctx context.Context, m metric.Metric) (histogram.Layout, error) {
	key := surveyKeyOf(m.Namespace, *m.Query)
	found, errNow := a.layoutOf(ctx, key, surveyLasts)
	err := errNow
	for ago := firstLookBack; hasNoSeries(err) && ago < m.LookBack; ago *= 2 {
		key.ago = ago
		found, err = a.layoutOf(ctx, key, surveyLasts)
	}
	if hasNoSeries(err) {
		err = errNow
	}
	if err != nil {
		return histogram.Layout{}, err
	}
	layout := *found
	if key.ago > 0 {
		layout.Window = a.windowAround(ctx, key, 0)
	}
	key.ago += earlierScrapes
	layout.Window = a.windowAround(ctx, key, max(layout.Window, shortestPastWindow))
	return layout, nil
}

// windowAround returns the window that the scrapes of a past time need, or least if that is longer or none is known.
// Just after a gap begins only a long window holds enough samples, so a longer one must be needed twice.
func (a *Adapter) windowAround(ctx context.Context, key surveyKey, least time.Duration) time.Duration {
	then, err := a.layoutOf(ctx, key, surveyLasts)
	if err != nil || then.Window <= least {
		return least
	}
	key.ago += firstLookBack
	if before, err := a.layoutOf(ctx, key, surveyLasts); err == nil {
		return max(least, min(then.Window, before.Window))
	}
	return then.Window
}

// pastLatencyQuery is pastQueryFor for a figure of a latency objective.
func (a *Adapter) pastLatencyQuery(ctx context.Context, m metric.Metric) (pastQuery, error) {
	layout, err := a.pastLayoutOf(ctx, m)
	if err != nil {
		return pastQuery{}, err
	}
	asked, window := m.Query.Latency, layout.Window
	var text string
	switch asked.Figure {
	case metric.Requests:
		text = layout.Requests(window)
	case metric.Misses:
		text = layout.Misses(window)
	case metric.ReadyPods:
		text = layout.Pods(window, kube.PodNamePattern(m.Workload.Kind, m.Workload.Name), asked.PodPrefix, history.ReadyPods(m.Namespace, m.Workload))
	}
	backend, sent, err := a.teams.Confine(m.Namespace, metric.Query{Text: text, Backend: m.Query.Backend})
	return pastQuery{backend: backend, text: sent}, err
}
