package adapter

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/prom"
	"github.com/bellows-k8s/bellows/internal/promql"
)

const (
	// An exporter is looked for from exporterLookBack before a span, since it may have been down throughout.
	exporterLookBack = 24 * time.Hour
	// mostExporters bounds the targets whose health is looked up.
	mostExporters = 50
)

// withDefaults adds the rule's default to some points at each step that has no row, unless the loop would have withheld it.
func (q pastQuery) withDefaults(ctx context.Context, span history.Span, rows pastRows, points []history.Point) ([]history.Point, error) {
	r := q.reading
	if r == nil {
		return points, nil
	}
	defaults := q.defaults(span, rows)
	if r.Rule.HasDefaultIf() && len(defaults) > 0 {
		defaultIf, err := r.Rule.DefaultIf(r.Request)
		if err != nil {
			return nil, err
		}
		allowed, err := q.timesOf(ctx, defaultIf, span)
		return append(points, slices.DeleteFunc(defaults, func(p history.Point) bool { return !allowed[p.Time.UnixMilli()] })...), err
	}
	points = append(points, defaults...)
	if r.Witness == nil || !slices.ContainsFunc(points, func(p history.Point) bool { return p.IsDefault }) {
		return points, nil
	}
	down, err := q.timesOfFailedScrapes(ctx, span)
	return slices.DeleteFunc(points, func(p history.Point) bool { return p.IsDefault && down[p.Time.UnixMilli()] }), err
}

func (q pastQuery) defaults(span history.Span, rows pastRows) (points []history.Point) {
	value := q.reading.Rule.Default
	// Each pod gets the default, and nothing says how many there were. So only a total of 0 is known.
	if value == nil || !isLoad(*value) || (q.perPod && *value != 0) {
		return nil
	}
	// A backend that moves a range to whole steps has its rows at other times than were asked for.
	first := span.Start
	for at := range rows {
		first = span.Start.Add(time.UnixMilli(at).Sub(span.Start) % span.Step)
		break
	}
	for at := first; !at.After(span.End); at = at.Add(span.Step) {
		if rows[at.UnixMilli()] == nil {
			points = append(points, history.Point{Time: at.UTC(), Total: *value, IsDefault: true})
		}
	}
	return points
}

// timesOf returns the steps, in Unix milliseconds, at which a query has a row.
func (q pastQuery) timesOf(ctx context.Context, text string, span history.Span) (map[int64]bool, error) {
	times := map[int64]bool{}
	return times, q.visit(ctx, text, span, func(row prom.Sample) { times[row.Point.Time.UnixMilli()] = true })
}

// timesOfFailedScrapes returns the steps at which all the targets behind the query's series were down.
func (q pastQuery) timesOfFailedScrapes(ctx context.Context, span history.Span) (map[int64]bool, error) {
	jobs, instances, err := q.exporters(ctx, span)
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	rule := q.reading.Rule
	matchers := append([]*labels.Matcher{promql.AnyOf(model.JobLabel, jobs), promql.AnyOf(model.InstanceLabel, instances)}, rule.BackendMatchers()...)
	if scope := rule.Scope(); scope != nil {
		written, err := rule.Unconfined(q.reading.Request)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(parser.ExtractSelectors(written), scope.IsShared) {
			matchers = append(matchers, promql.AnyOf(scope.Label, []string{scope.Namespace}))
		}
	}
	return q.timesOf(ctx, fmt.Sprintf("max(%s) == 0", &parser.VectorSelector{Name: "up", LabelMatchers: matchers}), span)
}

// exporters returns the targets behind the query's series, or none if some series come from no target or the query is not PromQL.
func (q pastQuery) exporters(ctx context.Context, span history.Span) (jobs, instances []string, _ error) {
	var parts []string
	if expr, err := promql.ParseExpr(q.text); err == nil {
		lookBack := model.Duration(span.End.Sub(span.Start) + exporterLookBack)
		for _, matchers := range parser.ExtractSelectors(expr) {
			parts = append(parts, fmt.Sprintf("group by (job, instance) (last_over_time(%s[%s]))", promql.SelectorOf(matchers...), lookBack))
		}
	}
	if len(parts) == 0 {
		return nil, nil, nil
	}
	found, err := q.backend.Query(ctx, fmt.Sprintf("topk(%d, %s)", mostExporters, strings.Join(parts, " or ")), span.End)
	for _, row := range found.Samples {
		jobs, instances = append(jobs, row.Labels[model.JobLabel]), append(instances, row.Labels[model.InstanceLabel])
	}
	if slices.Contains(instances, "") {
		return nil, nil, nil
	}
	return jobs, instances, err
}
