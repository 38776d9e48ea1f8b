// Package status turns the outcomes of an Autoscaler's passes into its status and events, and says when they are written.
package status

import (
	"cmp"
	"hash/maphash"

	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/fleet"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/wholeness"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
)

// Outcome is what one pass, and the step that followed it, found and did.
type Outcome struct {
	Subject *cluster.Subject
	// Policy is nil if the spec is invalid, Target if it could not be read, and Decision if the pass stopped before one.
	Policy   *decide.Policy
	Target   *cluster.Target
	Decision *decide.Decision
	// Stepper holds the history of the workload with TargetUID. It is nil until a target has been read.
	Stepper   *decide.Stepper
	TargetUID types.UID
	// Series is the rest of that history.
	Series *wholeness.Tracker

	// Stop is why there is no decision, and Standby why it would not be acted on.
	Stop, Standby Blocked
	// Unschedulable counts the pods that have no node. Foreign are those of other workloads that match the selector.
	Unschedulable int
	Foreign       []*podmodel.Pod
	// Late says what is waiting in a queue of Bellows's, if anything has waited long.
	Late string
	// LoadingHistory is true until an objective's history has been tried, and HistoryErr is why that failed.
	LoadingHistory bool
	HistoryErr     error

	// Scaled is a step that has just been confirmed, and StepErr why the latest could not be made.
	Scaled  *v1alpha1.RecentStep
	StepErr error
}

// Blocked is a reason for not deciding, or for not acting. The zero value is none.
type Blocked struct {
	Reason  BlockedReason
	Message string
	// RivalIsStuck makes a fault of Yielding: the HPA that has the workload cannot scale it.
	RivalIsStuck bool
	// Restraint is what FleetPolicies ask, even where another reason comes first.
	Restraint fleet.Restraint
}

// BlockedReason is the reason of a condition that is false.
type BlockedReason string

// The reasons for not deciding, or for not acting.
const (
	Paused            BlockedReason = "Paused"
	DryRun            BlockedReason = "DryRun"
	Yielding          BlockedReason = "Yielding"
	NamespaceExcluded BlockedReason = "NamespaceExcluded"
	InvalidSpec       BlockedReason = "InvalidSpec"
	FailedGetScale    BlockedReason = "FailedGetScale"
	CachesNotSynced   BlockedReason = "CachesNotSynced"
	InternalError     BlockedReason = "InternalError"
	InvalidSelector   BlockedReason = "InvalidSelector"
	AmbiguousSelector BlockedReason = "AmbiguousSelector"
)

// stuckStates has the reasons that are faults, each with its word.
var stuckStates = map[BlockedReason]v1alpha1.State{
	NamespaceExcluded: v1alpha1.StateNotRun,
	InvalidSpec:       v1alpha1.StateInvalid,
	FailedGetScale:    v1alpha1.StateNoTarget,
	CachesNotSynced:   v1alpha1.StateCannotWatch,
	InternalError:     v1alpha1.StateCrashed,
	InvalidSelector:   v1alpha1.StateBadSelector,
	AmbiguousSelector: v1alpha1.StateBadSelector,
}

// IsSet reports whether there is a reason.
func (b Blocked) IsSet() bool { return b.Reason != "" }

// isAboutScaling reports whether the reason belongs in AbleToScale, and not only in ScalingActive.
func (b Blocked) isAboutScaling() bool {
	return b.IsSet() && b.Reason != InvalidSelector && b.Reason != AmbiguousSelector
}

var hashSeed = maphash.MakeSeed()

// hashes tell cheaply whether status would change. decision covers all but the metrics' values and lateness.
type hashes struct{ decision, values uint64 }

func (o *Outcome) hashes() hashes {
	var decision, values maphash.Hash
	decision.SetSeed(hashSeed)
	values.SetSeed(hashSeed)
	maphash.WriteComparable(&decision, o.Subject.Spec)
	maphash.WriteComparable(&decision, [2]Blocked{o.Stop, o.Standby})
	maphash.WriteComparable(&decision, [3]bool{o.Scaled != nil, o.StepErr != nil, o.Stepper != nil && o.Stepper.ScaledToZero()})
	maphash.WriteComparable(&decision, [2]int{o.Unschedulable, len(o.Foreign)})
	if o.Target != nil {
		maphash.WriteComparable(&decision, o.Target.UID)
		maphash.WriteComparable(&decision, o.Target.Replicas)
	}
	if d := o.Decision; d != nil {
		if e := o.Policy.EventStatus(d, d.Time); e != nil {
			maphash.WriteComparable(&decision, [3]string{e.Name, e.Start.String(), e.End.String()})
			maphash.WriteComparable(&decision, [2]int32{e.Replicas, cmp.Or(e.Order, &v1alpha1.Recommendation{}).Replicas})
		}
		maphash.WriteComparable(&decision, d.Limits)
		maphash.WriteComparable(&decision, d.Hold)
		maphash.WriteComparable(&decision, [4]int64{int64(d.Desired), int64(d.Winner), d.ScaleDownAt.Unix(), d.ZeroAt.Unix()})
		maphash.WriteComparable(&decision, [3]bool{d.FallbackActive, d.IsContested, d.LoadIsWaiting})
		if o.Policy.Objective != nil {
			o.hashObjective(&decision, &values)
		}
		for _, adjustment := range d.Adjustments() {
			maphash.WriteComparable(&decision, adjustment)
		}
		for i := range d.Proposals {
			proposal := &d.Proposals[i]
			maphash.WriteComparable(&decision, proposal.Sent)
			maphash.WriteComparable(&decision, proposal.Default != "")
			if proposal.Err != nil {
				maphash.WriteComparable(&decision, proposal.Err.Error())
				continue
			}
			maphash.WriteComparable(&decision, proposal.Replicas)
			maphash.WriteComparable(&values, proposal.Value)
		}
	}
	return hashes{decision.Sum64(), values.Sum64()}
}

// failingMetrics returns the positions of the metrics whose failure matters. With no pods a per-pod
// metric has nothing to read, and at a zero set by hand no metric is followed.
func (o *Outcome) failingMetrics() (failing []int) {
	d := o.Decision
	if d == nil || d.Failed < 0 {
		return nil
	}
	for i := range d.Proposals {
		if d.Proposals[i].Err != nil && (d.Current > 0 || !o.Policy.Metrics[i].PerPod()) {
			failing = append(failing, i)
		}
	}
	return failing
}
