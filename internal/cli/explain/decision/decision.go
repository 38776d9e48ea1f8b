// Package decision explains an Autoscaler's latest decision, or a Resizer's, from its status, and tells whether a
// loop keeps that current.
package decision

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/kube"
)

// secondLook is long enough for a leader to renew its Lease or write a new object's status, or for another copy to take up
// a Lease that was given back.
const secondLook = 3 * time.Second

// Report is an Autoscaler without its spec, which may be the very thing that does not decode.
type Report struct {
	Metadata Metadata                  `json:"metadata"`
	Status   v1alpha1.AutoscalerStatus `json:"status"`
	Loop     Loop                      `json:"loop"`
}

// Metadata names an object, and the version of its spec.
type Metadata struct {
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Generation int64  `json:"generation"`
}

// Loop says whether anything runs the object.
type Loop struct {
	// Running is unset if that cannot be told.
	Running *bool  `json:"running,omitempty"`
	Message string `json:"message,omitempty"`
}

// Read gets an Autoscaler, and the Lease of the loop that wrote its status.
func Read(ctx context.Context, config *rest.Config, namespace, name string) (*Report, error) {
	var r *Report
	err := awaitFirstStatus(func() ([]condition, error) {
		r = &Report{}
		err := lookup.GetJSON(ctx, config, r, lookup.Object{Kind: lookup.Autoscaler, Name: name}.Path(namespace)...)
		return r.Status.Conditions, err
	})
	if err != nil {
		return nil, err
	}
	r.Loop = readLoop(ctx, config, r.Metadata, r.Status.Lease, r.Status.Conditions)
	return r, nil
}

// awaitFirstStatus reads an object with no conditions a second time, since it may have been applied a moment ago.
func awaitFirstStatus(read func() ([]condition, error)) error {
	conditions, err := read()
	if err != nil || len(conditions) > 0 {
		return err
	}
	time.Sleep(secondLook)
	_, err = read()
	return err
}

// IsHealthy reports whether nothing is known to keep the Autoscaler from doing its job.
func (r *Report) IsHealthy() bool { return isHealthy(r.Loop, r.Status.Conditions) }

type condition = autoscalingv2.HorizontalPodAutoscalerCondition

func isHealthy(loop Loop, conditions []condition) bool {
	isStuck := func(c condition) bool { return c.Type == v1alpha1.Stuck && c.Status == corev1.ConditionTrue }
	return !slices.ContainsFunc(conditions, isStuck) && ptr.Deref(loop.Running, true)
}

// printNoLoop says why nothing runs an object. logged is what Bellows's log then has.
func printNoLoop(out io.Writer, object Metadata, loop Loop, logged string) {
	fmt.Fprintf(out, "No loop is running %s/%s: %s.\n", object.Namespace, object.Name, loop.Message)
	fmt.Fprintf(out, "Check autoscaler.namespaces in Bellows's values, and that its pods run. Search their logs for %s.\n", logged)
}

// readLoop takes the Lease and the conditions of a status.
func readLoop(ctx context.Context, config *rest.Config, object Metadata, lease string, conditions []condition) Loop {
	namespace, name, named := strings.Cut(lease, "/")
	switch {
	case len(conditions) == 0:
		return Loop{new(false), "no loop has looked at it; one that is limited to other namespaces never will"}
	case !named:
		return Loop{Message: "its status names no Lease; Bellows or its CRD is an older version"}
	}
	return findLoop(lease, object.Namespace, func() (found coordinationv1.Lease, _ error) {
		err := lookup.GetJSON(ctx, config, &found, "/apis/coordination.k8s.io/v1/namespaces", namespace, "leases", name)
		return found, err
	})
}

// findLoop takes a Lease that does not look current for dead only if it then stays unchanged, since this machine's clock may be off.
// objectNamespace is empty for a NodeReserve, which a loop runs whatever its namespaces are.
func findLoop(name, objectNamespace string, get func() (coordinationv1.Lease, error)) Loop {
	first, err := get()
	lease := first
	if err == nil && !looksCurrent(lease.Spec) {
		time.Sleep(secondLook)
		lease, err = get()
	}
	switch {
	case apierrors.IsNotFound(err):
		return Loop{new(false), fmt.Sprintf("the Lease %s is gone", name)}
	case apierrors.IsForbidden(err):
		return Loop{Message: "you may not read the Lease " + name + ", as is usual for a team"}
	case err != nil:
		return Loop{Message: fmt.Sprintf("cannot read the Lease %s: %v", name, err)}
	case ptr.Deref(lease.Spec.HolderIdentity, "") == "" || lease.Spec.RenewTime == nil:
		return Loop{new(false), fmt.Sprintf("nobody holds the Lease %s", name)}
	case objectNamespace != "" && !kube.NamespacesOfLease(lease.Annotations).Has(objectNamespace):
		return Loop{new(false), kube.NamespaceExcluded(objectNamespace)}
	case looksCurrent(lease.Spec) || lease.ResourceVersion != first.ResourceVersion:
		return Loop{Running: new(true)}
	}
	return Loop{new(false), fmt.Sprintf("the Lease %s was last renewed at %s", name, moment(metav1.Time(*lease.Spec.RenewTime)))}
}

func looksCurrent(lease coordinationv1.LeaseSpec) bool {
	return ptr.Deref(lease.HolderIdentity, "") != "" && lease.RenewTime != nil && time.Since(lease.RenewTime.Time).Abs() < secondLook
}
