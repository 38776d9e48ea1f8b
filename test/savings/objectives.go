package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
)

const onLoad = `metrics: [{type: External, external: {metric: {name: requests}, target: {type: AverageValue, averageValue: "70"}}}]`

// objective is one kind of them, and the share of demand that it may miss.
type objective struct {
	spec  string
	bound float64
}

var (
	capacity = objective{onLoad + `, objective: {capacity: "100", maxUnserved: 0.5%}`, 0.005}
	latency  = objective{`objective: {latency: {histogram: took_seconds, under: 250ms, share: "99%"}}`, 0.01}
	queue    = objective{`objective: {queue: {backlog: lag, arrivals: offset, under: 60s, share: "99%"}}`, 0.01}
)

// scenario has pods that take a minute to start, and saturate.
func (o objective) scenario() (*replay.Scenario, error) {
	var a v1alpha1.Autoscaler
	if err := yaml.UnmarshalStrict([]byte("{maxReplicas: 2000, syncPeriod: 15s, "+o.spec+"}"), &a.Spec); err != nil {
		return nil, err
	}
	return replay.NewScenario(&a, replay.Model{
		Capacity: podCapacity, Startup: time.Minute, ScrapeInterval: 15 * time.Second, RateWindow: time.Minute, ScoreFrom: unscored,
	})
}

func (o objective) print(folder string) error {
	loads, err := readLoads(folder)
	if err != nil {
		return err
	}
	return score(len(loads), "the replica-hours of the best fixed target in hindsight", func(i int) (outcome, error) { return o.replay(loads[i]) })
}

func (o objective) replay(l load) (outcome, error) {
	trace, traceErr := l.trace()
	scenario, err := o.scenario()
	if err := errors.Join(traceErr, err); err != nil {
		return outcome{}, err
	}
	own, err := scenario.Replay(context.Background(), trace)
	if err != nil {
		return outcome{}, err
	}
	// The best target is the highest that keeps the bound, or else the lowest that is tried.
	const step = 2
	for percent := 120; ; percent -= step {
		plain, err := scenario.AtTarget(context.Background(), trace, podCapacity*float64(percent)/100)
		if err != nil || plain.UnservedShare <= o.bound || percent <= 10 {
			return outcome{fmt.Sprintf("%s, best at %d%%", l.name, percent), own.UnservedShare / o.bound, own.ReplicaHours / plain.ReplicaHours}, err
		}
	}
}
