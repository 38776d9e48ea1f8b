package reserve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/reserve/room"
	"github.com/bellows-k8s/bellows/internal/panics"
)

const (
	// shortestPatience is the least time that room may take to come.
	shortestPatience = 10 * time.Minute
)

// pass is one look at one reserve.
type pass struct {
	*reserve
	holders holders
	now     time.Time
	mode    v1alpha1.Mode
	// requested is nil if there is no reading to learn from.
	requested *float64
}

func (c *Controller) pass(ctx context.Context, r *reserve, stored *cluster.Reserve, scheduling func() (cluster.Scheduling, error)) sample {
	restraint := c.cluster.Restraint(ctx, "", stored.Labels, r.status.FleetPolicy)
	r.status = r.status.DeepCopy()
	r.status.ObservedGeneration, r.status.Lease, r.status.FleetPolicy = stored.Generation, c.options.Lease, restraint.Status()
	r.status.WantedUnits, r.status.Reason, r.status.Note = nil, "", ""
	p := &pass{reserve: r, holders: holders{c.holders, &c.options, stored}, now: time.Now().Truncate(time.Second)}
	switch modes := []v1alpha1.Mode{stored.Spec.Mode, restraint.Mode}; {
	case slices.Contains(modes, v1alpha1.ModePaused):
		p.mode = v1alpha1.ModePaused
	case slices.Contains(modes, v1alpha1.ModeDryRun) || c.options.DryRun:
		p.mode = v1alpha1.ModeDryRun
	}
	state := v1alpha1.StateCrashed
	err := panics.Catch(func() (err error) {
		state, err = c.keepRoom(ctx, p, scheduling)
		return err
	})
	c.report(p, state, err)
	s := sample{name: stored.Name, status: r.status, requested: p.requested}
	if r.memory != nil {
		s.pool = r.pool
	}
	return s
}

// keepRoom returns the state and, if that is a fault, its cause. What is held stays after a fault.
func (c *Controller) keepRoom(ctx context.Context, p *pass, scheduling func() (cluster.Scheduling, error)) (v1alpha1.State, error) {
	stored := p.holders.reserve
	policy, err := room.Compile(&stored.Spec)
	if err = cmp.Or(stored.SpecErr, err); err != nil {
		return v1alpha1.StateInvalid, err
	}
	held, err := p.readHolder(ctx)
	if err != nil {
		return v1alpha1.StateCannotHold, err
	}
	all, err := scheduling()
	if err != nil {
		return v1alpha1.StateCannotWatch, err
	}
	pool := poolOf(policy, all)
	p.status.Room = new(pool.room())
	nodeUnits, state, err := pool.nodeUnits()
	if err != nil {
		return state, err
	}
	if p.memory == nil || p.pool != policy.Pool {
		c.remember(ctx, p, policy)
	}
	wanted, state := p.plan(pool, all.Orders, c.cluster.FleetEvents(ctx, "", stored.Labels), nodeUnits[0])
	p.status.WantedUnits = &wanted
	if p.mode == v1alpha1.ModePaused {
		return v1alpha1.StatePaused, nil
	}
	// Room that did not come cost nothing.
	kept := min(held.Spec.Replicas, *p.status.Room)
	if p.mode == v1alpha1.ModeDryRun {
		kept = wanted
	}
	book(p.status, pool, float64(kept)/float64(nodeUnits[len(nodeUnits)/2]), p.mode == v1alpha1.ModeDryRun, p.now)
	if p.mode == v1alpha1.ModeDryRun {
		return v1alpha1.StateDryRun, nil
	}
	if err := p.holders.write(ctx, held, policy, wanted); err != nil {
		return v1alpha1.StateCannotHold, err
	}
	p.status.Units = &wanted
	return p.checkEffect(held, state)
}

// readHolder first enforces maxUnits, which needs no reading of the pool.
func (p *pass) readHolder(ctx context.Context) (*holder, error) {
	stored, acts := p.holders.reserve, p.mode == ""
	held, err := p.holders.read(ctx, holderKinds[p.holders.via()])
	if err == nil && acts && p.tidiedAt != stored.Generation {
		if err := p.holders.deleteOthers(ctx); err != nil {
			return nil, err
		}
		p.tidiedAt = stored.Generation
	}
	if err == nil && acts && held.Spec.Replicas > stored.Spec.MaxUnits {
		held.Spec.Replicas, err = stored.Spec.MaxUnits, p.holders.shrink(ctx, stored.Spec.MaxUnits)
	}
	if err == nil {
		p.status.Units = &held.Spec.Replicas
	}
	return held, err
}

func (c *Controller) remember(ctx context.Context, p *pass, policy *room.Policy) {
	p.forget()
	p.memory = &memory{pool: policy.Pool, since: p.now, planner: room.NewPlanner()}
	if a := p.status.Account; a == nil || a.Pool == policy.Pool {
		p.inherited = *p.status.Units
	} else {
		p.status.NodeTime, p.status.Account = nil, nil
	}
	ctx, p.stopLoading = context.WithCancel(ctx)
	go c.loadPast(ctx, p.memory, p.holders.reserve.Name, policy)
}

func (p *pass) nodeTime() time.Duration {
	return cmp.Or(p.status.NodeTime, &metav1.Duration{Duration: room.UsualNodeTime}).Duration
}

// plan returns the units to keep, and notes their reason.
func (p *pass) plan(pool *pool, orders []cluster.Order, events event.List, nodeUnits int32) (int32, v1alpha1.State) {
	if arrived := p.arrived.Swap(nil); arrived != nil {
		p.planner.Seed(forecast.PastOf(arrived.points, p.now))
		p.past = &past{points: arrived.points[:min(1, len(arrived.points))], err: arrived.err}
	}
	if seen := pool.nodeTime(); seen > 0 {
		p.status.NodeTime = &metav1.Duration{Duration: seen}
	}
	reading := room.Reading{Requested: pool.unitsOf(pool.pods), Announced: p.announced(pool, orders)}
	if reading.Events = slices.Concat(events, p.orders); !reading.Events.Covers(p.now) {
		p.requested = &reading.Requested
	}
	if a := p.status.Account; a != nil && !a.DryRun {
		reading.NewPods, reading.WaitedPods = float64(a.Total().NewPods), float64(a.Total().WaitedPods)
	}
	policy := pool.policy
	plan := p.planner.Step(p.now, reading, room.Settings{
		MaxWaiting: policy.MaxWaiting, MaxUnits: policy.MaxUnits, NodeTime: p.nodeTime(), NodeUnits: float64(nodeUnits),
	})
	p.status.Reason, p.status.Note = describe(plan, reading, p.nodeTime()), p.noteOnPast()

	isWhole := (p.past != nil && p.past.err == nil) || p.planner.Known() >= day
	if isWhole && plan.Basis != room.TooLittleHistory && p.now.Sub(p.since) >= room.KeptMinutes*time.Minute {
		p.inherited = 0
	}
	switch floor := min(p.inherited, policy.MaxUnits); {
	case plan.Units < floor:
		p.status.Reason = "what was held before stays until the pool has been read and watched; otherwise " + p.status.Reason
		return floor, v1alpha1.StateHolding
	case plan.IsShort:
		return plan.Units, v1alpha1.StateAtMaximum
	case plan.Basis == room.TooLittleHistory:
		return plan.Units, v1alpha1.StateLearning
	}
	return plan.Units, v1alpha1.StateActive
}

// announced returns the units that events will add before a node that is ordered now has long been there.
func (p *pass) announced(pool *pool, orders []cluster.Order) (units float64) {
	const spread = 5 * time.Minute
	p.orders = slices.DeleteFunc(p.orders, func(e event.Event) bool { return p.now.After(e.End) })
	for _, order := range orders {
		added := pool.unitsAddedBy(order)
		if until := order.At.Sub(p.now); added == 0 || until > 2*p.nodeTime() || until < -spread {
			continue
		}
		units += added
		if e := (event.Event{Start: order.At.Add(-time.Minute).UTC(), End: order.At.Add(spread).UTC()}); !slices.Contains(p.orders, e) {
			p.orders = append(p.orders, e)
		}
	}
	return units
}

// checkEffect says whether anything acts on what is held.
func (p *pass) checkEffect(held *holder, otherwise v1alpha1.State) (v1alpha1.State, error) {
	if *p.status.Room >= held.Spec.Replicas || p.shortSince.IsZero() {
		p.shortSince = p.now
	}
	patience := max(shortestPatience, 3*p.nodeTime())
	switch {
	case held.isIgnored(p.now):
		return v1alpha1.StateIgnored, errors.New(
			"no node autoscaler acts on the CapacityBuffer; switch on its flags for buffers, or use via: Placeholders")
	case p.now.Sub(p.shortSince) > patience:
		return v1alpha1.StateNoRoom, fmt.Errorf(
			"the pool has lacked the room for over %s; see whether a node autoscaler runs and is at its limit, and the events of %s/%s",
			patience, p.holders.options.Namespace, p.holders.name())
	}
	return otherwise, nil
}
