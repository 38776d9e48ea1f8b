package decide

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/internal/kube/quantity"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// Objective is spec.objective, checked. Its loads are in the metric's own unit, not in thousandths.
type Objective struct {
	// Metric is the place in Policy.Metrics of the metric whose proposal it replaces.
	Metric int
	// Backlog is the place of a queue's backlog. Metric is then that of its arrivals.
	Backlog int
	forecast.Config
	// LearnsStartup is true if the spec leaves Startup to Observation.Startup.
	LearnsStartup bool
	// Under is the time that a latency or a queue objective promises.
	Under time.Duration

	// series tells one history from another.
	series string
	// isOnUsage is true if the metric is CPU or memory, from whichever API.
	isOnUsage bool
	// The default scale-down window and scale-up rate do not bind a forecast. Written ones do.
	skipsWindow, skipsRate bool
}

func (p *Policy) compileObjective(spec *v1alpha1.AutoscalerSpec, path *field.Path) error {
	given := spec.Objective
	if given == nil {
		return nil
	}
	o := &Objective{LearnsStartup: given.Startup == nil, skipsWindow: true, skipsRate: true}
	o.MinPods, o.MaxPods = p.Min, p.Max
	compile := p.compileCapacity
	switch {
	case given.Queue != nil:
		compile = p.compileQueue
	case given.Latency != nil:
		compile = p.compileLatency
	}
	err := compile(o, given, path)
	if err != nil {
		return err
	}
	o.series = p.Metrics[o.Metric].series()
	if q := given.Queue; q != nil {
		o.series = strings.Join([]string{q.Arrivals, q.Backlog, q.Backend, q.Under.Duration.String()}, "\n")
	}
	if given.Startup != nil {
		o.Startup = given.Startup.Duration
	}
	if o.Startup < 0 || o.Startup > forecast.MaxStartup {
		return field.Invalid(path.Child("startup"), o.Startup.String(), "must be from 0s to 1h")
	}
	o.Location, err = time.LoadLocation(given.TimeZone)
	if err != nil || given.TimeZone == "Local" {
		return field.Invalid(path.Child("timeZone"), given.TimeZone, "must be an IANA name such as Europe/Berlin")
	}
	if p.PeriodIsFixed && p.Period > time.Minute {
		return field.Invalid(path.Root().Child("syncPeriod"), p.Period.String(), "an objective needs a reading at least every 1m")
	}
	if behavior := spec.Behavior; behavior != nil {
		o.skipsWindow = behavior.ScaleDown == nil || behavior.ScaleDown.StabilizationWindowSeconds == nil
		o.skipsRate = behavior.ScaleUp == nil || (len(behavior.ScaleUp.Policies) == 0 && behavior.ScaleUp.SelectPolicy == nil)
	}
	p.Objective = o
	return nil
}

func (p *Policy) compileCapacity(o *Objective, given *v1alpha1.Objective, path *field.Path) (err error) {
	if given.Capacity == nil {
		return field.Required(path.Child("capacity"), "an objective needs latency, queue, or capacity and maxUnserved")
	}
	o.Metric, err = p.findObjectiveMetric(given.Metric, path.Child("metric"))
	if err != nil {
		return err
	}
	m := &p.Metrics[o.Metric]
	m.WatchesLimits = m.IsResource() && m.Name == string(corev1.ResourceCPU)
	o.isOnUsage = isUsage(m)
	o.Capacity, o.MaxUnserved = float64(quantity.Milli(*given.Capacity))/1000, v1alpha1.ParseShare(given.MaxUnserved)
	switch {
	case o.Capacity <= 0:
		return field.Invalid(path.Child("capacity"), given.Capacity.String(), "must be above 0")
	case o.MaxUnserved <= 0 || o.MaxUnserved > 0.5:
		return field.Invalid(path.Child("maxUnserved"), given.MaxUnserved, "must be a percentage above 0% and up to 50%, such as 0.5%")
	}
	return nil
}

// compilePromise takes what a latency and a queue have in common.
func (o *Objective) compilePromise(given *v1alpha1.Objective, share string, under time.Duration, path *field.Path) error {
	onTime := v1alpha1.ParseShare(share)
	switch {
	case given.Capacity != nil || given.MaxUnserved != "" || given.Metric != "":
		return field.Forbidden(path, "it takes the place of metric, capacity and maxUnserved")
	case onTime < 0.5 || onTime >= 1:
		return field.Invalid(path.Child("share"), share, "must be a percentage from 50% and under 100%, such as 99%")
	}
	o.MaxUnserved, o.Under = math.Round(1e12*(1-onTime))/1e12, under
	return nil
}

func objectiveMetric(name string, query *metric.Query) Metric {
	return Metric{
		Source: autoscalingv2.ExternalMetricSourceType, Name: name, Selector: labels.Everything(), Query: query,
		TargetType: autoscalingv2.AverageValueMetricType, IsOfObjective: true,
		Spec: autoscalingv2.MetricSpec{
			Type:     autoscalingv2.ExternalMetricSourceType,
			External: &autoscalingv2.ExternalMetricSource{Metric: autoscalingv2.MetricIdentifier{Name: name}},
		},
	}
}

func (p *Policy) findObjectiveMetric(name string, path *field.Path) (int, error) {
	var names []string
	var found []int
	for i := range p.Metrics {
		m := &p.Metrics[i]
		if m.TargetType == autoscalingv2.ValueMetricType {
			continue
		}
		names = append(names, m.String())
		if name == m.String() {
			return i, nil
		}
		if name == "" || name == m.Name {
			found = append(found, i)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(names) == 0:
		return 0, field.Invalid(path, name, "no metric divides among pods: a Value target, as for a latency, does not")
	}
	return 0, field.Invalid(path, name, fmt.Sprintf("must name one of the metrics that divide among pods: %q", names))
}

// ShowLoad prints a total of the objective's metric, to about three digits.
func (p *Policy) ShowLoad(load float64) string {
	m := p.Metrics[p.Objective.Metric]
	m.TargetType = autoscalingv2.AverageValueMetricType
	if m.IsResource() && m.Name != string(corev1.ResourceCPU) {
		m.format = cmp.Or(m.format, resource.BinarySI)
	}
	return m.show(roundedMilli(load))
}
