package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/adapter"
	"github.com/bellows-k8s/bellows/adapter/prom"
	"github.com/bellows-k8s/bellows/autoscaler"
	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/cmd/bellows/internal/csvtrace"
	simreport "github.com/bellows-k8s/bellows/cmd/bellows/internal/report"
	"github.com/bellows-k8s/bellows/rules"
)

const (
	shortestUsageHistory = 24 * time.Hour
	defaultUsageHistory  = 14 * 24 * time.Hour
	longestUsageHistory  = 90 * 24 * time.Hour
)

type recommendFlags struct {
	adapterFlags
	kube                        kubeFlags
	allNamespaces               bool
	since                       model.Duration
	config, output, mode, trace string
	csv                         csvtrace.UsageOptions
}

func newRecommendCommand() *cobra.Command {
	flags := recommendFlags{since: model.Duration(defaultUsageHistory)}
	cmd := &cobra.Command{
		Use:   "recommend [-n NAMESPACE | -A] [WORKLOAD]",
		Short: "Recommend CPU and memory requests from past usage",
		Long: `Recommend prints each container's request, its use, the request that it should have, and why.
It reads workloads from the cluster and cAdvisor's series from Prometheus, changes nothing, and
needs nothing installed. With --trace it replays a CSV file through the Resizer's rule.`,
		Example: `  bellows recommend -n shop --prometheus-url http://localhost:9090
  bellows recommend -A --prometheus-url http://localhost:9090 -o json
  bellows recommend -n shop deploy/web --prometheus-url http://localhost:9090 -o yaml --mode InPlace
  bellows recommend --trace usage.csv`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(cmd, args); err != nil {
				return err
			}
			if flags.trace != "" {
				return flags.replay(cmd)
			}
			return flags.recommend(cmd, args)
		},
	}
	fs := cmd.Flags()
	fs.SortFlags = false
	flags.kube.register(fs, "the namespace (default the kubeconfig's)")
	fs.BoolVarP(&flags.allNamespaces, "all-namespaces", "A", false, "every namespace")
	fs.Var(&flags.since, "since", "how much history to read, from 1d to 90d")
	fs.StringVarP(&flags.output, "output", "o", "text", "text for a table, json, or yaml for Resizer manifests")
	fs.StringVar(&flags.mode, "mode", string(v1alpha1.ResizeModeRecommend), "the mode of those Resizers")
	fs.StringVar(&flags.config, "config", "", "rule file, ConfigMap or Helm values, for its usage key and backends")
	fs.StringVar(&flags.trace, "trace", "", "a CSV file of times, cores and bytes to replay, up to 64 MiB, or - for standard input")
	fs.StringVar(&flags.csv.CPUColumn, "cpu-column", "", "the column of CPU, by name or position")
	fs.StringVar(&flags.csv.MemoryColumn, "memory-column", "", "the column of memory, by name or position")
	registerCSVFlags(fs, &flags.csv.Options)
	flags.register(fs, "", time.Minute)
	return cmd
}

func (f *recommendFlags) check(cmd *cobra.Command, args []string) error {
	modes := []v1alpha1.ResizeMode{
		v1alpha1.ResizeModeRecommend, v1alpha1.ResizeModeInitial, v1alpha1.ResizeModeInPlace, v1alpha1.ResizeModeInPlaceOrRecreate,
	}
	changed := cmd.Flags().Changed
	switch since := time.Duration(f.since); {
	case !slices.Contains([]string{"text", "table", "json", "yaml"}, f.output):
		return fmt.Errorf("-o %q is not text, json or yaml", f.output)
	case !slices.Contains(modes, v1alpha1.ResizeMode(f.mode)):
		return fmt.Errorf("--mode %q is none of %q", f.mode, modes)
	case changed("mode") && f.output != "yaml":
		return errors.New("--mode is for the manifests of -o yaml")
	case f.allNamespaces && changed("namespace"):
		return errors.New("give either -n or -A")
	case since < shortestUsageHistory || since > longestUsageHistory:
		return errors.New("--since must be from 1d to 90d")
	case f.trace == "":
		return nil
	case len(args) > 0 || slices.ContainsFunc([]string{"namespace", "all-namespaces", "since", "config", "prometheus-url"}, changed):
		return errors.New("--trace replays a whole file, so it takes no workload, -n, -A, --since, --config or --prometheus-url")
	case f.output == "yaml":
		return errors.New("a trace has no workload to write a Resizer for; use -o text or -o json")
	}
	return nil
}

func (f *recommendFlags) recommend(cmd *cobra.Command, args []string) (err error) {
	options := autoscaler.RecommendOptions{Since: time.Duration(f.since), Now: time.Now().Truncate(time.Second)}
	if options.Usage, err = f.usageSource(cmd); err != nil {
		return err
	}
	if options.Kube, options.Namespace, err = f.kube.load(); err != nil {
		return err
	}
	if f.allNamespaces {
		options.Namespace = metav1.NamespaceAll
	}
	if len(args) > 0 {
		options.Workload = args[0]
	}
	progress := newProgressLine(cmd)
	options.Progress = func(share float64) { progress.showBar("reading usage", share) }
	report, err := autoscaler.Recommend(cmd.Context(), options)
	progress.clear()
	if err != nil {
		return errors.New(simreport.Printable(prom.Describe(err)))
	}
	return f.printReport(cmd, report)
}

// usageSource returns an adapter with no rules, which lists no series and only holds the backends.
func (f *recommendFlags) usageSource(cmd *cobra.Command) (_ *adapter.Adapter, err error) {
	parsed := &rules.Config{}
	if f.config != "" {
		if parsed, err = f.readRules(cmd.InOrStdin(), f.config); err != nil {
			return nil, err
		}
	}
	parsed.Custom, parsed.External, parsed.Resource, parsed.Providers = nil, nil, nil, nil
	name, _ := parsed.Usage()
	parsed.Backends = slices.DeleteFunc(parsed.Backends, func(b rules.Backend) bool { return b.Name != name })
	if f.options.Backend.URL == "" && (len(parsed.Backends) == 0 || parsed.Backends[0].URL == "") {
		return nil, errors.New("give --prometheus-url, which kubectl port-forward can provide, or a file with --trace")
	}
	return f.startAdapter(cmd.Context(), parsed, nil)
}

func (f *recommendFlags) printReport(cmd *cobra.Command, report *autoscaler.Recommendations) error {
	for _, warning := range report.Warnings {
		cmd.PrintErrln("warning:", warning)
	}
	if f.output != "yaml" {
		return f.write(cmd, report)
	}
	manifests, err := report.Manifests(v1alpha1.ResizeMode(f.mode))
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(manifests)
	return err
}

func (f *recommendFlags) replay(cmd *cobra.Command) error {
	data, err := readInput(cmd, f.trace, csvtrace.MaxBytes)
	if err != nil {
		return err
	}
	samples, err := csvtrace.ReadUsage(data, f.csv)
	if err != nil {
		return inputError(f.trace, err)
	}
	replay, err := autoscaler.ReplayUsage(samples)
	if err != nil {
		return inputError(f.trace, err)
	}
	return f.write(cmd, replay)
}

func (f *recommendFlags) write(cmd *cobra.Command, result interface{ Print(io.Writer) }) error {
	format := outputFormat{json: f.output == "json"}
	return format.writeEither(cmd.OutOrStdout(), result, result.Print)
}
