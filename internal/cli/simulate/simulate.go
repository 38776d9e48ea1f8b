// Package simulate is the command that replays load through an autoscaler.
package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/manifest"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
	"github.com/bellows-k8s/bellows/internal/cli/replayflags"
	"github.com/bellows-k8s/bellows/internal/cli/report"
)

// Options are the flags of the command.
type Options struct {
	replayflags.Flags
	page   string
	factor console.Factor
}

// NewCommand returns `bellows simulate`.
func NewCommand() *cobra.Command {
	var o Options
	cmd := &cobra.Command{
		Use:   "simulate (FILE | hpa/NAME | autoscaler/NAME) [--trace CSV]",
		Short: "Replay load through an Autoscaler or HPA, with no cluster",
		Long: `Simulate replays total demand through the decision code that the loop runs, against a model of
the workload. It shows the result beside the same spec at the stock controller's 15s period, and
beside the least that could have served the load. An objective is also shown beside the fixed target.

A latency objective is replayed against a curve of latency against load. That is fitted to the
histogram's history, or given with --capacity. A queue objective is replayed from its arrivals, and
--capacity is the messages a second that one consumer gets through.
Each of spec.events that is still to come is rehearsed on the busiest day of the load. For a live
autoscaler, so are those of the FleetPolicies that select it.`,
		Example: `  bellows simulate -f web.yaml --trace load.csv
  bellows simulate -f web.yaml --trace load.csv --capacity 20 --startup 45s --report web.html
  bellows simulate -f web.yaml --prometheus-url http://localhost:9090 --since 7d --config rules.yaml
  bellows simulate hpa/web -n shop --since 7d`,
		RunE: o.Run,
	}
	fs := cmd.Flags()
	fs.StringVar(&o.page, "report", "", "also write a web page with charts to this file")
	fs.Var((*model.Duration)(&o.Model.ScoreFrom), "score-from", "leave this much of the load's start out of the figures, such as 7d")
	fs.Func("capacity-change", "`TIME=AMOUNT` that a pod serves from then on, such as 3d=70; may be repeated", func(text string) error {
		var capacity console.Amount
		at, err := parseTimed(text, &capacity)
		o.Model.CapacityChanges = append(o.Model.CapacityChanges, replay.CapacityChange{At: at, Capacity: float64(capacity)})
		return err
	})
	fs.Func("scrape-gap", "`TIME=LENGTH` in which no scrape succeeds, such as 3d=5m; may be repeated", func(text string) error {
		var length model.Duration
		from, err := parseTimed(text, &length)
		o.Model.ScrapeGaps = append(o.Model.ScrapeGaps, replay.ScrapeGap{From: from, Length: time.Duration(length)})
		return err
	})
	fs.Var((*console.Amount)(&o.Model.FullAt), "full-at",
		"for a latency objective, the load per pod at which all requests miss it (default 1.2 times --capacity)")
	fs.Var((*console.Share)(&o.Model.IdleMissShare), "idle-misses", "for a latency objective, the share of requests that miss it on idle pods")
	fs.Var((*model.Duration)(&o.Model.Rebalance), "rebalance", "for a queue objective, how long a change of the count stops all consumers")
	fs.Var(&o.factor, "factor", "also rehearse a day at this many times the load, as is done for each of spec.events")
	o.Register(cmd)
	return cmd
}

// Run replays the load, and prints the result.
func (o *Options) Run(cmd *cobra.Command, args []string) error {
	if err := o.TakeArguments(args); err != nil {
		return err
	}
	if console.IsSameFile(o.page, o.File) || console.IsSameFile(o.page, o.Trace) {
		return fmt.Errorf("--report would overwrite the input %s", o.page)
	}
	in, err := o.Load(cmd)
	if err != nil {
		return err
	}
	result, err := in.Scenario.Run(cmd.Context(), in.Trace)
	if err != nil {
		return err
	}
	announced, unread := o.PolicyEvents(cmd.Context(), in.Entry.Autoscaler)
	events := replay.Coming(slices.Concat(in.Scenario.Policy().Events, announced), in.Trace.End(), float64(o.factor))
	rehearsals, notes := in.Scenario.RehearseAll(cmd.Context(), in.Trace, events, in.Entry.Kind == manifest.Autoscaler)
	result.Rehearsals, result.Notes = rehearsals, slices.Concat(result.Notes, unread, notes)
	if err := console.WritePage(o.page, report.HTML, result); err != nil {
		return err
	}
	if o.Output.Name != console.Text {
		return console.WriteData(cmd.OutOrStdout(), o.Output.Name, result)
	}
	return report.Text(cmd.OutOrStdout(), result)
}

// parseTimed reads TIME=VALUE, where the time counts from the start of the load.
func parseTimed(text string, value pflag.Value) (time.Duration, error) {
	timeText, valueText, found := strings.Cut(text, "=")
	if !found {
		return 0, errors.New("write a time from the start of the load, then =, then the value")
	}
	at, err := model.ParseDuration(timeText)
	return time.Duration(at), cmp.Or(err, value.Set(valueText))
}
