package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/bellows-k8s/bellows/internal/diag"
	"github.com/bellows-k8s/bellows/internal/promql"
)

// SelectorFix is the advice for a seriesQuery that is not a selector.
const SelectorFix = `seriesQuery only finds series, like http_requests_total{namespace!=""}; functions go in metricsQuery`

func (r *Rule) compileSelector() error {
	text := r.spec.SeriesQuery
	if strings.TrimSpace(text) == "" {
		return r.finding(diag.Error, "seriesQuery", "seriesQuery is missing", SelectorFix)
	}
	selector, err := promql.ParseMetricSelector(text)
	if err == nil {
		r.selector = selector
		return nil
	}
	if _, err := promql.ParseExpr(text); err == nil {
		return r.finding(diag.Error, "seriesQuery", "seriesQuery is an expression, not a series selector", SelectorFix)
	}
	if len(r.backendMatchers) > 0 {
		return r.finding(diag.Error, "seriesQuery", "seriesQuery is not PromQL, so the backend's matchers cannot be added to it",
			SelectorFix)
	}
	// Another dialect, perhaps: the backend will judge.
	return nil
}

// Selector returns the match[] parameter that finds the rule's series; for a team's rule, those of its own namespace.
func (r *Rule) Selector() string {
	selectors, _ := r.SelectorsWith("")
	return selectors[0]
}

// SelectorsWith returns the match[] parameters for those of the rule's series that carry a label. Only a team's
// rule can have several. It reports false if seriesQuery is not PromQL and so cannot be narrowed.
func (r *Rule) SelectorsWith(label string) (selectors []string, _ bool) {
	if r.selector == nil {
		return []string{r.spec.SeriesQuery}, false
	}
	all := r.confinedSelectors
	if r.scope == nil {
		matchers := slices.Concat(r.selector, r.backendMatchers)
		// Some backends refuse a regex on the name, and one name needs none. A team's selector stays as it was confined.
		if names := r.ExactSeries(); len(names) == 1 {
			matchers = slices.DeleteFunc(matchers, promql.IsName)
			matchers = slices.Insert(matchers, 0, labels.MustNewMatcher(labels.MatchEqual, model.MetricNameLabel, names[0]))
		}
		all = [][]*labels.Matcher{matchers}
	}
	for _, matchers := range all {
		if label != "" && !r.requires(label) && (r.scope == nil || !requires(matchers, label)) {
			matchers = append(slices.Clone(matchers), labels.MustNewMatcher(labels.MatchNotEqual, label, ""))
		}
		selectors = append(selectors, "{"+promql.MatcherList(matchers)+"}")
	}
	return selectors, true
}

// SelectorOf returns the selector for the rule's series of one name in one namespace. They must carry objectLabel, unless that is empty.
func (r *Rule) SelectorOf(series, objectLabel, namespaceLabel, namespace string) string {
	matchers := slices.DeleteFunc(slices.Concat(r.selector, r.backendMatchers), promql.IsName)
	if objectLabel != "" {
		matchers = append(matchers, labels.MustNewMatcher(labels.MatchNotEqual, objectLabel, ""))
	}
	return "{" + promql.MatcherList(append(matchers,
		labels.MustNewMatcher(labels.MatchEqual, model.MetricNameLabel, series),
		labels.MustNewMatcher(labels.MatchEqual, namespaceLabel, namespace),
	)) + "}"
}

// requires reports whether every series that the rule finds carries a label.
func (r *Rule) requires(label string) bool { return requires(r.selector, label) }

func requires(matchers []*labels.Matcher, label string) bool {
	return slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return m.Name == label && !m.Matches("") })
}

// ExactSeries returns the only series names that the rule can find, or nil if they are open-ended.
func (r *Rule) ExactSeries() []string {
	var names []string
	for _, m := range r.selector {
		switch {
		case m.Name != model.MetricNameLabel:
		case m.Type == labels.MatchEqual:
			names = []string{m.Value}
		case m.Type == labels.MatchRegexp && names == nil:
			names = literals(m.Value)
		}
	}
	pattern := r.spec.Name.Matches
	anchored := strings.HasPrefix(pattern, "^") && strings.HasSuffix(pattern, "$") && !strings.Contains(pattern, "|")
	if names == nil && anchored {
		names = literals(pattern)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(r.selector, func(m *labels.Matcher) bool { return m.Name == model.MetricNameLabel && !m.Matches(name) })
	})
	if len(names) == 0 {
		return nil
	}
	return names
}

// literals returns all the strings that an anchored regex matches, if they are few.
func literals(pattern string) []string {
	matcher, err := labels.NewFastRegexMatcher(strings.TrimSuffix(strings.TrimPrefix(pattern, "^"), "$"))
	if err != nil {
		return nil
	}
	return matcher.SetMatches()
}

type nameFilter struct {
	pattern *regexp.Regexp
	want    bool
}

// everyName is the default of name.matches.
var everyName = regexp.MustCompile(".*")

func (r *Rule) compileNaming() (err error) {
	for _, filter := range r.spec.SeriesFilters {
		if (filter.Is == "") == (filter.IsNot == "") {
			return r.finding(diag.Error, "seriesFilters", "each of seriesFilters needs exactly one of is and isNot",
				"make two entries of one that has both")
		}
		pattern, err := regexp.Compile(filter.Is + filter.IsNot)
		if err != nil {
			return r.finding(diag.Error, "seriesFilters", err.Error(), "use Go's regex syntax")
		}
		r.filters = append(r.filters, nameFilter{pattern, filter.Is != ""})
	}
	r.matches = everyName
	if pattern := r.spec.Name.Matches; pattern != "" {
		if r.matches, err = regexp.Compile(pattern); err != nil {
			return r.finding(diag.Error, "name.matches", err.Error(), "use Go's regex syntax")
		}
	}
	switch groups := r.matches.NumSubexp(); {
	case r.spec.Name.As != "":
		r.as = r.spec.Name.As
	case groups <= 1:
		r.as = "$" + strconv.Itoa(groups)
	default:
		return r.finding(diag.Error, "name.matches", fmt.Sprintf("name.matches has %d groups, and name.as does not say which to use", groups),
			`add as: "${1}"`)
	}
	return nil
}

// IsNamed reports whether MayServe and HasFixedNames can be called, as they can for some rules that do not work.
func (r *Rule) IsNamed() bool { return r.as != "" }

// Accepts reports whether a series name passes seriesFilters and name.matches.
func (r *Rule) Accepts(series string) bool {
	for _, filter := range r.filters {
		if filter.pattern.MatchString(series) != filter.want {
			return false
		}
	}
	return r.matches.MatchString(series)
}

// MetricName returns the API name of a series. It reports false if the rule does not accept the
// series, or the name could not stand in a URL.
func (r *Rule) MetricName(series string) (string, bool) {
	// Series names come from whoever exports metrics, and are spliced into queries.
	if !r.Accepts(series) || strings.ContainsAny(series, "\"'`\\\n") {
		return "", false
	}
	name := string(r.matches.ExpandString(nil, r.as, series, r.matches.FindStringSubmatchIndex(series)))
	return name, name != "" && name != "." && name != ".." && !strings.ContainsAny(name, "/%")
}

// GroupReference matches $1, ${name} and $$ in name.as.
var GroupReference = regexp.MustCompile(`\$\$|\$\{(\w+)\}|\$(\w+)`)

// HasFixedNames reports whether the rule's own text says which names it gives.
func (r *Rule) HasFixedNames() bool { return len(r.CertainNames()) > 0 }

// MayServe reports whether some series could get this name from the rule, in any case.
func (r *Rule) MayServe(metric string) bool {
	if exact := r.ExactSeries(); exact != nil {
		return slices.ContainsFunc(exact, func(series string) bool {
			name, ok := r.MetricName(series)
			return ok && strings.EqualFold(name, metric)
		})
	}
	fixed, metric := GroupReference.Split(strings.ToLower(r.as), -1), strings.ToLower(metric)
	if len(fixed) == 1 {
		return metric == fixed[0]
	}
	return strings.HasPrefix(metric, fixed[0]) && strings.HasSuffix(metric, fixed[len(fixed)-1])
}

// CertainNames returns the names that the rule gives whatever series the backend has.
func (r *Rule) CertainNames() (names []string) {
	exact := r.ExactSeries()
	if exact == nil && !GroupReference.MatchString(r.as) {
		return []string{r.as}
	}
	for _, series := range exact {
		if name, ok := r.MetricName(series); ok {
			names = append(names, name)
		}
	}
	return names
}
