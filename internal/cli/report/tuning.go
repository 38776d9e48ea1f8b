package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/bellows-k8s/bellows/internal/cli/replay"
)

// Tuning writes the settings and figures before and after as YAML comments, so that a manifest can follow.
func Tuning(w io.Writer, t *replay.Tuning) error {
	settings := [][]string{{"", "Before", "After"}}
	for _, s := range t.Settings {
		settings = append(settings, []string{s.Name, s.Before, s.After})
	}
	figures := [][]string{
		append([]string{""}, figureNames...),
		figureRow("Fitted, before", t.Fit.Before), figureRow("Fitted, after", t.Fit.After),
		figureRow("Unseen, before", t.Unseen.Before), figureRow("Unseen, after", t.Unseen.After),
	}
	if t.Offer != nil {
		figures = append(figures, figureRow("Unseen, objective", t.Offer.Unseen))
	}
	return WriteLines(w, "# ", slices.Concat(
		Wrap(fmt.Sprintf("%s on %s, deciding every %s", t.Setup.Name, t.Setup.Metric, Duration(t.Setup.SyncPeriodSeconds))),
		describeModel(t.Setup),
		[]string{"Fitted on " + describeTrace(t.Fit.Span) + "; unseen: " + describeTrace(t.Unseen.Span), ""},
		Table(settings), []string{""}, Table(figures), []string{""}, Wrap(Verdict(t)), offerLines(t.Offer), notes(t.Notes),
	))
}

// Verdict says how the tuned settings did on the part of the trace that the search did not see.
func Verdict(t *replay.Tuning) string {
	p := &t.Unseen
	unserved := fmt.Sprintf("%s of demand unserved against a bound of %s", Percent(p.After.UnservedShare), Percent(p.MaxUnservedShare))
	events := fmt.Sprintf("%d scale events against a bound of %d", p.After.ScaleEvents, p.MaxScaleEvents)
	var failed []string
	if !p.UnservedHolds {
		failed = append(failed, unserved)
	}
	if !p.EventsHold {
		failed = append(failed, events)
	}
	cost := compareCost(p.After, p.Before) + " before"
	var verdict string
	switch isGuess := t.Setup.CapacitySource == replay.CapacityGuess; {
	case isGuess:
		verdict = "A pod's capacity is only a guess, so no saving is claimed and the target was not raised. Measure it and give --capacity."
		if len(failed) > 0 {
			verdict += fmt.Sprintf(" The bound FAILS on the unseen part: %s.", strings.Join(failed, " and "))
		}
	case len(failed) > 0:
		verdict = fmt.Sprintf("The bound FAILS on the unseen part: %s, with %s. Tune on a longer trace before you rely on these settings.",
			strings.Join(failed, " and "), cost)
	default:
		verdict = fmt.Sprintf("The bounds hold on the unseen part, with %s: %s, and %s.", cost, unserved, events)
	}
	verdict += whatGotWorse(p.After, p.Before)
	if t.Offer != nil {
		verdict += fmt.Sprintf(" An objective keeps the bound on unserved demand with %s the tuned settings.%s",
			compareCost(t.Offer.Unseen, p.After), whatGotWorse(t.Offer.Unseen, p.After))
	}
	if t.IsFullUnderTarget {
		verdict += " The capacity looks TOO LOW, since it is below the present target. Check --capacity before you rely on any of this."
	}
	if t.Setup.CapacitySource == replay.CapacityEstimate {
		verdict += " All this rests on an estimate of a pod's capacity."
	}
	return verdict
}

// compareCost ends with "than" or "as", for the caller to complete.
func compareCost(after, before replay.Figures) string {
	switch change := after.ReplicaHours/before.ReplicaHours - 1; {
	case before.ReplicaHours == 0 && after.ReplicaHours > 0:
		return "more replica-hours than"
	case change <= -0.0005:
		return fmt.Sprintf("%.1f%% fewer replica-hours than", -100*change)
	case change >= 0.0005:
		return fmt.Sprintf("%.1f%% more replica-hours than", 100*change)
	}
	return "the same replica-hours as"
}

// whatGotWorse returns a sentence to append, or nothing.
func whatGotWorse(after, before replay.Figures) string {
	var worse []string
	add := func(isWorse bool, name, from, to string) {
		if isWorse && from != to {
			worse = append(worse, fmt.Sprintf("%s from %s to %s", name, from, to))
		}
	}
	add(after.UnservedShare > before.UnservedShare, "demand unserved", Percent(before.UnservedShare), Percent(after.UnservedShare))
	add(after.OverloadedSeconds > before.OverloadedSeconds, "time overloaded", Duration(before.OverloadedSeconds), Duration(after.OverloadedSeconds))
	add(after.PeakReplicas > before.PeakReplicas, "peak replicas", fmt.Sprint(before.PeakReplicas), fmt.Sprint(after.PeakReplicas))
	add(after.ScaleEvents > before.ScaleEvents, "scale events", strconv.Itoa(before.ScaleEvents), strconv.Itoa(after.ScaleEvents))
	if len(worse) == 0 {
		return ""
	}
	return " What gets worse: " + strings.Join(worse, ", ") + "."
}

func offerLines(offer *replay.Offer) []string {
	if offer == nil {
		return nil
	}
	o := &offer.Objective
	return []string{
		"", "For the objective, keep the settings from before and add this to the spec of an Autoscaler:",
		"  objective:",
		fmt.Sprintf("    metric: %q", o.Metric),
		fmt.Sprintf("    capacity: %q", o.Capacity),
		fmt.Sprintf("    maxUnserved: %q", o.MaxUnserved),
		fmt.Sprintf("    startup: %s", o.Startup.Duration),
	}
}
