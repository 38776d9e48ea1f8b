package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/adapter"
	"github.com/bellows-k8s/bellows/cmd/bellows/internal/compare"
	"github.com/bellows-k8s/bellows/internal/metricrules"
	"github.com/bellows-k8s/bellows/rules"
)

type checkFlags struct {
	adapterFlags
	kube            kubeFlags
	output          outputFormat
	cluster, strict bool
	tolerance       float64
	config          string
}

type checkReport struct {
	File     string          `json:"file"`
	Errors   int             `json:"errors"`
	Warnings int             `json:"warnings"`
	Findings []rules.Finding `json:"findings"`
	// Rules is there with --prometheus-url, and Comparisons with --cluster.
	Rules       []adapter.RuleYield  `json:"rules,omitzero"`
	Comparisons []compare.Comparison `json:"comparisons,omitzero"`

	said map[rules.Finding]bool
}

func newCheckCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Find mistakes in rules",
		Long: `Find mistakes in a rule file, Helm values, or manifests that hold either, such as a ConfigMap, a Flux
HelmRelease or an Argo CD Application. FILE may also hold MetricRules, or be - for standard input.

With --prometheus-url it also runs each rule's query for a real object.

It exits with 0 if there is no error, 1 if there is, and 2 if it could not run.`,
		Example: `  bellows check values.yaml
  bellows check rules.yaml --prometheus-url http://localhost:9090
  bellows check rules.yaml --prometheus-url http://localhost:9090 --cluster`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := f.check(cmd, args[0])
			if err != nil {
				return err
			}
			if err := f.output.write(cmd.OutOrStdout(), r); err != nil {
				return err
			}
			if r.Errors > 0 || (f.strict && r.Warnings > 0) {
				return errNegative
			}
			return nil
		},
	}
	fs := cmd.Flags()
	f.register(fs, "", defaultQueryTimeout)
	f.kube.register(fs, "the namespace of a MetricRule that names none; with --cluster, compare only its HPAs")
	f.output.register(cmd)
	fs.StringVar(&f.config, "config", "", "rule file or Helm values whose tenants policy applies to MetricRules in FILE")
	fs.BoolVar(&f.strict, "strict", false, "fail on warnings too")
	fs.BoolVar(&f.cluster, "cluster", false, "compare each live HPA metric, as served now, with what these rules give; only reads")
	fs.Float64Var(&f.tolerance, "tolerance", 0.05, "relative difference that --cluster lets pass")
	return cmd
}

func (f *checkFlags) check(cmd *cobra.Command, path string) (*checkReport, error) {
	r := &checkReport{File: path, Findings: []rules.Finding{}, said: map[rules.Finding]bool{}}
	data, err := readInput(cmd, path, rules.MaxFileSize)
	if err != nil {
		return nil, err
	}
	options := f.rules
	options.Namespace = f.kube.namespace
	if f.config != "" {
		options.RuleFile, err = f.readRules(cmd.InOrStdin(), f.config)
		if err != nil {
			return nil, err
		}
	}
	configs, err := rules.ParseAll(data, options)
	if finding, ok := errors.AsType[*rules.Finding](err); ok {
		r.add(*finding)
	} else if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(slices.Clone(configs), func(config *rules.Config) bool { return config.Namespace != "" })
	if f.cluster && len(configs) > 0 && len(files) != 1 {
		return nil, fmt.Errorf("%s holds %d sets of rules other than MetricRules, and --cluster compares one", path, len(files))
	}
	for _, config := range configs {
		r.add(config.Check()...)
		if f.cluster || f.options.Backend.URL != "" {
			if err := f.checkLive(cmd.Context(), config, r); err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b rules.Finding) int { return cmp.Compare(a.Line, b.Line) })
	for _, finding := range r.Findings {
		if finding.Severity == rules.SeverityError {
			r.Errors++
		} else {
			r.Warnings++
		}
	}
	for _, c := range r.Comparisons {
		if c.Verdict == compare.Differs {
			r.Errors++
		}
	}
	return r, nil
}

func (f *checkFlags) checkLive(ctx context.Context, config *rules.Config, r *checkReport) (err error) {
	var kube *rest.Config
	if f.cluster || f.kube.path != "" {
		kube, _, err = f.kube.load()
		if err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	metrics, err := f.startAdapter(ctx, config, kube)
	if err != nil {
		return err
	}
	yields, findings, err := metrics.Try(ctx)
	if err != nil {
		return err
	}
	r.Rules = append(r.Rules, yields...)
	r.add(findings...)
	if f.cluster && config.Namespace == "" {
		if err := addMetricRules(ctx, kube, f.kube.namespace, metrics); err != nil {
			return err
		}
		r.Comparisons, err = compare.HPAs(ctx, kube, f.kube.namespace, compare.Rules{Adapter: metrics, File: config}, f.tolerance)
	}
	return err
}

// addMetricRules gives an adapter the cluster's MetricRules, if it has the CRD and the caller may list them.
func addMetricRules(ctx context.Context, kube *rest.Config, namespace string, metrics *adapter.Adapter) error {
	objects, err := metricrules.List(ctx, kube, namespace)
	for _, o := range objects {
		metrics.Teams().Put(o.MetricRule)
	}
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// add leaves out what has been said, as when the file and the backend show the same clash.
func (r *checkReport) add(findings ...rules.Finding) {
	for _, finding := range findings {
		if !r.said[finding] {
			r.said[finding] = true
			r.Findings = append(r.Findings, finding)
		}
	}
}

func (r *checkReport) print(out io.Writer) {
	for _, f := range r.Findings {
		place := r.File
		if f.Line > 0 {
			place = fmt.Sprintf("%s:%d", r.File, f.Line)
		}
		fmt.Fprintf(out, "%s: %s: %s\n", place, f.Severity, strings.TrimPrefix(f.Rule+": "+f.Cause, ": "))
		if f.Fix != "" {
			fmt.Fprintf(out, "    fix: %s\n", f.Fix)
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(r.Rules) > 0 {
		fmt.Fprintln(table, "\nRULE\tLINE\tMATCHED\tPASSED\tMAPPED\tSERVED")
	}
	for _, y := range r.Rules {
		const shown = 4
		served := cmp.Or(strings.Join(y.Served[:min(len(y.Served), shown)], ", "), "nothing")
		if len(y.Served) > shown {
			served += fmt.Sprintf(" and %d more", len(y.Served)-shown)
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%s\n", y.Rule, y.Line, y.Matched, y.Passed, y.Mapped, served)
	}
	if r.Comparisons != nil {
		fmt.Fprintln(table, "\nHPA\tMETRIC\tNOW\tBELLOWS\tVERDICT")
	}
	for _, c := range r.Comparisons {
		verdict := strings.TrimSuffix(c.Verdict+": "+c.Detail, ": ")
		fmt.Fprintf(table, "%s/%s\t%s\t%s\t%s\t%s\n", c.Namespace, c.HPA, c.Metric, c.Present, c.Bellows, verdict)
	}
	_ = table.Flush()
	if len(r.Findings)+len(r.Rules)+len(r.Comparisons) > 0 {
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "%s: %s, %s\n", r.File, counted(r.Errors, "error"), counted(r.Warnings, "warning"))
}
