package share

import (
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/bellows-k8s/bellows/adapter/prom"
)

const (
	firstBackoff   = 500 * time.Millisecond
	longestBackoff = 4 * time.Second
	longestObeyed  = 30 * time.Second

	// A limit that was learned from a refusal or a timeout holds for limitLasts.
	limitLasts = 5 * time.Minute
	// A refusal that does not recur within repeatedWithin was a passing one.
	repeatedWithin = time.Minute
	// Timeouts shrink batches to no fewer objects than this.
	smallestAfterTimeout = 50

	// probeObject has no series, so a query for it is as small and as harmless as can be.
	probeObject = "bellows-probe"
	// probeRest is how long a failed probe is believed.
	probeRest = 30 * time.Second
)

// errAskAgain tells the askers of a refused batch to form smaller ones.
var errAskAgain = errors.New("ask again")

// backoff is a failure that callers are given, with no query, until some time has passed.
type backoff struct {
	err   error
	wait  time.Duration
	until time.Time
}

func (b *backoff) isSet() bool { return b.err != nil }

// extend starts the wait, or doubles it. Failures during one wait count as one.
func (b *backoff) extend(now time.Time, err error) {
	if !now.Before(b.until) {
		b.wait = min(max(2*b.wait, firstBackoff), longestBackoff)
	}
	wait := max(b.wait, b.until.Sub(now))
	if failure, ok := errors.AsType[*prom.Error](err); ok {
		wait = max(wait, min(failure.RetryAfter, longestObeyed))
	}
	b.err, b.until = err, now.Add(wait)
}

// reducedSize is a lower limit on a group's batches, for a time.
type reducedSize struct {
	objects int
	until   time.Time
}

// learn updates the backoffs and limits from a sent batch's result, and returns the error for its askers.
//
// A refusal may be about the batch's size, about one asker's series, or about nothing: some
// backends say 422 in an outage. If it is no outage and happens again, batches are halved until they
// pass or the asker at fault is alone. That one is then kept apart, and the others share again.
func (s *Sharer) learn(b *batch, size int, err error, outage bool) error {
	now, g, first := time.Now(), b.group, b.askers[0]
	reason := prom.ReasonOf(err)
	switch {
	case err == nil:
		g.backoff, first.refused = backoff{}, backoff{}
	case outage || (reason != prom.Refused && reason != ""):
		g.backoff.extend(now, err)
	case len(b.askers) > 1:
		if now.Sub(g.lastRefusal) < repeatedWithin {
			g.reduced = reducedSize{min(size, s.capacity(g, now)) / 2, now.Add(limitLasts)}
		}
		g.lastRefusal = now
		return errAskAgain
	default:
		if !first.refused.isSet() {
			g.reduced = reducedSize{}
		}
		first.refused.extend(now, err)
	}
	return err
}

// mayBeOutage reports whether it is worth a probe to know if a refusal was the batch's own fault.
// Where each asker has its own query anyway, the answer would change nothing.
func (s *Sharer) mayBeOutage(b *batch) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !b.sentAt.IsZero() && b.group.separable && s.reuse > 0 && len(b.group.askers) > 1 && !b.askers[0].refused.isSet()
}

// reduceAfterTimeout halves the group's batches, but only if a small query is answered. More and
// smaller queries would not help a backend that hangs.
func (s *Sharer) reduceAfterTimeout(b *batch, namespace string, size int) {
	if size <= smallestAfterTimeout {
		return
	}
	_ = s.lanes[b.caller].DoFor(s.ctx, namespace, func() error {
		if err := s.probeBackend(b.group); err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		b.group.reduced = reducedSize{max(size/2, smallestAfterTimeout), time.Now().Add(limitLasts)}
		return nil
	})
}

// probe remembers whether a rule's smallest query has failed of late.
type probe struct {
	running singleflight.Group
	failed  atomic.Pointer[backoff]
}

// probeBackend returns the error of the rule's query for an object that does not exist.
func (s *Sharer) probeBackend(g *group) error {
	_, err, _ := s.probe.running.Do("", func() (any, error) {
		if failed := s.probe.failed.Load(); failed != nil && time.Now().Before(failed.until) {
			return nil, failed.err
		}
		text, err := s.render(g, []string{probeObject})
		if err == nil {
			_, err = s.backend.Query(s.ctx, text, time.Now())
		}
		if err != nil {
			s.probe.failed.Store(&backoff{err: err, until: time.Now().Add(probeRest)})
		}
		return nil, err
	})
	return err
}
