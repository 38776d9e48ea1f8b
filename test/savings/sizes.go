package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/bellows-k8s/bellows/autoscaler/vertical/size"
	"github.com/bellows-k8s/bellows/internal/cli/csvtrace"
)

// printSizes reports each folder of usage apart, as the mean over its traces.
func printSizes(folder string) error {
	sets, err := filesIn(folder, "usage/*")
	for _, set := range sets {
		paths, err := filesIn(set, "*.csv")
		if err != nil {
			return err
		}
		var means [2]size.Fit
		var changesADay float64
		for _, path := range paths {
			replayed, err := replaySizes(path)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			share := 1 / float64(len(paths))
			cpu, memory := replayed.Fits()
			for i, fit := range []size.Fit{cpu, memory} {
				means[i].Slack += share * fit.Slack
				means[i].TimeOver += share * fit.TimeOver
				means[i].DaysOver += share * fit.DaysOver
			}
			changesADay += share * float64(len(replayed.Changes)) / (float64(len(replayed.History.CPU)) * size.Step.Hours() / 24)
		}
		fmt.Printf("  %s, %d traces, %.1f changes a day\n", filepath.Base(set), len(paths), changesADay)
		for i, name := range []string{"CPU", "memory"} {
			fmt.Printf("    %-6s %.0f%% of the request unused; use was above it for %.2f%% of the time, on %.1f%% of days\n",
				name, 100*means[i].Slack, 100*means[i].TimeOver, 100*means[i].DaysOver)
		}
	}
	return err
}

func replaySizes(path string) (size.Replay, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return size.Replay{}, err
	}
	samples, err := csvtrace.ReadUsage(data, csvtrace.UsageOptions{})
	if err != nil {
		return size.Replay{}, err
	}
	return size.ReplayOf(samples)
}
