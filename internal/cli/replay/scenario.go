package replay

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/latency"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/queue"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// assumedLoad is how full a pod is taken to be at its target, where nothing gives its capacity.
const assumedLoad = 0.7

// Model describes the workload and how the loop sees it.
type Model struct {
	// Startup is the time from a scale-up until the new pods serve.
	Startup time.Duration
	// ScrapeInterval is the time between readings of the metric.
	ScrapeInterval time.Duration
	// RateWindow is the time that a reading averages over, rounded to whole scrapes; zero for a gauge.
	RateWindow time.Duration
	// Capacity is the demand that one pod really serves, which the loop is not told. If zero, it is the
	// objective's, Pod's limit, or else the larger of the request and the target divided by 0.7.
	Capacity        float64
	CapacityChanges []CapacityChange
	// Under a latency objective, Capacity is the load at which its share of requests miss. IdleMissShare miss at any load, and all at FullAt.
	IdleMissShare, FullAt float64
	curve                 latency.Curve
	// Under a queue objective, Capacity is the messages a second that one consumer gets through. A change of their number stops them all for Rebalance.
	Rebalance time.Duration
	queue     queue.Settings
	// Shows is chosen from the spec if it is empty.
	Shows      Shows
	ScrapeGaps []ScrapeGap
	// Request is one pod's request of a resource. If zero, it is Pod's or else 1 core or 1 GiB.
	Request float64
	// Pod is the workload's pod template, or nil.
	Pod *corev1.PodSpec
	// Metric is the name, or position from 1, of the metric that the trace is of. If empty, it is
	// the first that can be modelled.
	Metric string
	// Others are replayed beside that metric. Any further ones are left out.
	Others []OtherMetric
	// rehearsed is the event whose load the trace has been given, if any.
	rehearsed event.Event
	// NotBacklog says that the metric is demand, whatever its name suggests.
	NotBacklog bool
	// ScoreFrom leaves the start of a trace out of a run's figures, as for an objective to learn from.
	ScoreFrom time.Duration
}

// Scenario is an autoscaler and a model of its workload, ready for a trace.
type Scenario struct {
	autoscaler *v1alpha1.Autoscaler
	policy     *decide.Policy
	model      Model
	metric     decide.Metric
	// index is the metric's place in the spec.
	index int
	notes []string
	// capacitySource says where model.Capacity is from.
	capacitySource CapacitySource
}

// NewScenario checks an autoscaler and fills in the model. It refuses a metric that does not
// divide among pods. Of several metrics it replays one, since a trace is of one.
func NewScenario(a *v1alpha1.Autoscaler, model Model) (*Scenario, error) {
	switch {
	case model.Startup < 0 || model.Startup > 24*time.Hour:
		return nil, errors.New("the start-up delay must be from 0s to 24h")
	case model.ScoreFrom < 0:
		return nil, errors.New("the time to score from must not be negative")
	case model.ScrapeInterval < time.Second || model.ScrapeInterval > time.Hour:
		return nil, errors.New("the scrape interval must be from 1s to 1h")
	case model.RateWindow < 0 || model.RateWindow > min(time.Hour, maxScrapesInWindow*model.ScrapeInterval):
		return nil, fmt.Errorf("the rate window must be from 0s to 1h, and at most %d scrape intervals", maxScrapesInWindow)
	}
	for _, amount := range []float64{model.Capacity, model.Request} {
		if amount != 0 && !isAmount(amount) {
			return nil, fmt.Errorf("a pod's capacity and request must be from 0.001 to %g", maxDemand)
		}
	}
	if err := model.checkConditions(); err != nil {
		return nil, err
	}
	policy, err := decide.Compile(&a.Spec, decide.DefaultPeriod)
	if err != nil {
		return nil, err
	}
	if policy.LeftOutErr != nil {
		return nil, policy.LeftOutErr
	}
	s := &Scenario{autoscaler: a, model: model}
	if policy.Objective != nil && model.Metric == "" {
		s.model.Metric = strconv.Itoa(policy.Objective.Metric + 1)
	}
	if err := s.chooseMetric(policy.Metrics); err != nil {
		return nil, err
	}
	s.takeObjective(policy.Objective)
	if err := s.checkNotBacklog(); err != nil {
		s.notes = append(s.notes, err.Error()+".")
	}
	if policy.Min == 0 && s.needsPods() {
		s.notes = append(s.notes, fmt.Sprintf("%s cannot be read with no pods, so the minimum is taken as 1.", &s.metric))
	}
	if _, err := s.compile(&a.Spec, 0); err != nil {
		return nil, err
	}
	if !s.metric.IsOfObjective {
		s.sizePod()
	}
	if err := cmp.Or(s.takeLatency(policy), s.takeQueue(policy)); err != nil {
		return nil, err
	}
	s.chooseShows(policy)
	return s, nil
}

// Metric returns the metric that a trace must be of.
func (s *Scenario) Metric() autoscalingv2.MetricSpec { return s.metric.Spec }

// Query returns the entry of spec.queries that the metric reads, or nil, and the metric's selector.
func (s *Scenario) Query() (*metric.Query, labels.Selector) {
	return s.metric.HistoryQuery(), s.metric.Selector
}

var soundsLikeLatency = regexp.MustCompile(`(?i)latency|duration|response_time|quantile|(^|[_:])p(50|9\d+)($|[_:])`)

func (s *Scenario) chooseMetric(metrics []decide.Metric) error {
	var names []string
	s.index = -1
	for i := range metrics {
		m := &metrics[i]
		names = append(names, m.String())
		named := s.model.Metric == "" || s.model.Metric == m.Name || s.model.Metric == m.String() || s.model.Metric == strconv.Itoa(i+1)
		if named && (s.index < 0 || (!dividesAmongPods(&s.metric) && dividesAmongPods(m))) {
			s.index, s.metric = i, *m
		}
	}
	switch {
	case s.index < 0:
		return fmt.Errorf("the manifest has no metric %q; it has %q", s.model.Metric, names)
	case !dividesAmongPods(&s.metric):
		return fmt.Errorf("cannot model %q: its target is a Value, as for a latency, and a trace cannot tell how that "+
			"would change with more pods; only Pods and Resource metrics and AverageValue targets divide among pods", &s.metric)
	case SoundsLikeLatency(&s.metric):
		s.notes = append(s.notes, fmt.Sprintf("%s is treated as load that divides among pods. If it is a latency, these figures mean nothing.", &s.metric))
	}
	var others []string
	for i, name := range names {
		if i != s.index && (!metrics[i].IsOfObjective || !s.metric.IsOfObjective) {
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		s.notes = append(s.notes, fmt.Sprintf("The trace is taken to be of %s (--metric). Left out, and able only to add replicas: %s.",
			&s.metric, strings.Join(others, ", ")))
	}
	return nil
}

// SoundsLikeLatency reports whether the name of a metric with a target suggests a latency, which does not divide among pods.
func SoundsLikeLatency(m *decide.Metric) bool {
	return !m.IsLatency() && soundsLikeLatency.MatchString(m.Name)
}

func dividesAmongPods(m *decide.Metric) bool { return m.TargetType != autoscalingv2.ValueMetricType }

func (s *Scenario) needsPods() bool { return s.metric.PerPod() || s.metric.IsLatency() }

func (s *Scenario) isUtilization() bool {
	return s.metric.TargetType == autoscalingv2.UtilizationMetricType
}

// perPod returns the demand for each pod that a target stands for.
func (s *Scenario) perPod(target int64) float64 {
	if s.isUtilization() {
		return float64(target) * s.model.Request / 100
	}
	return float64(target) / 1000
}

func (s *Scenario) sizePod() {
	m := &s.model
	var limit float64
	if s.metric.IsResource() {
		var request float64
		request, limit = podSize(m.Pod, corev1.ResourceName(s.metric.Name), s.metric.Container)
		m.Request = cmp.Or(m.Request, request)
	} else {
		m.Request = 0
	}
	if m.Request == 0 && s.isUtilization() {
		shown := "1 core"
		m.Request = 1
		if s.metric.Name != string(corev1.ResourceCPU) {
			m.Request, shown = 1<<30, "1Gi"
		}
		s.notes = append(s.notes, fmt.Sprintf("A pod is assumed to request %s of %s. Give --request, or put the workload in the same file.",
			shown, s.metric.Name))
	}
	switch {
	case m.Capacity > 0:
		s.capacitySource = CapacityGiven
	case limit > 0:
		m.Capacity, s.capacitySource = limit, CapacityLimit
	default:
		m.Capacity = max(m.Request, math.Round(s.perPod(s.metric.Target)/assumedLoad*1000)/1000)
		s.capacitySource = CapacityGuess
	}
}

// podSize returns the request and limit of one container or of the whole pod. Each is zero if
// some container lacks it.
func podSize(pod *corev1.PodSpec, name corev1.ResourceName, container string) (request, limit float64) {
	if pod == nil {
		return 0, 0
	}
	var parts []corev1.ResourceRequirements
	for i, c := range slices.Concat(pod.Containers, pod.InitContainers) {
		running := i < len(pod.Containers) || ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
		if running && (container == "" || container == c.Name) {
			parts = append(parts, c.Resources)
		}
	}
	total := func(amountOf func(corev1.ResourceRequirements) float64) (sum float64) {
		if container == "" && pod.Resources != nil && amountOf(*pod.Resources) > 0 {
			return amountOf(*pod.Resources)
		}
		for _, part := range parts {
			if amountOf(part) <= 0 {
				return 0
			}
			sum += amountOf(part)
		}
		return math.Ceil(sum*1000-slack) / 1000
	}
	limitOf := func(r corev1.ResourceRequirements) float64 { return new(r.Limits[name]).AsApproximateFloat64() }
	// Kubernetes takes a missing request to equal the limit.
	requestOf := func(r corev1.ResourceRequirements) float64 {
		if amount, set := r.Requests[name]; set {
			return amount.AsApproximateFloat64()
		}
		return limitOf(r)
	}
	return total(requestOf), total(limitOf)
}

// compile returns the policy of a spec with only the replayed metric. A period of zero leaves the spec's own.
func (s *Scenario) compile(spec *v1alpha1.AutoscalerSpec, period time.Duration) (*decide.Policy, error) {
	narrowed := *spec
	switch {
	case spec.HasOwnMetrics():
		narrowed.Metrics = nil
	case len(spec.Metrics) > 0 && !s.metric.IsOfObjective:
		narrowed.Metrics = spec.Metrics[s.index : s.index+1]
	}
	var others []autoscalingv2.MetricSpec
	for _, other := range s.model.Others {
		others = append(others, other.spec())
	}
	narrowed.Metrics = append(others, narrowed.Metrics...)
	if s.needsPods() {
		narrowed.MinReplicas = new(max(1, ptr.Deref(spec.MinReplicas, 1)))
	}
	if spec.Zero != nil {
		narrowed.Zero = spec.Zero.DeepCopy()
		narrowed.Zero.Activation = slices.DeleteFunc(narrowed.Zero.Activation, func(a v1alpha1.Activation) bool {
			isOwn := a.Metric == s.metric.Name || (a.Metric == decide.BacklogMetric && spec.HasQueueObjective())
			return !isOwn || s.metric.PerPod()
		})
	}
	if spec.Objective != nil {
		narrowed.Objective = spec.Objective.DeepCopy()
		if narrowed.Objective.Metric = ""; !spec.HasOwnMetrics() {
			narrowed.Objective.Metric = s.metric.String()
		}
	}
	if period > 0 {
		narrowed.SyncPeriod = nil
	}
	return decide.Compile(&narrowed, cmp.Or(period, decide.DefaultPeriod))
}
