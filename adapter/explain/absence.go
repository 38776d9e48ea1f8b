package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	promlabels "github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"golang.org/x/time/rate"

	"github.com/bellows-k8s/bellows/adapter/share"
	"github.com/bellows-k8s/bellows/adapter/values"
	"github.com/bellows-k8s/bellows/internal/prom"
	"github.com/bellows-k8s/bellows/internal/promql"
	"github.com/bellows-k8s/bellows/rules"
)

// historyWindows are tried in turn, since a long one is dear where there are series. Managed services refuse much more than a month.
var historyWindows = []time.Duration{time.Hour, 24 * time.Hour, 7 * 24 * time.Hour, 31 * 24 * time.Hour}

// mostExporters bounds the targets whose health is looked up.
const mostExporters = 50

// absenceInquiry finds out whether a query with no rows is idle or wrong.
type absenceInquiry struct {
	diagnosis
	// unconfined is for the one question that is not about the query's own series.
	unconfined backend
	// missing is the first selector that is needed and has had no series.
	missing []*promlabels.Matcher
	// exporters have the job and instance of the series that were found.
	exporters []labelSet
	// areShared is true if some of those series are not the namespace's.
	areShared bool
	// window is the longest that it took to find a series.
	window time.Duration
}

// WhyAbsent takes a request whose query finds nothing. For a team's rule, it asks only what the team could ask itself.
// It is not told which objects were asked about: one that is new has no history, and is idle if others have series.
func WhyAbsent(ctx context.Context, b *share.Backend, namespace string, rule *rules.Rule, request rules.Request) (values.Absence, error) {
	expr := forAnyObject(rule, request)
	if expr == nil || !promql.ReadsSeries(expr) {
		return values.Absence{IsIdle: true, Cause: "there is no row"}, nil
	}
	a := &absenceInquiry{unconfined: inTurn{b, namespace}}
	// The lane sets the pace.
	a.diagnosis = diagnosis{inquiry: &inquiry{backend: viewOf(rule, a.unconfined), pace: rate.NewLimiter(rate.Inf, 1)}, rule: rule, request: request}
	if !a.hasHadRows(ctx, expr) && a.missing != nil {
		return a.whyNever(ctx)
	}
	absence := cmp.Or(a.whyExporterDown(ctx), a.whyBadlyBuilt(ctx, expr), values.Absence{
		IsIdle: true, Cause: fmt.Sprintf("there is no row now, though its series have had samples in the last %s", model.Duration(a.window)),
	})
	return absence, a.err
}

// forAnyObject returns the query before confinement, with "any" in place of the objects. It is nil for another dialect.
func forAnyObject(rule *rules.Rule, request rules.Request) parser.Expr {
	if request.ObjectLabel != "" && request.ObjectLabel != rule.NamespaceLabel(request) {
		request.Objects = []string{unknownObject}
	}
	expr, err := rule.Unconfined(request)
	if err != nil {
		return nil
	}
	for _, selector := range parser.ExtractSelectors(expr) {
		for i, m := range selector {
			if !promql.IsName(m) && strings.Contains(m.Value, unknownObject) {
				selector[i] = carrying(m.Name)
			}
		}
	}
	return expr
}

// hasHadRows reports whether the series that an expression needs have existed. A constant is no sign of that.
func (a *absenceInquiry) hasHadRows(ctx context.Context, expr parser.Expr) bool {
	switch e := expr.(type) {
	case *parser.VectorSelector:
		return a.hasHadSeries(ctx, e.LabelMatchers)
	case *parser.Call:
		if strings.HasPrefix(e.Func.Name, "absent") {
			return true
		}
	case *parser.BinaryExpr:
		if e.Op == parser.LOR {
			return a.hasHadRows(ctx, e.LHS) || a.hasHadRows(ctx, e.RHS)
		}
		if e.Op == parser.LUNLESS {
			return a.hasHadRows(ctx, e.LHS)
		}
	}
	var found bool
	for child := range parser.ChildrenIter(expr) {
		part, isExpr := child.(parser.Expr)
		switch {
		case !isExpr || !promql.ReadsSeries(part):
		case a.hasHadRows(ctx, part):
			found = true
		case !promql.HasStandIn(part):
			return false
		}
	}
	return found
}

func (a *absenceInquiry) hasHadSeries(ctx context.Context, matchers []*promlabels.Matcher) bool {
	for i, window := range historyWindows {
		if a.err != nil {
			break
		}
		seen := fmt.Sprintf("last_over_time(%s[%s])", promql.SelectorOf(matchers...), model.Duration(window))
		query := fmt.Sprintf("topk(%d, group by (job, instance) (%s))", mostExporters, seen)
		rows := a.rowsAt(ctx, query, time.Now())
		if i > 0 && prom.ReasonOf(a.err) == prom.Refused {
			// The backend keeps or allows less.
			a.err = nil
			break
		}
		for _, row := range rows {
			a.exporters = append(a.exporters, row.Labels)
		}
		if len(rows) > 0 {
			a.window = max(a.window, window)
			a.areShared = a.areShared || a.rule.Scope() == nil || a.rule.Scope().IsShared(matchers)
			return true
		}
	}
	if a.missing == nil {
		a.missing = matchers
	}
	return false
}

func (a *absenceInquiry) whyNever(ctx context.Context) (values.Absence, error) {
	if a.err != nil {
		return values.Absence{}, a.err
	}
	never := values.Absence{Cause: fmt.Sprintf("no series has matched %.300s in the last month", promql.AsWritten(a.missing...))}
	if a.rule.Scope() == nil {
		// The rule file's rules are not confined, so neither would a search for the closest match be.
		never.Fix = "bellows explain shows the closest match; if the series appear only with the first load, set defaultIf"
		return never, nil
	}
	if f := a.whyNoSeries(ctx, a.missing); a.err == nil {
		never.Cause, never.Fix = f.cause, f.fix
	}
	if a.rule.Default != nil && !a.rule.HasDefaultIf() {
		never.Fix = strings.TrimPrefix(never.Fix+"; if the series appear only with the first load, set defaultIf", "; ")
	}
	return never, nil
}

// whyExporterDown finds series that have gone because their scrapes fail. It returns the zero value otherwise.
func (a *absenceInquiry) whyExporterDown(ctx context.Context) values.Absence {
	var jobs, instances []string
	for _, exporter := range a.exporters {
		if exporter[model.InstanceLabel] != "" {
			jobs, instances = append(jobs, exporter[model.JobLabel]), append(instances, exporter[model.InstanceLabel])
		}
	}
	if len(jobs) == 0 || len(jobs) < len(a.exporters) || a.err != nil {
		return values.Absence{}
	}
	up := *a.inquiry
	if a.areShared {
		up.backend = a.unconfined
	}
	targets := promql.SelectorOf(named("up"), promql.AnyOf(model.JobLabel, jobs), promql.AnyOf(model.InstanceLabel, instances))
	rows := up.rowsAt(ctx, "max("+targets+") == 0", time.Now())
	if a.err = up.err; len(rows) == 0 {
		return values.Absence{}
	}
	slices.Sort(jobs)
	return values.Absence{
		Cause: "the scrapes of its series fail: up is 0 for the job " + values.Abridge(slices.Compact(jobs)), Fix: "see that the exporter runs",
	}
}

// whyBadlyBuilt finds a query that can have no row although its series exist, as with a join that matches nothing.
func (a *absenceInquiry) whyBadlyBuilt(ctx context.Context, expr parser.Expr) values.Absence {
	if main := beforeFallback(expr.String()); main != nil {
		expr = main
	}
	if a.rule.Scope() == nil || a.oneOf(ctx, expr.String()) != nil {
		return values.Absence{}
	}
	d := a.diagnosis
	d.seriesMayRest = true
	if f := d.descend(ctx, expr); f.lasting || f.whileBusy {
		return values.Absence{Cause: f.cause, Fix: f.fix}
	}
	return values.Absence{}
}

// whereElse says so if a team's query lacks series that exist outside its namespace. Only the commands may call it,
// since they ask with their user's own access to the backend.
func whereElse(ctx context.Context, b *share.Backend, rule *rules.Rule, request rules.Request) (cause, fix string) {
	expr, scope := forAnyObject(rule, request), rule.Scope()
	if expr == nil || scope == nil {
		return "", ""
	}
	everywhere := &inquiry{backend: b, pace: newPace()}
	inside := &inquiry{backend: viewOf(rule, b), pace: everywhere.pace}
	for _, matchers := range parser.ExtractSelectors(expr) {
		matchers = slices.DeleteFunc(slices.Clone(matchers), func(m *promlabels.Matcher) bool { return m.Name == scope.Label })
		selector := promql.SelectorOf(matchers...)
		if scope.NearlyShared(selector) == "" && inside.oneOf(ctx, selector) == nil && inside.err == nil && everywhere.oneOf(ctx, selector) != nil {
			return fmt.Sprintf("%.300s has series, but none in the namespace %s", promql.AsWritten(matchers...), scope.Namespace),
				"use the namespace that has them, or have an administrator list them under tenants.shared"
		}
	}
	return "", ""
}
