package share

import "time"

const (
	// stockPeriod is the guess at when someone who has asked once will ask again.
	stockPeriod = 15 * time.Second
	// An asker is covered until it is overdue by grace, and forgotten once it is overdue by patience.
	grace    = 5 * time.Second
	patience = time.Minute
)

// asker is whoever asks about one set of objects: an HPA, an Autoscaler, or both.
type asker struct {
	objects []string
	// sent is the latest query that covers the objects, and pending has those that wait for their turn.
	sent      *batch
	pending   [callers]*batch
	api, loop schedule
	// refused is set while the backend refuses this asker's own query. It is then kept out of shared ones.
	refused backoff
}

// weight is the asker's share of maxRemembered: its names, and about as much again as ten for itself.
func (a *asker) weight() int { return 10 + len(a.objects) }

func (a *asker) isIdle(now time.Time) bool {
	return a.sent == nil && a.pending == [callers]*batch{} && !a.api.expected(now) && !a.loop.expected(now)
}

// schedule predicts the next request from the time between the last two.
type schedule struct {
	last   time.Time
	period time.Duration
}

func (s *schedule) due() time.Time { return s.last.Add(s.period) }

func (s *schedule) expected(now time.Time) bool { return now.Before(s.due().Add(patience)) }

// dueBy reports whether the next request will come by the given time, and is not long overdue.
func (s *schedule) dueBy(now, by time.Time) bool {
	return !s.due().After(by) && now.Before(s.due().Add(min(grace, s.period)))
}

// note records a request, and returns how much earlier than predicted it came. Requests within one
// reuse window count as one.
func (s *schedule) note(now time.Time, reuse time.Duration) (early time.Duration) {
	gap := now.Sub(s.last)
	switch {
	case gap < reuse:
	case s.expected(now):
		early = min(s.period-gap, s.period/2)
		s.last, s.period = now, gap
	default:
		s.last, s.period = now, stockPeriod
	}
	return max(early, 0)
}

// oldestForLoop is when the oldest query that may answer a tick was sent.
func (s *Sharer) oldestForLoop(tick time.Time) time.Time { return tick.Add(-s.backend.MinInterval) }

// addUpcoming adds to a batch that is about to be sent the askers who will come while its answer is fresh.
func (s *Sharer) addUpcoming(b *batch, now time.Time) {
	if b.alone {
		return
	}
	capacity := s.capacity(b.group, now)
	for _, a := range b.group.askers {
		comes := a.api.due()
		if comes.Before(now) {
			comes = now
		}
		forAPI := a.api.dueBy(now, now.Add(b.horizon)) && !a.sent.serves(comes.Add(-s.reuse))
		forLoop := a.loop.dueBy(now, now.Add(s.backend.MinInterval)) && !a.sent.serves(s.oldestForLoop(a.loop.due()))
		if (forAPI || forLoop) && a.pending[b.caller] == nil && !a.refused.isSet() && len(b.objects)+len(a.objects) <= capacity {
			b.add(a)
		}
	}
}
