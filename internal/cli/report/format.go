// Package report shows a replay in a terminal and as a web page, and has the tables, figures and charts that other commands share.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
)

var figureNames = []string{"Replica-hours", "Peak replicas", "Demand unserved", "Time overloaded", "Scale events"}

func figureCells(f replay.Figures) []string {
	return []string{
		hours(f.ReplicaHours), fmt.Sprint(f.PeakReplicas), Percent(f.UnservedShare), Duration(f.OverloadedSeconds), fmt.Sprint(f.ScaleEvents),
	}
}

// comparison is the table of a run and its references, header first.
func comparison(r *replay.Result) [][]string {
	rows, period := [][]string{append([]string{""}, figureNames...)}, Duration(r.Setup.SyncPeriodSeconds)
	name := "Bellows, every " + period
	switch {
	case r.Setup.Latency != nil:
		name, rows[0][slices.Index(rows[0], "Demand unserved")] = "Objective of "+r.Setup.Latency.Promise, "Requests missed"
	case r.Setup.Queue != nil:
		name, rows[0][slices.Index(rows[0], "Demand unserved")] = "Objective of "+r.Setup.Queue.Promise, "Messages late"
	case r.Fixed != nil:
		name = "Objective of " + Percent(r.Setup.MaxUnservedShare)
	}
	rows = append(rows, figureRow(name, r.Figures))
	if r.Fixed != nil {
		rows = append(rows, figureRow("Fixed target, every "+period, *r.Fixed))
	}
	least := "Least possible"
	if r.Setup.Queue != nil {
		least = "Least with no wait"
	}
	return append(rows, figureRow("Stock period, every 15s", r.Stock), figureRow(least, r.Least))
}

func figureRow(name string, f replay.Figures) []string {
	return append([]string{name}, figureCells(f)...)
}

// describeRun gives the trace, and the part of it that the figures leave out.
func describeRun(r *replay.Result) string {
	if r.Setup.ScoreFromSeconds == 0 {
		return describeTrace(r.Trace)
	}
	return fmt.Sprintf("%s, scored after the first %s", describeTrace(r.Trace), Duration(r.Setup.ScoreFromSeconds))
}

func describeTrace(s replay.Span) string {
	return fmt.Sprintf("%s from %s UTC", Duration(s.DurationSeconds), s.Start.Format(time.DateTime))
}

var capacityLabels = map[replay.CapacitySource]string{replay.CapacityGuess: " (a guess)", replay.CapacityEstimate: " (an estimate)"}

var shownLabels = map[replay.Shows]string{replay.ShowsServed: "only what is served", replay.ShowsDemand: "all demand"}

func describeModel(s replay.Setup) []string {
	window := "as a gauge"
	if s.RateWindowSeconds > 0 {
		window = "and averaged over " + Duration(s.RateWindowSeconds)
	}
	request := ""
	if s.Request > 0 {
		request = ", requests " + Amount(s.Request)
	}
	pod := []string{fmt.Sprintf("A pod serves up to %s%s%s and starts in %s.",
		Amount(s.Capacity), capacityLabels[s.CapacitySource], request, Duration(s.StartupSeconds))}
	if l := s.Latency; l != nil {
		pod = Wrap(fmt.Sprintf("By the %s curve, %s of requests miss on an idle pod, %s at %s a second, and all at %s. A pod starts in %s.",
			s.CapacitySource, Percent(l.IdleMissShare), Percent(s.MaxUnservedShare), Amount(s.Capacity), Amount(l.FullAt), Duration(s.StartupSeconds)))
		pod = append(pod, Wrap("The objective is not told that. The fixed target is 80% of that capacity, as after a load test.")...)
	}
	if q := s.Queue; q != nil {
		return Wrap(fmt.Sprintf("A consumer gets through %s messages a second, and starts in %s. A change of the count stops them all for %s. "+
			"The objective is not told that. The fixed target is on the arrivals, at 80%% of that rate, and knows nothing of partitions. "+
			"The series are read every %s.",
			Amount(s.Capacity), Duration(s.StartupSeconds), Duration(q.RebalanceSeconds), Duration(s.ScrapeIntervalSeconds)))
	}
	return append(pod, fmt.Sprintf("The metric is read every %s %s, and shows %s.",
		Duration(s.ScrapeIntervalSeconds), window, shownLabels[s.MetricShows]))
}

func hours(h float64) string {
	if h < 10 {
		return strconv.FormatFloat(h, 'f', 2, 64)
	}
	return strconv.FormatFloat(h, 'f', 1, 64)
}

// Percent never rounds a share that is there down to zero.
func Percent(share float64) string {
	if share > 0 && share < 1e-6 {
		return "<0.0001%"
	}
	return console.Significant(100*share, 3) + "%"
}

// Amount prints a value that is not negative to three or four digits, with a suffix such as k from 10,000 up.
func Amount(x float64) string {
	if x < 1e4 {
		return console.Significant(x, 4)
	}
	power := min(int(math.Log10(x)/3), 5)
	return console.Significant(x/math.Pow(1000, float64(power)), 3) + " kMGTP"[power:power+1]
}

// Duration gives the two largest units: 3d 4h, or 12m 5s.
func Duration(seconds float64) string {
	if seconds < 60 {
		return console.Significant(seconds, 3) + "s"
	}
	left := int64(math.Round(seconds))
	sizes, names := []int64{86400, 3600, 60, 1}, "dhms"
	i := 0
	for left < sizes[i] {
		i++
	}
	shown := fmt.Sprintf("%d%c", left/sizes[i], names[i])
	if rest := left % sizes[i] / sizes[i+1]; rest > 0 {
		shown += fmt.Sprintf(" %d%c", rest, names[i+1])
	}
	return shown
}
