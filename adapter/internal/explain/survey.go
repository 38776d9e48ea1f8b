package explain

import (
	"context"
	"slices"

	"github.com/bellows-k8s/bellows/adapter/internal/ruleset"
	"github.com/bellows-k8s/bellows/adapter/prom"
	"github.com/bellows-k8s/bellows/rules"
)

// RuleYield is how far one rule's series get on their way to being served.
type RuleYield struct {
	Rule string `json:"rule"`
	Line int    `json:"line"`
	// Matched series names come from seriesQuery; of those some Passed the filters, and of those
	// some were Mapped to a resource.
	Matched int `json:"matched"`
	Passed  int `json:"passed"`
	Mapped  int `json:"mapped"`
	// Served are the rule's metrics, less those that a later rule takes.
	Served []string `json:"served"`
}

// Survey waits for the first list, and returns each rule's yield and the mistakes that only live data shows.
// resolve is nil if there is no cluster.
func Survey(ctx context.Context, set *ruleset.Set, resolve rules.Resolver) ([]RuleYield, []rules.Finding, error) {
	select {
	case <-set.Catalog.Ready():
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	var yields []RuleYield
	findings := LiveFindings(set, resolve)
	for _, rule := range set.Config.Discovered() {
		yield := set.Catalog.YieldOf(rule)
		served := []string{}
		for _, key := range yield.Served {
			served = append(served, key.String())
		}
		slices.Sort(served)
		yields = append(yields, RuleYield{rule.ID, rule.Line, yield.Matched, yield.Passed, yield.Mapped, served})

		finding := rules.Finding{Severity: rules.SeverityWarning, Line: rule.Line, Rule: rule.ID}
		switch {
		case rule.Err != nil:
			continue
		case yield.Err != nil:
			finding.Severity, finding.Cause = rules.SeverityError, "its series cannot be listed: "+prom.Describe(yield.Err)
		case rule.Line == 0 || yield.Mapped > 0:
			continue
		case yield.Matched == 0:
			finding.Cause, finding.Fix = "seriesQuery matches no recent series", "try "+rule.Selector()+" in Prometheus"
		case yield.Passed == 0:
			finding.Cause, finding.Fix = "no series name passes seriesFilters and name.matches", "loosen them"
		default:
			finding.Cause, finding.Fix = "no series carries a label that is mapped to a resource", "compare resources with the series' labels"
		}
		findings = append(findings, finding)
	}
	return yields, findings, nil
}

// LiveFindings returns the mistakes that the lists and the cluster show. It sends no query, so the server logs them too.
func LiveFindings(set *ruleset.Set, resolve rules.Resolver) []rules.Finding {
	// The chart's default rules clash with each other by design, and have no line.
	findings := slices.DeleteFunc(slices.Clone(set.Catalog.Clashes()), func(f rules.Finding) bool { return f.Line == 0 })
	if resolve != nil {
		for _, rule := range set.Config.Custom {
			if rule.Err == nil {
				findings = append(findings, rule.UnknownResources(resolve)...)
			}
		}
	}
	return findings
}
