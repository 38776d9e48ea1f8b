package main

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
)

// onLoad has a target in hundredths of a pod's capacity.
const onLoad = `metrics: [{type: External, external: {metric: {name: requests}, target: {type: AverageValue, averageValue: "%d"}}}]`

// objective is one kind of them, and the share of demand that it may miss.
type objective struct {
	spec  string
	bound float64
}

var (
	capacity = objective{fmt.Sprintf(onLoad, 70) + `, objective: {capacity: "100", maxUnserved: 0.5%}`, 0.005}
	latency  = objective{`objective: {latency: {histogram: took_seconds, under: 250ms, share: "99%"}}`, 0.01}
	queue    = objective{`objective: {queue: {backlog: lag, arrivals: offset, under: 60s, share: "99%"}}`, 0.01}
)

// run has pods that take a minute to start, and saturate. The first three days are for learning.
func run(spec string, trace *replay.Trace) (*replay.Result, error) {
	var a v1alpha1.Autoscaler
	if err := yaml.UnmarshalStrict([]byte("{maxReplicas: 2000, syncPeriod: 15s, "+spec+"}"), &a.Spec); err != nil {
		return nil, err
	}
	scenario, err := replay.NewScenario(&a, replay.Model{
		Capacity: podCapacity, Startup: time.Minute, ScrapeInterval: 15 * time.Second, RateWindow: time.Minute, ScoreFrom: 3 * 24 * time.Hour,
	})
	if err != nil {
		return nil, err
	}
	return scenario.Replay(context.Background(), trace)
}

func (o objective) print(folder string) error {
	loads, err := readLoads(folder)
	if err != nil {
		return err
	}
	return score(len(loads), "the replica-hours of a target of 70% of the true capacity", func(i int) (outcome, error) {
		trace, err := loads[i].trace()
		if err != nil {
			return outcome{}, err
		}
		own, err := run(o.spec, trace)
		if err != nil {
			return outcome{}, err
		}
		plain, err := run(fmt.Sprintf(onLoad, 70), trace)
		if err != nil {
			return outcome{}, err
		}
		return outcome{loads[i].name, own.UnservedShare / o.bound, own.ReplicaHours / plain.ReplicaHours}, nil
	})
}
