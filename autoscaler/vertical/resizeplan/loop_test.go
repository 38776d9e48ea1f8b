package resizeplan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/size"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/usage"
)

const (
	mi, gi = podsize.Mebibyte, 1024 * podsize.Mebibyte
	day    = 24 * time.Hour
	// seenAfter is a scrape interval of a minute, the wait for the next recent reading, and that for the next pass.
	seenAfter = 90 * time.Second
)

var (
	epoch   = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	errDown = errors.New("the backend is down")
)

// loop is a workload whose pods answer back: they are throttled at their CPU limit and killed at their memory limit, and
// the backend shows only what they were let use. It moves a step of history at a time.
type loop struct {
	now     time.Time
	policy  *podsize.Policy
	version version
	// wants is what a pod would use now if nothing limited it.
	wants func(*loopPod) size.Size
	// quietPass is the time between passes while no pod is throttled, killed, created or resized.
	quietPass                        time.Duration
	hasWebhook, hasImageLabel, blind bool
	// keepsOldLimit is a node that does not raise the cgroup of a pod that crash-loops.
	keepsOldLimit bool
	// quota, if set, is the most memory that all pods may request.
	quota  int64
	events event.List
	// onResize, if set, sees each resize before it is applied.
	onResize func(*loopPod, podsize.Container)

	pods     []*loopPod
	made     int
	used     usage.Container
	recent   usage.Readings
	status   v1alpha1.ResizerStatus
	plan     Plan
	resized  map[types.UID]time.Time
	lastPass time.Time
	wrote    time.Time
	isBusy   bool
	evicted  int
}

// version is a template.
type version struct {
	image string
	podsize.Container
}

type loopPod struct {
	*podmodel.Pod
	version version
	// slot is the pod's ordinal or node, which its replacement takes over.
	slot    int
	started time.Time
	// cgroup is the memory limit that the kernel enforces.
	cgroup int64
	wanted size.Size
	kills  int
	// isThrottled and isKilled are about the present step.
	isThrottled, isKilled bool
}

func (p *loopPod) has() podsize.Container { return p.Actual[0] }

func sized(cpu, memory, cpuLimit, memoryLimit int64) podsize.Container {
	return podsize.Container{Name: "app", Requests: podsize.Amounts{cpu, memory}, Limits: podsize.Amounts{cpuLimit, memoryLimit}}
}

func steadily(cores float64, bytes int64) func(*loopPod) size.Size {
	return func(*loopPod) size.Size { return size.Size{CPU: cores, Memory: float64(bytes)} }
}

// newLoop has no Resizer until apply is called.
func newLoop(pods int, template podsize.Container, wants func(*loopPod) size.Size) *loop {
	l := &loop{
		now: epoch, version: version{"app:1", template}, wants: wants, resized: map[types.UID]time.Time{}, recent: usage.Readings{},
		used: usage.Container{Pods: map[string]size.Peaks{}, Images: map[string]usage.Span{}},
	}
	for slot := range pods {
		l.pods = append(l.pods, l.newPod(slot))
	}
	return l
}

// apply takes the inside of a YAML flow mapping.
func (l *loop) apply(t *testing.T, text string) *loop {
	var spec v1alpha1.ResizerSpec
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+text+"}"), &spec))
	var err error
	l.policy, err = podsize.Compile(&spec)
	require.NoError(t, err)
	return l
}

func (l *loop) newPod(slot int) *loopPod {
	l.made++
	name, spec := fmt.Sprint("app-", l.made), podsize.Size{l.version.Container}
	pod := &podmodel.Pod{
		Name: name, UID: types.UID(name), Node: fmt.Sprint("node-", slot), Owner: podmodel.Owner{UID: types.UID(fmt.Sprint(l.version))},
		Phase: corev1.PodRunning, Created: l.now, Ready: corev1.ConditionTrue, ReadyChanged: l.now,
		Spec: spec, Containers: []podmodel.ContainerState{{Image: l.version.image}},
	}
	if l.hasWebhook && l.policy != nil {
		if fitted, _ := podsize.Fit(spec, spec, GoalsOfNewPod(l.policy, &l.status, pod, spec, l.now), podsize.Room{}); fitted[0] != spec[0] {
			pod.Spec, pod.Original = fitted, spec
		}
	}
	pod.Actual, l.isBusy = pod.Spec, true
	return &loopPod{Pod: pod, version: l.version, slot: slot, started: l.now, cgroup: pod.Spec[0].Limits[podsize.Memory]}
}

func (l *loop) replace(slot int) {
	delete(l.used.Pods, l.pods[slot].Name)
	l.pods[slot] = l.newPod(slot)
}

// rollOut replaces a pod at each step.
func (l *loop) rollOut(next version) {
	l.version = next
	for slot := range l.pods {
		l.replace(slot)
		l.step()
	}
}

func (l *loop) run(span time.Duration) *loop {
	for range span / size.Step {
		l.step()
	}
	return l
}

func (l *loop) step() {
	start := l.now
	for _, pod := range l.pods {
		l.load(pod)
	}
	if l.policy != nil && (l.isBusy || start.Sub(l.lastPass) >= l.quietPass) {
		l.now, l.lastPass = start.Add(seenAfter), start
		l.pass()
	}
	l.now = start.Add(size.Step)
	l.record()
}

// load lets a pod use what it wants, as far as its limits allow.
func (l *loop) load(pod *loopPod) {
	pod.wanted = l.wants(pod)
	limit, wasThrottled, wasKilled := float64(pod.has().Limits[podsize.CPU])/1000, pod.isThrottled, pod.isKilled
	pod.isThrottled, pod.isKilled = limit > 0 && pod.wanted.CPU > limit, pod.cgroup > 0 && pod.wanted.Memory > float64(pod.cgroup)
	reading := usage.Reading{Size: pod.wanted}
	if pod.isThrottled {
		reading.CPU, reading.Throttled = limit, 1-limit/pod.wanted.CPU
	}
	switch state := &pod.Containers[0]; {
	case pod.isKilled:
		// The spike is never sampled.
		reading.Memory = float64(pod.cgroup) / 2
		state.KilledAt, state.KilledWith, state.Looping = l.now, pod.has().Limits[podsize.Memory], l.now.Sub(pod.started) <= size.Step
		state.KilledRunBegan = l.now
		pod.started, pod.Ready = l.now, corev1.ConditionFalse
		pod.kills++
	case wasKilled:
		pod.Ready, pod.ReadyChanged = corev1.ConditionTrue, l.now
	}
	l.recent[usage.PodContainer{Pod: pod.Name, Container: "app"}] = reading
	isLowered := pod.has().Limits[podsize.CPU] < pod.version.Limits[podsize.CPU]
	l.isBusy = l.isBusy || pod.isKilled || (pod.isThrottled && (isLowered || !wasThrottled))
}

// record adds the step that has ended to the backend.
func (l *loop) record() {
	none := float32(math.NaN())
	busiest, hourEnd := size.Size{CPU: math.NaN(), Memory: math.NaN()}, l.now.Add(time.Hour-1).Truncate(time.Hour)
	for i, pod := range l.pods {
		used, peaks := l.recent[usage.PodContainer{Pod: pod.Name, Container: "app"}].Size, l.used.Pods[pod.Name]
		if !peaks.End.Equal(hourEnd) {
			peaks = size.Peaks{End: hourEnd, CPU: append(peaks.CPU, none), Memory: append(peaks.Memory, none)}
			l.used.Pods[pod.Name] = peaks
		}
		if l.blind {
			continue
		}
		if i == 0 {
			busiest = used
		}
		busiest = size.Size{CPU: max(busiest.CPU, used.CPU), Memory: max(busiest.Memory, used.Memory)}
		raiseLast(peaks.CPU, used.CPU)
		raiseLast(peaks.Memory, used.Memory)
		if l.hasImageLabel {
			l.used.Images[pod.version.image] = usage.Span{First: cmp.Or(l.used.Images[pod.version.image].First, l.now), Last: l.now}
		}
	}
	l.used.End, l.used.CPU, l.used.Memory = l.now, append(l.used.CPU, float32(busiest.CPU)), append(l.used.Memory, float32(busiest.Memory))
}

func raiseLast(hours []float32, value float64) {
	if last := &hours[len(hours)-1]; !(*last > float32(value)) {
		*last = float32(value)
	}
}

func memoryQuota(hard, used int64) podsize.Quota {
	of := func(bytes int64) corev1.ResourceList { return podsize.Amounts{0, bytes}.Over(nil, podsize.Amounts{}) }
	return podsize.QuotaOf(&corev1.ResourceQuota{Status: corev1.ResourceQuotaStatus{Hard: of(hard), Used: of(used)}})
}

func (l *loop) pass() {
	workload, requested := &cluster.Workload{Events: l.events}, int64(0)
	for _, pod := range l.pods {
		workload.Pods = append(workload.Pods, pod.Pod)
		requested += pod.has().Requests[podsize.Memory]
	}
	if l.quota > 0 {
		workload.Quotas = []podsize.Quota{memoryQuota(l.quota, requested)}
	}
	used := l.used
	used.History = used.From(l.used.End.Add(-size.Window))
	seen := Usage{Workload: usage.Workload{Containers: usage.Containers{"app": used}}, Recent: l.recent}
	if l.blind {
		seen = Usage{Workload: usage.Workload{Err: errDown}, IsBlind: true}
	}
	l.plan = Make(Input{
		Now: l.now, Policy: l.policy, Last: &l.status, Workload: workload, Usage: seen, HasWebhook: l.hasWebhook, LastWrite: l.wrote, Resized: l.resized,
	})
	l.status.History, l.status.Recommendations, l.isBusy = l.plan.History, l.plan.Recommendations, int(l.plan.Changing) > len(l.plan.Resizes)
	find := func(pod *podmodel.Pod) *loopPod {
		return l.pods[slices.IndexFunc(l.pods, func(p *loopPod) bool { return p.Pod == pod })]
	}
	for _, resize := range l.plan.Resizes {
		pod := find(resize.Pod)
		if l.onResize != nil {
			l.onResize(pod, resize.To[0])
		}
		pod.Spec, pod.Actual, pod.Resized, l.resized[pod.UID], l.wrote = resize.To, resize.To, true, l.now, l.now
		if !l.keepsOldLimit || !pod.isKilled || !pod.Containers[0].Looping {
			pod.cgroup = pod.has().Limits[podsize.Memory]
		}
	}
	if l.plan.Evict != nil && len(l.plan.Resizes) == 0 {
		l.evicted, l.wrote = l.evicted+1, l.now
		slot := find(l.plan.Evict).slot
		l.replace(slot)
		l.recent[usage.PodContainer{Pod: l.pods[slot].Name, Container: "app"}] = l.recent[usage.PodContainer{Pod: l.plan.Evict.Name, Container: "app"}]
	}
}

// sizes has each pod as "cpu/limit memory/limit".
func (l *loop) sizes() (sizes []string) {
	for _, pod := range l.pods {
		sizes = append(sizes, describeSize(pod.has()))
	}
	return sizes
}

func describeSize(c podsize.Container) string {
	of := func(r podsize.Resource) string {
		return fmt.Sprint(r.Quantity(c.Requests[r]), "/", r.Quantity(c.Limits[r]))
	}
	return of(podsize.CPU) + " " + of(podsize.Memory)
}
