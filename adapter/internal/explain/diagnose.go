package explain

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/prometheus/common/model"
	promlabels "github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/bellows-k8s/bellows/adapter/internal/catalog"
	"github.com/bellows-k8s/bellows/adapter/internal/values"
	"github.com/bellows-k8s/bellows/adapter/prom"
)

var promql = parser.NewParser(parser.Options{EnableExperimentalFunctions: true})

// whyNoRows adds each selector's matchers one by one, to find the first that leaves no series.
// It costs a query for each, and so is for explain only.
func whyNoRows(ctx context.Context, r *values.Reading) string {
	query, err := r.Rule.Query(r.Request)
	if err != nil {
		return err.Error()
	}
	expr, err := promql.ParseExpr(query)
	if err != nil {
		return "the query is not PromQL, so its matchers cannot be tried one by one"
	}
	for _, matchers := range parser.ExtractSelectors(expr) {
		// The name goes first; the parser puts it last.
		if i := slices.IndexFunc(matchers, func(m *promlabels.Matcher) bool { return m.Name == model.MetricNameLabel }); i > 0 {
			matchers = slices.Concat(matchers[i:i+1], matchers[:i], matchers[i+1:])
		}
		for i, matcher := range matchers {
			remaining, err := labelValues(ctx, r, matchers[:i+1], matcher.Name)
			switch {
			case err != nil:
				return "looking for the cause failed: " + prom.Describe(err)
			case len(remaining) > 0:
				continue
			case i == 0:
				return fmt.Sprintf("no series with %s has a recent sample", matcher)
			}
			// The same call has just worked with one more matcher.
			before, _ := labelValues(ctx, r, matchers[:i], matcher.Name)
			if slices.Equal(before, []string{`""`}) {
				return fmt.Sprintf("the matcher %s excludes everything: the series have no label %s", matcher, matcher.Name)
			}
			return fmt.Sprintf("the matcher %s excludes everything: the series have %s = %s", matcher, matcher.Name, values.Abridge(before))
		}
	}
	return "every selector has series, so the expression removes them: a rate needs two samples in its range, a join equal labels, a comparison a match"
}

// labelValues returns the quoted values of a label among the series that match.
func labelValues(ctx context.Context, r *values.Reading, matchers []*promlabels.Matcher, label string) (quoted []string, _ error) {
	count := &parser.AggregateExpr{Op: parser.COUNT, Grouping: []string{label}, Expr: &parser.VectorSelector{LabelMatchers: matchers}}
	result, err := r.Backend.Query(ctx, count.String(), time.Now())
	for _, sample := range result.Samples {
		quoted = append(quoted, strconv.Quote(sample.Labels[label]))
	}
	slices.Sort(quoted)
	return quoted, err
}

// similarKeys returns the metrics that someone who asked for key may have meant.
func similarKeys(all []catalog.Key, key catalog.Key) (similar []string) {
	for _, other := range all {
		if other.Metric == key.Metric || (other.Resource == key.Resource && levenshtein.ComputeDistance(other.Metric, key.Metric) <= max(2, len(key.Metric)/3)) {
			similar = append(similar, other.String())
		}
	}
	return similar
}
