// Package review is the command that prints what is badly set in a cluster's autoscalers, and what could be saved.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/adapter"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/size"
	"github.com/bellows-k8s/bellows/internal/cli/backend"
	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/cli/retarget"
	"github.com/bellows-k8s/bellows/internal/cli/review/reviewer"
	"github.com/bellows-k8s/bellows/internal/diag"
	"github.com/bellows-k8s/bellows/rules"
)

const (
	htmlFormat, manifestsFormat = "html", "manifests"

	shortestReview, defaultReview, longestReview = time.Hour, 7 * 24 * time.Hour, 35 * 24 * time.Hour
)

// Options are the flags of the command.
type Options struct {
	backend.Finder
	kube       lookup.Flags
	output     console.Format
	page       string
	since      model.Duration
	capacities []string
	latencies  []string
	strict     bool
	review     reviewer.Options
	// parsed is nil if the rules are not known, and metrics if there is no Prometheus.
	parsed  *rules.Config
	metrics *adapter.Adapter
}

// NewCommand returns `bellows review`.
func NewCommand() *cobra.Command {
	o := Options{since: model.Duration(defaultReview), review: reviewer.Options{MaxUnserved: 0.001, Latency: 250 * time.Millisecond, LatencyShare: 0.99}}
	cmd := &cobra.Command{
		Use:   "review [-n NAMESPACE | -A]",
		Short: "Find what is badly set in a cluster's workloads, and what could be saved",
		Long: `Review looks at every workload. It says what is broken or badly set, compares what ran with a
replay of the present settings, and works out what an objective and right-sized requests would save.
It shows what Autoscalers in a dry run would have done, and rehearses events against maximums and quotas.
It claims a saving of pods only where the replay matches what ran, and a pod's capacity is known:
given, observed, or set by a CPU limit. Where the pods have a latency histogram, it gives the
capacity that their history supports, and offers a latency objective.

It changes nothing and needs nothing installed. It takes the rules and the Prometheus of an installed
Bellows or prometheus-adapter, unless the flags name others.`,
		Example: `  bellows review -A
  bellows review -n shop --prometheus-url http://localhost:9090 --report review.html
  bellows review -n shop --capacity web=120 --cpu-price 0.03 --memory-price 0.004
  bellows review -n shop -o manifests > savings.yaml`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: o.Run,
	}
	fs := cmd.Flags()
	fs.SortFlags = false
	o.kube.Register(cmd, "the namespace (default the kubeconfig's)", "every namespace")
	o.output.Register(cmd, "text, json, yaml, html, or manifests for what to apply", htmlFormat, manifestsFormat)
	fs.StringVar(&o.page, "report", "", "also write a web page with charts and manifests to this file")
	fs.Var(&o.since, "since", "how much history to read, from 1h to 35d; if it is not given, requests go by 14d")
	fs.Var((*console.Factor)(&o.review.Factor), "factor", "also rehearse a day at this many times the load, as is done for each announced event")
	fs.StringSliceVar(&o.capacities, "capacity", nil, "the most that one pod serves, as NAME=AMOUNT or NAMESPACE/NAME=AMOUNT; may be repeated")
	fs.Var((*console.Share)(&o.review.MaxUnserved), "max-unserved", "the share of demand that an objective may leave unserved")
	fs.StringSliceVar(&o.latencies, "latency", nil,
		"the threshold of a latency objective, as DURATION, NAME=DURATION or NAMESPACE/NAME=DURATION; may be repeated (default 250ms)")
	fs.Var((*console.Share)(&o.review.LatencyShare), "latency-share", "the share of requests that must be within that threshold")
	fs.DurationVar(&o.review.Startup, "startup", 30*time.Second, "the time that a pod takes to start, where the pods do not show it")
	fs.Float64Var(&o.review.Prices.CoreHour, "cpu-price", 0, "the price of one core for an hour, in any currency")
	fs.Float64Var(&o.review.Prices.GiBHour, "memory-price", 0, "the price of one GiB for an hour")
	fs.BoolVar(&o.strict, "strict", false, "exit with 1 if any finding is an error")
	fs.StringVar(&o.Config, "config", "", "rule file, ConfigMap or Helm values (default the installed release's)")
	o.Register(fs, "", time.Minute)
	return cmd
}

func (o *Options) check() error {
	isPrice := func(price float64) bool { return price >= 0 && price < math.MaxInt32 }
	switch since, r := time.Duration(o.since), &o.review; {
	case since < shortestReview || since > longestReview:
		return errors.New("--since must be from 1h to 35d")
	case !(r.MaxUnserved >= 1e-6 && r.MaxUnserved <= 0.5):
		return errors.New("--max-unserved must be from 0.0001% to 50%")
	case !(r.LatencyShare >= 0.5 && r.LatencyShare < 1):
		return errors.New("--latency-share must be from 50% and under 100%")
	case r.Startup < 0 || r.Startup > time.Hour:
		return errors.New("--startup must be from 0s to 1h")
	case !isPrice(r.Prices.CoreHour) || !isPrice(r.Prices.GiBHour):
		return errors.New("a price must be a number from 0 up, such as 0.03")
	case console.IsSameFile(o.page, o.Config):
		return fmt.Errorf("--report would overwrite the input %s", o.page)
	}
	o.review.Capacities = map[types.NamespacedName]float64{}
	for _, entry := range o.capacities {
		name, text, _ := strings.Cut(entry, "=")
		var amount console.Amount
		if err := amount.Set(text); err != nil || name == "" {
			return fmt.Errorf("--capacity %q must be NAME=AMOUNT, such as web=120 or shop/web=500m", entry)
		}
		o.review.Capacities[keyOf(name)] = float64(amount)
	}
	return o.parseLatencies()
}

func keyOf(name string) types.NamespacedName {
	if namespace, rest, hasNamespace := strings.Cut(name, "/"); hasNamespace {
		return types.NamespacedName{Namespace: namespace, Name: rest}
	}
	return types.NamespacedName{Name: name}
}

func (o *Options) parseLatencies() error {
	o.review.Latencies = map[types.NamespacedName]time.Duration{}
	for _, entry := range o.latencies {
		name, text, hasName := strings.Cut(entry, "=")
		if !hasName {
			text = entry
		}
		switch under, err := time.ParseDuration(text); {
		case err != nil || under <= 0 || name == "":
			return fmt.Errorf("--latency %q must be a duration above 0, alone or after a name, such as 250ms or web=1s", entry)
		case hasName:
			o.review.Latencies[keyOf(name)] = under
		default:
			o.review.Latency = under
		}
	}
	return nil
}

// Run prints the review. With --strict it returns console.ErrNegative if any finding is an error.
func (o *Options) Run(cmd *cobra.Command, _ []string) (err error) {
	if err := errors.Join(o.check(), backend.InheritPodSettings(cmd)); err != nil {
		return err
	}
	options := o.review
	options.Since, options.Now = time.Duration(o.since), time.Now()
	if options.SizesSince = size.Window; cmd.Flags().Changed("since") {
		options.SizesSince = options.Since
	}
	options.Kube, options.Namespace, err = o.kube.Load()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	warnings, err := o.connect(ctx, cmd, &options)
	if err != nil {
		return err
	}
	console.SilenceLog()
	progress := console.NewProgress(cmd)
	options.Progress = func(share float64) { progress.ShowBar("reviewing", share) }
	report, err := reviewer.Run(ctx, options)
	progress.Clear()
	if err != nil {
		return err
	}
	report.Warnings = append(warnings, report.Warnings...)
	if o.metrics != nil {
		from := retarget.Sources{Kube: options.Kube, Backend: &o.Flags, File: o.parsed, Given: o.metrics}
		changes, unmeasured := retarget.Find(ctx, from, options.Namespace)
		addRetargetsTo(report, changes, unmeasured)
	}
	// The page comes last, so that a path that cannot be written does not cost the rest.
	if err := errors.Join(o.print(cmd, report), console.WritePage(o.page, writeHTML, report)); err != nil {
		return err
	}
	hasError := func(w reviewer.Workload) bool { return w.Findings.Errors() > 0 }
	return console.NegativeUnless(!o.strict || !slices.ContainsFunc(report.Workloads, hasError), nil)
}

// connect gives the options their history. Without a Prometheus the review goes on, with what the objects alone show.
func (o *Options) connect(ctx context.Context, cmd *cobra.Command, options *reviewer.Options) (warnings []string, _ error) {
	parsed, err := o.FindRules(cmd, options.Kube)
	if err != nil {
		return nil, err
	}
	if !o.HasBackend(parsed) {
		options.NoHistory = "there is no Prometheus to read its history from"
		return []string{"no history is read: " + o.ErrNoBackend().Error()}, nil
	}
	if parsed == nil {
		warnings = append(warnings, fmt.Sprintf("with no --config, only CPU, memory and Autoscalers' own queries can be replayed (%v)", o.NotFound))
	}
	if err := o.Ping(ctx, parsed); err != nil {
		options.NoHistory = "Prometheus does not answer"
		return []string{"no history is read: " + err.Error()}, nil
	}
	metrics, err := o.Start(ctx, cmp.Or(parsed, &rules.Config{}), options.Kube)
	if err != nil {
		return nil, err
	}
	options.History, o.parsed, o.metrics = metrics, parsed, metrics
	options.LacksRuleFile = parsed == nil
	if err := metrics.AwaitLists(ctx); err != nil {
		return nil, err
	}
	return warnings, backend.AddMetricRules(ctx, options.Kube, options.Namespace, metrics)
}

func (o *Options) print(cmd *cobra.Command, report *reviewer.Report) error {
	for _, warning := range report.Warnings {
		cmd.PrintErrln("warning:", console.Printable(warning))
	}
	switch out := cmd.OutOrStdout(); o.output.Name {
	case console.Text:
		return writeText(out, report)
	case htmlFormat:
		return writeHTML(out, report)
	case manifestsFormat:
		return console.WriteText(out, func(out io.Writer) {
			for _, w := range report.Workloads {
				if w.Manifest != "" {
					fmt.Fprint(out, "---\n", w.Manifest)
				}
			}
		})
	default:
		return console.WriteData(out, o.output.Name, report)
	}
}

// addRetargetsTo makes a finding of a change that lies ahead. Of a past one it makes a note, since the target may be right.
func addRetargetsTo(report *reviewer.Report, changes []retarget.Change, err error) {
	for _, c := range changes {
		i := slices.IndexFunc(report.Workloads, func(w reviewer.Workload) bool {
			return w.Namespace == c.Namespace && w.Kind == c.Kind && w.Name == c.Name
		})
		if i < 0 {
			continue
		}
		if w := &report.Workloads[i]; c.IsAhead {
			w.Findings = append(w.Findings, diag.Finding{Severity: diag.Warning, Code: diag.CountedTwice, Cause: c.Cause(), Fix: c.Fix()})
		} else {
			w.Notes = append(w.Notes, fmt.Sprintf("The metric %s: %s.", c.Cause(), c.Fix()))
		}
	}
	if err != nil {
		report.Warnings = append(report.Warnings, err.Error())
	}
}
