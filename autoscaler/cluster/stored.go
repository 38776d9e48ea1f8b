package cluster

import (
	"encoding/json"
	"fmt"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/kube/quantity"
)

// fromAutoscaler always succeeds, so that one bad duration or quantity cannot fail the list of all.
func fromAutoscaler(u *undecoded) *scaler {
	var spec v1alpha1.AutoscalerSpec
	specErr := quantity.Vet(u.Spec)
	if specErr == nil {
		specErr = json.Unmarshal(u.Spec, &spec)
	}
	saved := &Saved{}
	if u.Status != nil {
		saved.Status, saved.HistoryErr = decodeStatus(u.Status)
	}
	subject := newSubject(v1alpha1.Kind, &u.ObjectMeta, spec)
	subject.AsRival = rivalStatusOf(saved.Status.Conditions)
	if specErr != nil {
		subject.SpecErr = fmt.Errorf("spec: %w", specErr)
	}
	neighbour := ScalerNeighbour(v1alpha1.Kind, u.Name, &spec)
	neighbour.labels = u.Labels
	return &scaler{neighbour, orderOf(u.Namespace, &saved.Status), subject, saved}
}

// decodeStatus reads the parts that later passes depend on apart from the rest, so that a bad
// value elsewhere cannot lose the rate budgets or leave a workload at zero.
func decodeStatus(data []byte) (status v1alpha1.AutoscalerStatus, historyErr error) {
	if quantity.Vet(data) == nil && json.Unmarshal(data, &status) == nil {
		return status, nil
	}
	var parts struct{ Conditions, History json.RawMessage }
	if err := json.Unmarshal(data, &parts); err != nil {
		return v1alpha1.AutoscalerStatus{}, err
	}
	status = v1alpha1.AutoscalerStatus{}
	if json.Unmarshal(parts.Conditions, &status.Conditions) != nil {
		status.Conditions = nil
	}
	status.History, historyErr = decodeHistory(parts.History)
	return status, historyErr
}

func decodeHistory(data []byte) (history *v1alpha1.History, _ error) {
	if len(data) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(data, &history); err != nil {
		return nil, err
	}
	return history, nil
}
