package decide

import (
	"cmp"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

// oldestSaved is an age past which no saved time makes a difference. It keeps far dates from overflowing.
const oldestSaved = 365 * 24 * time.Hour

// Save returns the history as status stores it. ScaledToZero travels as a condition.
func (s *Stepper) Save() *v1alpha1.History {
	h := &s.history
	saved := &v1alpha1.History{Highs: saveWindow(h.highs), Lows: saveWindow(h.lows)}
	for _, made := range h.steps {
		saved.Steps = append(saved.Steps, v1alpha1.Step{From: made.from, To: made.to, Time: microTime(made.at)})
	}
	for _, intent := range h.intents {
		saved.Steps = append(saved.Steps, v1alpha1.Step{From: intent.from, To: intent.to, Time: microTime(intent.at), Unconfirmed: true})
	}
	if h.blindPasses > 0 {
		saved.BlindSince = new(microTime(h.lastPass))
	}
	if h.failingSince != 0 {
		saved.FailingSince = new(microTime(h.failingSince))
	}
	if h.idleSince != 0 {
		saved.IdleSince = new(microTime(h.idleSince))
	}
	if before := h.beforeEvent; before.at != 0 {
		saved.BeforeEvent = &v1alpha1.Recommendation{Replicas: before.replicas, Time: microTime(before.at)}
	}
	return saved
}

// Restore takes what Save wrote in place of a new stepper's history. A time ahead of now counts
// as now. If it fails, the stepper is as it was.
func (s *Stepper) Restore(saved *v1alpha1.History, now time.Time) error {
	if hasNegativeCount(saved) {
		return errors.New("it holds a negative replica count")
	}
	h := &s.history
	if saved.BlindSince != nil {
		h.blindSince = savedTime(*saved.BlindSince, now)
		h.lastPass, h.blindPasses = h.blindSince, longOutagePasses
	}
	if saved.FailingSince != nil {
		h.failingSince = savedTime(*saved.FailingSince, now)
	}
	if saved.IdleSince != nil {
		h.idleSince = savedTime(*saved.IdleSince, now)
	}
	if before := saved.BeforeEvent; before != nil {
		h.beforeEvent = recommendation{max(before.Replicas, 1), savedTime(before.Time, now)}
	}
	h.highs.restore(saved.Highs, +1, h.lastPass, now)
	h.lows.restore(saved.Lows, -1, h.lastPass, now)
	if saved.BlindSince != nil {
		h.recordBlindPass(s.policy, s.replicas, now.UnixNano())
	}
	for _, one := range saved.Steps {
		restored := step{one.From, one.To, savedTime(one.Time, now)}
		if one.Unconfirmed {
			h.intents = append(h.intents, restored)
			// The next SeeCount then settles the step.
			s.replicas = one.From
		} else {
			h.steps = append(h.steps, restored)
		}
	}
	slices.SortStableFunc(h.steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	return nil
}

func hasNegativeCount(saved *v1alpha1.History) bool {
	negative := func(r v1alpha1.Recommendation) bool { return r.Replicas < 0 }
	return slices.ContainsFunc(saved.Highs, negative) ||
		slices.ContainsFunc(saved.Lows, negative) ||
		slices.ContainsFunc(saved.Steps, func(s v1alpha1.Step) bool { return s.From < 0 || s.To < 0 })
}

func saveWindow(w window) []v1alpha1.Recommendation {
	saved := make([]v1alpha1.Recommendation, len(w.entries))
	for i, r := range w.entries {
		saved[i] = v1alpha1.Recommendation{Replicas: r.replicas, Time: microTime(r.at)}
	}
	return saved
}

// restore replaces the entries, if any were saved. Status is not written again for a
// recommendation that only repeats, so the last one counts as having held until heldUntil.
func (w *window) restore(saved []v1alpha1.Recommendation, sign int32, heldUntil instant, now time.Time) {
	if len(saved) == 0 {
		return
	}
	w.entries = nil
	for i, r := range saved {
		at := min(savedTime(r.Time, now), heldUntil)
		if i == len(saved)-1 {
			at = heldUntil
		}
		w.add(recommendation{r.Replicas, at}, sign, 0)
	}
}

func savedTime(saved metav1.MicroTime, now time.Time) instant {
	age := min(max(now.Sub(saved.Time), 0), oldestSaved)
	return now.UnixNano() - int64(age)
}

func microTime(at instant) metav1.MicroTime { return metav1.NewMicroTime(time.Unix(0, at)) }
