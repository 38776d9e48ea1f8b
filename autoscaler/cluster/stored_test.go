package cluster

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOneBadObjectDoesNotFailTheList(t *testing.T) {
	var list undecodedList
	require.NoError(t, json.Unmarshal([]byte(`{"items": [
		{"metadata": {"name": "duration"}, "spec": {"syncPeriod": "soon"}},
		{"metadata": {"name": "quantity"}, "spec": {"metrics": [{"pods": {"target": {"averageValue": "1e999999999"}}}]}},
		{"metadata": {"name": "status"}, "spec": {"maxReplicas": 3}, "status": {"lastScaleTime": "yesterday", "history": {"targetUID": "web"}}},
		{"metadata": {"name": "history"}, "spec": {}, "status": {"conditions": [{"type": "ScaledToZero"}], "history": {"blindSince": "noon"}}}
	]}`), &list))
	require.Len(t, list.Items, 4)
	assert.ErrorContains(t, fromAutoscaler(&list.Items[0]).subject.SpecErr, "soon")
	assert.ErrorContains(t, fromAutoscaler(&list.Items[1]).subject.SpecErr, "1e999999999")

	badTime := fromAutoscaler(&list.Items[2])
	require.NoError(t, badTime.subject.SpecErr)
	require.NoError(t, badTime.saved.HistoryErr)
	assert.EqualValues(t, 3, badTime.subject.Spec.MaxReplicas)
	assert.EqualValues(t, "web", badTime.saved.Status.History.TargetUID, "the history is kept")

	badHistory := fromAutoscaler(&list.Items[3]).saved
	assert.ErrorContains(t, badHistory.HistoryErr, "noon")
	assert.Len(t, badHistory.Status.Conditions, 1, "whose zero it is, is kept")
}

func TestAnHPAsHistoryAnnotationIsReadOrNamedAsBad(t *testing.T) {
	saved := func(annotations map[string]string) *Saved {
		return fromManagedHPA(&autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}}).saved
	}
	assert.Equal(t, &Saved{}, saved(nil))
	assert.ErrorContains(t, saved(map[string]string{historyAnnotation: "{"}).HistoryErr, "JSON")
	read := saved(map[string]string{historyAnnotation: `{"steps":[{"from":2,"to":4,"time":"2026-01-05T12:00:00.000000Z"}]}`})
	require.NoError(t, read.HistoryErr)
	assert.EqualValues(t, 4, read.Status.History.Steps[0].To)
}

func TestOnlyAReservesUnitIsTakenForANumber(t *testing.T) {
	specErr := func(spec string) error { return decodeReserve(&undecoded{Spec: []byte(spec)}).SpecErr }
	assert.NoError(t, specErr(`{"nodeSelector": {"pool": "1234e567"}, "tolerations": [{"value": "e100"}], "unit": {"cpu": "1"}}`))
	assert.ErrorContains(t, specErr(`{"unit": {"cpu": "1e-999999999"}}`), "out of range")
}
