package share

import (
	"errors"
	"slices"
	"time"

	"k8s.io/klog/v2"

	"github.com/bellows-k8s/bellows/adapter/prom"
	"github.com/bellows-k8s/bellows/internal/tick"
	"github.com/bellows-k8s/bellows/rules"
)

const (
	// One shared query covers at most fullLoad objects. Each timeout halves that, down to lightLoad.
	fullLoad  = 2000
	lightLoad = 50
	// lessonLasts is how long a backend's refusal or timeout shapes later queries.
	lessonLasts = 5 * time.Minute
	// boardingTime is the longest that askers gather behind a query that is under way.
	boardingTime = 50 * time.Millisecond

	shortestBackoff = 250 * time.Millisecond
	longestBackoff  = 4 * time.Second
	longestObeyed   = 30 * time.Second
)

// errAskAlone tells the askers of a shared query that the backend refused it. One of them may be
// at fault, and the others must not pay for that.
var errAskAlone = errors.New("ask alone")

// group is the askers whose queries differ only in their objects. The Sharer's lock guards it,
// its askers and its flights.
type group struct {
	key       groupKey
	request   rules.Request
	separable bool
	askers    map[string]*asker

	// boarding still takes askers. airborne is closed when the latest query to start has ended.
	boarding *flight
	airborne <-chan struct{}

	reducedLoad  int
	reducedUntil time.Time

	failure     error
	backoff     time.Duration
	backedUntil time.Time
}

// flight is one query, and the askers that it covers.
type flight struct {
	objects []string
	askers  int
	lane    *Lane
	// horizon is how far ahead it looks for askers who are about to come.
	horizon time.Duration
	// started is zero while it is boarding.
	started time.Time
	landed  bool

	done   chan struct{}
	answer *Answer
	err    error
}

func (f *flight) take(a *asker) {
	a.flight = f
	f.objects = append(f.objects, a.objects...)
	f.askers++
}

// serves reports whether the flight's result will do for someone who needs none older than oldest.
func (f *flight) serves(oldest time.Time) bool {
	return f != nil && (f.started.IsZero() || !f.started.Before(oldest)) && (!f.landed || f.err == nil)
}

// capacity is how many objects one query may cover for several askers.
func (s *Sharer) capacity(g *group, now time.Time) int {
	switch {
	case !g.separable || s.reuse == 0:
		return 0
	case now.Before(g.reducedUntil):
		return g.reducedLoad
	}
	return fullLoad
}

// oldestForLoop is the start of the oldest query that may answer a tick at the given time.
func (s *Sharer) oldestForLoop(at time.Time) time.Time { return at.Add(-s.backend.MinInterval) }

func (s *Sharer) flightFor(g *group, a *asker, beat tick.Tick) (*flight, error) {
	now := s.now()
	oldest, early := now.Add(-s.reuse), time.Duration(0)
	switch {
	case !beat.Time.IsZero():
		a.loop, oldest = rhythm{beat.Time, beat.Period}, s.oldestForLoop(beat.Time)
	case a.flight != nil && !a.flight.landed:
		a.api.visit(now, s.reuse)
		return a.flight, nil
	default:
		early = a.api.visit(now, s.reuse)
	}
	if a.flight.serves(oldest) {
		return a.flight, nil
	}
	if now.Before(g.backedUntil) {
		return nil, g.failure
	}
	capacity := s.capacity(g, now)
	f := g.boarding
	if f == nil || len(f.objects)+len(a.objects) > capacity {
		f = &flight{lane: s.loopLane, done: make(chan struct{})}
		var ahead <-chan struct{}
		if capacity > 0 {
			g.boarding, ahead = f, g.airborne
		}
		go s.fly(g, f, ahead)
	}
	if f.take(a); beat.Time.IsZero() {
		f.lane = s.apiLane
	}
	// If this asker is early, so are the others of its round.
	f.horizon = max(f.horizon, s.reuse+early)
	return f, nil
}

func (s *Sharer) fly(g *group, f *flight, ahead <-chan struct{}) {
	if ahead != nil {
		select {
		case <-ahead:
		case <-time.After(boardingTime):
		}
	}
	s.depart(g, f)
	slices.Sort(f.objects)
	answer := &Answer{Rows: map[string][]prom.Sample{}, Time: f.started}
	err := s.query(g, f.lane, slices.Compact(f.objects), answer)
	if err != nil && s.ctx.Err() == nil {
		s.logging.Do(func() { klog.ErrorS(nil, "A query failed", "rule", s.rule.String(), "cause", prom.Describe(err)) })
	}
	s.land(g, f, answer, err)
}

// depart closes boarding, after taking on the askers who will come while the answer is fresh.
func (s *Sharer) depart(g *group, f *flight) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	if g.boarding == f {
		g.boarding = nil
	}
	if capacity := s.capacity(g, now); capacity > 0 {
		for _, a := range g.askers {
			forAPI := a.api.dueBy(now, now.Add(f.horizon)) && !a.flight.serves(later(now, a.api.due()).Add(-s.reuse))
			forLoop := a.loop.dueBy(now, now.Add(s.backend.MinInterval)) && !a.flight.serves(s.oldestForLoop(a.loop.due()))
			if (forAPI || forLoop) && len(f.objects)+len(a.objects) <= capacity {
				f.take(a)
			}
		}
	}
	f.started, g.airborne = now, f.done
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (s *Sharer) land(g *group, f *flight, answer *Answer, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(f.done)
	now, load := s.now(), len(f.objects)
	f.landed, f.objects, f.err = true, nil, err
	failure, fromBackend := errors.AsType[*prom.Error](err)
	switch {
	case err == nil:
		f.answer, g.backoff = answer, 0
	case !fromBackend || failure.Reason == prom.Refused:
		if f.askers > 1 {
			f.err, g.reducedLoad, g.reducedUntil = errAskAlone, 0, now.Add(lessonLasts)
		}
	case failure.Reason == prom.Timeout || failure.Reason == prom.Overloaded:
		if failure.Reason == prom.Timeout && f.askers > 1 {
			g.reducedLoad, g.reducedUntil = max(load/2, lightLoad), now.Add(lessonLasts)
		}
		g.backoff = min(2*max(g.backoff, shortestBackoff), longestBackoff)
		g.failure, g.backedUntil = err, now.Add(max(g.backoff, min(failure.RetryAfter, longestObeyed)))
	default:
		g.failure, g.backedUntil = err, now.Add(shortestBackoff)
	}
}
