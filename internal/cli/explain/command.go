package explain

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/internal/cli/backend"
	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/explain/decision"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/cli/manifest"
)

// Options are the flags of the command.
type Options struct {
	backend.Finder
	kube                     lookup.Flags
	output                   console.Format
	selector, metricSelector string
	file, at                 string
	since                    model.Duration
	// typed are the flags that the user gave.
	typed []Flag
}

// explanation is an answer that may be "no".
type explanation interface {
	console.Result
	IsHealthy() bool
}

// NewCommand returns `bellows explain`.
func NewCommand() *cobra.Command {
	var o Options
	cmd := &cobra.Command{
		Use:   "explain WHAT",
		Short: "Show how a metric's value, a replica count or a pod's size came about",
		Long: `Show how a metric's value, a replica count or a pod's size came about.

For a metric it asks the cluster, as an HPA does, and then follows the request through the rules.
For a past count, with --at or --since, it reads Bellows's own series from Prometheus. The rules and
the Prometheus are those of the installed release, unless the flags name others.
It exits with 1 if a metric has no value, or the object is stuck.`,
		Example: `  bellows explain deploy/web -n shop
  bellows explain autoscaler/web -n shop --at 02:10
  bellows explain autoscaler web -n shop --since 12h
  bellows explain hpa/web -n shop
  bellows explain resizer/web -n shop
  bellows explain nodereserve/general
  bellows explain pods/requests_per_second -n shop -l app=web
  bellows explain services/web/requests_per_second -n shop
  bellows explain external/queue_depth -n shop -l queue=mail`,
		Args:              cobra.MaximumNArgs(3),
		ValidArgsFunction: o.kube.CompleteObjects(append(slices.Concat(lookup.Controllers, lookup.Workloads), lookup.NodeReserve)...),
		RunE:              o.Run,
	}
	fs := cmd.Flags()
	o.kube.Register(cmd, "namespace to ask in", "look for the object in every namespace")
	o.output.Register(cmd, "text, json or yaml")
	fs.StringVar(&o.at, "at", "", "explain the count at a past time, such as 02:10 or '2026-03-04 02:10', in your time zone")
	fs.Var(&o.since, "since", "list the steps of this much of the past, such as 12h; with --at, of the time before that")
	fs.StringVarP(&o.file, "filename", "f", "", "explain the live HPA or Autoscaler that this manifest describes")
	fs.StringVarP(&o.selector, "selector", "l", "", "selects the objects or, for an external metric, the series")
	fs.StringVar(&o.metricSelector, "metric-selector", "", "selects the series of a custom metric")
	fs.StringVar(&o.Config, "config", "", "rule file, Helm values, or manifests that hold either; - for standard input")
	o.Register(fs, "", backend.DefaultTimeout)
	return cmd
}

// Run prints the explanation, and returns console.ErrNegative if it shows a fault.
func (o *Options) Run(cmd *cobra.Command, args []string) error {
	o.typed = typedFlags(cmd.Flags())
	if err := backend.InheritPodSettings(cmd); err != nil {
		return err
	}
	answer, err := o.explain(cmd, args)
	if err != nil {
		return err
	}
	err = o.output.Write(cmd.OutOrStdout(), answer)
	if traces, isOfMetrics := answer.(*metricTraces); isOfMetrics && err == nil {
		err = traces.errIfUnknown()
	}
	return console.NegativeUnless(answer.IsHealthy(), err)
}

func (o *Options) explain(cmd *cobra.Command, args []string) (explanation, error) {
	args, err := o.subjectOf(cmd, args)
	if err != nil {
		return nil, err
	}
	// deployments/load is also a metric of all Deployments, and stays one if there is a selector or no such workload.
	object, isObject := lookup.Parse(args)
	if !isObject || (object.IsWorkload() && o.selector+o.metricSelector != "") {
		return o.explainMetric(cmd, strings.Join(args, "/"))
	}
	kube, namespace, err := o.kube.LoadFor(cmd.Context(), object)
	if err != nil {
		return nil, err
	}
	if !object.IsWorkload() {
		return o.explainController(cmd, kube, namespace, object)
	}
	answer, err := o.explainWorkload(cmd, kube, namespace, object)
	if !errors.Is(err, errNoSuchWorkload) || o.asksAboutPast() {
		return answer, err
	}
	answer, err = o.explainMetric(cmd, strings.Join(args, "/"))
	if err == nil && !answer.IsHealthy() {
		cmd.PrintErrf("Namespace %s has no %s named %s, so that is taken for the name of a metric.\n", namespace, object.Kind.Name, object.Name)
	}
	return answer, err
}

// subjectOf returns the arguments or, for a manifest, the kind and the name of the autoscaler in it.
func (o *Options) subjectOf(cmd *cobra.Command, args []string) ([]string, error) {
	file := o.file
	if len(args) == 1 && file == "" && isManifestFile(args[0]) {
		file, args = args[0], nil
	}
	if (file == "") == (len(args) == 0) {
		return nil, errors.New("say what to explain, such as deploy/web or pods/requests_per_second, or give a manifest with -f")
	}
	if file == "" {
		return args, nil
	}
	entry, err := manifest.ReadEntry(cmd, file, "")
	if err != nil {
		return nil, err
	}
	if o.kube.Namespace == "" && !o.kube.AllNamespaces {
		o.kube.Namespace = entry.Autoscaler.Namespace
	}
	return []string{string(entry.Kind), entry.Autoscaler.Name}, nil
}

func (o *Options) explainController(cmd *cobra.Command, kube *rest.Config, namespace string, object lookup.Object) (explanation, error) {
	var answer explanation
	var err error
	var hint string
	switch {
	case object.Kind == lookup.NodeReserve && o.asksAboutPast():
		return nil, errors.New("--at and --since are for an Autoscaler or an HPA; a reserve's past is in the series bellows_node_reserve_units")
	case object.Kind == lookup.NodeReserve:
		return decision.ReadReserve(cmd.Context(), kube, object.Name)
	case o.asksAboutPast():
		return o.explainPast(cmd, kube, namespace, object)
	case object.Kind == lookup.HPA:
		return o.trace(cmd, kube, namespace, Subject{Kind: HPA, Name: object.Name})
	case object.Kind == lookup.Resizer:
		answer, err = decision.ReadSizes(cmd.Context(), kube, namespace, object.Name)
		hint = "kubectl get resizers -A lists what there is, and bellows recommend needs none"
	default:
		answer, err = decision.Read(cmd.Context(), kube, namespace, object.Name)
		hint = "kubectl get autoscalers,hpa -A lists what there is, and an HPA is hpa/" + object.Name
	}
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w in namespace %s; %s", err, namespace, hint)
	}
	return answer, err
}

var errNoSuchWorkload = errors.New("there is no such workload")

// workloadReport explains each thing that acts on a workload.
type workloadReport struct {
	Workload    string             `json:"workload"`
	Controllers []controllerReport `json:"controllers"`
}

type controllerReport struct {
	Kind        string      `json:"kind"`
	Name        string      `json:"name"`
	Explanation explanation `json:"explanation"`
}

func (o *Options) explainWorkload(cmd *cobra.Command, kube *rest.Config, namespace string, workload lookup.Object) (explanation, error) {
	kinds := lookup.Controllers
	if o.asksAboutPast() {
		kinds = []*lookup.Kind{lookup.Autoscaler, lookup.HPA}
	}
	controllers, err := lookup.ControllersOf(cmd.Context(), kube, namespace, workload, kinds...)
	if len(controllers) == 0 {
		if _, getErr := lookup.Get(cmd.Context(), kube, namespace, workload); getErr != nil {
			return nil, fmt.Errorf("%w in namespace %s: %w", errNoSuchWorkload, namespace, getErr)
		}
	}
	if err != nil {
		return nil, err
	}
	report := &workloadReport{Workload: workload.Kind.Name + "/" + workload.Name, Controllers: []controllerReport{}}
	var failures []error
	for _, controller := range controllers {
		answer, err := o.explainController(cmd, kube, namespace, controller)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s %s: %w", controller.Kind.Name, controller.Name, err))
			continue
		}
		report.Controllers = append(report.Controllers, controllerReport{controller.Kind.Name, controller.Name, answer})
	}
	// One that was made since has no past, which must not hide that of the others.
	if len(failures) > 0 && (!o.asksAboutPast() || len(report.Controllers) == 0) {
		return nil, errors.Join(failures...)
	}
	for _, failure := range failures {
		cmd.PrintErrln("Left out:", failure)
	}
	return report, nil
}

func (r *workloadReport) IsHealthy() bool {
	return len(r.Controllers) > 0 && !slices.ContainsFunc(r.Controllers, func(c controllerReport) bool { return !c.Explanation.IsHealthy() })
}

func (r *workloadReport) Print(out io.Writer) {
	if len(r.Controllers) == 0 {
		fmt.Fprintf(out, "No HPA, Autoscaler or Resizer acts on %s.\n", r.Workload)
	}
	for i, c := range r.Controllers {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "== %s %s\n", c.Kind, c.Name)
		c.Explanation.Print(out)
	}
}

// isManifestFile tells a file from a word such as pods/load by its ending, since a folder may happen to hold such a path.
func isManifestFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil && manifest.HasEnding(path)
}
