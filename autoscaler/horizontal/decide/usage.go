package decide

import (
	"regexp"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/bellows-k8s/bellows/internal/promql"
)

var usageWords = regexp.MustCompile(`(?i)cpu|memory`)

// isUsage goes by names. A label counts only if it is all of the word: resource="cpu" does, and app="memory-cache" does not.
func isUsage(m *Metric) bool {
	if isNamed := usageWords.MatchString(m.Name); isNamed || m.Query == nil {
		return isNamed
	}
	expr, err := promql.ParseExpr(m.Query.Text)
	if err != nil {
		return usageWords.MatchString(m.Query.Text)
	}
	namesUsage := func(matcher *labels.Matcher) bool {
		word := usageWords.FindString(matcher.Value)
		return word != "" && (promql.IsName(matcher) || word == matcher.Value)
	}
	return slices.ContainsFunc(promql.Selectors(expr), func(s *parser.VectorSelector) bool { return slices.ContainsFunc(s.LabelMatchers, namesUsage) })
}
