package review

import (
	_ "embed"
	"fmt"
	"io"
	"strings"

	"github.com/bellows-k8s/bellows/internal/cli/report"
	"github.com/bellows-k8s/bellows/internal/cli/review/reviewer"
)

//go:embed page.html
var pageSource string

type reviewPage struct {
	Summary, Legend string
	Warnings        []string
	Header          []string
	Fleet           []paragraph
	Workloads       []reviewSection
}

type reviewSection struct {
	reviewer.Workload
	Title   string
	Row     []string
	Verdict []string
	// Plot is nil if there is no history.
	Plot *report.Plot
}

// writeHTML writes a review as one page that needs no script and no network.
func writeHTML(out io.Writer, r *reviewer.Report) error {
	p := reviewPage{Summary: reviewSummary(r), Legend: reviewLegend, Warnings: r.Warnings, Header: reviewHeader(r), Fleet: paragraphsOn(r)}
	if len(r.Workloads) == 0 {
		p.Summary = noWorkloads
	}
	for _, w := range r.Workloads {
		row := reviewRow(r, w)
		row[2] = strings.ReplaceAll(row[2], ",", ", ")
		verdict := append(describeReplay(w), verdictOn(w)...)
		p.Workloads = append(p.Workloads, reviewSection{w, w.Ref(), row, verdict, plotOfCounts(r, w.Chart)})
	}
	return report.FillPage(out, pageSource, p)
}

func describeReplay(w reviewer.Workload) []string {
	if w.Replay == nil || !w.Replay.Matches {
		return nil
	}
	return []string{fmt.Sprintf("The replay of %s matches what ran: its replica-hours differ by %s, and its count by %.0f%% on average.",
		w.Replay.Metric, signedPercent(w.Replay.Bias), 100*w.Replay.Error)}
}

func plotOfCounts(r *reviewer.Report, c *reviewer.Chart) *report.Plot {
	if c == nil {
		return nil
	}
	return report.LinePlot("Replicas", r.Start, r.End,
		report.Line{Name: "What ran", Class: "ran", Values: c.Ran},
		report.Line{Name: "Replay of the present settings", Class: "replay", Values: c.Replay},
		report.Line{Name: "With an objective", Class: "objective", Values: c.Objective},
		report.Line{Name: "What Bellows decided in its dry run", Class: "dry-run", Values: c.DryRun})
}
