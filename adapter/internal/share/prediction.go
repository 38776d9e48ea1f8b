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
	// flight is the latest query that covers the objects.
	flight    *flight
	api, loop rhythm
}

// weight is the asker's share of maxRemembered: its names, and about as much again as ten for itself.
func (a *asker) weight() int { return 10 + len(a.objects) }

// rhythm predicts the next request from the time between the last two.
type rhythm struct {
	last   time.Time
	period time.Duration
}

func (r rhythm) due() time.Time { return r.last.Add(r.period) }

func (r rhythm) expected(now time.Time) bool { return now.Before(r.due().Add(patience)) }

// dueBy reports whether the next request will come by the given time, and is not long overdue.
func (r rhythm) dueBy(now, by time.Time) bool {
	return !r.due().After(by) && now.Before(r.due().Add(min(grace, r.period)))
}

// visit notes a request, and returns how much earlier than predicted it came. Requests within one
// reuse window count as one.
func (r *rhythm) visit(now time.Time, reuse time.Duration) (early time.Duration) {
	switch gap := now.Sub(r.last); {
	case gap < reuse:
	case r.expected(now):
		early = min(r.period-gap, r.period/2)
		r.last, r.period = now, gap
	default:
		r.last, r.period = now, stockPeriod
	}
	return max(early, 0)
}
