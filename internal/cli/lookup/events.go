package lookup

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/fleet"
)

// FleetEvents are the events that a cluster's FleetPolicies announce. They are safe for concurrent use.
type FleetEvents struct {
	kube     *rest.Config
	policies []*fleet.Policy

	mu sync.Mutex
	// Each namespace is asked for once, also if that is refused.
	namespaces map[string]namespaceAnswer
}

type namespaceAnswer struct {
	labels labels.Set
	err    error
}

// ListFleetEvents returns an empty set along with any error.
func ListFleetEvents(ctx context.Context, kube *rest.Config) (*FleetEvents, error) {
	found := &FleetEvents{kube: kube, namespaces: map[string]namespaceAnswer{}}
	err := Each(ctx, kube, FleetPolicy.In(""), func(object *unstructured.Unstructured) error {
		spec, err := json.Marshal(object.Object["spec"])
		found.policies = append(found.policies, fleet.Decode(object.GetName(), spec))
		return err
	})
	if err != nil {
		return &FleetEvents{}, err
	}
	return found, nil
}

// For returns the events for an autoscaler with the given labels, and a note if some may be missing.
func (f *FleetEvents) For(ctx context.Context, namespace string, own labels.Set) (_ event.List, notes []string) {
	ofNamespace := func() (labels.Set, error) {
		found, err := f.labelsOf(ctx, namespace)
		if err != nil {
			notes = []string{fmt.Sprintf("The events of FleetPolicies that select by namespace are left out: %v.", err)}
		}
		return found, err
	}
	events := fleet.EventsOf(fleet.Object{Labels: own, Namespace: ofNamespace}, f.policies)
	return events, notes
}

func (f *FleetEvents) labelsOf(ctx context.Context, namespace string) (labels.Set, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	answer, isKnown := f.namespaces[namespace]
	if !isKnown {
		var found metav1.PartialObjectMetadata
		answer.err = GetJSON(ctx, f.kube, &found, "/api/v1/namespaces", namespace)
		answer.labels = found.Labels
		f.namespaces[namespace] = answer
	}
	return answer.labels, answer.err
}
