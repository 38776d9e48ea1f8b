package review

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/internal/cli/report"
	"github.com/bellows-k8s/bellows/internal/cli/review/reviewer"
)

const unknownCell = "-"

// writeText writes the ranked table, and under it what there is to say of each workload.
func writeText(out io.Writer, r *reviewer.Report) error {
	var fleet []string
	for _, p := range paragraphsOn(r) {
		fleet = slices.Concat(fleet, []string{""}, report.Wrap(p.Text))
		for _, item := range p.Items {
			fleet = append(fleet, hanging("  ", item)...)
		}
	}
	if len(r.Workloads) == 0 {
		return report.WriteLines(out, "", append([]string{noWorkloads}, fleet...))
	}
	rows := [][]string{reviewHeader(r)}
	for i := range rows[0] {
		rows[0][i] = strings.ToUpper(rows[0][i])
	}
	for _, w := range foldDryRuns(r.Workloads) {
		rows = append(rows, reviewRow(r, w))
	}
	var details []string
	for _, w := range r.Workloads {
		var lines []string
		for _, f := range w.Findings {
			lines = append(lines, hanging("  ", fmt.Sprintf("%s: %s", f.Severity, f.Cause))...)
			if f.Fix != "" {
				lines = append(lines, hanging("    ", "fix: "+f.Fix)...)
			}
		}
		for _, sentence := range verdictOn(w) {
			lines = append(lines, hanging("  ", sentence)...)
		}
		if len(lines) > 0 {
			details = slices.Concat(details, []string{"", w.Ref() + " in " + w.Namespace}, lines)
		}
	}
	closing := reviewSummary(r) + " " + reviewLegend
	if r.Savings != nil {
		closing += " -o manifests prints what to apply, and --report FILE draws it."
	}
	return report.WriteLines(out, "", slices.Concat(report.Table(rows), details, fleet, []string{""}, report.Wrap(closing)))
}

const (
	noWorkloads  = "No workload runs here. -n picks a namespace, and -A takes all."
	reviewLegend = "Ran, replay and objective are mean replica counts. A negative saving is a cost."
)

// foldDryRuns gives an Autoscaler beside an HPA no row of its own, unless it has a finding. Its dry run goes into the HPA's row.
func foldDryRuns(all []reviewer.Workload) (rows []reviewer.Workload) {
	type target struct{ namespace, name string }
	hpas := map[target]int{}
	for i, w := range all {
		if w.Kind == cluster.HPAKind {
			hpas[target{w.Namespace, w.Target}] = i
		}
	}
	rows = slices.Clone(all)
	folded := map[int]bool{}
	for i, w := range all {
		key := target{w.Namespace, w.Target}
		if hpa, hasHPA := hpas[key]; hasHPA && w.Kind == v1alpha1.Kind && len(w.Findings) == 0 && w.Savings == nil {
			rows[hpa].DryRun, folded[i] = w.DryRun, true
			delete(hpas, key)
		}
	}
	kept := rows[:0]
	for i, w := range rows {
		if !folded[i] {
			kept = append(kept, w)
		}
	}
	return kept
}

func hanging(indent, text string) []string {
	lines := report.Wrap(text)
	for i := range lines {
		lines[i] = indent + strings.Repeat("  ", min(i, 1)) + lines[i]
	}
	return lines
}

func hasPrices(r *reviewer.Report) bool { return r.Prices != reviewer.Prices{} }

func reviewHeader(r *reviewer.Report) []string {
	header := []string{"Namespace", "Name", "Findings", "Ran", "Replay", "Objective", "Saves pod-h/day", "Cores", "GiB"}
	if hasPrices(r) {
		header = append(header, "Money/month")
	}
	if hasDryRun(r) {
		header = append(header, "Dry run")
	}
	return header
}

func reviewRow(r *reviewer.Report, w reviewer.Workload) []string {
	row := slices.Repeat([]string{unknownCell}, len(reviewHeader(r)))
	row[0], row[1] = w.Namespace, w.Ref()
	var codes []string
	for _, f := range w.Findings {
		if !slices.Contains(codes, string(f.Code)) {
			codes = append(codes, string(f.Code))
		}
	}
	row[2] = cmp.Or(strings.Join(codes, ","), unknownCell)
	if w.Ran != nil {
		row[3] = figure(w.Ran.MeanReplicas)
	}
	if w.Replay != nil {
		row[4] = fmt.Sprintf("%s (%s)", figure(w.Replay.MeanReplicas), signedPercent(w.Replay.Bias))
	}
	if w.Objective != nil {
		row[5] = figure(w.Objective.MeanReplicas)
	}
	if s := w.Savings; s != nil {
		row[6], row[7], row[8] = figure(s.ReplicaHoursPerDay), figure(s.CPUCores), figure(s.MemoryGiB)
		if s.MoneyPerMonth != nil {
			row[9] = figure(*s.MoneyPerMonth)
		}
	}
	if d := w.DryRun; d != nil {
		row[len(row)-1] = figure(d.MeanReplicas) + " for " + figure(d.RanMeanReplicas)
	}
	return row
}

// figure gives a whole number from 100 up, and fewer digits the smaller a value is.
func figure(x float64) string {
	switch {
	case math.Abs(x) < 0.005:
		return "0"
	case math.Abs(x) < 1:
		return fmt.Sprintf("%.2f", x)
	case math.Abs(x) < 100:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}

func signedPercent(share float64) string { return fmt.Sprintf("%+d%%", int(math.Round(100*share))) }

func describeAmounts(a reviewer.Amounts) string {
	text := fmt.Sprintf("%s cores and %s GiB", figure(a.CPUCores), figure(a.MemoryGiB))
	if a.ReplicaHoursPerDay != 0 {
		text = figure(a.ReplicaHoursPerDay) + " replica-hours a day, " + text
	}
	if a.MoneyPerMonth != nil {
		text += ", or " + figure(*a.MoneyPerMonth) + " a month"
	}
	return text
}

var capacityWords = map[string]string{"given": "as given", "limit": "by its limit and request", "observed": "as observed"}

// verdictOn says what could be saved and how, or why nothing is claimed.
func verdictOn(w reviewer.Workload) (sentences []string) {
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if l := w.Latency; l != nil {
		sentences = describeLatency(l)
	}
	if s, o := w.Savings, w.Objective; s != nil && s.FromObjective.ReplicaHoursPerDay > 0 {
		say("An objective would run %s pods in place of %s, and save %s.",
			figure(o.MeanReplicas), figure(o.RanMeanReplicas), describeAmounts(s.FromObjective))
		say("When they are busy, its pods would have room for a sudden rise of %.0f%%, in place of %.0f%%. A larger one waits for new pods.",
			100*o.SurgeShare, 100*o.RanSurgeShare)
		if w.Capacity == nil {
			say("By a curve fitted to this history, %s of requests would miss it.", report.Percent(o.UnservedShare))
		} else {
			say("If a pod serves %s (%s), it would leave %s of demand unserved; what ran left %s.",
				report.Amount(w.Capacity.Value), capacityWords[w.Capacity.Source], report.Percent(o.UnservedShare), report.Percent(o.RanUnservedShare))
		}
	}
	if r := w.Requests; r != nil && r.Recommended != nil {
		sizes := fmt.Sprintf("%s cores and %s GiB, in place of %s and %s",
			figure(r.Recommended.CPUCores), figure(r.Recommended.MemoryGiB), figure(r.Present.CPUCores), figure(r.Present.MemoryGiB))
		if w.Savings != nil && w.Savings.FromRequests.Size != (reviewer.Size{}) {
			say("Requests of %s, would save %s.", sizes, describeAmounts(w.Savings.FromRequests))
		} else if len(w.Missing) > 0 && *r.Recommended != r.Present {
			say("By their past use, its pods should request %s.", sizes)
		}
	}
	if d := w.DryRun; d != nil && d.SameShare < 1 {
		say("In a dry run of %s it decided on %s pods where %s ran, and on %d at most where %d ran. The two were equal for %.0f%% of the time.",
			report.Duration(d.Seconds), figure(d.MeanReplicas), figure(d.RanMeanReplicas), d.PeakReplicas, d.RanPeakReplicas, 100*d.SameShare)
	}
	if why := strings.Join(w.Missing, "; and "); why != "" && w.Savings != nil {
		say("No saving of pods is claimed: %s.", why)
	} else if why != "" {
		say("No saving is claimed: %s.", why)
	}
	for _, r := range w.Rehearsals {
		say("The event %s takes %s.", r.Event, describeTaken(r.Pods, r.CPUCores, r.MemoryGiB))
	}
	return append(sentences, w.Notes...)
}

func describeLatency(l *reviewer.Latency) []string {
	under := time.Duration(l.UnderSeconds * float64(time.Second)).Round(time.Microsecond)
	attained := fmt.Sprintf("In %s, %s of requests took over %s or failed.", l.Histogram, report.Percent(1-l.AttainedShare), under)
	promise := fmt.Sprintf("%.6g%% under %s", 100*l.Share, under)
	if l.Capacity == 0 {
		return []string{attained, fmt.Sprintf("At no load are its pods known to keep %s. --latency sets another threshold.", promise)}
	}
	sentences := []string{attained, fmt.Sprintf("A pod keeps %s up to %.4g requests a second, which is %s.", promise, l.Capacity, l.CapacityReason)}
	if l.IsOffered {
		sentences = append(sentences, "A latency objective learns that by itself, and needs no target. -o manifests prints it.")
	}
	return sentences
}

func reviewSummary(r *reviewer.Report) string {
	var withErrors, withSavings, unknown int
	workloads := foldDryRuns(r.Workloads)
	for _, w := range workloads {
		if w.Findings.Errors() > 0 {
			withErrors++
		}
		if w.Savings != nil {
			withSavings++
		}
		if !w.HasAnswer() {
			unknown++
		}
	}
	text := fmt.Sprintf("Over the %s to %s UTC: %d reviewed, %d with errors, %d with too little known to claim a saving.",
		report.Duration(r.End.Add(time.Minute).Sub(r.Start).Seconds()), r.End.Format("2006-01-02 15:04"), len(workloads), withErrors, unknown)
	if r.Savings != nil {
		text += fmt.Sprintf(" Changing %d would save %s.", withSavings, describeAmounts(*r.Savings))
	}
	return text
}
