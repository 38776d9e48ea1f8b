package teams

import (
	"cmp"
	"context"
	"hash/maphash"
	"math"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/lru"

	"github.com/bellows-k8s/bellows/adapter/explain"
	"github.com/bellows-k8s/bellows/adapter/share"
	"github.com/bellows-k8s/bellows/adapter/values"
	"github.com/bellows-k8s/bellows/internal/kube"
	"github.com/bellows-k8s/bellows/internal/panics"
)

const (
	// maxSpells bounds what is remembered. To forget one costs only a few queries.
	maxSpells = 20_000
	// idleStands is how long a verdict of idleness also covers the next spell, for series that come and go all the time.
	idleStands = 15 * time.Second
)

// rechecks are the waits before a query that is wrong, or could not be judged, is looked at again.
var rechecks = wait.Backoff{Duration: 2 * time.Second, Factor: 2, Cap: 2 * time.Minute, Steps: math.MaxInt}

// witness finds out why a query has no rows, once for each spell in which it has none. It is a values.Witness.
type witness struct {
	ctx context.Context
	// changed is told of a namespace whose MetricRules may have a status that is out of date.
	changed func(namespace string)

	mu     sync.Mutex
	spells *lru.Cache
}

// spellKey is a rule's identity and backend, and a hash of what it is asked.
type spellKey struct {
	rule    string
	backend *share.Backend
	request uint64
}

var requestSeed = maphash.MakeSeed()

func keyOf(r *values.Reading) spellKey {
	request := r.Request
	hash := maphash.Comparable(requestSeed, [...]string{r.Namespace(), request.Series, request.ObjectLabel, kube.SelectorKey(request.Selector)})
	for _, object := range request.Objects {
		hash += maphash.String(requestSeed, object)
	}
	return spellKey{r.Rule.Identity(), r.Backend, hash}
}

// spell is a time in which a query has no rows. witness.mu guards it.
type spell struct {
	absence values.Absence
	err     error
	// checked is zero until the first verdict.
	checked  time.Time
	wait     time.Duration
	rechecks wait.Backoff
	// isOver is true if the query has had rows since.
	isOver bool
	// checking is closed when the inquiry that is under way ends; nil if there is none.
	checking chan struct{}
}

func (s *spell) isIdle() bool { return s.err == nil && s.absence.IsIdle }

// needsVerdict is true if the last one, if any, says nothing of the present spell.
func (s *spell) needsVerdict() bool {
	return s.checked.IsZero() || (s.isOver && (!s.isIdle() || time.Since(s.checked) > idleStands))
}

func (w *witness) noteSeries(r *values.Reading) {
	if r.Sharer.NoteSeries() && r.Rule.Scope() != nil {
		w.changed(r.Rule.Scope().Namespace)
	}
}

func (w *witness) NoteRows(r values.Reading) {
	w.noteSeries(&r)
	if w.spells.Len() == 0 {
		return
	}
	if s, found := w.spells.Get(keyOf(&r)); found {
		w.mu.Lock()
		defer w.mu.Unlock()
		s.(*spell).isOver = true
	}
}

// Absence waits for the backend only at the start of a spell. Later verdicts are renewed in the background.
func (w *witness) Absence(ctx context.Context, r values.Reading) (values.Absence, error) {
	s, pending := w.begin(&r)
	if pending != nil {
		select {
		case <-pending:
		case <-ctx.Done():
			return values.Absence{}, ctx.Err()
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return s.absence, s.err
}

// begin starts an inquiry if one is due, and returns it if the caller has to wait for it.
func (w *witness) begin(r *values.Reading) (_ *spell, pending <-chan struct{}) {
	key := keyOf(r)
	w.mu.Lock()
	defer w.mu.Unlock()
	known, found := w.spells.Get(key)
	if !found {
		known = &spell{}
		w.spells.Add(key, known)
	}
	s := known.(*spell)
	if s.needsVerdict() {
		s.checked, s.rechecks = time.Time{}, rechecks
	}
	s.isOver = false
	if s.checking == nil && (s.checked.IsZero() || (!s.isIdle() && time.Since(s.checked) > s.wait)) {
		s.checking = make(chan struct{})
		go w.check(s, *r)
	}
	if s.checked.IsZero() {
		return s, s.checking
	}
	return s, nil
}

func (w *witness) check(s *spell, r values.Reading) {
	var absence values.Absence
	err := panics.Catch(func() (err error) {
		absence, err = explain.WhyAbsent(w.ctx, r.Backend, r.Namespace(), r.Rule, r.Request)
		return err
	})
	if err == nil && absence.IsIdle {
		w.noteSeries(&r)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	s.absence, s.err, s.checked = absence, err, time.Now()
	s.rechecks = cmp.Or(s.rechecks, rechecks)
	s.wait = s.rechecks.Step()
	close(s.checking)
	s.checking = nil
}
