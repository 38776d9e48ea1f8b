package reviewer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/internal/cli/broker"
	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/promql"
)

// The promise that an offered queue objective starts with.
const offeredWait, offeredShare = time.Minute, "99%"

// queueHint is what a metric says of the queue that it reads. Its labels are those of the exporter's series.
type queueHint struct {
	isKafka bool
	labels  map[string]string
}

var (
	kedaMetric   = regexp.MustCompile(`^s\d+-(kafka|rabbitmq)-(.+)$`)
	brokerSeries = regexp.MustCompile(`(kafka)_consumergroup_lag|rabbitmq_.*queue_messages`)
	queueLabels  = []string{"consumergroup", "topic", "queue", "vhost"}
	// kedaLabels has the label whose value ends the name of a trigger's metric.
	kedaLabels = map[string]string{"kafka": "topic", "rabbitmq": "queue"}
)

// queueHintOf reads a query's selector, the name that KEDA gives a trigger's metric, or an External metric's name and selector.
func queueHintOf(m *decide.Metric) (hint queueHint, isQueue bool) {
	hint.labels = map[string]string{}
	if name := kedaMetric.FindStringSubmatch(m.Name); name != nil {
		hint.isKafka = name[1] == "kafka"
		hint.labels[kedaLabels[name[1]]] = name[2]
		return hint, true
	}
	name := m.Name
	if m.Selector != nil {
		for _, label := range queueLabels {
			hint.labels[label], _ = m.Selector.RequiresExactMatch(label)
		}
	}
	if m.Query != nil {
		name = hint.readQuery(m.Query.Text)
	}
	match := brokerSeries.FindStringSubmatch(name)
	hint.isKafka = match != nil && match[1] != ""
	return hint, match != nil
}

// readQuery returns the name of the first broker's series in it.
func (h *queueHint) readQuery(text string) (name string) {
	expr, err := promql.ParseExpr(text)
	if err != nil {
		return ""
	}
	for _, selector := range promql.Selectors(expr) {
		if !brokerSeries.MatchString(selector.Name) {
			continue
		}
		for _, matcher := range selector.LabelMatchers {
			if matcher.Type.String() == "=" {
				h.labels[matcher.Name] = matcher.Value
			}
		}
		return selector.Name
	}
	return ""
}

// offerQueue returns a spec with a queue objective for a workload that scales on a broker's backlog, if Prometheus has both of its series.
func (r *reviewer) offerQueue(ctx context.Context, w *workload) *v1alpha1.AutoscalerSpec {
	if w.policy.Objective != nil {
		return nil
	}
	for i := range w.policy.Metrics {
		hint, isQueue := queueHintOf(&w.policy.Metrics[i])
		if !isQueue {
			continue
		}
		offered, err := r.findQueue(ctx, w, hint)
		if err != nil {
			w.note("A queue objective is not offered: %s.", oneLine(err))
			return nil
		}
		spec := w.subject.Spec.DeepCopy()
		spec.Objective, spec.SyncPeriod = &v1alpha1.Objective{Queue: offered}, nil
		dropMetric(spec, i, w.policy.Metrics[i].Name)
		w.Queue = offered
		w.note("A queue objective would scale it to how long messages may wait, and needs no target. -o manifests prints it.")
		return spec
	}
	return nil
}

func dropMetric(spec *v1alpha1.AutoscalerSpec, i int, name string) {
	spec.Metrics = slices.Delete(spec.Metrics, i, i+1)
	spec.Queries = slices.DeleteFunc(spec.Queries, func(q v1alpha1.Query) bool { return q.Name == name })
	if spec.Zero == nil {
		return
	}
	for j := range spec.Zero.Activation {
		if activation := &spec.Zero.Activation[j]; activation.Metric == name {
			activation.Metric = decide.BacklogMetric
		}
	}
}

func (r *reviewer) findQueue(ctx context.Context, w *workload, hint queueHint) (*v1alpha1.Queue, error) {
	names, exporter := broker.KafkaLag, broker.KafkaExporter
	if !hint.isKafka {
		names, exporter = "("+broker.RabbitMQDetailed+"|"+broker.RabbitMQPerObject+")"+broker.RabbitMQAll, broker.RabbitMQExporter
	}
	matchers := []string{fmt.Sprintf("__name__=~%q", names)}
	for _, label := range queueLabels {
		matchers = append(matchers, broker.Equals(label, hint.labels[label]))
	}
	found, err := r.rowsOf(ctx, w, "count by (__name__, job, "+strings.Join(queueLabels, ", ")+") ("+broker.Select("", matchers...)+")")
	// Of the groups that read a topic, take the one with the workload's name.
	isOwn := func(one row) bool { return one.labels["consumergroup"] == w.subject.Spec.ScaleTargetRef.Name }
	if i := slices.IndexFunc(found, isOwn); i >= 0 && hint.labels["topic"] != "" {
		found = found[i : i+1]
	}
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("that needs the series of %s", exporter)
	case len(found) > 1:
		return nil, fmt.Errorf("its metric could be of %d queues", len(found))
	}
	offered := queueOf(found[0], hint.isKafka)
	if counters, err := r.rowsOf(ctx, w, offered.Arrivals); len(counters) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s has no series", offered.Arrivals))
	}
	return offered, nil
}

func queueOf(found row, isKafka bool) *v1alpha1.Queue {
	has := func(label string) string { return broker.Equals(label, found.labels[label]) }
	q := &v1alpha1.Queue{Under: metav1.Duration{Duration: offeredWait}, Share: offeredShare}
	if isKafka {
		q.Backlog = broker.KafkaBacklog(broker.Select(broker.KafkaLag, has("job"), has("consumergroup"), has("topic")))
		q.Arrivals, q.Partitions = "sum("+broker.Select(broker.KafkaOffset, has("job"), has("topic"))+")", int32(found.value)
		return q
	}
	backlog := found.labels["__name__"]
	published := strings.TrimSuffix(backlog, broker.RabbitMQAll) + broker.RabbitMQPublished
	q.Backlog = "sum(" + broker.Select(backlog, has("job"), has("queue"), has("vhost")) + ")"
	q.Arrivals = "sum(" + broker.Select(published, has("job"), has("queue"), has("vhost")) + ")"
	return q
}

type row struct {
	labels map[string]string
	value  float64
}

// rowsOf runs a query at the present time.
func (r *reviewer) rowsOf(ctx context.Context, w *workload, text string) (rows []row, err error) {
	query := history.Query{Namespace: w.Namespace, Text: text, Span: history.At(r.options.Now.Truncate(time.Second))}
	err = r.options.History.UsageBackend().QueryAll(ctx, query, func(labels map[string]string, _ time.Time, value float64) {
		rows = append(rows, row{maps.Clone(labels), value})
	})
	return rows, err
}
