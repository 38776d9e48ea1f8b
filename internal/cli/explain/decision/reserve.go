package decision

import (
	"context"
	"fmt"
	"io"

	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
	"github.com/bellows-k8s/bellows/autoscaler/reserve/room"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
)

// Reserve is a NodeReserve without its spec.
type Reserve struct {
	Metadata Metadata                   `json:"metadata"`
	Status   v1alpha1.NodeReserveStatus `json:"status"`
	Loop     Loop                       `json:"loop"`
}

// ReadReserve gets a NodeReserve, and the Lease of the loop that wrote its status.
func ReadReserve(ctx context.Context, kube *rest.Config, name string) (*Reserve, error) {
	var r *Reserve
	err := awaitFirstStatus(func() ([]condition, error) {
		r = &Reserve{}
		err := lookup.GetJSON(ctx, kube, r, lookup.Object{Kind: lookup.NodeReserve, Name: name}.Path("")...)
		return r.Status.Conditions, err
	})
	if err != nil {
		return nil, err
	}
	r.Loop = readLoop(ctx, kube, r.Metadata, r.Status.Lease, r.Status.Conditions)
	return r, nil
}

// IsHealthy reports whether nothing is known to keep the reserve from doing its job.
func (r *Reserve) IsHealthy() bool { return isHealthy(r.Loop, r.Status.Conditions) }

// Print tells the report in sentences.
func (r *Reserve) Print(out io.Writer) {
	status := &r.Status
	if len(status.Conditions) == 0 {
		fmt.Fprintf(out, "%s: %s\n", r.Metadata.Name, status.Note)
		return
	}
	if !ptr.Deref(r.Loop.Running, true) {
		fmt.Fprintf(out, "No loop is running: %s. What follows is from before it stopped.\n", r.Loop.Message)
	}
	fmt.Fprintf(out, "%s is %s, and holds %d units.\n", r.Metadata.Name, status.State, ptr.Deref(status.Units, 0))
	if status.ObservedGeneration != r.Metadata.Generation {
		fmt.Fprintln(out, "The spec has changed since this was decided.")
	}
	if stuck := publish.Condition(status.Conditions, v1alpha1.Stuck); stuck.Message != "" {
		fmt.Fprintf(out, "Stuck: %s.\n", stuck.Message)
	}
	if policy := status.FleetPolicy; policy != nil {
		fmt.Fprintf(out, "FleetPolicy %s has the mode %s.\n", policy.Name, policy.Mode)
	}
	if status.WantedUnits != nil {
		fmt.Fprintf(out, "It wants %d: %s.\n", *status.WantedUnits, status.Reason)
		fmt.Fprintf(out, "The pool has room for %d now. %s\n", ptr.Deref(status.Room, 0), r.nodeTime())
	}
	if a := status.Account; a != nil && len(a.Days) > 0 {
		held := "it held"
		if a.DryRun {
			held = "it did not act, and would have held"
		}
		fmt.Fprintf(out, "Since %s, %d of %d new pods waited for a node, and %s %s node-hours.\n",
			a.Days[0].Start.UTC().Format("January 2"), a.Total().WaitedPods, a.Total().NewPods, held, status.NodeHours)
	}
	if status.Note != "" {
		fmt.Fprintf(out, "Note: %s.\n", status.Note)
	}
}

func (r *Reserve) nodeTime() string {
	if r.Status.NodeTime == nil {
		return fmt.Sprintf("No pod has been seen to wait for a new node, so one is taken to need %g minutes.", room.UsualNodeTime.Minutes())
	}
	return fmt.Sprintf("A new node takes %s.", r.Status.NodeTime.Duration)
}
