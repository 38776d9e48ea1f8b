package explain

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/internal/cli/console"
)

func (o *Options) explainMetric(cmd *cobra.Command, what string) (explanation, error) {
	subject, err := parseSubject(what)
	switch {
	case err != nil:
		return nil, err
	case o.asksAboutPast():
		return nil, errors.New("--at and --since are for an Autoscaler, an HPA or their workload")
	case o.kube.AllNamespaces:
		return nil, errors.New("a metric is asked for in one namespace; give it with -n")
	}
	kube, namespace, err := o.kube.Load()
	if err != nil {
		return nil, err
	}
	return o.trace(cmd, kube, namespace, subject)
}

// trace follows a metric, or each metric of an HPA.
func (o *Options) trace(cmd *cobra.Command, kube *rest.Config, namespace string, subject Subject) (_ explanation, err error) {
	subject.Selector, err = labels.Parse(o.selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	subject.MetricSelector, err = labels.Parse(o.metricSelector)
	if err != nil {
		return nil, fmt.Errorf("--metric-selector: %w", err)
	}
	e := explainer{
		Kube: kube, Namespace: namespace, Commands: Commands{Program: cmd.Root().DisplayName(), Flags: o.typed, Config: o.Config},
	}
	parsed, err := o.FindRules(cmd, kube)
	switch {
	case err != nil:
		return nil, err
	case parsed != nil && o.HasBackend(parsed):
		e.File = parsed
		e.Rules, err = o.Start(cmd.Context(), parsed, kube)
		if err != nil {
			return nil, err
		}
	case o.Config != "":
		return nil, o.ErrNoBackend()
	default:
		e.NoRules = o.NotFound
	}
	console.SilenceLog()
	metrics, err := e.Explain(cmd.Context(), subject)
	return &metricTraces{metrics}, err
}

// typedFlags returns the flags that the user gave, for the commands that explain suggests. Output gets
// pasted into tickets, so credentials are left for the user to fill in.
func typedFlags(fs *pflag.FlagSet) (flags []Flag) {
	fs.Visit(func(flag *pflag.Flag) {
		switch value := flag.Value.String(); flag.Name {
		case "prometheus-header":
			for _, header := range flag.Value.(pflag.SliceValue).GetSlice() {
				name, _, _ := strings.Cut(header, "=")
				flags = append(flags, Flag{Name: flag.Name, Value: name + "=VALUE"})
			}
		case "prometheus-url":
			if address, err := url.Parse(value); err != nil || address.User != nil || address.RawQuery != "" {
				value = "URL"
			}
			flags = append(flags, Flag{Name: flag.Name, Value: value})
		default:
			flags = append(flags, Flag{Name: flag.Name, Value: value})
		}
	})
	return flags
}

// metricTraces is the way of each metric that was asked about.
type metricTraces struct {
	Metrics []Metric `json:"metrics"`
}

func (t *metricTraces) IsHealthy() bool {
	return !slices.ContainsFunc(t.Metrics, func(m Metric) bool { return m.EmptyAt != "" })
}

// errIfUnknown keeps an answer that could not be seen from passing for a good one.
func (t *metricTraces) errIfUnknown() error {
	if i := slices.IndexFunc(t.Metrics, func(m Metric) bool { return m.isUnknown }); i >= 0 && t.IsHealthy() {
		return fmt.Errorf("whether %s has a value is not known; ask for the right to read it", t.Metrics[i].Metric)
	}
	return nil
}

func (t *metricTraces) Print(out io.Writer) {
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
