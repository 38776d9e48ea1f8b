package fair

import (
	"context"
	"slices"
	"sync"
)

// Gate is a semaphore that gives free slots to each waiting key in turn.
type Gate struct {
	perKey int

	mu    sync.Mutex
	free  int
	users map[string]*user
	// turns has each user that waits and is below perKey, the next to be served first.
	turns []*user
}

// user is one key's slots and waiters.
type user struct {
	key     string
	holds   int
	waiters []chan struct{}
	hasTurn bool
}

// NewGate returns a gate of which one key may hold every slot.
func NewGate(slots int) *Gate { return NewCappedGate(slots, slots) }

// NewCappedGate returns a gate of which one key holds at most perKey slots, so that a key whose
// calls hang leaves slots for the others.
func NewCappedGate(slots, perKey int) *Gate {
	return &Gate{perKey: perKey, free: slots, users: map[string]*user{}}
}

// Enter waits for a slot. It fails only if ctx ends first. The caller calls release once.
func (g *Gate) Enter(ctx context.Context, key string) (release func(), err error) {
	admitted := make(chan struct{})
	g.mu.Lock()
	u := g.users[key]
	if u == nil {
		u = &user{key: key}
		g.users[key] = u
	}
	u.waiters = append(u.waiters, admitted)
	g.admit(u)
	g.mu.Unlock()

	release = func() { g.leave(u, admitted) }
	select {
	case <-admitted:
		return release, nil
	case <-ctx.Done():
		release()
		return nil, ctx.Err()
	}
}

// leave gives up a slot, or the wait for one.
func (g *Gate) leave(u *user, admitted chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	select {
	case <-admitted:
		u.holds--
		g.free++
	default:
		u.waiters = slices.DeleteFunc(u.waiters, func(waiter chan struct{}) bool { return waiter == admitted })
	}
	if u.holds == 0 && len(u.waiters) == 0 {
		delete(g.users, u.key)
	}
	g.admit(u)
}

// admit hands out the free slots, after a change to one user.
func (g *Gate) admit(changed *user) {
	g.giveTurn(changed)
	for g.free > 0 && len(g.turns) > 0 {
		u := g.turns[0]
		g.turns = g.turns[1:]
		u.hasTurn = false
		if len(u.waiters) == 0 {
			continue
		}
		close(u.waiters[0])
		u.waiters = u.waiters[1:]
		u.holds++
		g.free--
		g.giveTurn(u)
	}
}

func (g *Gate) giveTurn(u *user) {
	if !u.hasTurn && len(u.waiters) > 0 && u.holds < g.perKey {
		u.hasTurn = true
		g.turns = append(g.turns, u)
	}
}
