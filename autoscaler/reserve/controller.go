// Package reserve keeps room on pools of nodes, as their NodeReserves ask.
//
// A pass (pass.go) reads a pool from the caches (pool.go), has package room plan for it, and writes the object that
// holds the room (holder.go). The history is read apart from passes (past.go).
package reserve

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/fleet"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
	"github.com/bellows-k8s/bellows/autoscaler/reserve/room"
	"github.com/bellows-k8s/bellows/internal/history"
)

// period need not be short: a ReplicaSet replaces a preempted placeholder by itself.
const period = 5 * time.Second

// Cluster is the part of *cluster.Term that the controller uses.
type Cluster interface {
	Reserves() []*cluster.Reserve
	Scheduling(ctx context.Context) (cluster.Scheduling, error)
	Restraint(ctx context.Context, namespace string, own labels.Set, last *v1alpha1.AppliedPolicy) fleet.Restraint
	FleetEvents(ctx context.Context, namespace string, own labels.Set) event.List
	PutReserveStatus(ctx context.Context, r *cluster.Reserve, version string, status *v1alpha1.NodeReserveStatus) (string, error)
}

// Options are the controller's settings.
type Options struct {
	Source Source
	// Namespace is where the room is held. Image and PriorityClass are the placeholders'.
	Namespace, Image, PriorityClass string
	DryRun                          bool
	// Lease is the namespace and name of the Lease under which the controller runs.
	Lease string
}

// Controller runs the NodeReserves for one term of leadership.
type Controller struct {
	options Options
	cluster Cluster
	holders dynamic.Interface
	writer  *publish.Writer
	pager   *history.Pager
	wake    chan struct{}
	// reserves belongs to Run, which leaves samples for scrapes.
	reserves map[types.UID]*reserve
	samples  atomic.Pointer[[]sample]
}

// reserve is the controller's state for one NodeReserve.
type reserve struct {
	object *publish.Object
	// status is the one last built.
	status *v1alpha1.NodeReserveStatus
	// tidiedAt is the generation at which holders of another kind were last looked for.
	tidiedAt int64
	// shortSince is when the pool began to lack the room that is held.
	shortSince time.Time
	*memory
}

// memory is what is known of one pool. Another selector or unit starts a new one.
type memory struct {
	pool    string
	since   time.Time
	planner *room.Planner
	// inherited is what was held at the start.
	inherited int32
	// orders are the times at which events add pods, which is no rise to learn from.
	orders event.List
	// arrived is a past that no pass has taken yet, and past the last that one has.
	arrived     atomic.Pointer[past]
	past        *past
	stopLoading context.CancelFunc
}

// New returns a controller that makes no request until it runs.
func New(c Cluster, holders dynamic.Interface, writer *publish.Writer, options Options) *Controller {
	return &Controller{
		options: options, cluster: c, holders: holders, writer: writer, pager: history.NewPager(pastLimits),
		wake: make(chan struct{}, 1), reserves: map[types.UID]*reserve{},
	}
}

// Wake brings the next pass forward.
func (c *Controller) Wake() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Run makes passes until ctx ends.
func (c *Controller) Run(ctx context.Context) {
	for ctx.Err() == nil {
		c.passAll(ctx)
		// A reserve's own status wakes the controller too.
		sleep(ctx, time.Second, nil)
		sleep(ctx, period-time.Second, c.wake)
	}
}

func sleep(ctx context.Context, during time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(during):
	}
}

func (c *Controller) passAll(ctx context.Context) {
	before, scheduling := c.reserves, sync.OnceValues(func() (cluster.Scheduling, error) { return c.cluster.Scheduling(ctx) })
	c.reserves = map[types.UID]*reserve{}
	var samples []sample
	for _, stored := range c.cluster.Reserves() {
		if stored.DeletionTimestamp != nil {
			continue
		}
		r := before[stored.UID]
		if r == nil {
			r = &reserve{object: publish.NewObject(stored.Reference()), status: &stored.Status}
		}
		delete(before, stored.UID)
		c.reserves[stored.UID] = r
		samples = append(samples, c.pass(ctx, r, stored, scheduling))
	}
	c.samples.Store(&samples)
	for _, gone := range before {
		gone.forget()
		c.writer.Forget(gone.object)
	}
}

func (r *reserve) forget() {
	if r.memory != nil {
		r.stopLoading()
	}
}
