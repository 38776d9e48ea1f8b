package horizontal

import "time"

// smallestJump is a change of the wall clock that is too fast to be drift.
const smallestJump = time.Second

// clock tells a jump of the wall clock from time gone by. Schedules and status need the first;
// windows and rate policies the second.
type clock struct {
	wall func() time.Time
	// started is read off the monotonic clock, and startedWall off the wall.
	started, startedWall time.Time
}

func newClock(wall func() time.Time) *clock { return &clock{wall, time.Now(), wall().Round(0)} }

// read returns the wall's time, and by how much the wall has moved against the monotonic clock in all.
func (c *clock) read() (now time.Time, offset time.Duration) {
	now = c.wall().Round(0)
	return now, now.Sub(c.startedWall) - time.Since(c.started)
}
