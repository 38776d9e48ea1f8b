package past

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/report"
)

const (
	layout = "2006-01-02 15:04:05 MST"
	// listedSteps fills a screen. JSON has all.
	listedSteps = 40
)

var limitWords = map[string]string{
	"ScalingDisabled":     "the workload had been set to zero by hand",
	"MetricsFailing":      "a metric was failing, so the count was held",
	"Fallback":            "a metric was failing, so the fallback set a floor",
	"ScaleUpStabilized":   "the scale-up window held the count down",
	"ScaleDownStabilized": "the scale-down window held the count up",
	"Settling":            "the last step was too recent to show in the metric",
	"ScaleUpLimit":        "the scale-up rate allowed no more",
	"ScaleDownLimit":      "the scale-down rate allowed no fewer",
	"Cooldown":            "zero.cooldown set the count",
	"TooManyReplicas":     "the maximum allowed no more",
	"TooFewReplicas":      "the minimum allowed no fewer",
	"ScaleDownHeld":       "a metric may have lacked series, so the count was held",
	"Contested":           "something else kept changing the count",
}

// Print tells the report in sentences, a chart and a table.
func (r *Report) Print(out io.Writer) {
	switch {
	case r.At != nil:
		r.printMoment(out)
	case r.askedAt:
		fmt.Fprintf(out, "Prometheus has no record of %s/%s at %s: no loop ran it, or none was scraped.\n", r.Namespace, r.Name, r.End.Format(layout))
	default:
		fmt.Fprintf(out, "%s/%s from %s to %s.\n", r.Namespace, r.Name, r.Start.Format(layout), r.End.Format(layout))
	}
	fmt.Fprintln(out)
	lines := report.Bars("Replicas", r.replicas)
	if slices.ContainsFunc(r.proposals, func(value float64) bool { return !math.IsNaN(value) }) {
		lines = append(report.Bars("Asked for", r.proposals), lines...)
	}
	fmt.Fprintf(out, "%s\n%s\n\n", strings.Join(lines, "\n"), report.TimeAxis(r.Start, r.End, len(r.replicas)))
	r.printSteps(out)
}

func (r *Report) printMoment(out io.Writer) {
	m := r.At
	fmt.Fprintf(out, "At %s, the replica count of %s/%s was %d", m.Time.Format(layout), r.Namespace, r.Name, m.Replicas)
	if m.MinReplicas != nil && m.MaxReplicas != nil {
		fmt.Fprintf(out, "; the limits were %d and %d", *m.MinReplicas, *m.MaxReplicas)
	}
	fmt.Fprintln(out, ".")
	for _, metric := range m.Metrics {
		fmt.Fprintf(out, "  %s.\n", metric)
	}
	if m.LimitedBy != "" {
		fmt.Fprintf(out, "  But %s.\n", cmp.Or(limitWords[m.LimitedBy], m.LimitedBy))
	}
	if m.Stuck != "" {
		fmt.Fprintf(out, "  It was stuck: %s.\n", m.Stuck)
	}
	if len(r.Steps) == 0 {
		fmt.Fprintln(out, "It got that count earlier than the time shown here; --since looks further back.")
		return
	}
	last := r.Steps[len(r.Steps)-1]
	fmt.Fprintf(out, "It went from %d to %d at %s: %s.\n", last.From, last.To, last.Time.Format("15:04:05"), r.reasonFor(last))
}

func (r *Report) printSteps(out io.Writer) {
	if len(r.Steps) == 0 {
		fmt.Fprintln(out, "The count did not change in that time.")
		return
	}
	shown := r.Steps[max(0, len(r.Steps)-listedSteps):]
	if len(shown) < len(r.Steps) {
		fmt.Fprintf(out, "These are the last %d of %d steps. --at shows earlier ones, and -o json has all.\n", len(shown), len(r.Steps))
	}
	table := console.NewTable(out)
	fmt.Fprintln(table, "TIME\tREPLICAS\tREASON")
	for _, s := range shown {
		fmt.Fprintf(table, "%s\t%d -> %d\t%s\n", s.Time.Format("Jan 2 15:04:05"), s.From, s.To, r.reasonFor(s))
	}
	_ = table.Flush()
}

func (r *Report) reasonFor(s Step) string {
	var parts []string
	if s.Metric != nil {
		parts = append(parts, s.Metric.String())
	}
	if s.LimitedBy != "" {
		parts = append(parts, cmp.Or(limitWords[s.LimitedBy], s.LimitedBy))
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, "; ")
	case r.Kind == "HorizontalPodAutoscaler":
		return "no reason is on record, since the stock controller exports none"
	case s.Unrecorded:
		return "no reason is on record: something else set the count, or a later step came before the next sample"
	}
	return "decided before a change of leader"
}

func (m Metric) String() string {
	switch {
	case m.Proposal == nil || m.Value == nil:
		return m.Name + " could not be read"
	case m.Target == nil:
		return fmt.Sprintf("%s was %s, and its objective asked for %d", m.Name, report.Amount(*m.Value), *m.Proposal)
	}
	return fmt.Sprintf("%s was %s against a target of %s, and asked for %d", m.Name, report.Amount(*m.Value), report.Amount(*m.Target), *m.Proposal)
}
