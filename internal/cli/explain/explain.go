// Package explain follows a request for a metric in two ways: through the cluster, which shows what the
// caller really gets, and through a set of rules, which shows why.
package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/adapter"
	"github.com/bellows-k8s/bellows/adapter/explain"
	"github.com/bellows-k8s/bellows/adapter/metricrules"
	"github.com/bellows-k8s/bellows/internal/cli/compare"
	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/rules"
)

// The steps that this package adds to the adapter's, and those of the adapter that it acts on.
const (
	stepAPIService = "apiservice"
	stepProvider   = "provider"
	stepHPA        = "hpa"
	stepRule       = "rule"
	stepObjects    = "objects"
	stepValues     = "values"
)

const (
	providerTimeout = 30 * time.Second
	// The two ways are not taken at the same instant.
	tolerance = 0.05
)

// explainer explains the metrics of one namespace.
type explainer struct {
	Kube      *rest.Config
	Namespace string
	// Rules, and the File that they come from, are nil if there are none at hand. Only the cluster is asked then.
	Rules *adapter.Adapter
	File  *rules.Config
	// NoRules may say why the installed release gave none.
	NoRules  error
	Commands Commands

	metricRules []*metricrules.Object
	prober      *compare.Prober
}

// Metric is the way of one metric. EmptyAt is set if the caller gets no value, or if a rule that was asked about gives none.
type Metric struct {
	Metric string `json:"metric"`
	explain.Trace
	// Next are commands that lead further.
	Next []string `json:"next,omitempty"`
	// isUnknown is true if the user may not ask the cluster, and no rule could be followed.
	isUnknown bool
}

func (m *Metric) say(step, format string, args ...any) {
	m.Steps = append(m.Steps, explain.Step{Name: step, Text: fmt.Sprintf(format, args...)})
}

// Explain returns the way of a metric, or of each metric of an HPA.
func (e *explainer) Explain(ctx context.Context, subject Subject) (_ []Metric, err error) {
	if e.prober, err = compare.NewProber(e.Kube); err != nil {
		return nil, err
	}
	e.readMetricRules(ctx)
	if e.Rules != nil {
		// What comes closest is known only once every rule has listed its series.
		if err := e.Rules.AwaitLists(ctx); err != nil {
			return nil, err
		}
	}
	if subject.Kind == HPA {
		return e.explainHPA(ctx, subject.Name)
	}
	r, err := e.requestFor(ctx, subject)
	if err != nil {
		return nil, err
	}
	return []Metric{e.follow(ctx, r)}, nil
}

// readings are the values of an answer, by object. An external metric has their sum under "", as an HPA takes it.
type readings = map[string]float64

// request is one metric, and how to ask the cluster or the rules for it.
type request struct {
	name, group string
	subject     Subject
	// ofHPA is true if an HPA is the caller. Only what the cluster gives it counts then.
	ofHPA bool
	// namespace is empty for a cluster-scoped resource.
	namespace string
	notes     []explain.Step
	read      func(context.Context, metric.Reader) (readings, error)
}

// answer is what one way gave. asked is false if that way was not open.
type answer struct {
	asked  bool
	values readings
	err    error
}

func answerOf(values readings, err error) answer {
	if err == nil && len(values) == 0 {
		err = errors.New("the answer has no items")
	}
	return answer{true, values, err}
}

func (a answer) String() string {
	summary := compare.Summarize(a.values, nil)
	if summary.Pods == 1 {
		summary.Pods = 0
	}
	return summary.String()
}

func (a answer) hasValue() bool { return a.asked && a.err == nil }

func (e *explainer) follow(ctx context.Context, r request) Metric {
	route := routeOf(ctx, e.Kube, r.group)
	m := Metric{Metric: r.name, Trace: explain.Trace{Steps: route.steps}}
	cluster := m.askCluster(ctx, e.prober.Cluster, r, route)
	m.Steps = append(m.Steps, r.notes...)

	var local answer
	trace := &explain.Trace{}
	switch passedOn := e.passedOn(ctx, r); {
	case passedOn != "" && (cluster.hasValue() || e.isProvidersByName(r)):
		m.say(stepRule, "not followed, since %s", passedOn)
	case e.Rules == nil:
		if !m.sayWhatStatusHas(e.metricRules, r) {
			m.say(stepRule, "not followed, since there is no --config")
		} else if cluster.hasValue() {
			break
		} else {
			m.say(stepQuery, "its rows are not shown, since running it here takes the rule file and Prometheus")
		}
		if e.NoRules != nil {
			m.say(stepRule, "%v", e.NoRules)
		}
	case !e.Rules.ServesIn(e.Namespace, r.group) && (cluster.hasValue() || r.subject.Metric == ""):
		m.say(stepRule, "the file has no rules for %s", r.group)
	default:
		local, trace = e.askRules(ctx, r)
		m.Steps, m.Closest = append(m.Steps, trace.Steps...), trace.Closest
	}
	differ := m.noteDifference(route, cluster, local)

	switch {
	case !route.open:
		m.EmptyAt = stepAPIService
	case cluster.hasValue() && (r.ofHPA || trace.EmptyAt == stepRule):
		// The metric is another provider's, and the caller has it.
	case trace.EmptyAt != "":
		m.EmptyAt = trace.EmptyAt
	case !cluster.asked && !local.asked && len(r.notes) > 0:
		m.EmptyAt = stepHPA
	case !cluster.asked && !local.asked:
		m.isUnknown = true
	case !cluster.hasValue() && !local.hasValue(), cluster.asked && !cluster.hasValue():
		m.EmptyAt = stepProvider
	}
	if m.EmptyAt != "" || (differ && local.hasValue()) {
		m.Next = e.nextCommands(r, route, trace)
	}
	return m
}

// passedOn says which of the file's providers gets the request, or is "" if none does.
func (e *explainer) passedOn(ctx context.Context, r request) string {
	if e.File == nil {
		return ""
	}
	return compare.Rules{Adapter: e.Rules, File: e.File}.PassedOn(ctx, e.Namespace, r.group, r.subject.Resource, r.subject.Metric)
}

// isProvidersByName is false for a provider that gets only what the rules lack. Why they lack it is worth showing.
func (e *explainer) isProvidersByName(r request) bool {
	_, beforeRules := e.File.ProviderOf(r.group, r.subject.Metric)
	return beforeRules
}

func (m *Metric) askCluster(ctx context.Context, from metric.Client, r request, route *route) answer {
	if !route.open {
		return answer{}
	}
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	caller := "the HPA"
	if !r.ofHPA {
		caller, from.Connection = "a caller", inVersion{from.Connection, route.version}
	}
	cluster := answerOf(r.read(ctx, from))
	switch {
	case apierrors.IsForbidden(cluster.err):
		m.say(stepProvider, "what %s gets is not known, since you may not ask: %v", caller, cluster.err)
		return answer{}
	case cluster.err != nil:
		m.say(stepProvider, "%s gets NO value from %s: %v", caller, route.provider(), cluster.err)
	default:
		m.say(stepProvider, "%s gets %s from %s", caller, cluster, route.provider())
	}
	return cluster
}

func (e *explainer) askRules(ctx context.Context, r request) (answer, *explain.Trace) {
	trace := &explain.Trace{}
	local := answerOf(r.read(ctx, e.Rules.Traced(trace)))
	if local.err != nil && trace.EmptyAt == "" {
		trace.Steps = append(trace.Steps, explain.Step{Name: stepValues, Text: local.err.Error()})
		trace.EmptyAt = stepValues
	}
	return local, trace
}

// noteDifference says so if the steps through the rules do not describe what the caller gets.
func (m *Metric) noteDifference(route *route, cluster, local answer) (differ bool) {
	if !cluster.asked || !local.asked || (!cluster.hasValue() && !local.hasValue()) {
		return false
	}
	ours, causes := "no value", []string{"is another provider", "runs other rules", "reads another Prometheus"}
	if local.hasValue() {
		ours = local.String()
	}
	if cluster.hasValue() && local.hasValue() {
		if verdict, _ := compare.Values(cluster.values, local.values, tolerance); verdict == compare.Agrees {
			return false
		}
		causes = append(causes, "answered just before the value changed")
	}
	text := fmt.Sprintf("that is NOT what the rules below give (%s): %s %s", ours, route.provider(), strings.Join(causes, ", or "))
	after := slices.IndexFunc(m.Steps, func(step explain.Step) bool { return step.Name == stepProvider }) + 1
	m.Steps = slices.Insert(m.Steps, after, explain.Step{Name: stepProvider, Text: text})
	return true
}
