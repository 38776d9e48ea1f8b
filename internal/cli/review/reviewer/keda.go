package reviewer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/internal/cli/scaledobject"
	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/kube/quantity"
)

var scaledObjects = schema.GroupVersionResource{Group: scaledobject.Group, Version: "v1alpha1", Resource: "scaledobjects"}

// addScaledObject skips one that cannot be read. Its HPA is then replayed from KEDA's own series.
func (inv *inventory) addScaledObject(object *unstructured.Unstructured) {
	from := new(scaledobject.ScaledObject)
	if text, _ := object.MarshalJSON(); quantity.Vet(text) == nil && json.Unmarshal(text, from) == nil {
		inv.scaledObjects[types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}] = from
	}
}

// takeScaledObject puts what bellows convert makes of a ScaledObject in place of its HPA, if each of its queries has a history.
// The replay then also shows that the queries give the same under Bellows's confinement.
func (r *reviewer) takeScaledObject(ctx context.Context, w *workload) {
	if w.subject.keda == nil || !w.subject.keda.IsConvertible() {
		return
	}
	spec, _, err := scaledobject.Convert(w.subject.keda)
	if err != nil {
		return
	}
	policy, err := decide.Compile(spec, decide.StockPeriod)
	if err != nil {
		return
	}
	for i := range policy.Metrics {
		if m := &policy.Metrics[i]; m.Query != nil {
			if totals, _ := r.readTotals(ctx, w, m); len(totals) == 0 {
				clear(w.loads)
				return
			}
		}
	}
	converted := *w.subject
	converted.Spec, converted.isConverted = spec, true
	w.subject, w.policy = &converted, policy
}

// isServedByKEDA reports whether a metric ends with the ScaledObject, and so cannot be in an Autoscaler.
func (w *workload) isServedByKEDA(m *decide.Metric) bool {
	owner := w.subject.owner
	return owner != nil && owner.Kind == scaledobject.Kind && m.Spec.External != nil && m.Query == nil
}

// readKEDASeries reads what KEDA's operator exports of a trigger. A scrape without honor_labels renames the namespace label.
func (r *reviewer) readKEDASeries(ctx context.Context, w *workload, m *decide.Metric) (totals []history.Point, _ error) {
	values, err := r.readSeries(ctx, w, func(s history.Scaler) string {
		var parts []string
		for _, label := range []string{"exported_namespace", `exported_namespace="",namespace`} {
			own := fmt.Sprintf("%s=%q,scaledObject=%q,metric=%q", label, w.Namespace, w.subject.owner.Name, m.Name)
			parts = append(parts, "max("+history.Selector("keda_scaler_metrics_value", s.Matchers, own)+")")
		}
		return strings.Join(parts, " or ")
	})
	for _, i := range known(values) {
		totals = append(totals, history.Point{Time: w.span.at(i), Total: values[i]})
	}
	if err == nil && len(totals) == 0 {
		err = errors.New("it has no query with a history, and no keda_scaler_metrics_value; scrape KEDA's operator")
	}
	return totals, err
}
