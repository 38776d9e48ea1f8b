package reserve

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/reserve/room"
	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/panics"
)

// A query over all of a cluster's pods is heavy, so one runs at a time, with a rest after it.
var (
	pastLimits = history.Limits{PerSecond: 10, Burst: 1, AtOnce: 1, KeepsTurn: true, Rests: true, LongestPause: time.Hour}
	pastRetry  = wait.Backoff{Duration: 30 * time.Second, Factor: 2, Cap: time.Hour, Steps: math.MaxInt}
)

// Source is where a pool's past is read.
type Source interface {
	history.UsageSource
	OwnMatchers(ctx context.Context, namespace string) ([]string, error)
}

// past is the result of one attempt. With an error it may have the newer part.
type past struct {
	points []history.Point
	err    error
}

// loadPast tries until a read is whole, or ctx ends.
func (c *Controller) loadPast(ctx context.Context, m *memory, name string, policy *room.Policy) {
	_ = pastRetry.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		var read past
		read.err = panics.Catch(func() (err error) {
			read.points, err = c.readPast(ctx, name, policy)
			return err
		})
		m.arrived.Store(&read)
		c.Wake()
		return read.err == nil, nil
	})
}

// readPast takes Bellows's own series as far back as that goes, and kube-state-metrics's before it.
func (c *Controller) readPast(ctx context.Context, name string, policy *room.Policy) ([]history.Point, error) {
	matchers, err := c.options.Source.OwnMatchers(ctx, c.options.Namespace)
	if err != nil {
		return nil, err
	}
	backend := c.options.Source.UsageBackend()
	matchers = slices.Concat(backend.Names.Matchers, matchers)
	end := time.Now().Truncate(time.Minute)
	span := history.Span{Start: end.Add(time.Minute - forecast.MaxHistory), End: end, Step: time.Minute}
	read := func(query string) ([]history.Point, error) {
		pages := &history.Read{Namespace: c.options.Namespace, Backend: backend.Name, Span: span, Longest: day, Shortest: time.Hour, SuspectsSize: true}
		return c.pager.Points(ctx, pages, func() bool { return true }, func(page history.Span) (points []history.Point, _ error) {
			asked := history.Query{Namespace: c.options.Namespace, Text: query, Span: page}
			err := backend.Query(ctx, asked, func(_ map[string]string, at time.Time, units float64) {
				points = append(points, history.Point{Time: at, Total: units})
			})
			return points, err
		})
	}
	own, err := read("max(" + history.Selector(requestedSeries, matchers, fmt.Sprintf("name=%q,pool=%q", name, policy.Pool)) + ")")
	if err != nil {
		return own, err
	}
	if len(own) > 0 {
		span.End = own[0].Time.Add(-time.Minute)
	}
	older, err := read(history.Pool{
		NodeLabels: policy.NodeSelector, PlaceholderClass: c.options.PriorityClass, Matchers: matchers,
	}.Units(float64(policy.Unit[podsize.CPU])/1000, float64(policy.Unit[podsize.Memory])))
	return slices.Concat(older, own), err
}
