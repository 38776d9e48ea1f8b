package adapter

import (
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/internal/prom"
	"github.com/bellows-k8s/bellows/internal/promql"
)

// This file turns a query's rows into totals as values.Reading and the loop do with an instant query's.
// The two differ in one thing: a total that is NaN, negative or off the scale is unknown here.

const (
	// ownerLabel marks a sum of pods as that of the workload's own, of rows with no pod, or as a sign that a pod has two rows.
	ownerLabel              = "bellows_owner"
	ownPods, noPod, twoRows = "own", "none", "two"
)

// stepRows is what a query has at one time.
type stepRows struct {
	// named is the rows of the objects' containers, or all the objects' rows where containers play no part. nameless is the others.
	named, nameless tally
}

type tally struct {
	rows, numbers int
	sum           float64
}

func (t *tally) add(value float64) {
	t.rows++
	if !math.IsNaN(value) {
		t.numbers++
		t.sum += value
	}
}

// pastRows has the steps that are not idle, by their time in Unix milliseconds.
type pastRows map[int64]*stepRows

func (p pastRows) at(unixMilli int64) *stepRows {
	if p[unixMilli] == nil {
		p[unixMilli] = &stepRows{}
	}
	return p[unixMilli]
}

// addUnclaimed keeps the default from a step with a row that describes no object. Unless it is 0, that means a faulty query and not idleness.
func (p pastRows) addUnclaimed(point prom.Point) {
	if point.Value != 0 {
		p.at(point.Time.UnixMilli())
	}
}

// totals returns the points at which the load is known, oldest first.
func (q pastQuery) totals(ctx context.Context, span history.Span) (points []history.Point, _ error) {
	rows, err := q.rows(ctx, span)
	if err != nil {
		return nil, err
	}
	for at, step := range rows {
		found := step.named
		if found.rows == 0 {
			found = step.nameless
		}
		if found.numbers > 0 && isLoad(found.sum) {
			isConstant := found.rows == 1 && q.reading != nil && q.reading.Rule.MayStandIn(found.sum)
			points = append(points, history.Point{Time: time.UnixMilli(at).UTC(), Total: found.sum, IsDefault: isConstant})
		}
	}
	points, err = q.withDefaults(ctx, span, rows, points)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(points, func(a, b history.Point) int { return a.Time.Compare(b.Time) })
	return points, nil
}

func isLoad(total float64) bool { return total >= 0 && total < metric.OffScale }

func (q pastQuery) visit(ctx context.Context, text string, span history.Span, visit func(prom.Sample)) error {
	return q.backend.QueryRange(ctx, text, span.Start, span.End, span.Step, visit)
}

func (q pastQuery) rows(ctx context.Context, span history.Span) (pastRows, error) {
	if q.objectLabel == "" {
		rows := pastRows{}
		return rows, q.visit(ctx, q.text, span, func(row prom.Sample) { rows.at(row.Point.Time.UnixMilli()).named.add(row.Point.Value) })
	}
	if q.perPod {
		if rows, isExact, err := q.summedRows(ctx, span); err != nil || isExact {
			return rows, err
		}
	}
	return q.rowsOfEachObject(ctx, span)
}

// add counts a value of one of the objects. A row with no container is the pod's total, and counts only if there are no others.
func (q pastQuery) add(to *stepRows, container string, value float64) {
	switch {
	case q.container != "" && container != q.container:
	case q.containerLabel != "" && container == "":
		to.nameless.add(value)
	default:
		to.named.add(value)
	}
}

// summedRows has the backend add up the pods, so that the reply does not grow with their number.
// That is not exact if a pod has two rows, of which only one counts, or if a NaN hides the others.
func (q pastQuery) summedRows(ctx context.Context, span history.Span) (_ pastRows, isExact bool, _ error) {
	rows, isExact := pastRows{}, true
	err := q.visit(ctx, q.summedText(), span, func(row prom.Sample) {
		switch owner := row.Labels[ownerLabel]; {
		case owner == noPod:
			rows.addUnclaimed(row.Point)
		case owner == twoRows, owner == ownPods && math.IsNaN(row.Point.Value):
			isExact = false
		case owner == ownPods:
			q.add(rows.at(row.Point.Time.UnixMilli()), row.Labels[q.containerLabel], row.Point.Value)
		}
	})
	return rows, isExact, err
}

func (q pastQuery) summedText() string {
	mark := func(rows, owner, podPattern string) string {
		return fmt.Sprintf("label_replace(%s\n, %q, %q, %q, %q)", rows, ownerLabel, owner, q.objectLabel, podPattern)
	}
	sumBy, rowKey := []string{ownerLabel}, []string{q.objectLabel}
	if q.containerLabel != "" {
		sumBy, rowKey = append(sumBy, q.containerLabel), append(rowKey, q.containerLabel)
	}
	text := fmt.Sprintf("sum by (%s) (%s)", strings.Join(sumBy, ", "), mark(mark(q.text, noPod, ""), ownPods, q.objectPattern))
	if hasOneRowFor(rowKey, q.text) {
		return text
	}
	twice := fmt.Sprintf("count by (%s) (%s\n) > 1", strings.Join(rowKey, ", "), q.text)
	return fmt.Sprintf("%s or count by (%s) (%s)", text, ownerLabel, mark(twice, twoRows, q.objectPattern))
}

// hasOneRowFor reports whether a query ends by aggregating to no more than some labels.
func hasOneRowFor(key []string, query string) bool {
	expr, _ := promql.ParseExpr(query)
	last, isAggregation := expr.(*parser.AggregateExpr)
	return isAggregation && !last.Without && last.Param == nil &&
		!slices.ContainsFunc(last.Grouping, func(label string) bool { return !slices.Contains(key, label) })
}

// rowsOfEachObject takes, of an object's rows at each time, the last in label order.
func (q pastQuery) rowsOfEachObject(ctx context.Context, span history.Span) (pastRows, error) {
	isOwn, err := regexp.Compile("^(?:" + q.objectPattern + ")$")
	if err != nil {
		return nil, err
	}
	type place struct {
		object, container string
		at                int64
	}
	type candidate struct {
		labels labels.Labels
		value  float64
	}
	rows, chosen := pastRows{}, map[place]candidate{}
	var series map[string]string
	var sorted labels.Labels
	var counts bool
	err = q.visit(ctx, q.text, span, func(row prom.Sample) {
		object := row.Labels[q.objectLabel]
		if !maps.Equal(series, row.Labels) {
			series, sorted, counts = row.Labels, labels.FromMap(row.Labels), isOwn.MatchString(object)
		}
		here := place{object, row.Labels[q.containerLabel], row.Point.Time.UnixMilli()}
		if object == "" {
			rows.addUnclaimed(row.Point)
		} else if other, isTaken := chosen[here]; counts && (!isTaken || labels.Compare(other.labels, sorted) < 0) {
			chosen[here] = candidate{sorted, row.Point.Value}
		}
	})
	for here, row := range chosen {
		q.add(rows.at(here.at), here.container, row.value)
	}
	return rows, err
}
