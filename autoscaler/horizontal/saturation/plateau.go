package saturation

import (
	"math"
	"time"
)

const (
	// A load per pod that stays within this share of a level is level.
	band = 0.04
	// A total is unchanged within the first share, has followed new pods from the second, and has left its course from the third.
	unchanged, followed, offCourse = 0.005, 0.03, 0.1
	// A level is tried after longPlateau, if it is the most that pods have been seen to serve or is not the one that was planned.
	// Pods may also have slowed to the very level that was planned, so one with less than the usual total is tried after longestPlateau.
	longPlateau, longestPlateau = 10 * time.Minute, time.Hour
	// A level that a trial has cleared is not tried for its length again within clearedFor.
	clearedFor = 3 * time.Hour
	// A fall is remembered for fallLags, in which the load has time to stay level.
	fallLags = 3
	// trialGrowth is the least that a trial multiplies the pods by.
	trialGrowth = 1.2
)

// change returns how far two amounts are apart, as a share.
func change(a, b float64) float64 { return math.Abs(math.Log(a / b)) }

// plateau is a time in which the load per pod stays level. The zero value is none.
type plateau struct {
	level float64
	since time.Time
	// recent is the load per pod lately, smoothed so that one noisy reading does not set the level. It is as of recentAt.
	recent   float64
	recentAt time.Time
	// load, usual and pods are the reading's, once all from before the plateau has left its window.
	load, usual, pods float64
	// doubtedSince is when the level began to look like a ceiling, or zero.
	doubtedSince time.Time
	// trialPods is how many pods there were when more were asked for, or 0.
	trialPods float64
}

func (p *plateau) isOnTrial() bool { return p.trialPods > 0 }

// hasLeftCourse reports whether the load has moved otherwise than on earlier days. Saturated pods' total
// follows their number, or stays where it is while the usual one rises or falls.
func (p *plateau) hasLeftCourse(r *Reading) bool {
	expected := p.load
	if p.usual > 0 && r.Usual > 0 {
		expected *= r.Usual / p.usual
	}
	return change(r.Load, expected) > offCourse
}

// followPlateau starts a trial of a level that looks like a ceiling, and learns from how the trial ends.
func (w *Watch) followPlateau(now time.Time, r *Reading, pods PodRange) {
	p := &w.plateau
	rose, fell := r.Load/pods.Most > p.level*(1+band), r.Load/pods.Fewest < p.level/(1+band)
	switch {
	case p.isOnTrial() && (rose || fell || pods.Fewest > p.trialPods*(1+2*band)):
		if !rose {
			w.learnFromTrial(now, r, pods, !fell)
		}
		*p = plateau{}
	case p.isOnTrial():
		return
	case rose || fell:
		*p = plateau{}
	}
	if r.Fell {
		w.fellAt = now
	}
	if !pods.IsSettled() || r.IsDryRun {
		return
	}
	perPod := r.Load / pods.Mean
	if p.level == 0 {
		*p = plateau{since: now, recent: perPod, recentAt: now}
	}
	p.recent += (perPod - p.recent) * min(1, 2*now.Sub(p.recentAt).Abs().Seconds()/r.lag().Seconds())
	p.recentAt = now
	if p.level == 0 || now.Sub(p.since) <= r.lag() {
		p.level, p.load, p.usual, p.pods = p.recent, r.Load, r.Usual, float64(r.Ready)
	}
	switch {
	case !w.looksLikeCeiling(now, r, perPod):
		p.doubtedSince = time.Time{}
	case p.doubtedSince.IsZero():
		p.doubtedSince = now
	case now.Sub(p.doubtedSince) >= r.lag():
		p.level, p.trialPods = max(p.recent, perPod), float64(r.Ready)
	}
}

// looksLikeCeiling also keeps the last total at which the pods had room to spare.
func (w *Watch) looksLikeCeiling(now time.Time, r *Reading, perPod float64) bool {
	p := &w.plateau
	// Under a learned ceiling the planned level may be that near, and trying it would never end.
	// That holds only for a ceiling that these pods have come near, and not for an earlier template's.
	planned := Usable * min(w.Ceiling, w.Served*nearlyAll/full)
	isAtMost := perPod >= max(full*w.Served, planned*(1+band/2))
	isPastTarget := perPod > r.Tolerated
	if !isAtMost || !isPastTarget || w.ClearLoad == 0 {
		w.ClearLoad = r.Load
	}
	isLong := now.Sub(p.since) > longPlateau
	// The total has followed the pods down.
	hasLostPods := float64(r.Ready)*(1+band) < p.pods
	lowest := lowestCeiling
	if !r.IsUsage && 2*r.Load < r.Usual {
		lowest = lowestCounted
	}
	switch {
	// Pods that carry the very total that more of them did are not hiding any yet.
	case isAtMost && isPastTarget:
		return isLong || change(r.Load, w.ClearLoad) > unchanged || p.hasLeftCourse(r)
	case perPod < min(lowest*r.Capacity, r.Target):
		return false
	case p.hasLeftCourse(r) || (isAtMost && hasLostPods):
		return true
	// The total of pods that have become slower falls below the usual one, and stays there.
	case now.Sub(w.fellAt).Abs() < fallLags*r.lag() && r.Load*(1+offCourse) < r.Usual && !w.tried.clears(now, perPod):
		return true
	case !isLong || w.tried.clears(now, perPod):
		return false
	}
	// Pods that have become slower level off under what was planned for them, and stay there as some are taken away.
	isUnderPlan := perPod < Usable*w.ceiling(r)/(1+2*band)
	isUnderUsual := now.Sub(p.since) > longestPlateau && r.Load*(1+band) < r.Usual
	return isAtMost || isUnderPlan || hasLostPods || isUnderUsual
}

// trial is how a level's trial ended.
type trial struct {
	level   float64
	at      time.Time
	hidSome bool
}

func (t trial) clears(now time.Time, perPod float64) bool {
	return !t.hidSome && change(perPod, t.level) < band && now.Sub(t.at) < clearedFor
}

// learnFromTrial takes a level for the ceiling if the load followed all the new pods, or some of them in two trials in
// a row: once, it may have risen by chance. It also does so if pods have never been seen to serve more, since
// only a load per pod that is kept below what they have served is sure to show a rise.
func (w *Watch) learnFromTrial(now time.Time, r *Reading, pods PodRange, isStillLevel bool) {
	p, before := &w.plateau, w.tried
	w.tried = trial{p.level, now, pods.Fewest > p.trialPods && r.Load > p.level*p.trialPods*(1+followed)}
	switch {
	case w.tried.hidSome && (isStillLevel || (before.hidSome && change(p.level, before.level) < band)):
		// A first finding may still be chance, so it is soon tried again.
		lasts := ceilingLasts
		if p.level < full*w.Served {
			lasts = firstCeilingLasts
		}
		w.beforeCeiling = disproof{max(w.beforeCeiling.served, w.Served), p.level * (1 + band)}
		w.Served, w.Ceiling, w.CeilingUntil = p.level, p.level, now.Add(lasts)
	case p.level >= full*w.Served && w.tried.hidSome:
		w.Ceiling, w.CeilingUntil = w.Served, now.Add(ceilingLasts)
	// Pods that hid nothing count as saturated only at nearly all that they have served, as they do under the stated capacity.
	// Nothing says that they cannot serve more, so where much could be saved, that lasts only until the level may be tried again.
	case p.level >= full*w.Served && p.level > r.Tolerated:
		w.Ceiling, w.CeilingUntil = w.Served*nearlyAll/full, now.Add(ceilingLasts)
		if w.Served*boundedStep < Usable*r.Capacity {
			w.CeilingUntil = now.Add(clearedFor)
		}
	}
}
