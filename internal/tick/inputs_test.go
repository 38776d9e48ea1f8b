package tick

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// slowAnswer comes a second after it is asked for.
type slowAnswer struct {
	hasChanged bool
	comes      time.Time
	awaited    int
}

func (a *slowAnswer) AskAgain(Tick) { a.comes = time.Now().Add(time.Second) }

func (a *slowAnswer) IsUnchanged(context.Context) bool {
	time.Sleep(time.Until(a.comes))
	a.awaited++
	return !a.hasChanged
}

func TestInputsAreUnchangedOnlyIfAllAreKnownToBe(t *testing.T) {
	fromRule := func(in *Inputs, edits *Edits) {
		in.NoteRules(edits)
		in.NoteAnswer(&slowAnswer{})
	}
	for name, c := range map[string]struct {
		note      func(*Inputs, *Edits)
		unchanged bool
	}{
		"nothing":              {func(*Inputs, *Edits) {}, false},
		"an answer":            {fromRule, true},
		"an answer of no rule": {func(in *Inputs, _ *Edits) { in.NoteAnswer(&slowAnswer{}) }, false},
		"a later expiry":       {func(in *Inputs, _ *Edits) { in.NoteExpiry(time.Now().Add(time.Minute)) }, true},
		"an edit between two metrics": {func(in *Inputs, edits *Edits) {
			fromRule(in, edits)
			edits.Note()
			fromRule(in, edits)
		}, false},
		"one of two has expired": {func(in *Inputs, edits *Edits) {
			fromRule(in, edits)
			in.NoteExpiry(time.Now())
			in.NoteExpiry(time.Now().Add(time.Minute))
		}, false},
		"a reset": {func(in *Inputs, edits *Edits) {
			fromRule(in, edits)
			in.Reset()
		}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			var in Inputs
			c.note(&in, &Edits{})
			assert.Equal(t, c.unchanged, in.AreUnchanged(t.Context(), Tick{}), name)
		})
	}
}

func TestAnswersAreAskedForTogetherAndAllAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var in Inputs
		in.NoteRules(&Edits{})
		last := &slowAnswer{}
		in.NoteAnswer(&slowAnswer{hasChanged: true})
		in.NoteAnswer(last)
		start := time.Now()
		assert.False(t, in.AreUnchanged(t.Context(), Tick{}))
		assert.Equal(t, time.Second, time.Since(start))
		assert.Equal(t, 1, last.awaited)
	})
}
