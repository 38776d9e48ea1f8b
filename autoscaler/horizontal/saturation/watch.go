// Package saturation tells whether a reading shows a workload's demand, or only what its pods could serve.
// It does no I/O and reads no clock.
//
// A counter of served requests, like CPU under a limit, stops rising when the pods are full. Near a ceiling that
// is known, that is plain from one reading. Any other ceiling shows as a load per pod that stays level (plateau.go).
// The only test of it is to add pods: if the total follows them, demand was hidden, and the level is the new ceiling.
package saturation

import "time"

const (
	// Usable is the share of their ceiling that pods may be planned to carry, so that a rise can show itself.
	Usable = 0.92
	// Pods are saturated from the share full of their ceiling, or nearlyAll of it once they have been seen to serve that much.
	full, nearlyAll = 0.95, 0.98
	// Saturated pods are doubled, since the reading does not say how many are missing.
	growth = 2
	// boundedStep is how much more than they are known to serve pods may be given at a time.
	boundedStep = 1.15
	// A level under this share of the stated capacity, and under the target, is more likely the use of idle pods than a ceiling.
	lowestCeiling = 0.45
	// A counter's idle level is only its health checks, so there the share is lowestCounted if half of the usual total is missing.
	lowestCounted = 0.05

	// A learned ceiling is forgotten in time, since whatever slowed the pods may have passed.
	firstCeilingLasts, ceilingLasts = 2 * time.Hour, 24 * time.Hour
	// newFor is how long a template is new.
	newFor = 5 * time.Minute
	// beat is how often an unchanged reading is looked at again.
	beat = 5 * time.Second
	// shortestGap is twice the longest time between an objective's readings.
	shortestGap = 2 * time.Minute
)

// Reading is a workload at one time. Loads are in the metric's own unit.
type Reading struct {
	// Load is the total, and Usual what that was at this time on earlier days, or 0.
	Load, Usual float64
	// Fell is true if Load has just fallen by far more than it usually does.
	Fell bool
	// Ready is how many pods carry the load.
	Ready int32
	// Window is the time that the load is averaged over, or 0 if that is not known.
	Window time.Duration
	// Template changes when a rollout starts and when it ends. It is empty if it is not known.
	Template string
	// IsDryRun is true if something else sets the count. No trial can then be made, and no step needs a bound.
	IsDryRun bool
	// IsUsage is true for CPU and memory, which idle pods use too.
	IsUsage bool

	// The rest is for one pod. Capacity is the stated one. Target is where the metric's own target aims, and Tolerated the most it allows.
	Capacity, Target, Tolerated float64
	// Limit is the load at which one of the pod's containers would reach its limit, or 0.
	Limit float64
}

func (r *Reading) lag() time.Duration { return Lag(r.Window) }

// State says what a reading is worth.
type State uint8

// The states.
const (
	// Clear means that the reading is taken for the demand.
	Clear State = iota
	// NewTemplate means that nothing is known yet of what the pods can serve.
	NewTemplate
	// LevellingOff means that the pods may be at a ceiling, and more are wanted to find out.
	LevellingOff
	// Saturated means that the pods are at their ceiling.
	Saturated
)

var stateNames = [...]string{"Clear", "NewTemplate", "LevellingOff", "Saturated"}

func (s State) String() string { return stateNames[s] }

// HidesDemand reports whether the reading is only a floor on the demand.
func (s State) HidesDemand() bool { return s == LevellingOff || s == Saturated }

// Verdict is what follows from a reading.
type Verdict struct {
	State State
	// Ceiling is the most that one pod is taken to serve. It is never above the stated capacity.
	Ceiling float64
	// Wanted is the count to grow to while demand is hidden, and otherwise 0.
	Wanted int32
	// Kept is the count that a scale-down must stop at, to stay near what pods are known to serve.
	Kept int32
}

// Known is what has been seen of a workload's pods. No history can give it back, so a caller that restarts should keep it.
type Known struct {
	Template string
	// Served is the highest load per pod under this template.
	Served float64
	// Ceiling is where the pods were last seen to level off, or 0. It holds until CeilingUntil.
	Ceiling      float64
	CeilingUntil time.Time
	// ClearLoad is the last total that the pods had room to spare at.
	ClearLoad float64
}

// Watch follows one workload. The zero value is ready for use. It is not safe for concurrent use.
type Watch struct {
	Known
	newUntil time.Time
	// tried is the last trial.
	tried         trial
	beforeCeiling disproof
	// ordered is the last count that hidden demand called for.
	ordered order

	counts  Counts
	plateau plateau
	fellAt  time.Time

	last     Reading
	lastBeat time.Time
	verdict  Verdict
}

// disproof gives back what pods had served before a ceiling was learned, once they carry a load above that ceiling.
type disproof struct{ served, above float64 }

// order is a count that was wanted at some time, when fewer pods were in the reading.
type order struct {
	wanted int32
	pods   float64
	at     time.Time
}

// Next returns when the verdict may next change if the reading does not.
func (w *Watch) Next() time.Time { return w.lastBeat.Add(beat) }

// See takes a reading. A caller with none skips the call.
func (w *Watch) See(now time.Time, r Reading) Verdict {
	if thisBeat := now.Truncate(beat); r != w.last || !thisBeat.Equal(w.lastBeat) {
		// Pods may have slowed while there was no reading to show the fall.
		if !w.lastBeat.IsZero() && now.Sub(w.lastBeat) > shortestGap {
			w.fellAt = now
		}
		w.last, w.lastBeat = r, thisBeat
		w.verdict = w.judge(now, &r)
	}
	return w.verdict
}

func (w *Watch) judge(now time.Time, r *Reading) Verdict {
	w.followTemplate(now, r)
	pods := w.counts.Add(now, r.Ready, r.lag())
	if r.Ready == 0 || r.Load == 0 {
		w.plateau = plateau{}
		return Verdict{Ceiling: w.ceiling(r)}
	}
	isNew := now.Before(w.newUntil)
	w.noteServed(now, r.Load/pods.Most, isNew)
	w.followPlateau(now, r, pods)

	v := Verdict{Ceiling: w.ceiling(r), Kept: w.kept(r, pods)}
	saturatedFrom := full * v.Ceiling
	if v.Ceiling == r.Capacity {
		saturatedFrom = max(saturatedFrom, nearlyAll*min(w.Served, r.Capacity))
	}
	switch {
	case r.Load >= saturatedFrom*float64(r.Ready):
		v.State, v.Wanted = Saturated, max(w.verdict.Wanted, PodsFor(growth*float64(r.Ready)))
	// Pods that came before the reading had caught up were full too, if it has passed what they all could serve.
	case w.verdict.State != Saturated && r.Load >= saturatedFrom*pods.Mean:
		v.State, v.Wanted = Saturated, PodsFor(growth*pods.Fewest)
	// Pods that have just come are not in the reading yet.
	case w.verdict.State == Saturated && r.Load*(1+band) >= saturatedFrom*pods.Fewest:
		v.State, v.Wanted = Saturated, w.verdict.Wanted
	case w.plateau.isOnTrial():
		v.State, v.Wanted = LevellingOff, PodsFor(trialGrowth*w.plateau.trialPods)
	case isNew:
		v.State = NewTemplate
	}
	if v.State == Saturated {
		w.plateau = plateau{}
	}
	// A late scrape makes a reading dip for up to a window. That must not cancel pods that are on their way.
	if v.Wanted > 0 {
		w.ordered = order{v.Wanted, pods.Fewest, now}
	} else if pods.Fewest <= w.ordered.pods && now.Sub(w.ordered.at).Abs() < r.lag() {
		v.Kept = max(v.Kept, w.ordered.wanted)
	}
	return v
}

// kept lets a scale-down take one pod, or as many as give the rest a little more than they are known to serve.
func (w *Watch) kept(r *Reading, pods PodRange) int32 {
	switch {
	case r.IsDryRun:
		return 0
	// The reading must show one scale-down before the next.
	case pods.Most > float64(r.Ready)*(1+band):
		return r.Ready
	}
	return min(PodsFor(r.Load/(boundedStep*max(w.Served, r.Tolerated))), int32(pods.Most)-1)
}

// noteServed takes a load that each pod has surely served. Under a new template it may be that of the old pods.
func (w *Watch) noteServed(now time.Time, perPod float64, isNew bool) {
	if !isNew {
		w.Served = max(w.Served, perPod)
	}
	if now.After(w.CeilingUntil) || perPod > w.Ceiling*(1+band) {
		w.Ceiling = 0
	}
	if perPod > w.tried.level*(1+band) {
		w.tried.hidSome = false
	}
	if perPod > w.beforeCeiling.above {
		w.Served, w.beforeCeiling = max(w.Served, w.beforeCeiling.served), disproof{}
	}
}

// followTemplate keeps a learned ceiling, which can only make a new template start more cautiously.
func (w *Watch) followTemplate(now time.Time, r *Reading) {
	if r.Template == "" || r.Template == w.Template {
		return
	}
	if w.Template != "" {
		w.Served, w.beforeCeiling, w.newUntil = 0, disproof{}, now.Add(max(newFor, r.lag()))
	}
	w.Template = r.Template
}

func (w *Watch) ceiling(r *Reading) float64 {
	ceiling := r.Capacity
	if w.Ceiling > 0 {
		ceiling = min(ceiling, w.Ceiling)
	}
	// A sidecar may sit at its limit whatever the load, so a limit never asks for more pods than the target does.
	if r.Limit > 0 {
		ceiling = min(ceiling, max(r.Limit, r.Target/Usable))
	}
	return ceiling
}
