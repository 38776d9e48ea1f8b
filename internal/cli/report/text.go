package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
)

const lineWidth = 100

// Text writes a run's table and a small chart.
func Text(w io.Writer, r *replay.Result) error {
	lines := Wrap(fmt.Sprintf("%s on %s, target %s: %s", r.Setup.Name, r.Setup.Metric, r.Setup.Target, describeRun(r)))
	lines = slices.Concat(lines, describeModel(r.Setup), []string{""}, Table(comparison(r)), []string{""}, textChart(r.Charts[0]))
	for _, rehearsal := range r.Rehearsals {
		lines = slices.Concat(lines, []string{""}, Wrap(describeRehearsal(rehearsal)))
	}
	lines = append(lines, notes(r.Notes)...)
	return WriteLines(w, "", lines)
}

func describeRehearsal(r *replay.Rehearsal) string {
	text := fmt.Sprintf("The event %s, at %g times the busiest day's load, takes %d pods", r.Event, r.Factor, r.Pods)
	if r.CPUCores > 0 && r.MemoryGiB > 0 {
		text += fmt.Sprintf(", %.4g cores and %.4g GiB.", r.CPUCores, r.MemoryGiB)
	} else {
		text += ". Cores and GiB need the workload's requests, from the cluster or the same file."
	}
	if r.Pods > r.MaxReplicas {
		text += fmt.Sprintf(" That is ABOVE THE MAXIMUM of %d.", r.MaxReplicas)
	}
	return text + fmt.Sprintf(" %d are ready at its start, and %s of its demand goes unserved.", r.ReadyAtStart, Percent(r.UnservedShare))
}

func WriteLines(w io.Writer, prefix string, lines []string) error {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(prefix+console.Printable(line), " ") + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func notes(notes []string) []string {
	var lines []string
	for i, note := range notes {
		if i == 0 {
			lines = append(lines, "")
		}
		lines = append(lines, Wrap("Note: "+note)...)
	}
	return lines
}

func Wrap(text string) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		// A flag stays on the line of its value, to be copied.
		if last := len(lines) - 1; last >= 0 && (len(lines[last])+len(word) < lineWidth || strings.HasSuffix(lines[last], "--capacity")) {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func Table(rows [][]string) []string {
	var out strings.Builder
	aligned := console.NewTable(&out)
	// Writes to a strings.Builder do not fail.
	for _, row := range rows {
		_, _ = fmt.Fprintln(aligned, strings.Join(row, "\t"))
	}
	_ = aligned.Flush()
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

// textChart draws the highest demand and count in each column, and marks the columns with overload.
func textChart(c *replay.Chart) []string {
	var demand, forecast, replicas []float64
	var marks string
	for buckets := range slices.Chunk(c.Buckets, pointsInColumn(len(c.Buckets))) {
		highestDemand, expected, most, mark := math.Inf(-1), 0.0, 0.0, " "
		for _, b := range buckets {
			highestDemand, most = max(highestDemand, b.Demand.High), max(most, b.Replicas.High)
			expected = max(expected, b.Forecast.High)
			if b.Overloaded > 0 {
				mark = "!"
			}
		}
		demand, replicas, marks = append(demand, highestDemand), append(replicas, most), marks+mark
		forecast = append(forecast, expected)
	}
	lines := bars("Demand", demand)
	if slices.Max(forecast) > 0 {
		lines = append(lines, bars("Forecast", forecast)...)
	}
	return slices.Concat(lines, bars("Replicas", replicas), []string{
		fmt.Sprintf("%-16s│%s", "Overloaded", marks),
		TimeAxis(c.Start, end(c), len(c.Buckets)),
	})
}

func end(c *replay.Chart) time.Time { return c.Start.Add(c.Step * time.Duration(len(c.Buckets))) }
