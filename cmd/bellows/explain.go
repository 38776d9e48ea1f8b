package main

import (
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-k8s/bellows/cmd/bellows/internal/explain"
)

type explainFlags struct {
	adapterFlags
	kube                             kubeFlags
	output                           outputFormat
	config, selector, metricSelector string
}

func newExplainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain WHAT",
		Short: "Show how a metric's value, an Autoscaler's decision or a Resizer's sizes came about",
		Long: `Show how a metric's value, an Autoscaler's decision or a Resizer's sizes came about.

For a metric it asks the cluster, as an HPA does, and then follows the request through the rules. For
that it needs --config and --prometheus-url, except in Bellows's pod, where it takes the server's.
It exits with 1 if a metric has no value.`,
		Example: `  bellows explain pods/requests_per_second -n shop -l app=web
  bellows explain services/web/requests_per_second -n shop
  bellows explain external/queue_depth -n shop -l queue=mail
  bellows explain hpa/web -n shop
  bellows explain autoscaler/web -n shop
  bellows explain resizer/web -n shop`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.explain(cmd, args[0]) },
	}
	fs := cmd.Flags()
	f.register(fs, "", defaultQueryTimeout)
	f.kube.register(fs, "namespace to ask in")
	f.output.register(cmd)
	fs.StringVar(&f.config, "config", "", "rule file, Helm values, or manifests that hold either; - for standard input")
	fs.StringVarP(&f.selector, "selector", "l", "", "selects the objects or, for an external metric, the series")
	fs.StringVar(&f.metricSelector, "metric-selector", "", "selects the series of a custom metric")
	return cmd
}

func (f *explainFlags) explain(cmd *cobra.Command, what string) error {
	typed := typedFlags(cmd.Flags())
	if err := inheritPodSettings(cmd); err != nil {
		return err
	}
	subject, err := explain.ParseSubject(what)
	if err != nil {
		return err
	}
	kube, namespace, err := f.kube.load()
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	switch subject.Kind {
	case explain.Autoscaler:
		return explainDecision(cmd, &f.output, kube, namespace, subject.Name)
	case explain.Resizer:
		return explainSizes(cmd, &f.output, kube, namespace, subject.Name)
	}
	subject.Selector, err = labels.Parse(f.selector)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	subject.MetricSelector, err = labels.Parse(f.metricSelector)
	if err != nil {
		return fmt.Errorf("--metric-selector: %w", err)
	}
	explainer := explain.Explainer{Kube: kube, Namespace: namespace, Commands: explain.Commands{Flags: typed, Config: f.config}}
	if f.config != "" {
		parsed, err := f.readRules(cmd.InOrStdin(), f.config)
		if err != nil {
			return err
		}
		explainer.File = parsed
		explainer.Rules, err = f.startAdapter(ctx, parsed, kube)
		if err != nil {
			return err
		}
	}
	silenceLog()
	metrics, err := explainer.Explain(ctx, subject)
	if err != nil {
		return err
	}
	if err := f.output.write(cmd.OutOrStdout(), &metricTraces{metrics}); err != nil {
		return err
	}
	if slices.ContainsFunc(metrics, func(m explain.Metric) bool { return m.EmptyAt != "" }) {
		return errNegative
	}
	return nil
}

// typedFlags returns the flags that the user gave, for the commands that explain suggests. Output gets
// pasted into tickets, so credentials are left for the user to fill in.
func typedFlags(fs *pflag.FlagSet) (flags []explain.Flag) {
	fs.Visit(func(flag *pflag.Flag) {
		switch value := flag.Value.String(); flag.Name {
		case "prometheus-header":
			for _, header := range flag.Value.(pflag.SliceValue).GetSlice() {
				name, _, _ := strings.Cut(header, "=")
				flags = append(flags, explain.Flag{Name: flag.Name, Value: name + "=VALUE"})
			}
		case "prometheus-url":
			if address, err := url.Parse(value); err != nil || address.User != nil || address.RawQuery != "" {
				value = "URL"
			}
			flags = append(flags, explain.Flag{Name: flag.Name, Value: value})
		default:
			flags = append(flags, explain.Flag{Name: flag.Name, Value: value})
		}
	})
	return flags
}

// metricTraces is the way of each metric that was asked about.
type metricTraces struct {
	Metrics []explain.Metric `json:"metrics"`
}

func (t *metricTraces) print(out io.Writer) {
	for i, trace := range t.Metrics {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, trace.Metric)
		previous := ""
		for _, step := range trace.Steps {
			heading := step.Name
			if heading == previous {
				heading = ""
			}
			fmt.Fprintf(out, "  %-11s %s\n", heading, strings.ReplaceAll(strings.TrimSpace(step.Text), "\n", "\n"+strings.Repeat(" ", 14)))
			previous = step.Name
		}
		if trace.EmptyAt != "" {
			fmt.Fprintf(out, "The answer became empty at the step %q.\n", trace.EmptyAt)
		}
		for _, command := range trace.Next {
			fmt.Fprintln(out, "Next:", command)
		}
	}
}
