// Package explain tells an operator what the rules give, and why a request got its answer.
package explain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	promlabels "github.com/prometheus/prometheus/model/labels"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-k8s/bellows/adapter/catalog"
	"github.com/bellows-k8s/bellows/adapter/ruleset"
	"github.com/bellows-k8s/bellows/adapter/share"
	"github.com/bellows-k8s/bellows/adapter/values"
	"github.com/bellows-k8s/bellows/internal/diag"
	"github.com/bellows-k8s/bellows/internal/prom"
	"github.com/bellows-k8s/bellows/rules"
	"github.com/bellows-k8s/bellows/rules/check"
)

const rowsShown = 20

// Trace is the way that one request took. It shows what the backend returned, whoever's it is, so
// no API route offers it.
type Trace struct {
	Steps []Step `json:"steps"`
	// EmptyAt names the step at which the answer became empty or failed, if it did.
	EmptyAt string `json:"emptyAt,omitempty"`
	// Closest are served metrics that may have been meant, such as pods/load or external/backlog.
	Closest []string `json:"closest,omitempty"`
}

// Step is one line of a trace.
type Step struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Notes is where a request records its way.
func (t *Trace) Notes() values.Notes { return values.Notes{Observer: tracer{t}} }

// tracer is the values.Observer that writes a Trace.
type tracer struct{ *Trace }

func (t tracer) Note(stage values.Stage, format string, args ...any) {
	t.Steps = append(t.Steps, Step{string(stage), fmt.Sprintf(format, args...)})
}

func (t tracer) NoteFailure(stage values.Stage, format string, args ...any) {
	t.Note(stage, format, args...)
	if t.EmptyAt == "" {
		t.EmptyAt = string(stage)
	}
}

func (t tracer) Unlisted(ctx context.Context, set *ruleset.Set, key catalog.Key) {
	candidates := set.Catalog.Candidates(key)
	if len(candidates) == 0 {
		t.NoteFailure(values.StageRule, "no rule gives the name %s", key.Metric)
	}
	var openEnded []string
	for _, rule := range candidates {
		switch yield := set.Catalog.YieldOf(rule); {
		case yield.Err != nil:
			t.NoteFailure(values.StageRule, "%s cannot list its series: %s", rule, prom.Describe(yield.Err))
		case rule.ExactSeries() == nil && len(candidates) > 1:
			openEnded = append(openEnded, rule.String())
		default:
			t.NoteFailure(values.StageRule,
				"%s could give %s, but does not; series names that match %s: %d, that pass its filters: %d, with some resource's label: %d",
				rule, key, rule.Selector(), yield.Matched, yield.Passed, yield.Mapped)
		}
	}
	if len(openEnded) > 0 {
		t.NoteFailure(values.StageRule, "no series of the rules that take many names gives %s: %s", key, values.Abridge(openEnded))
	}
	for _, rule := range set.Broken(key) {
		t.Note(values.StageRule, "a rule cannot be used: %v", rule.Err)
	}
	t.suggest(ctx, set, key)
}

func (t tracer) Query(_ context.Context, r values.Reading) {
	for _, finding := range check.Rule(r.Rule) {
		t.Note(values.StageRule, "%s: %v", finding.Severity, &finding)
	}
	query, err := r.Rule.Query(r.Request)
	if err != nil {
		return
	}
	t.Note(values.StageQuery, "%s", query)
	if ignored := ignoredTerms(r.Rule, r.Request, query); len(ignored) > 0 {
		t.Note(values.StageQuery, "the selector %s has no effect: the query is the same without it, so the caller gets every row",
			strings.Join(ignored, ","))
		t.fix(r.Rule, fault{key: queryKey, fix: "put <<.LabelMatchers>> in each selector of the query"})
	}
}

func termsOf(request rules.Request) (terms labels.Requirements) {
	if request.Selector != nil {
		terms, _ = request.Selector.Requirements()
	}
	return terms
}

func selectorKeys(request rules.Request) (keys []string) {
	for _, term := range termsOf(request) {
		keys = append(keys, term.Key())
	}
	return keys
}

// ignoredTerms returns the terms of the request's selector that do not reach the query.
func ignoredTerms(rule *rules.Rule, request rules.Request, query string) (ignored []string) {
	terms := termsOf(request)
	for i, term := range terms {
		request.Selector = labels.NewSelector().Add(slices.Concat(terms[:i], terms[i+1:])...)
		if without, _ := rule.Query(request); without == query {
			ignored = append(ignored, term.String())
		}
	}
	return ignored
}

func (t tracer) fix(rule *rules.Rule, f fault) {
	if line := rule.Finding(diag.Error, f.key, f.cause, f.fix).Line; line > 0 && f.key != "" {
		f.fix = fmt.Sprintf("line %d: %s", line, f.fix)
	}
	t.Note(stepFix, "%s", f.fix)
}

// whyNoRows costs a few queries, and so is for explain only.
func (t tracer) whyNoRows(ctx context.Context, r values.Reading) {
	if r.Rule.Scope() != nil {
		// The reading itself says all that the team may see.
		if cause, fix := whereElse(ctx, r.Backend, r.Rule, r.Request); cause != "" {
			t.Note(values.StageRows, "%s; %s", cause, fix)
		}
		return
	}
	// The query has just been rendered for the backend.
	query, _ := r.Rule.Query(r.Request)
	d := diagnosis{inquiry: &inquiry{backend: r.Backend, pace: newPace()}, rule: r.Rule, request: r.Request}
	f := d.whyEmpty(ctx, query)
	if d.err != nil {
		t.NoteFailure(values.StageRows, "none; looking for the cause failed: %s", prom.Describe(d.err))
		return
	}
	t.NoteFailure(values.StageRows, "none: %s", f.cause)
	if f.lasting || f.whileBusy || r.Rule.Default == nil {
		t.fix(r.Rule, f)
	}
}

func (t tracer) Rows(ctx context.Context, r values.Reading, answer *share.Answer) {
	if len(answer.Rows) == 0 {
		t.whyNoRows(ctx, r)
	}
	count := 0
	var unasked []string
	for _, object := range slices.Sorted(maps.Keys(answer.Rows)) {
		for _, row := range values.InLabelOrder(answer.Rows[object]) {
			count++
			if count <= rowsShown {
				t.Note(values.StageRows, "%s %v", row.Labels, row.Point.Value)
			}
		}
		if object != "" && !slices.Contains(r.Request.Objects, object) {
			unasked = append(unasked, object)
		}
	}
	if count > rowsShown {
		t.Note(values.StageRows, "and %d more", count-rowsShown)
	}
	if nameless := len(answer.Rows[""]); nameless > 0 && !r.Rule.External() {
		t.Note(values.StageDropped, "%d without the label %s", nameless, r.Request.ObjectLabel)
	}
	if len(unasked) > 0 {
		t.Note(values.StageDropped, "rows for objects that were not asked about: %s", values.Abridge(unasked))
	}
}

func (t tracer) Values(_ context.Context, found []values.Value) {
	if len(found) == 0 {
		if t.EmptyAt == "" {
			t.EmptyAt = string(values.StageDropped)
		}
		return
	}
	t.EmptyAt = ""
	for _, v := range found[:min(len(found), rowsShown)] {
		name := v.Object
		if name == "" {
			name = promlabels.FromMap(v.Labels).String()
		}
		t.Note(values.StageValues, "%s = %s", name, new(values.Quantity(v.Number, len(found))))
	}
	if len(found) > rowsShown {
		t.Note(values.StageValues, "and %d more", len(found)-rowsShown)
	}
}
