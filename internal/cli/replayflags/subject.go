package replayflags

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/cli/manifest"
)

// TakeArguments takes a file, or an object of the cluster. A file that exists wins, so hpa/web.yaml is one.
func (f *Flags) TakeArguments(args []string) error {
	if len(args) == 0 {
		return nil
	}
	object, isObject := lookup.Parse(args)
	_, statErr := os.Stat(args[0])
	switch {
	case f.File != "":
		return errors.New("give the autoscaler either as an argument or with -f")
	case len(args) == 1 && (statErr == nil || !isObject):
		f.File = args[0]
	case !isObject || object.Kind == lookup.Resizer || object.Kind == lookup.NodeReserve:
		return fmt.Errorf("%q is no file, hpa/NAME or autoscaler/NAME", strings.Join(args, " "))
	default:
		f.live = object
	}
	return nil
}

// readLiveEntry reads an autoscaler and its workload as if both were in one file.
func (f *Flags) readLiveEntry(ctx context.Context) (*manifest.Entry, error) {
	kube, namespace, err := f.history.kube.LoadFor(ctx, f.live)
	if err != nil {
		return nil, err
	}
	f.kube = kube
	scaler, err := getScaler(ctx, kube, namespace, f.live)
	if err != nil {
		return nil, fmt.Errorf("%s in namespace %s: %w", f.live, namespace, err)
	}
	objects := []unstructured.Unstructured{*scaler}
	if kind, name := lookup.TargetOf(scaler); lookup.KindOf(kind) != nil {
		// Without the workload the replay says what it assumes of the pods.
		workload, err := lookup.Get(ctx, kube, namespace, lookup.Object{Kind: lookup.KindOf(kind), Name: name})
		if err == nil {
			objects = append(objects, *workload)
		} else if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	var data []byte
	for _, object := range objects {
		text, err := yaml.Marshal(object.Object)
		if err != nil {
			return nil, err
		}
		data = append(append(data, "---\n"...), text...)
	}
	return manifest.Choose(data, "")
}

// getScaler takes a workload for the one HPA or Autoscaler that it has.
func getScaler(ctx context.Context, kube *rest.Config, namespace string, object lookup.Object) (*unstructured.Unstructured, error) {
	if object.IsWorkload() {
		found, err := lookup.ControllersOf(ctx, kube, namespace, object, lookup.Autoscaler, lookup.HPA)
		switch {
		case err != nil:
			return nil, err
		case len(found) == 0:
			return nil, errors.New("no HPA or Autoscaler scales it")
		case len(found) > 1:
			return nil, fmt.Errorf("name one of %v", found)
		}
		object = found[0]
	}
	return lookup.Get(ctx, kube, namespace, object)
}

// PolicyEvents returns the events that FleetPolicies announce to a live autoscaler, and a note on those that could not be read.
// One from a file has none. It is called after Load.
func (f *Flags) PolicyEvents(ctx context.Context, a *v1alpha1.Autoscaler) (_ event.List, notes []string) {
	if f.kube == nil {
		return nil, nil
	}
	announced, err := lookup.ListFleetEvents(ctx, f.kube)
	if err != nil {
		return nil, []string{fmt.Sprintf("The events of FleetPolicies are left out: %v.", err)}
	}
	return announced.For(ctx, a.Namespace, a.Labels)
}
