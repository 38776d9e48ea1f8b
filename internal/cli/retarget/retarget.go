// Package retarget finds the HPAs and Autoscalers that read less from the default rules than from the former
// ones, which added cAdvisor's row for the whole pod to its containers. It gives the targets that keep their counts.
//
// It goes by measured values, since what is scraped differs between clusters, and a rule of the user's may have the same name.
package retarget

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/adapter"
	"github.com/bellows-k8s/bellows/deploy"
	"github.com/bellows-k8s/bellows/internal/cli/backend"
	"github.com/bellows-k8s/bellows/internal/cli/compare"
	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/rules"
)

//go:embed former-rules.yaml
var formerRules []byte

// slightest is the least change that is reported. An HPA ignores twice as much.
const slightest = 0.05

// Sources say where the values come from.
type Sources struct {
	Kube *rest.Config
	// Backend starts adapters for other rules than the file's.
	Backend *backend.Flags
	// File has the backends, and Given serves its rules. File is nil if the rules are not known.
	File  *rules.Config
	Given *adapter.Adapter
}

type finder struct {
	given, former, current *adapter.Adapter
	prober                 *compare.Prober
	now                    time.Time
}

// Find looks in a namespace, or in all if that is empty. It returns what it found, also beside an error.
func Find(ctx context.Context, from Sources, namespace string) ([]Change, error) {
	changes, err := find(ctx, from, namespace)
	if err != nil {
		err = fmt.Errorf("cannot tell whether targets for cAdvisor's metrics suit the default rules: %w", err)
	}
	return changes, err
}

func find(ctx context.Context, from Sources, namespace string) (changes []Change, failures error) {
	scalers, err := list(ctx, from.Kube, namespace)
	if err != nil || len(scalers) == 0 {
		return nil, err
	}
	f := finder{now: time.Now()}
	if from.File != nil {
		f.given = from.Given
	}
	var errs [3]error
	f.former, errs[0] = from.start(ctx, formerRules)
	f.current, errs[1] = from.start(ctx, deploy.DefaultRules())
	f.prober, errs[2] = compare.NewProber(from.Kube)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	for _, s := range scalers {
		for _, metric := range s.Spec.Metrics {
			change, err := f.measure(ctx, s, metric)
			if err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s %s/%s: %w", s.Kind, s.Namespace, s.Name, err))
			} else if change != nil {
				changes = append(changes, *change)
			}
		}
	}
	return changes, failures
}

// start serves only those of a file's rules that are for cAdvisor, since the others are costly to list.
func (s Sources) start(ctx context.Context, file []byte) (*adapter.Adapter, error) {
	const forCAdvisor = 3
	config, err := cmp.Or(s.File, &rules.Config{}).WithOtherRules(file)
	if err != nil {
		return nil, err
	}
	config.Custom = config.Custom[:forCAdvisor]
	metrics, err := s.Backend.Start(ctx, config, s.Kube)
	if err == nil {
		err = metrics.AwaitLists(ctx)
	}
	return metrics, err
}

// measure returns nil for a metric that is not cAdvisor's, or does not change.
func (f finder) measure(ctx context.Context, s scaler, metric autoscalingv2.MetricSpec) (*Change, error) {
	name, target := cadvisorMetric(metric)
	if target == nil {
		return nil, nil
	}
	// The longer span is for a workload that is idle or has no pods just now.
	for _, span := range []history.Span{f.last(15*time.Minute, time.Minute), f.last(7*24*time.Hour, time.Hour)} {
		former, formerErr := totalsOf(ctx, f.former, s, metric, span)
		current, currentErr := totalsOf(ctx, f.current, s, metric, span)
		if err := cmp.Or(formerErr, currentErr); err != nil {
			return nil, err
		}
		ratio, isKnown := usualRatio(current, former)
		if !isKnown {
			continue
		}
		if math.Abs(ratio-1) < slightest {
			return nil, nil
		}
		change := newChange(s, name, *target, ratio)
		if f.given == nil {
			change.IsAhead = f.servesFormer(ctx, s, metric)
			return keepIf(change.IsAhead, change), nil
		}
		given, err := totalsOf(ctx, f.given, s, metric, span)
		change.GivenIsFormer = agree(given, former)
		change.IsAhead = change.GivenIsFormer || f.servesFormer(ctx, s, metric)
		return keepIf(change.GivenIsFormer || agree(given, current), change), err
	}
	return nil, nil
}

func keepIf(keep bool, change *Change) *Change {
	if keep {
		return change
	}
	return nil
}

func (f finder) last(length, step time.Duration) history.Span {
	return history.Span{Start: f.now.Add(-length), End: f.now, Step: step}
}

// servesFormer reports whether the cluster's provider gives a value that is nearer to the former rules' than to the present ones'.
func (f finder) servesFormer(ctx context.Context, s scaler, spec autoscalingv2.MetricSpec) bool {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}}
	hpa.Spec = autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: s.Spec.ScaleTargetRef, MaxReplicas: 1, Metrics: []autoscalingv2.MetricSpec{spec},
	}
	probes, err := f.prober.Probes(ctx, hpa)
	if err != nil {
		return false
	}
	var totals [3]float64
	for i, provider := range []metric.Reader{f.prober.Cluster, f.former, f.current} {
		values, err := probes[0].Read(ctx, provider)
		if err != nil {
			return false
		}
		for _, value := range values {
			totals[i] += value
		}
	}
	served, former, current := totals[0], totals[1], totals[2]
	return math.Abs(served-former) < math.Abs(served-current)
}

// totals has a workload's total of a metric at each time, in Unix seconds.
type totals map[int64]float64

// totalsOf is empty if the rules do not give the metric.
func totalsOf(ctx context.Context, from *adapter.Adapter, s scaler, spec autoscalingv2.MetricSpec, span history.Span) (totals, error) {
	m := metric.Metric{Namespace: s.Namespace, Workload: s.Spec.ScaleTargetRef, Spec: spec}
	points, err := history.Totals(ctx, span, func(page history.Span) ([]history.Point, error) { return from.History(ctx, m, page) })
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	found := totals{}
	for _, point := range points {
		found[point.Time.Unix()] = point.Total
	}
	return found, err
}

// usualRatio is the median, so that the minutes after a restart do not count.
func usualRatio(a, b totals) (ratio float64, isKnown bool) {
	var ratios []float64
	for at, total := range a {
		if total > 0 && b[at] > 0 {
			ratios = append(ratios, total/b[at])
		}
	}
	if len(ratios) == 0 {
		return 0, false
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2], true
}

func agree(a, b totals) bool {
	ratio, isKnown := usualRatio(a, b)
	return isKnown && math.Abs(ratio-1) < slightest/2
}
