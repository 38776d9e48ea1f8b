// Package fleet says what FleetPolicies ask of an Autoscaler or a Resizer. It does no I/O.
package fleet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/event"
)

// Policy is a FleetPolicy that has been read.
type Policy struct {
	v1alpha1.AppliedPolicy
	// Events have the policy's name and a slash before their own.
	Events              event.List
	namespaces, objects labels.Selector
	// err says why it selects or stops more than it was meant to.
	err error
}

// Decode always succeeds. A mode that cannot be read is Paused, and such a selector selects all, so that a mistake resumes nothing.
func Decode(name string, spec []byte) *Policy {
	var written v1alpha1.FleetPolicySpec
	specErr := json.Unmarshal(spec, &written)
	if specErr != nil {
		written = v1alpha1.FleetPolicySpec{}
	}
	p := &Policy{AppliedPolicy: v1alpha1.AppliedPolicy{Name: name, Mode: v1alpha1.ModePaused}}
	if written.Mode == v1alpha1.ModeDryRun || (written.Mode == "" && len(written.Events) > 0) {
		p.Mode = written.Mode
	}
	// The API server refuses an event that does not compile.
	p.Events, _ = event.Compile(written.Events, field.NewPath("spec", "events"))
	for i := range p.Events {
		p.Events[i].Name = name + "/" + p.Events[i].Name
	}
	var namespacesErr, objectsErr error
	p.namespaces, namespacesErr = selectorOf("namespaceSelector", written.NamespaceSelector)
	p.objects, objectsErr = selectorOf("selector", written.Selector)
	p.err = errors.Join(specErr, cmp.Or(namespacesErr, objectsErr))
	return p
}

func selectorOf(field string, written *metav1.LabelSelector) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(written, &metav1.LabelSelector{}))
	if err != nil {
		return labels.Everything(), fmt.Errorf("%s: %w", field, err)
	}
	return selector, nil
}

// Restraint is what policies ask of one object. The zero value is nothing.
type Restraint struct {
	v1alpha1.AppliedPolicy
	Message string
}

// IsSet reports whether the object must change nothing.
func (r Restraint) IsSet() bool { return r.Name != "" }

// Status returns what an object's status keeps of it.
func (r Restraint) Status() *v1alpha1.AppliedPolicy {
	if !r.IsSet() {
		return nil
	}
	return &r.AppliedPolicy
}

// Object is what policies select an Autoscaler or a Resizer by.
type Object struct {
	Labels labels.Set
	// Namespace returns the labels of the object's namespace. It is called only for a policy that selects by them.
	Namespace func() (labels.Set, error)
}

// On returns the most cautious of the policies that select an object and, of those, the first by name.
// A namespace whose labels are not known is taken to be selected.
func On(o Object, policies []*Policy) (strictest Restraint) {
	for _, p := range policies {
		if p.Mode == "" || !p.outranks(strictest) {
			continue
		}
		isSelected, doubt := p.selects(o)
		if !isSelected {
			continue
		}
		strictest = Restraint{p.AppliedPolicy, describe(p.AppliedPolicy)}
		if doubt != nil {
			strictest.Message += fmt.Sprintf(", and is taken to select this, since that cannot be told: %.300v", doubt)
		}
	}
	return strictest
}

// selects is also true if that cannot be told, and doubt then says why.
func (p *Policy) selects(o Object) (isSelected bool, doubt error) {
	if isSelected = p.objects.Matches(o.Labels); !isSelected || p.namespaces.Empty() {
		return isSelected, p.err
	}
	namespace, err := o.Namespace()
	return err != nil || p.namespaces.Matches(namespace), cmp.Or(p.err, err)
}

// EventsOf returns the events of the policies that surely select an object, by name. A mistyped selector must not multiply a whole cluster.
func EventsOf(o Object, policies []*Policy) (events event.List) {
	for _, p := range policies {
		if len(p.Events) == 0 {
			continue
		}
		if isSelected, doubt := p.selects(o); isSelected && doubt == nil {
			events = append(events, p.Events...)
		}
	}
	slices.SortFunc(events, func(a, b event.Event) int { return cmp.Compare(a.Name, b.Name) })
	return events
}

// Err says why the policy cannot be read in full, or is nil.
func (p *Policy) Err() error { return p.err }

func (p *Policy) outranks(other Restraint) bool {
	switch {
	case !other.IsSet():
		return true
	case p.Mode != other.Mode:
		return p.Mode == v1alpha1.ModePaused
	}
	return p.Name < other.Name
}

// WhileUnreadable keeps an object under the policy in its status, if it has one.
func WhileUnreadable(last *v1alpha1.AppliedPolicy, err error) Restraint {
	if last == nil {
		return Restraint{}
	}
	return Restraint{*last, fmt.Sprintf("%s, or did when policies could last be read: %.300v", describe(*last), err)}
}

func describe(p v1alpha1.AppliedPolicy) string {
	return fmt.Sprintf("FleetPolicy %s has the mode %s", p.Name, p.Mode)
}
