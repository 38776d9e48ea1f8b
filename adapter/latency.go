package adapter

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/internal/prom"
	"github.com/bellows-k8s/bellows/internal/promql/histogram"
)

// A histogram is surveyed again after surveyLasts, or after surveyRetry if that or a reading failed.
const surveyLasts, surveyRetry = time.Hour, 15 * time.Second

// surveyKey is the same for all figures of one latency objective.
type surveyKey struct {
	namespace string
	query     metric.Query
	// ago is zero for a survey of the present.
	ago time.Duration
}

func surveyKeyOf(namespace string, query metric.Query) surveyKey {
	query.Latency.Figure, query.Latency.PodPrefix = metric.Requests, ""
	return surveyKey{namespace: namespace, query: query}
}

// survey is what was found of a histogram, and when.
type survey struct {
	layout histogram.Layout
	err    error
	at     time.Time
}

func (a *Adapter) lastSurvey(key surveyKey) (*survey, bool) {
	cached, _ := a.surveys.Get(key)
	last, isKnown := cached.(*survey)
	return last, isKnown
}

// layoutOf surveys a histogram, unless that was done within maxAge.
func (a *Adapter) layoutOf(ctx context.Context, key surveyKey, maxAge time.Duration) (*histogram.Layout, error) {
	last, isKnown := a.lastSurvey(key)
	// The past gains no series.
	if isKnown && last.err != nil && (key.ago == 0 || !hasNoSeries(last.err)) {
		maxAge = surveyRetry
	}
	if isKnown && time.Since(last.at) < maxAge {
		return &last.layout, last.err
	}
	h, err := histogram.Parse(key.query.Latency)
	if err != nil {
		return nil, err
	}
	next := &survey{at: time.Now()}
	next.layout, next.err = h.Survey(a.surveyorAt(ctx, key.namespace, key.query.Backend, next.at.Add(-key.ago)))
	// A backend that fails says nothing new of the histogram.
	if _, isOfBackend := errors.AsType[*prom.Error](next.err); isOfBackend && isKnown && last.err == nil {
		next.layout, next.err = last.layout, nil
	}
	if ctx.Err() == nil {
		a.surveys.Set(key, next, 2*surveyLasts)
	}
	return &next.layout, next.err
}

// surveyorAt returns the way to ask a survey's queries about a time.
func (a *Adapter) surveyorAt(ctx context.Context, namespace, backend string, at time.Time) histogram.Ask {
	return func(text string) ([]histogram.Row, error) {
		rows, err := a.askAsTeam(ctx, namespace, metric.Query{Text: text, Backend: backend}, at)
		// A backend that lacks the functions of native histograms has none of those.
		failure, isOfBackend := errors.AsType[*prom.Error](err)
		if isOfBackend && failure.Reason == prom.Refused && lacksNativeHistograms.MatchString(failure.Detail) {
			return nil, nil
		}
		return rows, err
	}
}

var lacksNativeHistograms = regexp.MustCompile(`unknown func[a-z ]*\W+histogram_count`)

func hasNoSeries(err error) bool {
	fault, isKnown := errors.AsType[*metric.ObjectiveError](err)
	return isKnown && fault.Reason == metric.NoSeries
}

// askAsTeam runs a query once, confined to a namespace.
func (a *Adapter) askAsTeam(ctx context.Context, namespace string, query metric.Query, at time.Time) (rows []histogram.Row, _ error) {
	backend, sent, err := a.teams.Confine(namespace, query)
	if err != nil {
		return nil, err
	}
	err = backend.CensusLane().DoFor(ctx, namespace, func() error {
		reply, err := backend.Query(ctx, sent, at)
		for _, sample := range reply.Samples {
			rows = append(rows, histogram.Row{Labels: sample.Labels, Value: sample.Point.Value})
		}
		return err
	})
	return rows, err
}

// readLatency reads the requests and the misses as any query of a team's. If either has no row, a new survey may say why.
func (a *Adapter) readLatency(ctx context.Context, request metric.Request, fresh metric.Freshness) (metric.Result, error) {
	asked := *request.Query
	key := surveyKeyOf(request.Namespace, asked)
	layout, err := a.layoutOf(ctx, key, surveyLasts)
	if err != nil {
		return metric.Result{}, err
	}
	request.Query = &metric.Query{Text: layout.Reading, Backend: asked.Backend}
	result, err := a.readQuery(ctx, request, fresh)
	if err == nil && len(result.Values) != 2 {
		err = errors.New("the histogram has no bucket for the threshold just now")
	}
	// An internal error is the backend's.
	if err != nil && !apierrors.IsInternalError(err) {
		_, cause := a.layoutOf(ctx, key, surveyRetry)
		err = cmp.Or(cause, err)
	}
	if err != nil {
		return metric.Result{Sent: result.Sent}, err
	}
	first, second := result.Values[0].Milli, result.Values[1].Milli
	requests, misses := max(first, second), -min(first, second)
	// Errors that the histogram does not count were requests too.
	return metric.Result{Values: []metric.Value{{Milli: max(requests, misses)}}, Misses: misses, Sent: result.Sent, Note: layout.Note}, nil
}

// surveyedQuery returns the query for a latency's requests, and does not ask the backend.
func (a *Adapter) surveyedQuery(namespace string, query metric.Query) (metric.Query, *histogram.Layout, error) {
	last, isKnown := a.lastSurvey(surveyKeyOf(namespace, query))
	switch {
	case !isKnown:
		return metric.Query{}, nil, errors.New("the histogram has not been read yet")
	case last.err != nil:
		return metric.Query{}, nil, last.err
	}
	return metric.Query{Text: last.layout.Requests(last.layout.Window), Backend: query.Backend}, &last.layout, nil
}

// TryLatency reads a latency objective once for bellows check, and returns how it is read if that is not as written.
func (a *Adapter) TryLatency(ctx context.Context, namespace string, query metric.Query) (note string, _ error) {
	request := metric.Request{Namespace: namespace, Query: &query, Selector: labels.Everything()}
	result, err := a.readLatency(ctx, request, metric.Freshness{})
	return result.Note, err
}
