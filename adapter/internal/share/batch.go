package share

import (
	"context"
	"slices"
	"time"

	"k8s.io/klog/v2"

	"github.com/bellows-k8s/bellows/adapter/prom"
)

const (
	// maxObjects is the most that one shared query covers.
	maxObjects = 2000
	// gatherTime is the longest that a batch waits for more askers while an earlier one is under way.
	gatherTime = 50 * time.Millisecond
)

// batch is one query, and the askers that it covers. It is pending until its turn comes, then sent, then done.
type batch struct {
	group   *group
	caller  caller
	askers  []*asker
	objects []string
	// alone is true if it takes no second asker.
	alone bool
	// horizon is how far ahead it looks for askers who are about to come.
	horizon time.Duration
	// waiters counts the requests that wait for it. When the last leaves a pending batch, drop is called.
	waiters int
	drop    context.CancelFunc
	// sentAt is zero while it is pending.
	sentAt time.Time

	done   chan struct{}
	answer *Answer
	err    error
}

func (b *batch) add(a *asker) {
	a.pending[b.caller] = b
	b.askers = append(b.askers, a)
	b.objects = append(b.objects, a.objects...)
}

// endPending makes sure that nobody else joins the batch as a pending one.
func (b *batch) endPending() {
	if b.group.open[b.caller] == b {
		b.group.open[b.caller] = nil
	}
	for _, a := range b.askers {
		if a.pending[b.caller] == b {
			a.pending[b.caller] = nil
		}
	}
}

func (b *batch) isDone() bool { return b.answer != nil || b.err != nil }

// serves reports whether a sent batch will do for someone who needs none older than oldest.
func (b *batch) serves(oldest time.Time) bool {
	return b != nil && !b.sentAt.Before(oldest) && b.err == nil
}

// capacity is how many objects one query may cover for several askers.
func (s *Sharer) capacity(g *group, now time.Time) int {
	switch {
	case !g.separable || s.reuse == 0:
		return 0
	case now.Before(g.reduced.until):
		return g.reduced.objects
	}
	return maxObjects
}

// batchFor returns a batch that covers the asker and is fresh enough, or the error that a backoff holds.
func (s *Sharer) batchFor(g *group, a *asker, v visit) (*batch, error) {
	now := time.Now()
	var early time.Duration
	if v.caller == loop {
		a.loop = schedule{v.tick.Time, v.tick.Period}
		if a.sent.serves(s.oldestForLoop(v.tick.Time)) {
			return a.sent, nil
		}
	} else {
		early = a.api.note(now, s.reuse)
		if a.sent.serves(now.Add(-s.reuse)) || (a.sent != nil && !a.sent.isDone()) {
			return a.sent, nil
		}
	}
	if b := a.pending[v.caller]; b != nil {
		return b, nil
	}
	for _, wait := range []backoff{g.backoff, a.refused} {
		if now.Before(wait.until) {
			return nil, wait.err
		}
	}
	capacity := s.capacity(g, now)
	alone := capacity == 0 || a.refused.isSet()
	b := g.open[v.caller]
	if alone || b == nil || len(b.objects)+len(a.objects) > capacity {
		b = s.start(g, v, alone)
	}
	b.add(a)
	// If this asker is early, so are the others of its round.
	b.horizon = max(b.horizon, s.reuse+early)
	return b, nil
}

func (s *Sharer) start(g *group, v visit, alone bool) *batch {
	wanted, drop := context.WithCancel(s.ctx)
	b := &batch{group: g, caller: v.caller, alone: alone, drop: drop, done: make(chan struct{})}
	var earlier <-chan struct{}
	if !alone {
		g.open[v.caller], earlier = b, g.latest
	}
	go func() {
		defer drop()
		if earlier != nil {
			select {
			case <-earlier:
			case <-time.After(gatherTime):
			}
		}
		s.run(wanted, b, v.namespace)
	}()
	return b
}

// await waits for a batch that the caller has joined. Giving up affects nobody else.
func (s *Sharer) await(ctx context.Context, b *batch, c caller) (*Answer, error) {
	defer s.leave(b)
	var impatient <-chan time.Time
	if c == api {
		impatient = time.After(s.backend.Options().Timeout)
	}
	timeout := &prom.Error{Backend: s.backend.Options().Name, Reason: prom.Timeout}
	for {
		select {
		case <-b.done:
			return b.answer, b.err
		case <-ctx.Done():
			return nil, timeout
		case <-impatient:
			if s.isPending(b) {
				timeout.Detail = "earlier calls for the rule are still under way"
				return nil, timeout
			}
		}
	}
}

func (s *Sharer) isPending(b *batch) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return b.sentAt.IsZero()
}

func (s *Sharer) leave(b *batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b.waiters--
	if b.waiters == 0 && b.sentAt.IsZero() {
		b.endPending()
		b.drop()
	}
}

// run waits for the batch's turn while it is wanted, sends it, and hands out the result.
func (s *Sharer) run(wanted context.Context, b *batch, namespace string) {
	q := &query{Sharer: s, group: b.group}
	var objects []string
	err := s.lanes[b.caller].DoFor(wanted, namespace, func() (err error) {
		objects, err = s.markSent(wanted, b)
		if err != nil {
			return err
		}
		q.answer = &Answer{Rows: map[string][]prom.Sample{}, Time: b.sentAt}
		return q.fetch(objects)
	})
	if err != nil && wanted.Err() == nil {
		s.logging.Do(func() {
			klog.ErrorS(nil, "A query failed", "rule", s.rule.Load().String(), "cause", prom.Describe(err))
		})
	}
	shared := s.finish(b, q, len(objects), err)
	if shared && prom.ReasonOf(err) == prom.Timeout {
		s.reduceAfterTimeout(b, namespace, len(objects))
	}
}

// markSent closes a batch whose turn has come, and returns its objects. The error is why it must not be sent after all.
func (s *Sharer) markSent(wanted context.Context, b *batch) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, g := time.Now(), b.group
	if err := wanted.Err(); err != nil {
		return nil, err
	}
	if now.Before(g.backoff.until) {
		return nil, g.backoff.err
	}
	s.addUpcoming(b, now)
	b.endPending()
	for _, a := range b.askers {
		a.sent = b
	}
	b.sentAt, g.latest = now, b.done
	slices.Sort(b.objects)
	return slices.Compact(b.objects), nil
}

// finish gives the waiters the result, and reports whether the batch was sent for several askers.
func (s *Sharer) finish(b *batch, q *query, size int, err error) (shared bool) {
	// The probe is a call to the backend, so it is made outside the lock.
	outage := prom.ReasonOf(err) == prom.Refused && s.mayBeOutage(b) && q.backendIsFailing()

	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(b.done)
	b.endPending()
	b.err = err
	if !b.sentAt.IsZero() {
		shared = len(b.askers) > 1
		b.err = s.learn(b, size, err, outage)
	}
	if b.err == nil {
		b.answer = q.answer
	}
	b.askers, b.objects = nil, nil
	return shared
}
