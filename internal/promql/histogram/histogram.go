// Package histogram writes the queries behind a latency objective. It does no I/O.
//
// Parse checks what the user wrote. The answer to a survey (survey.go) says which series there are, and from that
// follow a few sums (queries.go), so that no reading or history has a row for each bucket or pod.
package histogram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/internal/promql"
)

var units = map[string]time.Duration{
	"seconds": time.Second, "second": time.Second, "s": time.Second,
	"milliseconds": time.Millisecond, "millisecond": time.Millisecond, "millis": time.Millisecond, "ms": time.Millisecond,
	"microseconds": time.Microsecond, "microsecond": time.Microsecond, "us": time.Microsecond,
	"nanoseconds": time.Nanosecond, "nanosecond": time.Nanosecond, "ns": time.Nanosecond,
}

const unitNames = "seconds, milliseconds, microseconds or nanoseconds"

// Histogram is a latency objective's series, checked.
type Histogram struct {
	selector
	// errors has no name if the objective has none.
	errors      selector
	unit, under time.Duration
}

type selector struct {
	name     string
	matchers []*labels.Matcher
}

// text prints the selector with a suffix on its name, and more matchers.
func (s selector) text(suffix string, more ...*labels.Matcher) string {
	name := labels.MustNewMatcher(labels.MatchEqual, model.MetricNameLabel, s.name+suffix)
	return promql.AsWritten(slices.Concat([]*labels.Matcher{name}, s.matchers, more)...)
}

func fail(reason metric.ObjectiveReason, format string, values ...any) error {
	return &metric.ObjectiveError{Reason: reason, Message: fmt.Sprintf(format, values...)}
}

// Parse takes the name of any of a classic histogram's series for that of the histogram.
func Parse(l metric.Latency) (h Histogram, err error) {
	if h.selector, err = parseSelector("histogram", l.Histogram); err != nil {
		return h, err
	}
	if slices.ContainsFunc(h.matchers, func(m *labels.Matcher) bool { return m.Name == model.BucketLabel }) {
		return h, fail(metric.InvalidSelector, "histogram must not select on le, since under chooses the bucket")
	}
	if i := strings.LastIndex(h.name, "_"); i > 0 && slices.Contains([]string{"_bucket", "_count", "_sum"}, h.name[i:]) {
		h.name = h.name[:i]
	}
	if l.Errors != "" {
		if h.errors, err = parseSelector("errors", l.Errors); err != nil {
			return h, err
		}
	}
	written := cmp.Or(strings.TrimSpace(l.Unit), h.name[strings.LastIndexAny(h.name, "_.")+1:])
	h.unit, h.under = units[strings.ToLower(written)], l.Under
	if h.unit == 0 && l.Unit != "" {
		return h, fail(metric.UnknownUnit, "the unit %q is not %s", l.Unit, unitNames)
	}
	return h, nil
}

func parseSelector(field, text string) (selector, error) {
	matchers, err := promql.ParseMetricSelector(text)
	i := slices.IndexFunc(matchers, promql.IsName)
	if err != nil || i < 0 || matchers[i].Type != labels.MatchEqual {
		return selector{}, fail(metric.InvalidSelector, `%s must be one name with any labels, such as name{job="web"}, and no function or range`, field)
	}
	name := matchers[i].Value
	return selector{name, slices.Delete(matchers, i, i+1)}, nil
}

// BucketFor returns the place of the highest bound that is not above a threshold. The bounds are finite, and rise.
func BucketFor(threshold float64, bounds []float64) (int, error) {
	// Exporters print some bounds with an error of floating point, such as 0.30000000000000004.
	const slack = 1e-6
	above := slices.IndexFunc(bounds, func(bound float64) bool { return bound > threshold*(1+slack) })
	switch last := len(bounds) - 1; {
	case above > 0:
		return above - 1, nil
	case last < 0:
		return 0, fail(metric.ThresholdOutsideBuckets, "the histogram has no bucket but +Inf that all its series share")
	case above < 0 && threshold <= bounds[last]*(1+slack):
		return last, nil
	default:
		return 0, fail(metric.ThresholdOutsideBuckets, "under is %g in the histogram's unit, and its buckets go from %g to %g",
			threshold, bounds[0], bounds[last])
	}
}
