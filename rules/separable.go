package rules

import (
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

// These stand for a request's text when a query is rendered only to be analysed.
const (
	sampleObject    = "bellows0object"
	sampleNamespace = "bellows0namespace"
	sampleSeries    = "some_series"
)

var sampleObjects = []string{sampleObject + "1", sampleObject + "2"}

// Separable reports whether the query provably keeps objects apart: each object's rows are the
// same whichever other objects are asked about with it. Only then may one query answer several
// requests, or one request be split into several queries. request.Objects is ignored.
func (r *Rule) Separable(request Request) bool {
	if !r.query.plain || request.ObjectLabel == "" || request.ObjectLabel == model.BucketLabel {
		return false
	}
	request.Objects = sampleObjects
	query, err := r.render(r.query, request)
	if err != nil {
		return false
	}
	expr, err := promql.ParseExpr(query)
	return err == nil && keepsApart(expr, request.ObjectLabel)
}

func dependsOnObjects(expr parser.Expr) bool {
	return expr != nil && strings.Contains(expr.String(), sampleObject)
}

// keepsApart reports whether the rows with label = x depend on no requested object but x.
func keepsApart(expr parser.Expr, label string) bool {
	if !dependsOnObjects(expr) {
		return true
	}
	switch e := expr.(type) {
	case *parser.VectorSelector:
		return !slices.ContainsFunc(e.LabelMatchers, func(m *labels.Matcher) bool {
			selectsObjects := m.Name == label && m.Type == labels.MatchRegexp && m.Value == strings.Join(sampleObjects, "|")
			return !selectsObjects && strings.Contains(m.String(), sampleObject)
		})
	case *parser.MatrixSelector:
		return keepsApart(e.VectorSelector, label)
	case *parser.SubqueryExpr:
		return keepsApart(e.Expr, label)
	case *parser.ParenExpr:
		return keepsApart(e.Expr, label)
	case *parser.UnaryExpr:
		return keepsApart(e.Expr, label)
	case *parser.AggregateExpr:
		return slices.Contains(groupAggregations, e.Op) && !dependsOnObjects(e.Param) && !mentionsObjects(e.Grouping) &&
			slices.Contains(e.Grouping, label) != e.Without && keepsApart(e.Expr, label)
	case *parser.Call:
		return callKeepsApart(e, label)
	case *parser.BinaryExpr:
		return keepsApart(e.LHS, label) && keepsApart(e.RHS, label) && matchingKeepsApart(e, label)
	}
	return false
}

func mentionsObjects(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, sampleObject) })
}

// groupAggregations work on each group's rows alone.
var groupAggregations = []parser.ItemType{
	parser.SUM, parser.AVG, parser.MIN, parser.MAX, parser.COUNT, parser.GROUP, parser.STDDEV, parser.STDVAR, parser.QUANTILE,
	parser.TOPK, parser.BOTTOMK,
}

// rowFunctions work on each row alone. A function that is not listed counts as unsafe.
var rowFunctions = strings.Fields(`
	abs ceil floor round sgn sqrt exp ln log2 log10 clamp clamp_min clamp_max timestamp sort sort_desc
	rate irate increase delta idelta deriv changes resets predict_linear double_exponential_smoothing
	avg_over_time min_over_time max_over_time sum_over_time count_over_time last_over_time present_over_time
	quantile_over_time stddev_over_time stdvar_over_time mad_over_time
	histogram_quantile histogram_avg histogram_count histogram_sum histogram_fraction label_replace label_join`)

func callKeepsApart(call *parser.Call, label string) bool {
	if !slices.Contains(rowFunctions, call.Func.Name) || writesLabel(call, label) {
		return false
	}
	return !slices.ContainsFunc(call.Args, func(arg parser.Expr) bool { return !keepsApart(arg, label) })
}

func writesLabel(call *parser.Call, label string) bool {
	if call.Func.Name != "label_replace" && call.Func.Name != "label_join" {
		return false
	}
	destination, literal := call.Args[1].(*parser.StringLiteral)
	return !literal || destination.Val == label
}

func matchingKeepsApart(e *parser.BinaryExpr, label string) bool {
	matching := e.VectorMatching
	switch {
	case matching == nil || e.LHS.Type() != parser.ValueTypeVector || e.RHS.Type() != parser.ValueTypeVector:
		return true
	case mentionsObjects(matching.MatchingLabels) || mentionsObjects(matching.Include):
		return false
	case slices.Contains(matching.MatchingLabels, label) == matching.On:
		return true
	}
	// A join on other labels is safe if it only looks facts up, as in x * on (node) group_left () node_info.
	looksUp := (matching.Card == parser.CardManyToOne && !dependsOnObjects(e.RHS)) ||
		(matching.Card == parser.CardOneToMany && !dependsOnObjects(e.LHS))
	return looksUp && len(matching.MatchingLabels) > 0 && !slices.Contains(matching.Include, label)
}
