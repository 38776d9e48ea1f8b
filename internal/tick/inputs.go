package tick

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Answer is what a backend gave to one pass. Each call of AskAgain is followed by one of IsUnchanged.
type Answer interface {
	// AskAgain starts the same request for a later tick, and does not wait.
	AskAgain(Tick)
	// IsUnchanged waits for that request. It reports false for a failure too.
	IsUnchanged(context.Context) bool
}

// Edits counts the changes to the rules that say which query gives a metric.
type Edits struct{ count atomic.Uint64 }

// Note is called after a change.
func (e *Edits) Note() { e.count.Add(1) }

// Inputs is all that one pass's readings were made from. With it a later pass can find out that it would read the same,
// for much less than it costs to read. A nil Inputs takes no notes.
type Inputs struct {
	mu        sync.Mutex
	edits     *Edits
	editCount uint64
	answers   []Answer
	// expires is zero if nothing was read from a source that cannot be asked again.
	expires time.Time
}

// InputsOf returns nil for a request that did not come from the loop.
func InputsOf(ctx context.Context) *Inputs {
	t, _ := From(ctx)
	return t.Inputs
}

// Reset forgets all notes.
func (in *Inputs) Reset() {
	in.mu.Lock()
	defer in.mu.Unlock()
	clear(in.answers)
	in.edits, in.answers, in.expires = nil, in.answers[:0], time.Time{}
}

// NoteRules is called before a metric's rule is looked up.
func (in *Inputs) NoteRules(edits *Edits) {
	if in == nil {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.edits == nil {
		in.edits, in.editCount = edits, edits.count.Load()
	}
}

// NoteAnswer is for the answer to a rule's query.
func (in *Inputs) NoteAnswer(answer Answer) {
	if in == nil {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.answers = append(in.answers, answer)
}

// NoteExpiry is for anything else that was read, which may differ from the given time on.
func (in *Inputs) NoteExpiry(at time.Time) {
	if in == nil {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.expires.IsZero() || at.Before(in.expires) {
		in.expires = at
	}
}

// AreUnchanged asks for every answer again, as fresh as a tick needs it. It reports false if nothing was noted.
func (in *Inputs) AreUnchanged(ctx context.Context, t Tick) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case !in.expires.IsZero() && !time.Now().Before(in.expires):
		return false
	case in.edits != nil && in.edits.count.Load() != in.editCount:
		return false
	case len(in.answers) == 0:
		return !in.expires.IsZero()
	case in.edits == nil:
		return false
	}
	for _, answer := range in.answers {
		answer.AskAgain(t)
	}
	unchanged := true
	for _, answer := range in.answers {
		if !answer.IsUnchanged(ctx) {
			unchanged = false
		}
	}
	return unchanged
}
