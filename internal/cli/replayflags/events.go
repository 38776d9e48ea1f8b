package replayflags

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/fleet"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
)

// PolicyEvents returns the events that FleetPolicies announce to a live autoscaler, and a note on those that could not be read.
// One from a file has none. It is called after Load.
func (f *Flags) PolicyEvents(ctx context.Context, a *v1alpha1.Autoscaler) (_ event.List, notes []string) {
	if f.kube == nil {
		return nil, nil
	}
	var policies []*fleet.Policy
	err := lookup.Each(ctx, f.kube, lookup.FleetPolicy.In(""), func(object *unstructured.Unstructured) error {
		spec, err := json.Marshal(object.Object["spec"])
		policies = append(policies, fleet.Decode(object.GetName(), spec))
		return err
	})
	if err != nil {
		return nil, []string{fmt.Sprintf("The events of FleetPolicies are left out: %v.", err)}
	}
	namespace := func() (labels.Set, error) {
		var found metav1.PartialObjectMetadata
		err := lookup.GetJSON(ctx, f.kube, &found, "/api/v1/namespaces", a.Namespace)
		if err != nil {
			notes = []string{fmt.Sprintf("The events of FleetPolicies that select by namespace are left out: %v.", err)}
		}
		return found.Labels, err
	}
	events := fleet.EventsOf(fleet.Object{Labels: a.Labels, Namespace: namespace}, policies)
	return events, notes
}
