// Command vpa gives usage to the VerticalPodAutoscaler's own recommender, at its defaults, for test/savings to compare with.
// It reads a JSON list of samples, five minutes apart, and writes the target that follows each. A negative use is no sample.
package main

import (
	"encoding/json"
	"log"
	"os"
	"time"

	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/logic"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"
)

// size is in cores and bytes.
type size struct{ CPU, Memory float64 }

func main() {
	var samples []size
	if err := json.NewDecoder(os.Stdin).Decode(&samples); err != nil {
		log.Fatal(err)
	}
	recommender := logic.CreatePodResourceRecommender(logic.RecommendationConfig{
		SafetyMarginFraction: 0.15, PodMinCPUMillicores: 25, PodMinMemoryMb: 250, TargetCPUPercentile: 0.9, TargetMemoryPercentile: 0.9,
		ConfidenceIntervalCPU: 24 * time.Hour, ConfidenceIntervalMemory: 24 * time.Hour,
	})
	all, at := model.NewAggregateContainerState(), time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	container, targets := model.NewContainerState(nil, all), make([]size, len(samples))
	for i, use := range samples {
		// It reads once a minute, and ignores a negative sample.
		for range 5 {
			container.AddSample(&model.ContainerUsageSample{MeasureStart: at, Usage: model.ResourceAmount(1000 * use.CPU), Resource: model.ResourceCPU})
			container.AddSample(&model.ContainerUsageSample{MeasureStart: at, Usage: model.ResourceAmount(use.Memory), Resource: model.ResourceMemory})
			at = at.Add(time.Minute)
		}
		target := recommender.GetRecommendedPodResources(model.ContainerNameToAggregateStateMap{"app": all})["app"].Target
		targets[i] = size{model.CoresFromCPUAmount(target[model.ResourceCPU]), model.BytesFromMemoryAmount(target[model.ResourceMemory])}
	}
	if err := json.NewEncoder(os.Stdout).Encode(targets); err != nil {
		log.Fatal(err)
	}
}
