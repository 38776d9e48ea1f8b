package explain

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/adapter/catalog"
	"github.com/bellows-k8s/bellows/adapter/share"
	"github.com/bellows-k8s/bellows/internal/diag"
	"github.com/bellows-k8s/bellows/internal/prom"
	"github.com/bellows-k8s/bellows/rules"
)

// TryQuery runs a team's query for bellows check. It finds nothing wrong with one that is only idle.
func TryQuery(ctx context.Context, b *share.Backend, rule *rules.Rule, request rules.Request) []diag.Finding {
	failed := func(err error) []diag.Finding {
		return []diag.Finding{rule.Finding(diag.Error, queryKey, "the query cannot be tried: "+prom.Describe(err), "")}
	}
	if request.ObjectLabel == "" {
		query, err := rule.Query(request)
		if err != nil {
			return failed(err)
		}
		result, err := b.Query(ctx, query, time.Now())
		if err != nil {
			return failed(err)
		}
		if rows := result.Samples; len(rows) > 0 && !rule.MayStandIn(rows[0].Point.Value) && !math.IsNaN(rows[0].Point.Value) {
			return nil
		}
	}
	absence, err := WhyAbsent(ctx, b, rule.Scope().Namespace, rule, request)
	if err != nil {
		return failed(err)
	}
	if absence.IsIdle {
		return nil
	}
	if cause, fix := whereElse(ctx, b, rule, request); cause != "" {
		absence.Cause, absence.Fix = cause, fix
	}
	severity := diag.Error
	if rule.HasDefaultIf() {
		severity = diag.Warning
	}
	return []diag.Finding{rule.Finding(severity, queryKey, "the query finds nothing: "+absence.Cause, absence.Fix)}
}

// SampleRequests returns requests that show whether a team's rule finds anything: one for each of a few of its metrics.
// It returns none for a rule whose query depends on a selector that only its callers know.
func SampleRequests(bindings []catalog.Binding) (requests []rules.Request) {
	isOfNamespace := func(b catalog.Binding) bool { return b.Resource.String() == "namespaces" }
	if objects := slices.DeleteFunc(slices.Clone(bindings), isOfNamespace); len(objects) > 0 {
		bindings = objects
	}
	for _, binding := range bindings[:min(len(bindings), maxTargets)] {
		namespace := binding.Rule.Scope().Namespace
		if !binding.Rule.Namespaced() || isOfNamespace(binding) {
			binding.NamespaceLabel = ""
		}
		request := requestFor(binding, namespace, namespace)
		needsSelector := slices.ContainsFunc(binding.Rule.SplicedLabels(), func(label string) bool {
			return label != request.NamespaceLabel && label != request.ObjectLabel && label != binding.Rule.Scope().Label
		})
		if !needsSelector {
			requests = append(requests, request)
		}
	}
	return requests
}

// teamFindings returns why a team's rule finds nothing for any of its metrics, or nil if it finds something.
func (t *trial) teamFindings(ctx context.Context) (findings []diag.Finding) {
	for _, request := range SampleRequests(t.set.Catalog.ListingOf(t.rule).Bindings) {
		// This tells an idle rule from a wrong one, which an empty list does not.
		t.explainsList = true
		found := TryQuery(ctx, t.set.Backends[t.rule.Backend], t.rule, request)
		if len(found) == 0 {
			return nil
		}
		if findings == nil {
			findings = found
		}
	}
	return findings
}
