// Package tune is the command that searches for the cheapest settings that serve a load.
package tune

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/manifest"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
	"github.com/bellows-k8s/bellows/internal/cli/replayflags"
	"github.com/bellows-k8s/bellows/internal/cli/report"
)

// tunedJSON is what tune prints with -o json.
type tunedJSON struct {
	*replay.Tuning
	Manifest string `json:"manifest"`
}

// Options are the flags of the command.
type Options struct {
	replayflags.Flags
	goal replay.Goal
	// These three go into the goal only if their flags are given.
	unserved, eventRate float64
	lowest              int32
	strict              bool
}

// NewCommand returns `bellows tune`.
func NewCommand() *cobra.Command {
	o := Options{Flags: replayflags.Flags{Vet: refuseObjective}, goal: replay.Goal{FitShare: 0.7}}
	cmd := &cobra.Command{
		Use:   "tune (FILE | hpa/NAME | autoscaler/NAME) [--trace CSV]",
		Short: "Search for the cheapest settings that serve a load",
		Long: `Tune searches the target, the minimum, the windows and the policies for the fewest replica-hours
within bounds on unserved demand and scale events. It fits on the first part of the trace and
checks on the rest. It prints a manifest of the kind given, with its findings as comments.
It offers an objective where that does better. Give --capacity: with only a guess, it claims no saving.`,
		Example: `  bellows tune -f web.yaml --trace load.csv --capacity 20 --max-unserved 0.1% > tuned.yaml
  bellows tune hpa/web -n shop --since 14d --capacity 20 > tuned.yaml`,
		RunE: o.Run,
	}
	fs := cmd.Flags()
	fs.Var((*console.Share)(&o.unserved), "max-unserved",
		"the share of demand that may go unserved, such as 0.1% (default that of the present settings)")
	fs.Float64Var(&o.eventRate, "max-events-per-hour", 0, "the bound on scale events (default the present settings' rate, and at least 6)")
	fs.Int32Var(&o.lowest, "min-replicas", 0, "the lowest minReplicas to try (default 1, or 0 if the manifest has 0)")
	fs.Var((*console.Share)(&o.goal.FitShare), "fit", "the part of the trace to fit on")
	fs.BoolVar(&o.strict, "strict", false, "exit with 1 if a bound fails on the unseen part")
	o.Register(cmd)
	return cmd
}

// Run prints the tuned manifest. With --strict it returns console.ErrNegative if a bound fails on the unseen part.
func (o *Options) Run(cmd *cobra.Command, args []string) error {
	if err := o.TakeArguments(args); err != nil {
		return err
	}
	if cmd.Flags().Changed("max-unserved") {
		o.goal.MaxUnserved = &o.unserved
	}
	if cmd.Flags().Changed("max-events-per-hour") {
		o.goal.MaxEventsPerHour = &o.eventRate
	}
	if cmd.Flags().Changed("min-replicas") {
		o.goal.MinReplicas = &o.lowest
	}
	in, err := o.Load(cmd)
	if err != nil {
		return err
	}
	progress := console.NewProgress(cmd)
	o.goal.StockPeriod = in.Entry.Kind == manifest.HPA
	o.goal.Progress = func(round, done, total int) {
		progress.Show(fmt.Sprintf("tuning: round %d, %d of %d combinations tried or ruled out", round, done, total))
	}
	tuning, err := in.Scenario.Tune(cmd.Context(), in.Trace, o.goal)
	progress.Clear()
	if err != nil {
		return err
	}
	boundsHold := tuning.Unseen.UnservedHolds && tuning.Unseen.EventsHold
	return console.NegativeUnless(boundsHold || !o.strict, o.print(cmd, in.Entry, tuning))
}

func (o *Options) print(cmd *cobra.Command, entry *manifest.Entry, tuning *replay.Tuning) error {
	tuned, err := entry.WithSpec(tuning.Spec)
	if err != nil {
		return err
	}
	// With the output in a file or a pipe, nobody would see the verdict.
	if !console.WritesToTerminal(cmd.OutOrStdout()) || o.Output.Name == console.JSON {
		cmd.PrintErrln(report.Verdict(tuning))
	}
	if o.Output.Name == console.JSON {
		return console.WriteData(cmd.OutOrStdout(), console.JSON, tunedJSON{tuning, string(tuned)})
	}
	if err := report.Tuning(cmd.OutOrStdout(), tuning); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "---\n%s", tuned)
	return err
}

func refuseObjective(a *v1alpha1.Autoscaler) error {
	if a.Spec.Objective != nil {
		return errors.New("an objective has nothing to tune: simulate shows it beside the fixed target, or remove it to tune that")
	}
	return nil
}
