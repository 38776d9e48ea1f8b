package adapter

import (
	"context"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/bellows-k8s/bellows/internal/kube"
	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/internal/promql/histogram"
)

// FindHistograms returns selectors for what may be the durations of a workload's requests on the default backend, the likeliest first.
// If there are none now, it takes those of an hour ago.
func (a *Adapter) FindHistograms(ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference) ([]string, error) {
	findAt := func(at time.Time) ([]string, error) {
		return histogram.Find(kube.PodNamePattern(workload.Kind, workload.Name), func(text string) ([]histogram.Row, error) {
			return a.askAsTeam(ctx, namespace, metric.Query{Text: text}, at)
		})
	}
	if found, err := findAt(time.Now()); err != nil || len(found) > 0 {
		return found, err
	}
	return findAt(time.Now().Add(-time.Hour))
}
