// Package pause is the commands that write and delete a FleetPolicy.
package pause

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
)

// confirmWithin is how long pause waits to see Bellows obey.
const confirmWithin = 20 * time.Second

// Options are the flags of both commands.
type Options struct {
	kube           lookup.Flags
	selector, mode string
}

// scope is the objects that the flags select, and the way to their policy.
type scope struct {
	kube      *rest.Config
	policies  dynamic.ResourceInterface
	namespace string
	selector  string
	policy    v1alpha1.FleetPolicy
}

// NewCommand returns `bellows pause`.
func NewCommand() *cobra.Command {
	var o Options
	cmd := &cobra.Command{
		Use:   "pause [NAME] (-A | -n NAMESPACE) [-l SELECTOR]",
		Short: "Stop Autoscalers and Resizers from changing anything",
		Long: `Pause writes a FleetPolicy, which stops the selected Autoscalers and Resizers with no rollout.
With -A it stops NodeReserves too. Counts and sizes stay as they are.
NAME is the policy's. To stop one object, set its spec.mode: Paused, or select it with -l.
It waits until an object's status shows that Bellows obeys.`,
		Example: `  bellows pause -A
  bellows pause -n shop -l tier=web
  bellows pause trial -n shop --mode DryRun`,
		Args: cobra.MaximumNArgs(1), RunE: o.Pause,
	}
	o.register(cmd)
	cmd.Flags().StringVar(&o.mode, "mode", string(v1alpha1.ModePaused), "Paused, or DryRun to go on deciding and reporting")
	return cmd
}

// NewResumeCommand returns `bellows resume`.
func NewResumeCommand() *cobra.Command {
	var o Options
	cmd := &cobra.Command{
		Use:   "resume (NAME | (-A | -n NAMESPACE) [-l SELECTOR])",
		Short: "Undo a pause",
		Long:  "Resume deletes a FleetPolicy: the one of that name, or the one that pause wrote for the same flags. One with events only loses its mode.",
		Example: `  bellows resume -A
  bellows resume trial`,
		Args: cobra.MaximumNArgs(1), RunE: o.Resume,
	}
	o.register(cmd)
	return cmd
}

func (o *Options) register(cmd *cobra.Command) {
	o.kube.Register(cmd, "select the objects of this namespace", "select those of every namespace")
	cmd.Flags().StringVarP(&o.selector, "selector", "l", "", "select by the labels of the Autoscalers and Resizers, such as tier=web")
}

var errNoScope = errors.New("give -A for every namespace, or -n for one")

func (o *Options) hasScope() bool { return o.kube.AllNamespaces || o.kube.Namespace != "" }

// load names the policy after the flags unless a name is given, so that the same flags find it again.
func (o *Options) load(args []string) (s scope, err error) {
	if s.kube, s.namespace, err = o.kube.Load(); err != nil {
		return s, err
	}
	s.policy.TypeMeta = metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.FleetPolicyKind}
	s.policy.Name = "pause"
	if s.namespace != "" {
		s.policy.Name += "." + s.namespace
		s.policy.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.namespace}}
	}
	if o.selector != "" {
		if s.policy.Spec.Selector, err = parseSelector(o.selector); err != nil {
			return s, fmt.Errorf("--selector: %w", err)
		}
		s.selector = metav1.FormatLabelSelector(s.policy.Spec.Selector)
		s.policy.Name += fmt.Sprintf(".selected.%08x", crc32.ChecksumIEEE([]byte(s.selector)))
	}
	if len(args) > 0 {
		s.policy.Name = args[0]
	}
	client, err := dynamic.NewForConfig(s.kube)
	if err != nil {
		return s, err
	}
	s.policies = client.Resource(lookup.FleetPolicy.Resource)
	return s, nil
}

// Pause writes the policy, and waits to see it obeyed.
func (o *Options) Pause(cmd *cobra.Command, args []string) error {
	mode, err := parseMode(o.mode)
	if err != nil {
		return err
	}
	if len(args) > 0 && strings.Contains(args[0], "/") {
		return fmt.Errorf("the argument names the FleetPolicy to write, and %s is no such name; %s", args[0], howToPauseOne)
	}
	if !o.hasScope() {
		return errNoScope
	}
	s, err := o.load(args)
	if err != nil {
		return err
	}
	if len(args) > 0 {
		if err := s.checkName(cmd.Context()); err != nil {
			return err
		}
	}
	// A pause must work for a caller who may only write.
	if hasEvents, _ := s.hasEvents(cmd.Context()); hasEvents {
		return fmt.Errorf("FleetPolicy %s has events, whose selectors this would change; give the pause another name", s.policy.Name)
	}
	s.policy.Spec.Mode = mode
	// The API's types always marshal.
	data, _ := json.Marshal(s.policy)
	options := metav1.PatchOptions{FieldManager: "bellows-pause", Force: new(true)}
	_, err = s.policies.Patch(cmd.Context(), s.policy.Name, types.ApplyPatchType, data, options)
	switch {
	case apierrors.IsNotFound(err):
		return errors.New("the FleetPolicy CRD is not installed; apply the chart's crds folder")
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; to pause an Autoscaler or a Resizer of your own, set its spec.mode: Paused", err)
	case err != nil:
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "FleetPolicy %s has the mode %s. To undo that: bellows resume %[1]s\n", s.policy.Name, mode)
	return s.confirm(cmd.Context(), cmd.OutOrStdout())
}

const howToPauseOne = "to pause one Autoscaler or Resizer, set its spec.mode: Paused, or leave the name out and select it by its labels with -l"

// checkName refuses to name the policy after an object in its scope. That reads as a pause of the one, and would stop them all.
func (s *scope) checkName(ctx context.Context) error {
	for _, kind := range []*lookup.Kind{lookup.Autoscaler, lookup.Resizer} {
		listing := kind.In(s.namespace)
		listing.Labels, listing.Fields = s.selector, "metadata.name="+s.policy.Name
		// A pause must work for a caller who may not list.
		if found, _ := lookup.All[*unstructured.Unstructured](ctx, s.kube, listing); len(found) > 0 {
			return fmt.Errorf("nothing is paused: the argument names a FleetPolicy for all that the flags select, and not the %s %s; %s",
				kind.Name, s.policy.Name, howToPauseOne)
		}
	}
	return nil
}

func (s *scope) confirm(ctx context.Context, out io.Writer) error {
	var selected, held int
	err := wait.PollUntilContextTimeout(ctx, time.Second, confirmWithin, true, func(context.Context) (_ bool, err error) {
		selected, held, err = s.count(ctx)
		return selected == 0 || held > 0, err
	})
	switch {
	case wait.Interrupted(err):
		fmt.Fprintf(out, "NOT CONFIRMED: after %s none of its %d objects says so. Check that Bellows runs, and may list fleetpolicies.\n",
			confirmWithin, selected)
		return console.ErrNegative
	case err != nil:
		return fmt.Errorf("cannot tell whether Bellows obeys: %w", err)
	case selected == 0:
		fmt.Fprintln(out, "NOTHING IS PAUSED: it selects no Autoscaler or Resizer yet. A selector goes by their own labels, and not by their pods'.")
		return console.ErrNegative
	}
	fmt.Fprintf(out, "Bellows obeys it. Of the %d objects that it selects, %d say so in their status so far.\n", selected, held)
	return nil
}

// count takes an object for held if any policy holds it at least as far.
func (s *scope) count(ctx context.Context) (selected, held int, _ error) {
	kinds := []*lookup.Kind{lookup.Autoscaler, lookup.Resizer}
	if s.namespace == "" {
		kinds = append(kinds, lookup.NodeReserve)
	}
	for _, kind := range kinds {
		listing := kind.In(s.namespace)
		listing.Labels = s.selector
		err := lookup.Each(ctx, s.kube, listing, func(object *unstructured.Unstructured) error {
			selected++
			mode, _, _ := unstructured.NestedString(object.Object, "status", "fleetPolicy", "mode")
			if mode == string(s.policy.Spec.Mode) || mode == string(v1alpha1.ModePaused) {
				held++
			}
			return nil
		})
		if err != nil {
			return 0, 0, err
		}
	}
	return selected, held, nil
}

func (s *scope) hasEvents(ctx context.Context) (bool, error) {
	stored, err := s.policies.Get(ctx, s.policy.Name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	events, _, _ := unstructured.NestedSlice(stored.Object, "spec", "events")
	return len(events) > 0, nil
}

// lift deletes the policy, or only its mode if it has events.
func (s *scope) lift(ctx context.Context) (outcome string, err error) {
	hasEvents, err := s.hasEvents(ctx)
	if err != nil {
		return "", err
	}
	if !hasEvents {
		return "is deleted", s.policies.Delete(ctx, s.policy.Name, metav1.DeleteOptions{})
	}
	_, err = s.policies.Patch(ctx, s.policy.Name, types.MergePatchType, []byte(`{"spec": {"mode": null}}`), metav1.PatchOptions{})
	return "has no mode now, and keeps its events", err
}

// Resume lifts the policy, and names those that still hold anything back.
func (o *Options) Resume(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && !o.hasScope() {
		return fmt.Errorf("name a FleetPolicy, or %w", errNoScope)
	}
	s, err := o.load(args)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	outcome, err := s.lift(cmd.Context())
	switch {
	case apierrors.IsNotFound(err):
		fmt.Fprintf(out, "There is no FleetPolicy %s, so nothing was resumed.\n", s.policy.Name)
		err = console.ErrNegative
	case err != nil:
		return err
	default:
		fmt.Fprintf(out, "FleetPolicy %s %s.\n", s.policy.Name, outcome)
	}
	left, listErr := s.policies.List(cmd.Context(), metav1.ListOptions{})
	if listErr != nil {
		return fmt.Errorf("cannot list the policies that are left: %w", listErr)
	}
	for _, policy := range left.Items {
		if mode, _, _ := unstructured.NestedString(policy.Object, "spec", "mode"); mode != "" {
			fmt.Fprintf(out, "FleetPolicy %s still has the mode %s.\n", policy.GetName(), mode)
		}
	}
	return err
}
