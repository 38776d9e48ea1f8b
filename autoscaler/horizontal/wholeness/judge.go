package wholeness

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/internal/kube"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// finding is a loss of series. The zero value is none.
type finding struct {
	reason v1alpha1.HoldReason
	// pods are the Ready ones that have no series, in order. They hold the count for as long as that lasts.
	pods []string
}

func (w Workload) hasReady(name string) bool {
	return slices.ContainsFunc(w.Pods, func(pod *podmodel.Pod) bool { return pod.Name == name && pod.IsReady() })
}

// judge says what a census shows to be missing, and whether series that are there read low.
// lostBefore are the pods that earlier checks found to have lost their series, perhaps longer ago than this one looks back.
func judge(result *metric.Census, ref reference, workload Workload, lostBefore []string) (found finding, isBehind bool) {
	t := newTally(workload, ref)
	for _, groups := range result.Selectors {
		t.addSelector(groups)
	}
	lost, silent := t.podsWithNoSeries(lostBefore)
	// The loop rounds each row to a thousandth.
	backendLostData := result.ValueAtReference*1000+1 < nearly*float64(ref.value)
	// A default says that series may go while pods stay, so no pod can prove a loss.
	if result.HasDefault {
		t.hasFewer = t.series > 0 && (t.hasFewer || t.hasLostPod)
		lost, silent = nil, nil
	}
	switch {
	case len(lost) > 0:
		found = finding{v1alpha1.PodSeriesMissing, lost}
	// A store that is down takes its past with it, so nothing shows which pods it had but that they have no series.
	case backendLostData && len(silent) < len(t.ready):
		found = finding{v1alpha1.BackendLostData, silent}
	case backendLostData:
		found = finding{reason: v1alpha1.BackendLostData}
	case t.hasFewer:
		found = finding{reason: v1alpha1.FewerSeries}
	}
	return found, t.isBehind
}

// tally sums up a census by whose series they are.
type tally struct {
	ref reference
	// ready has the workload's Ready pods by name. own has all its pods, and namedAsOwn matches its former ones too.
	ready      map[string]*podTally
	own        map[string]bool
	namedAsOwn *regexp.Regexp

	// series counts all that there are now.
	series int
	// hasLostPod is true if a Ready pod had series of some selector at the reference, and has none now.
	hasFewer, hasLostPod, isBehind bool
}

type podTally struct {
	readySince, lastSeen time.Time
	series               int
}

func newTally(workload Workload, ref reference) *tally {
	t := &tally{ref: ref, ready: map[string]*podTally{}, own: map[string]bool{}}
	t.namedAsOwn = regexp.MustCompile("^(?:" + kube.PodNamePattern(workload.Kind, workload.Name) + ")$")
	for _, pod := range workload.Pods {
		t.own[pod.Name] = true
		if pod.IsReady() {
			t.ready[pod.Name] = &podTally{readySince: pod.FirstReady}
		}
	}
	return t
}

// ownerOf returns the Ready pod that a group's series belong to, if any, and whether they are the workload's at all.
func (t *tally) ownerOf(group metric.SeriesGroup) (pod *podTally, isOwn bool) {
	for _, name := range group.Pods {
		if t.ready[name] != nil {
			return t.ready[name], true
		}
		isOwn = isOwn || t.own[name] || t.namedAsOwn.MatchString(name)
	}
	return nil, isOwn
}

// counts are a number of series at the three times of a census.
type counts struct{ atStart, atReference, now int }

func (c *counts) add(group metric.SeriesGroup) {
	c.atStart, c.atReference, c.now = c.atStart+group.AtStart, c.atReference+group.AtReference, c.now+group.Now
}

func (c *counts) before() int { return max(c.atStart, c.atReference) }

// addSelector leaves out the series of pods that the workload no longer has, or that are not Ready.
func (t *tally) addSelector(groups []metric.SeriesGroup) {
	var others counts
	var namesOwnPods bool
	byPod := map[*podTally]*counts{}
	for _, group := range groups {
		pod, isOwn := t.ownerOf(group)
		namesOwnPods = namesOwnPods || isOwn
		t.series += group.Now
		t.isBehind = t.isBehind || (group.Behind > 0 && (pod != nil || !isOwn))
		if !isOwn {
			others.add(group)
		} else if pod != nil {
			pod.add(group, t.ref.at)
			byPod[pod] = cmp.Or(byPod[pod], &counts{})
			byPod[pod].add(group)
		}
	}
	var own counts
	for pod, count := range byPod {
		// The series of an earlier run, or of an earlier pod of the same name, are not this one's to lose.
		if count.before() > 0 && pod.readySince.Before(t.ref.at) {
			own = counts{own.atStart + count.atStart, own.atReference + count.atReference, own.now + count.now}
			t.hasLostPod = t.hasLostPod || count.now == 0
		}
	}
	expected := others.before()
	// Series that name none of the workload's pods may still be one set for each, and go with them.
	if pods := min(int(t.ref.readyPods), expected); !namesOwnPods && pods > len(t.ready) {
		expected = expected * len(t.ready) / pods
	}
	t.hasFewer = t.hasFewer || own.now < own.before() || others.now < expected
}

func (p *podTally) add(group metric.SeriesGroup, reference time.Time) {
	p.series += group.Now
	if group.LastSeen.After(p.lastSeen) {
		p.lastSeen = group.LastSeen
	}
	if group.AtStart+group.AtReference > 0 && reference.After(p.lastSeen) {
		p.lastSeen = reference
	}
}

// podsWithNoSeries returns all the Ready pods that have none as silent, and those that have had some in their present run as lost.
func (t *tally) podsWithNoSeries(lostBefore []string) (lost, silent []string) {
	for _, name := range slices.Sorted(maps.Keys(t.ready)) {
		pod := t.ready[name]
		if pod.series > 0 {
			continue
		}
		silent = append(silent, name)
		if pod.lastSeen.After(pod.readySince) || slices.Contains(lostBefore, name) {
			lost = append(lost, name)
		}
	}
	return lost, silent
}
