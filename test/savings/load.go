package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bellows-k8s/bellows/internal/cli/csvtrace"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
)

const (
	day = 24 * 60
	// podCapacity is what every modelled pod serves, and meanPods how many of those a trace's mean load fills.
	podCapacity, meanPods = 100, 20
	// unscored is the time at the start of a trace that is left for learning.
	unscored    = 3 * 24 * time.Hour
	longestDays = 21
)

var monday = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)

// load is a trace by the minute, in whole days from its first midnight. Between samples it is a straight line.
type load struct {
	name    string
	minutes []float64
}

func readLoads(folder string) (loads []load, _ error) {
	paths, err := filesIn(folder, "load/*.csv")
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		points, err := csvtrace.Read(data, csvtrace.Options{})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		l := load{strings.TrimSuffix(filepath.Base(path), ".csv"), byMinute(points)}
		if len(l.minutes) < 7*day {
			return nil, fmt.Errorf("%s has under seven whole days", path)
		}
		loads = append(loads, l)
	}
	return loads, nil
}

func byMinute(points []replay.Point) (minutes []float64) {
	at := points[0].Time.Add(24*time.Hour - 1).Truncate(24 * time.Hour)
	for i := 1; i < len(points) && len(minutes) < longestDays*day; i++ {
		from, to := points[i-1], points[i]
		for ; !at.After(to.Time); at = at.Add(time.Minute) {
			minutes = append(minutes, from.Value+(to.Value-from.Value)*float64(at.Sub(from.Time))/float64(to.Time.Sub(from.Time)))
		}
	}
	minutes = minutes[:len(minutes)/day*day]
	var sum float64
	for _, value := range minutes {
		sum += value
	}
	for i := range minutes {
		minutes[i] *= podCapacity * meanPods * float64(len(minutes)) / sum
	}
	return minutes
}

func (l load) trace() (*replay.Trace, error) {
	points := make([]replay.Point, len(l.minutes))
	for i, value := range l.minutes {
		points[i] = replay.Point{Time: monday.Add(time.Duration(i) * time.Minute), Value: value}
	}
	return replay.NewTrace(points, 0)
}
