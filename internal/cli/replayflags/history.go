package replayflags

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/adapter"
	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/cli/backend"
	"github.com/bellows-k8s/bellows/internal/cli/latencyfit"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/internal/prom"
	"github.com/bellows-k8s/bellows/rules"
)

// historyFlags fetch a workload's past load from Prometheus.
type historyFlags struct {
	backend.Finder
	kube        lookup.Flags
	since, step model.Duration
	query       string
}

var errNoQuery = errors.New("give either --query, or --config with the rule file")

func (h *historyFlags) register(cmd *cobra.Command) {
	fs := cmd.Flags()
	h.Register(fs, "", 2*time.Minute)
	h.since, h.step = model.Duration(24*time.Hour), model.Duration(30*time.Second)
	fs.Var(&h.since, "since", "how much Prometheus history to replay, such as 7d")
	fs.Var(&h.step, "step", "resolution of that history")
	fs.StringVar(&h.query, "query", "", "PromQL for the total load; several rows are summed")
	fs.StringVar(&h.Config, "config", "", "rule file, ConfigMap or Helm values, to fetch the manifest's own metric in place of --query")
	h.kube.Register(cmd, "the namespace of a live autoscaler, or of a manifest's workload", "look for the live autoscaler in every namespace")
}

func (h *historyFlags) given() bool {
	return h.Options.Backend.URL != "" || h.query != "" || h.Config != ""
}

// fetch returns the past load. If the scenario has only a guess of a pod's capacity, it also gives it an estimate, and a curve if it lacks one.
func (h *historyFlags) fetch(
	cmd *cobra.Command, a *v1alpha1.Autoscaler, scenario *replay.Scenario, startup time.Duration,
) (load []history.Point, err error) {
	ctx := cmd.Context()
	since, step := time.Duration(h.since), time.Duration(h.step)
	ownQuery, selector := scenario.Query()
	switch {
	case h.query != "" && h.Config != "":
		return nil, errNoQuery
	case step < time.Second || since < step:
		return nil, errors.New("--step must be at least 1s, and --since at least one step")
	case since/step > replay.MaxPoints:
		return nil, fmt.Errorf("that is %d points, and the limit is %d; use a longer --step", since/step, replay.MaxPoints)
	}
	namespace, workload := cmp.Or(h.kube.Namespace, a.Namespace, h.kube.ContextNamespace()), a.Spec.ScaleTargetRef
	h.Rules.Namespace, h.Options.MaxAge = namespace, since
	spec := scenario.Metric()
	needsRules := h.query == "" && ownQuery == nil && spec.Resource == nil && spec.ContainerResource == nil
	metrics, err := h.connect(cmd, needsRules)
	if err != nil {
		return nil, err
	}
	end := time.Now().Truncate(step)
	span := history.Span{Start: end.Add(-since).Truncate(step), End: end, Step: step}
	m := metric.Metric{Namespace: namespace, Workload: workload, Spec: spec, Query: ownQuery, Selector: selector}
	if h.query == "" && scenario.LacksCurve() {
		subject := latencyfit.Subject{Namespace: namespace, Workload: workload, Policy: scenario.Policy(), Startup: startup}
		fit, err := latencyfit.Read(ctx, metrics, subject, span)
		if err != nil {
			return nil, errors.New(prom.Describe(err))
		}
		return fit.Requests, scenario.FitCurve(fit.Verdict, fit.Reason)
	}
	if h.query != "" {
		load, err = metrics.QueryToReplay(ctx, h.query, span)
	} else if ownQuery != nil {
		load, err = metrics.LoadToReplay(ctx, m, span)
	} else if err = metrics.AwaitLists(ctx); err == nil {
		load, err = metrics.LoadToReplay(ctx, m, span)
	}
	if err != nil || !scenario.CapacityIsGuess() {
		return load, err
	}
	// With no count of the pods the capacity stays a guess, and the output says so.
	var pods []history.Point
	if query := history.ReadyPods(namespace, workload); h.query == "" && spec.Object == nil && spec.External == nil {
		pods, _ = metrics.PodsToReplay(ctx, m, span)
	} else if query != "" {
		pods, _ = metrics.QueryToReplay(ctx, query, span)
	}
	scenario.EstimateCapacity(asPoints(load), asPoints(pods))
	return load, nil
}

// connect returns an adapter with the rules, and with the cluster's MetricRules if there is a cluster and no --config.
func (h *historyFlags) connect(cmd *cobra.Command, needsRules bool) (*adapter.Adapter, error) {
	var kube *rest.Config
	if (h.Config == "" && h.query == "") || !h.HasBackend(nil) {
		kube = h.kube.LoadIfAny()
	}
	parsed, err := h.FindRules(cmd, kube)
	switch {
	case err != nil:
		return nil, err
	case !h.HasBackend(parsed) && h.NotFound != nil:
		return nil, fmt.Errorf("%w (%w)", errNoLoad, h.NotFound)
	case !h.HasBackend(parsed):
		return nil, errNoLoad
	case parsed == nil && needsRules:
		return nil, errNoQuery
	}
	metrics, err := h.Start(cmd.Context(), cmp.Or(parsed, &rules.Config{}), nil)
	if err == nil && needsRules && h.Config == "" {
		err = backend.AddMetricRules(cmd.Context(), kube, h.Rules.Namespace, metrics)
	}
	return metrics, err
}

func asPoints(past []history.Point) []replay.Point {
	points := make([]replay.Point, len(past))
	for i, p := range past {
		points[i] = replay.Point{Time: p.Time, Value: p.Total}
	}
	return points
}
