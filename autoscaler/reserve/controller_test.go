package reserve

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/record"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/fleet"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
	"github.com/bellows-k8s/bellows/internal/history"
)

// world is one reserve on one node of 64 cores, whose 20 pods of a core each have never changed.
type world struct {
	t                    *testing.T
	stored               *cluster.Reserve
	scheduling           cluster.Scheduling
	watchErr, historyErr error
	client               *fake.FakeDynamicClient
	controller           *Controller
}

func (w *world) Reserves() []*cluster.Reserve { return []*cluster.Reserve{w.stored} }
func (w *world) Scheduling(context.Context) (cluster.Scheduling, error) {
	return w.scheduling, w.watchErr
}
func (*world) FleetEvents(context.Context, string, labels.Set) event.List { return nil }
func (*world) OwnMatchers(context.Context, string) ([]string, error)      { return nil, nil }

func (*world) Restraint(context.Context, string, labels.Set, *v1alpha1.AppliedPolicy) fleet.Restraint {
	return fleet.Restraint{}
}

func (*world) PutReserveStatus(context.Context, *cluster.Reserve, string, *v1alpha1.NodeReserveStatus) (string, error) {
	return "", nil
}

func (w *world) UsageBackend() history.Backend {
	err := w.historyErr
	return history.Backend{Query: func(_ context.Context, q history.Query, visit history.Visit) error {
		for at := q.Start; err == nil && !at.After(q.End) && time.Since(q.End) < day; at = at.Add(q.Step) {
			visit(nil, at, 20)
		}
		return err
	}}
}

// apply stands in for the API server, whose fake cannot create by a patch.
func (w *world) apply(action clienttesting.Action) (bool, runtime.Object, error) {
	patch, object := action.(clienttesting.PatchAction), &unstructured.Unstructured{}
	if patch.GetPatchType() != types.ApplyPatchType {
		return false, nil, nil
	}
	require.NoError(w.t, object.UnmarshalJSON(patch.GetPatch()))
	object.SetUID("holder")
	object.SetNamespace("bellows")
	object.SetCreationTimestamp(metav1.Now())
	_ = w.client.Tracker().Delete(action.GetResource(), "bellows", object.GetName())
	return true, object, w.client.Tracker().Create(action.GetResource(), object, "bellows")
}

func withWorld(t *testing.T, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, stored: &cluster.Reserve{}, client: fake.NewSimpleDynamicClient(runtime.NewScheme())}
		w.client.PrependReactor("patch", "*", w.apply)
		w.stored.ObjectMeta = metav1.ObjectMeta{Name: "a", UID: "a", Generation: 1}
		w.stored.Spec = v1alpha1.NodeReserveSpec{Unit: v1alpha1.Amounts{CPU: new(resource.MustParse("1"))}, MaxUnits: 30}
		w.scheduling.Nodes = []*podsize.Node{{Name: "one", Allocatable: podsize.Amounts{64_000}}}
		w.addPods(20, "one")
		w.run(time.Minute)
		test(t, w)
	})
}

func (w *world) addPods(count int, node string) (added []*podmodel.Pod) {
	for range count {
		pod := &podmodel.Pod{Node: node, Created: time.Now().Add(-time.Hour), Placement: podmodel.Placement{Requests: podsize.Amounts{1000}}}
		if node == "" {
			pod.Placement.Wanted = &corev1.Pod{}
		}
		added = append(added, pod)
	}
	w.scheduling.Pods = append(w.scheduling.Pods, added...)
	return added
}

// run makes passes for a while, and returns the state and the units that are held.
func (w *world) run(during time.Duration) string {
	if w.controller == nil {
		writer := publish.NewWriter(&record.FakeRecorder{}, 1, nil)
		go writer.Run(w.t.Context())
		w.controller = New(w, w.client, writer, Options{Source: w, Namespace: "bellows"})
	}
	for range during / period {
		w.controller.passAll(w.t.Context())
		time.Sleep(period)
		synctest.Wait()
	}
	w.stored.Status = *w.controller.reserves["a"].status
	return fmt.Sprint(w.stored.Status.State, " ", *w.stored.Status.Units)
}

func (w *world) order(replicas int32, in time.Duration) {
	w.scheduling.Orders = []cluster.Order{{At: time.Now().Add(in), Replicas: replicas, Pods: w.scheduling.Pods[:5]}}
}

func TestAnEventsRoomIsReadyBeforeItsPodsAndTheirRiseIsNotLearned(t *testing.T) {
	withWorld(t, func(t *testing.T, w *world) {
		w.run(15 * time.Minute)
		w.order(15, 30*time.Minute)
		assert.Equal(t, "Active 0", w.run(20*time.Minute))
		assert.Equal(t, "Active 10", w.run(6*time.Minute))
		w.run(4 * time.Minute)
		w.scheduling.Orders = nil
		w.addPods(10, "one")
		assert.Equal(t, "Active 0", w.run(4*time.Hour))
	})
}

func TestMissingDataHoldsAllButTheMaximum(t *testing.T) {
	withWorld(t, func(t *testing.T, w *world) {
		w.order(30, time.Minute)
		assert.Equal(t, "Active 25", w.run(period))
		w.scheduling.Orders, w.watchErr, w.stored.Spec.MaxUnits = nil, errors.New("stale"), 20
		assert.Equal(t, "CannotWatch 20", w.run(time.Hour))

		w.controller, w.watchErr, w.historyErr = nil, nil, errors.New("down")
		assert.Equal(t, "Holding 20", w.run(3*time.Hour))
		assert.Contains(t, w.stored.Status.Note, "down")
		w.historyErr = nil
		assert.Equal(t, "Active 0", w.run(2*time.Hour))
	})
}

func TestOnlyPodsThatAReserveCouldHelpCount(t *testing.T) {
	withWorld(t, func(t *testing.T, w *world) {
		pods := w.addPods(5, "")
		pods[0].Placement.Wanted.Spec.NodeSelector = map[string]string{"pool": "other"}
		pods[1].Placement.Requests = podsize.Amounts{100_000}
		pods[2].Placement.IsPreemptible = true
		pods[3].Owner.Kind = "DaemonSet"
		for _, pod := range append(pods, w.addPods(3, "one")...) {
			pod.Created = time.Now()
		}
		w.run(time.Minute)
		assert.Equal(t, "25%", w.stored.Status.Waited)
		assert.EqualValues(t, 24, *(*w.controller.samples.Load())[0].requested)
		assert.EqualValues(t, 64-23, *w.stored.Status.Room)
	})
}

func TestRoomThatDoesNotComeIsAFaultAndCostsNothing(t *testing.T) {
	withWorld(t, func(t *testing.T, w *world) {
		w.scheduling.Nodes[0].Allocatable = podsize.Amounts{20_000}
		w.stored.Spec.MaxUnits = 5
		for range 4 {
			w.order(30, time.Minute)
			w.run(5 * time.Minute)
		}
		assert.Equal(t, "NoRoom 5", w.run(period))
		assert.Equal(t, "0.0", w.stored.Status.NodeHours)
	})
}

func TestABufferTakesThePlaceOfPlaceholdersAndMustBeActedOn(t *testing.T) {
	withWorld(t, func(t *testing.T, w *world) {
		w.stored.Spec.Via, w.stored.Spec.MaxUnits, w.stored.Generation = v1alpha1.ViaCapacityBuffer, 5, 2
		w.order(30, 5*time.Minute)
		assert.Equal(t, "AtMaximum 5", w.run(time.Minute))
		_, err := w.client.Tracker().Get(holderKinds[v1alpha1.ViaPlaceholders], "bellows", "reserve-a")
		assert.ErrorContains(t, err, "not found")
		assert.Equal(t, "Ignored 5", w.run(2*time.Minute))
	})
}

func TestAnotherOwnersDeploymentIsLeftAlone(t *testing.T) {
	withWorld(t, func(t *testing.T, w *world) {
		w.controller, w.stored.UID = New(w, w.client, w.controller.writer, w.controller.options), "b"
		w.client.ClearActions()
		w.controller.passAll(t.Context())
		assert.Equal(t, v1alpha1.StateCannotHold, w.controller.reserves["b"].status.State)
		for _, action := range w.client.Actions() {
			assert.Equal(t, "get", action.GetVerb())
		}
	})
}
