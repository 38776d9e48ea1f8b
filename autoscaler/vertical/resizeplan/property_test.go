package resizeplan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/size"
)

// A request is at most so many times the most that a pod of its template has wanted, or else the template's own.
// The slack is what rounding to whole cores, and the least raise after a kill, can add.
var (
	mostTimesNeed = [...]float64{podsize.CPU: 3, podsize.Memory: 2}
	roundingSlack = podsize.Amounts{10, 64 * mi}
)

// fortnight is a loop under random load, and the promises that must hold in it.
type fortnight struct {
	*loop
	random *rand.Rand
	fail   func(format string, args ...any)

	usual size.Size
	// shares has each slot's part of the usual load, and spell multiplies it for all until spellEnds.
	shares    []float64
	spell     size.Size
	spellEnds time.Time
	wave      float64
	// leaks has the bytes that an image's first pod loses in an hour.
	leaks map[string]float64

	peaks map[version]podsize.Amounts
	tally tally
}

// tally shows that the fortnights were not all quiet.
type tally struct {
	Kills, ThrottledSteps, Rollouts, Leaks, KilledAfterRaise, Evictions, Resizes int
	// These are under a limit that the spec let Bellows lower, at a load that the template would have carried.
	AvoidableKills, AvoidableThrottles int
}

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

func newFortnight(t *testing.T, seed uint64) *fortnight {
	random := rand.New(rand.NewPCG(seed, 24))
	cpu, memory := pick[int64](random, 100, 500, 2000, 6000), pick[int64](random, 128, 512, 4096, 16384)*mi
	template := pick(random,
		sized(cpu, memory, cpu, memory), sized(cpu, memory, 0, memory), sized(cpu/2, memory/2, cpu, memory), sized(cpu/10, memory/8, cpu, memory),
	)
	f := &fortnight{
		random: random, spell: size.Size{CPU: 1, Memory: 1}, wave: random.Float64(), leaks: map[string]float64{}, peaks: map[version]podsize.Amounts{},
		usual: size.Size{CPU: float64(cpu) / 1000 * pick(random, 0.01, 0.1, 0.4, 0.9), Memory: float64(memory) * pick(random, 0.05, 0.3, 0.7, 1.1)},
	}
	f.fail = func(format string, args ...any) {
		t.Errorf("seed %d, after %s: %s", seed, f.now.Sub(epoch), fmt.Sprintf(format, args...))
		runtime.Goexit()
	}
	for range 1 + random.IntN(3) {
		f.shares = append(f.shares, pick(random, 1, 1, 1, 0.1))
	}
	mode := pick(random, "InPlace", "InPlaceOrRecreate")
	limits := pick(random, "RaiseOnly", "RaiseOnly", "RaiseOnly", "RaiseOnly", "Fixed", "Proportional", "Proportional, allowLowerMemoryLimit: true")
	f.loop = newLoop(len(f.shares), template, f.wantedBy).apply(t, fmt.Sprintf("mode: %s, containers: [{name: app, limits: %s}]", mode, limits))
	f.hasWebhook, f.hasImageLabel, f.keepsOldLimit = mode != "InPlace" || random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(2) == 0
	f.onResize = f.checkResize
	// A pass costs far more than a step, so all but one fortnight in a hundred skip most of the passes in which nothing has happened.
	if seed%100 != 0 {
		f.quietPass = 3 * time.Hour
	}
	return f
}

func (f *fortnight) wantedBy(pod *loopPod) size.Size {
	wave := 1 + f.wave*math.Sin(2*math.Pi*f.now.Sub(epoch).Hours()/24)/2
	wanted := size.Size{
		CPU:    f.usual.CPU * f.shares[pod.slot] * f.spell.CPU * wave * (0.95 + f.random.Float64()/10),
		Memory: f.usual.Memory * f.shares[pod.slot] * f.spell.Memory,
	}
	if pod.slot == 0 {
		wanted.Memory += f.leaks[pod.version.image] * f.now.Sub(pod.started).Hours()
	}
	return wanted
}

// happen brings, about once a day, one of the things that happen to a workload.
func (f *fortnight) happen() {
	if !f.spellEnds.IsZero() && f.now.After(f.spellEnds) {
		f.spell, f.spellEnds, f.blind = size.Size{CPU: 1, Memory: 1}, time.Time{}, false
	}
	if f.random.IntN(int(day/size.Step)) > 0 {
		return
	}
	lasts := func(most time.Duration) {
		f.spellEnds, f.isBusy = f.now.Add(time.Duration(f.random.Int64N(int64(most)))), true
	}
	next := f.version
	switch f.random.IntN(9) {
	case 0:
		f.spell = size.Size{CPU: 0.01, Memory: 0.3}
		lasts(4 * day)
	case 1, 2:
		// The load jumps to about what the template was written for, or to well beyond it.
		factor := pick(f.random, 0.6, 0.95, 1.5)
		most := larger(next.Requests, next.Limits)
		f.spell = size.Size{CPU: factor * sizeOf(most).CPU / f.usual.CPU, Memory: pick(f.random, 1, factor*sizeOf(most).Memory/f.usual.Memory)}
		lasts(3 * time.Hour)
	case 3:
		f.blind = true
		lasts(3 * time.Hour)
	case 4:
		f.random.Shuffle(len(f.shares), func(i, j int) { f.shares[i], f.shares[j] = f.shares[j], f.shares[i] })
	case 5:
		f.replace(f.random.IntN(len(f.pods)))
	case 6:
		next.image = fmt.Sprint("app:", f.made+1)
		if f.random.IntN(2) == 0 {
			f.leaks[next.image] = float64(next.Limits[podsize.Memory]) / pick(f.random, 3.0, 12, 48)
		}
	case 7:
		next.Requests[podsize.Memory] *= 2
		next.Limits[podsize.Memory] *= 2
		f.usual.Memory *= pick(f.random, 1.0, 2)
	}
	if next != f.version {
		f.version = next
		f.tally.Rollouts++
	}
}

func (f *fortnight) run() tally {
	for f.now.Sub(epoch) < size.Window {
		f.happen()
		// A rollout replaces a pod at each step, and someone deletes a pod that has looped for an hour.
		if i := slices.IndexFunc(f.pods, func(pod *loopPod) bool { return pod.version != f.version || (pod.isKilled && pod.kills%12 == 0) }); i >= 0 {
			f.replace(i)
		}
		pods := slices.Clone(f.pods)
		f.step()
		for _, pod := range pods {
			f.peaks[pod.version] = larger(f.peaks[pod.version], pod.wantedAmounts())
		}
		for _, pod := range pods {
			f.check(pod)
		}
	}
	f.tally.Evictions = f.evicted
	return f.tally
}

func (f *fortnight) mayLowerLimits() bool {
	return f.policy.For("app").Limits == v1alpha1.LimitsProportional
}

func (f *fortnight) checkResize(pod *loopPod, to podsize.Container) {
	f.tally.Resizes++
	if to.Limits[podsize.Memory] < pod.has().Limits[podsize.Memory] && !f.policy.For("app").AllowLowerMemoryLimit {
		f.fail("the memory limit of a running container falls: %s to %s", describeSize(pod.has()), describeSize(to))
	}
	if (podsize.Size{to}).IsGuaranteed() != pod.Spec.IsGuaranteed() {
		f.fail("the QoS class changes: %s to %s", describeSize(pod.has()), describeSize(to))
	}
}

func (p *loopPod) wantedAmounts() podsize.Amounts {
	return podsize.Amounts{int64(math.Ceil(1000 * p.wanted.CPU)), int64(math.Ceil(p.wanted.Memory))}
}

// check runs after the step's pass, which comes seenAfter its start.
func (f *fortnight) check(pod *loopPod) {
	has, template := pod.has(), pod.version.Container
	wanted, peak := pod.wantedAmounts(), f.peaks[pod.version]
	f.count(pod)
	for r, isShort := range [...]bool{podsize.CPU: pod.isThrottled, podsize.Memory: pod.isKilled} {
		isAvoidable := isShort && wanted[r] <= template.Limits[r]
		most := max(template.Requests[r], int64(mostTimesNeed[r]*float64(peak[r]))+roundingSlack[r])
		if podsize.Resource(r) == podsize.CPU && pod.Spec.IsGuaranteed() {
			most = podsize.WholeCores(most)
		}
		switch what := podsize.Resource(r); {
		case !f.mayLowerLimits() && (isAvoidable || has.Limits[r] < template.Limits[r]):
			f.fail("by default a pod has less %s than its template: %s for %s", what, describeSize(has), describeSize(template))
		case isShort && has.Limits[r] < template.Limits[r]:
			f.fail("a pod that is short of %s is not back at its template's limit: %s for %s", what, describeSize(has), describeSize(template))
		case has.Limits[r] < template.Limits[r]/reach, template.Limits[r] > 0 && has.Limits[r] > template.Limits[r]*reach:
			f.fail("a %s limit is out of its template's reach: %s for %s", what, describeSize(has), describeSize(template))
		case has.Requests[r] > most:
			f.fail("a %s request is too large for a need of %s: %s for %s", what, what.Quantity(peak[r]), describeSize(has), describeSize(template))
		case isAvoidable && what == podsize.CPU:
			f.tally.AvoidableThrottles++
		// Only a node that keeps the old limit kills such a pod again, and that is reported.
		case isAvoidable && pod.kills > 1 && pod.cgroup == has.Limits[r]:
			f.fail("a pod is killed again at a load that its template would have carried: %s for %s", describeSize(has), describeSize(template))
		case isAvoidable && pod.kills > 1 && !f.plan.Exhausted.IsSet():
			f.fail("a pod that cannot be raised is not reported")
		case isAvoidable:
			f.tally.AvoidableKills++
		}
	}
}

func (f *fortnight) count(pod *loopPod) {
	one := func(holds bool) int {
		if holds {
			return 1
		}
		return 0
	}
	f.tally.Kills += one(pod.isKilled)
	f.tally.ThrottledSteps += one(pod.isThrottled)
	f.tally.Leaks = max(f.tally.Leaks, one(f.plan.Exhausted.Reason == SuspectedLeak))
	f.tally.KilledAfterRaise = max(f.tally.KilledAfterRaise, one(f.plan.Exhausted.Reason == KilledAfterRaise))
}

// By default, no container has a lower limit than its template's, so none is killed or throttled at a load that the template would have carried.
// Under limits: Proportional, one that is gets its template's limit back within two minutes, and no limit is below a quarter of that.
func TestNoFortnightIsMuchWorseThanTheTemplate(t *testing.T) {
	seeds := uint64(500)
	if testing.Short() {
		seeds = 100
	}
	tallies, slots := make([]tally, seeds), make(chan struct{}, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	for seed := uint64(0); seed < seeds && !t.Failed(); seed++ {
		f := newFortnight(t, seed)
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			tallies[seed] = f.run()
		})
	}
	running.Wait()
	var sum tally
	for _, one := range tallies {
		sum = tally{
			sum.Kills + one.Kills, sum.ThrottledSteps + one.ThrottledSteps, sum.Rollouts + one.Rollouts, sum.Leaks + one.Leaks,
			sum.KilledAfterRaise + one.KilledAfterRaise, sum.Evictions + one.Evictions, sum.Resizes + one.Resizes,
			sum.AvoidableKills + one.AvoidableKills, sum.AvoidableThrottles + one.AvoidableThrottles,
		}
	}
	t.Logf("%d fortnights: %+v", seeds, sum)
	assert.Positive(t, min(sum.Kills, sum.ThrottledSteps, sum.Rollouts, sum.Leaks, sum.KilledAfterRaise, sum.Evictions, sum.AvoidableThrottles))
}
