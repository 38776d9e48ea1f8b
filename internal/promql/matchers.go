package promql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

// MatcherList returns matchers as they stand between braces, in their own order.
func MatcherList(matchers []*labels.Matcher) string {
	texts := make([]string, len(matchers))
	for i, m := range matchers {
		texts[i] = m.String()
	}
	return strings.Join(texts, ",")
}

// SelectorOf returns the selector that has the matchers, sorted.
func SelectorOf(matchers ...*labels.Matcher) string {
	return (&parser.VectorSelector{LabelMatchers: matchers}).String()
}

// AnyOf returns the matcher for exactly the given values. It is only for printing: its regex is not compiled.
func AnyOf(label string, values []string) *labels.Matcher {
	kind, value := AnyOfSorted(slices.Compact(slices.Sorted(slices.Values(values))))
	return &labels.Matcher{Name: label, Type: kind, Value: value}
}

// AnyOfSorted returns the type and value of AnyOf, for values that are in order and all differ. It overwrites them.
func AnyOfSorted(values []string) (labels.MatchType, string) {
	if len(values) == 1 {
		return labels.MatchEqual, values[0]
	}
	for i, value := range values {
		values[i] = regexp.QuoteMeta(value)
	}
	return labels.MatchRegexp, strings.Join(values, "|")
}

// AsWritten is SelectorOf for a message, with the series' name in front.
func AsWritten(matchers ...*labels.Matcher) string {
	selector := &parser.VectorSelector{LabelMatchers: matchers}
	i := slices.IndexFunc(matchers, IsName)
	if i >= 0 && matchers[i].Type == labels.MatchEqual && model.LegacyValidation.IsValidMetricName(matchers[i].Value) {
		selector.Name = matchers[i].Value
	}
	return selector.String()
}

// IsName reports whether a matcher is on the series' name.
func IsName(m *labels.Matcher) bool { return m.Name == model.MetricNameLabel }

// LabelName quotes a name such as k8s.service.name.
func LabelName(name string) string {
	if model.LegacyValidation.IsValidLabelName(name) {
		return name
	}
	return strconv.Quote(name)
}
