package draft

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/prom"
)

// MarshalYAML keeps an override on one line.
func (o override) MarshalYAML() (any, error) {
	type plain override
	node := new(yaml.Node)
	err := node.Encode(plain(o))
	node.Style = yaml.FlowStyle
	return node, err
}

func marshal[T any](document T) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := errors.Join(encoder.Encode(document), encoder.Close())
	return out.Bytes(), err
}

type ruleLists map[string][]*rule

func (d *drafter) ruleLists(r *rule, customKey, externalKey string) ruleLists {
	if d.subject.isExternal() {
		return ruleLists{externalKey: {r}}
	}
	return ruleLists{customKey: {r}}
}

type metricRule struct {
	APIVersion string            `yaml:"apiVersion"`
	Kind       string            `yaml:"kind"`
	Metadata   map[string]string `yaml:"metadata"`
	Spec       ruleLists         `yaml:"spec"`
}

var notInAnObjectName = regexp.MustCompile(`[^a-z0-9]+`)

func (d *drafter) document(r *rule) ([]byte, error) {
	switch d.Form {
	case Values:
		return marshal(map[string]ruleLists{"rules": d.ruleLists(r, "custom", "external")})
	case MetricRule:
		name := cmp.Or(strings.Trim(notInAnObjectName.ReplaceAllString(strings.ToLower(r.Name.As), "-"), "-"), "metric")
		metadata := map[string]string{"name": name, "namespace": d.subject.namespace}
		return marshal(metricRule{v1alpha1.GroupVersion.String(), v1alpha1.MetricRuleKind, metadata, d.ruleLists(r, "rules", "externalRules")})
	}
	return marshal(d.ruleLists(r, "rules", "externalRules"))
}

func (d *drafter) print(r *rule, example prom.Sample) ([]byte, error) {
	document, err := d.document(r)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	comment(&out, d.reasons...)
	out.Write(document)
	out.WriteString("\n")
	advice := "Its target is only the present value: set it to the level that you want to keep."
	if r.divides {
		advice = "Its target is only the present value: set it to what one pod should handle."
	}
	present := fmt.Sprintf("The value is now %s%s.", console.Significant(example.Point.Value, 4), d.whose(example))
	comment(&out, present, "This metric reads it. "+advice, "")
	comment(&out, d.autoscalerMetric(r, example)...)
	return out.Bytes(), nil
}

// comment keeps a line break in a series' name or labels from ending the comment.
func comment(out *bytes.Buffer, lines ...string) {
	for _, line := range lines {
		line = strings.Map(func(c rune) rune {
			if !strconv.IsPrint(c) {
				return '?'
			}
			return c
		}, line)
		out.WriteString(strings.TrimRight("# "+line, " ") + "\n")
	}
}

func (d *drafter) whose(example prom.Sample) (text string) {
	s := d.subject
	if !s.isExternal() {
		text = fmt.Sprintf(" for the %s %q", s.objects[0].kind, example.Labels[s.objects[0].label])
	} else if queue := d.queueOf(example); queue != "" {
		text = " for " + queue
	}
	if s.namespaceLabel != "" {
		text += fmt.Sprintf(" in the namespace %q", s.namespace)
	}
	return text
}

// queueOf returns the inside of a YAML flow mapping.
func (d *drafter) queueOf(example prom.Sample) string {
	var entries []string
	for _, label := range d.subject.queue {
		if value := example.Labels[label]; value != "" {
			entries = append(entries, fmt.Sprintf("%s: %q", label, value))
		}
	}
	return strings.Join(entries, ", ")
}

func (d *drafter) autoscalerMetric(r *rule, example prom.Sample) []string {
	s := d.subject
	value := "1"
	if number := example.Point.Value; number > 0 && !math.IsInf(number, 0) {
		// An autoscaler counts in thousandths.
		value = console.Significant(max(math.Round(number*1000)/1000, 0.001), 2)
	}
	metric := fmt.Sprintf("    metric: {name: %q}", r.Name.As)
	if queue := d.queueOf(example); queue != "" {
		metric = fmt.Sprintf("    metric: {name: %q, selector: {matchLabels: {%s}}}", r.Name.As, queue)
	}
	perPod := fmt.Sprintf("    target: {type: AverageValue, averageValue: %q}", value)
	target := perPod
	if !r.divides {
		target = fmt.Sprintf("    target: {type: Value, value: %q}", value)
	}
	switch {
	case s.isExternal():
		return []string{"metrics:", "- type: External", "  external:", metric, target}
	case s.objects[0].resource == pods:
		return []string{"metrics:", "- type: Pods", "  pods:", metric, perPod}
	}
	o := s.objects[0]
	described := fmt.Sprintf("    describedObject: {apiVersion: %s, kind: %s, name: %q}", o.apiVersion, o.kind, example.Labels[o.label])
	return []string{"metrics:", "- type: Object", "  object:", described, metric, target}
}
