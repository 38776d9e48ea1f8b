package size

import "time"

// IsCurrent reports whether a history is long enough to go by, and says what is used now.
func (h History) IsCurrent(now time.Time) bool {
	return h.shortfall() == "" && (h.Batch || !h.isStale(now))
}
