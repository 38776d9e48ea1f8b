// Package replayflags reads what simulate and tune both start from: an autoscaler, its load and a model of its pods.
package replayflags

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/csvtrace"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/cli/manifest"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
)

// Flags are what simulate and tune share: a manifest, a trace, a model and an output format.
type Flags struct {
	File, Trace string
	name        string
	// live is set in place of File for an object of the cluster.
	live lookup.Object
	// kube is the cluster that live was read from.
	kube    *rest.Config
	Output  console.Format
	maxGap  time.Duration
	csv     csvtrace.Options
	history historyFlags
	Model   replay.Model
	// Vet, if set, may refuse the autoscaler before its load is read.
	Vet func(*v1alpha1.Autoscaler) error
}

var errNoLoad = errors.New("give the load with either --trace or --prometheus-url")

// Input is what those flags lead to.
type Input struct {
	Entry    *manifest.Entry
	Scenario *replay.Scenario
	Trace    *replay.Trace
}

func (f *Flags) Register(cmd *cobra.Command) {
	fs := cmd.Flags()
	fs.SortFlags = false
	fs.StringVarP(&f.File, "filename", "f", "", "the manifest with an Autoscaler or HPA, or - for standard input")
	fs.StringVar(&f.name, "name", "", "which autoscaler of the file, as name or namespace/name")
	fs.StringVar(&f.Model.Metric, "metric", "", "which metric the load is of, by name or position (default the first that can be modelled)")
	f.Output.Register(cmd, "text, json or yaml")
	cmd.Args, cmd.ValidArgsFunction = cobra.MaximumNArgs(2), f.history.kube.CompleteObjects(lookup.HPA, lookup.Autoscaler)

	fs.Var((*console.Amount)(&f.Model.Capacity), "capacity", "the most that one pod really serves, in the metric's unit "+
		"(default the objective's, the pod's limit, an estimate from Prometheus, or a guess)")
	fs.Var((*console.Amount)(&f.Model.Request), "request",
		"one pod's request, for a Utilization target (default the workload's in the same file, or else 1 core or 1Gi)")
	fs.DurationVar(&f.Model.Startup, "startup", 30*time.Second, "the time from a scale-up until the new pods serve; the objective's, if it has one")
	fs.StringVar((*string)(&f.Model.Shows), "metric-shows", "",
		"served, as a counter in the pods does, or demand, which includes what they turn away (default served, unless minReplicas is 0)")
	console.CompleteFlagWith(cmd, "metric-shows", string(replay.ShowsServed), string(replay.ShowsDemand))
	fs.BoolVar(&f.Model.NotBacklog, "not-backlog", false, "the metric is demand, though its name suggests a backlog")
	fs.DurationVar(&f.Model.ScrapeInterval, "scrape-interval", 15*time.Second, "the time between readings of the metric")
	fs.DurationVar(&f.Model.RateWindow, "rate-window", time.Minute, "the time that a reading averages over; 0 for a gauge")

	fs.StringVar(&f.Trace, "trace", "", "a CSV file of times and total demand, up to 64 MiB, or - for standard input")
	fs.StringVar(&f.csv.Column, "column", "", "the column of demand, by name or position")
	f.csv.Register(cmd)
	fs.DurationVar(&f.maxGap, "max-gap", 0, "samples further apart have missing data between them (default 5m or three steps, whichever is longer)")
	f.history.register(cmd)
}

func (f *Flags) check() error {
	switch {
	case f.File == "" && f.live.Kind == nil:
		return errors.New("give the manifest with -f, or name a live hpa/NAME or autoscaler/NAME")
	case f.Trace != "" && f.history.given():
		return errNoLoad
	case f.File == "-" && f.Trace == "-":
		return errors.New("only one of -f and --trace can be standard input")
	case f.maxGap < 0:
		return errors.New("--max-gap must not be negative")
	}
	return nil
}

// Load reads the autoscaler and its load.
func (f *Flags) Load(cmd *cobra.Command) (in Input, err error) {
	if err := f.check(); err != nil {
		return in, err
	}
	if f.live.Kind != nil {
		in.Entry, err = f.readLiveEntry(cmd.Context())
	} else {
		in.Entry, err = manifest.ReadEntry(cmd, f.File, f.name)
	}
	if err == nil && f.Vet != nil {
		err = f.Vet(in.Entry.Autoscaler)
	}
	if err != nil {
		return in, err
	}
	f.Model.Pod = in.Entry.Pod
	if objective := in.Entry.Autoscaler.Spec.Objective; objective != nil && objective.Startup != nil && !cmd.Flags().Changed("startup") {
		f.Model.Startup = objective.Startup.Duration
	}
	if in.Scenario, err = replay.NewScenario(in.Entry.Autoscaler, f.Model); err != nil {
		return in, console.InputError(cmp.Or(f.File, in.Entry.Autoscaler.Name), err)
	}
	points, err := f.points(cmd, in)
	if err != nil {
		return in, err
	}
	if in.Trace, err = replay.NewTrace(points, f.maxGap); err != nil {
		return in, console.InputError(cmp.Or(f.Trace, "Prometheus history"), err)
	}
	return in, nil
}

func (f *Flags) points(cmd *cobra.Command, in Input) ([]replay.Point, error) {
	if f.Trace == "" {
		history, err := f.history.fetch(cmd, in.Entry.Autoscaler, in.Scenario, f.Model.Startup)
		return asPoints(history), err
	}
	data, err := console.ReadInput(cmd, f.Trace, csvtrace.MaxBytes)
	if err != nil {
		return nil, err
	}
	points, err := csvtrace.Read(data, f.csv)
	if err != nil {
		return nil, console.InputError(f.Trace, err)
	}
	return points, nil
}
