package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/vertical/size"
	"github.com/bellows-k8s/bellows/internal/cli/csvtrace"
)

// vpa is tools/vpa, as make savings builds it.
const vpa = "bin/vpa"

// sizing is the mean over some traces, without their first three days.
type sizing struct {
	cpu, memory size.Fit
	changesADay float64
}

func (s *sizing) add(r size.Replay, share float64) {
	scored := time.Duration(len(r.History.CPU))*size.Step - unscored
	from := r.History.End.Add(-scored)
	earlier, _ := slices.BinarySearchFunc(r.Changes, from, func(c size.Change, t time.Time) int { return c.Time.Compare(t) })
	r.Changes = slices.Clone(r.Changes[earlier-1:])
	r.Changes[0].Time = from
	cpu, memory := r.Fits()
	for mean, fit := range map[*size.Fit]size.Fit{&s.cpu: cpu, &s.memory: memory} {
		mean.Slack += share * fit.Slack
		mean.TimeOver += share * fit.TimeOver
		mean.DaysOver += share * fit.DaysOver
	}
	s.changesADay += share * float64(len(r.Changes)-1) / (scored.Hours() / 24)
}

func (s sizing) String() string {
	return fmt.Sprintf("CPU %.1f%% unused, short for %.2f%% of the time; memory %.1f%% unused, short on %.2f%% of days; %.1f changes a day",
		100*s.cpu.Slack, 100*s.cpu.TimeOver, 100*s.memory.Slack, 100*s.memory.DaysOver, s.changesADay)
}

// printSizes reports each folder of usage apart.
func printSizes(folder string) error {
	sets, err := filesIn(folder, "usage/*")
	for _, set := range sets {
		paths, err := filesIn(set, "*.csv")
		if err != nil {
			return err
		}
		var own, peer sizing
		for _, path := range paths {
			replayed, byVPA, err := replaySizes(path)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			own.add(replayed, 1/float64(len(paths)))
			peer.add(byVPA, 1/float64(len(paths)))
		}
		fmt.Printf("  %s, %d traces\n    Bellows: %v\n    the VPA: %v\n", filepath.Base(set), len(paths), own, peer)
	}
	return err
}

func replaySizes(path string) (own, peer size.Replay, _ error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return own, peer, err
	}
	samples, err := csvtrace.ReadUsage(data, csvtrace.UsageOptions{})
	if err == nil {
		own, err = size.ReplayOf(samples)
	}
	if err != nil {
		return own, peer, err
	}
	start := samples[0].Time
	if len(own.Changes) == 0 || own.Changes[0].Time.Sub(start) >= unscored || own.History.End.Sub(start) < 7*24*time.Hour {
		return own, peer, errors.New("a trace needs seven days, with use in the first three")
	}
	peer, err = replayVPA(own.History, start)
	return own, peer, err
}

// replayVPA applies each target at once.
func replayVPA(h size.History, start time.Time) (size.Replay, error) {
	known := func(use float32) float64 {
		if math.IsNaN(float64(use)) {
			return -1
		}
		return float64(use)
	}
	sizes := make([]size.Size, len(h.CPU))
	for i := range sizes {
		sizes[i] = size.Size{CPU: known(h.CPU[i]), Memory: known(h.Memory[i])}
	}
	// Finite numbers always marshal.
	input, _ := json.Marshal(sizes)
	command := exec.Command(vpa)
	command.Stdin = bytes.NewReader(input)
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &sizes)
	}
	replay := size.Replay{History: h}
	for i, target := range sizes {
		if i == 0 || target != sizes[i-1] {
			replay.Changes = append(replay.Changes, size.Change{Time: start.Add(time.Duration(i+1) * size.Step), Size: target})
		}
	}
	return replay, err
}
