package servingcert

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

const (
	// unverified is the source of pods whose APIServices skip verification.
	unverified = "none"

	fieldManager = "bellows"
)

// registrar has the API server trust this pod's certificate, without cutting off pods that serve another.
//
// When the source changes, the chart leaves the registrations as they are but for sourceAnnotation. The old pods
// then stop writing. A new pod adds its CA before it serves, and takes the others out once the rollout is over.
// From pods that cannot be verified there is nothing to add: the last step turns verification on.
type registrar struct {
	options Options
	dynamic dynamic.Interface
	rollout rollout

	// isWaiting is true while a last step waits for the rollout.
	isWaiting bool
	// wasOvertaken is true if the last update met a registration that had changed since it was read.
	wasOvertaken bool
	// wereUnverified has the APIServices that, by what the chart copied, skipped verification before this release.
	wereUnverified sets.Set[string]
}

func newRegistrar(kube *rest.Config, options Options) (*registrar, error) {
	client, err := dynamic.NewForConfig(kube)
	return &registrar{options: options, dynamic: client, wereUnverified: sets.New[string]()}, err
}

// read returns the registrations that it could read, also beside an error.
func (g *registrar) read(ctx context.Context) (found []registration, failures error) {
	for _, at := range g.options.places() {
		object, err := g.dynamic.Resource(at.resource).Get(ctx, at.name, metav1.GetOptions{})
		switch {
		case err == nil:
			found = append(found, registration{at, object, clientsIn(object, g.options.Service)})
		case !apierrors.IsNotFound(err):
			failures = errors.Join(failures, err)
		}
	}
	return found, failures
}

// allTrust leaves out a registration that is not the chart's. It never gets the bundle, and must not hold up a rotation.
func (g *registrar) allTrust(registrations []registration, bundle []byte) bool {
	return !slices.ContainsFunc(registrations, func(r registration) bool {
		isOwn := g.options.Source == "" || r.source() != ""
		return isOwn && slices.ContainsFunc(r.clients, func(c client) bool { return c.trust().widened(bundle) != c.trust() })
	})
}

// update takes the steps that are due. bundle vouches for this pod's certificate, and is empty if that is not known.
func (g *registrar) update(ctx context.Context, registrations []registration, bundle []byte) (failures error) {
	g.isWaiting, g.wasOvertaken = false, false
	for _, r := range registrations {
		changed := false
		for _, c := range r.clients {
			next, err := g.next(ctx, r, c.trust(), bundle)
			failures = errors.Join(failures, err)
			if next != c.trust() {
				c.setTrust(next)
				changed = true
			}
		}
		if changed {
			failures = errors.Join(failures, g.write(ctx, r))
		}
	}
	if !g.isWaiting {
		g.rollout = rollout{}
	}
	return failures
}

func (g *registrar) next(ctx context.Context, r registration, now trust, bundle []byte) (trust, error) {
	if r.object.GetAnnotations()[copiedAnnotation] == skipField {
		g.wereUnverified.Insert(r.name)
	} else if r.source() != "" || now.skipsVerifying {
		g.wereUnverified.Delete(r.name)
	}
	final := trust{bundle: string(bundle)}
	switch source := g.options.Source; {
	case r.source() == "" && g.wereUnverified.Has(r.name):
		// Helm has rolled the release back. With client-side apply it sends only what differs between the two
		// revisions, and both skip verification. So it is left to this pod to undo the last step.
		return trust{skipsVerifying: true}, nil
	case source != "" && source != r.source():
		return now, nil
	case source == unverified && r.resource == apiServices:
		return trust{skipsVerifying: true}, nil
	case len(bundle) == 0, source == "" && now.skipsVerifying:
		return now, nil
	case source == "", now.widened(bundle) == final:
		return final, nil
	}
	isOver, err := g.rollout.isOver(ctx, g.dynamic, g.options.Service)
	if isOver {
		return final, nil
	}
	g.isWaiting = true
	return now.widened(bundle), err
}

// write does nothing if the object has changed since it was read.
func (g *registrar) write(ctx context.Context, r registration) error {
	objects, options := g.dynamic.Resource(r.resource), metav1.UpdateOptions{FieldManager: fieldManager}
	written, err := objects.Update(ctx, r.object, options)
	if apierrors.IsConflict(err) {
		g.wasOvertaken = true
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot set the caBundle of %s: %w", r.name, err)
	}
	klog.InfoS("Changed what the API server trusts", "registration", r.name, "verifies", !r.clients[0].trust().skipsVerifying)

	// With server-side apply, a field that Helm's manifest has must stay Helm's. Otherwise a rollback
	// would conflict with it, or leave a bundle beside insecureSkipTLSVerify, which the API server refuses.
	copied := fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "annotations", copiedAnnotation))
	appliers := csaupgrade.FindFieldsOwners(written.GetManagedFields(), metav1.ManagedFieldsOperationApply, copied)
	if len(appliers) == 0 {
		return nil
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object, err := objects.Get(ctx, r.name, metav1.GetOptions{})
		if err == nil {
			err = csaupgrade.UpgradeManagedFields(object, sets.New(fieldManager), appliers[0].Manager)
		}
		if err == nil {
			_, err = objects.Update(ctx, object, options)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot give the caBundle of %s back to %s: %w", r.name, appliers[0].Manager, err)
	}
	return nil
}
