package reviewer

import (
	"context"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// Options say what to review, and from what.
type Options struct {
	Kube *rest.Config
	// Namespace is all of them if empty.
	Namespace string
	// History is nil if there is no Prometheus to ask, and NoHistory then says why.
	History   History
	NoHistory string
	// LacksRuleFile is true if History has only the MetricRules. A metric that it does not know may well work.
	LacksRuleFile bool
	// Since is how far before Now the history begins.
	Since time.Duration
	Now   time.Time
	// SizesSince takes the place of Since for the containers' use.
	SizesSince time.Duration

	// Capacities has the most that one pod serves, by autoscaler. A key with no namespace holds in all.
	Capacities map[types.NamespacedName]float64
	// MaxUnserved is the bound of the objectives that are tried, from 0 to 1.
	MaxUnserved float64
	// Latency and LatencyShare are those of the latency objectives that are tried. Latencies has other thresholds, keyed as Capacities is.
	Latency      time.Duration
	LatencyShare float64
	Latencies    map[types.NamespacedName]time.Duration
	// Startup is for workloads whose pods do not show how long they take to start.
	Startup time.Duration
	Prices  Prices
	// Factor, if set, has a day at that many times the load rehearsed.
	Factor float64

	// Progress, if set, is told the share of the work that is done. Its calls do not overlap.
	Progress func(share float64)
}

// Prices are for an hour, in any one currency. Both are zero if none was given.
type Prices struct {
	CoreHour float64 `json:"coreHour"`
	GiBHour  float64 `json:"gibHour"`
}

// History is Prometheus, as the rules see it.
type History interface {
	history.UsageSource
	// OwnMatchers returns the matchers that keep other clusters out of a namespace's history.
	OwnMatchers(ctx context.Context, namespace string) ([]string, error)
	// FindHistograms returns selectors for what may be the durations of a workload's requests, the likeliest first.
	FindHistograms(ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference) ([]string, error)
	// History reads one page of a workload's total of a metric.
	History(ctx context.Context, m metric.Metric, page history.Span) ([]history.Point, error)
}
