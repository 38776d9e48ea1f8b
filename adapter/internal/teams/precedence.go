package teams

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-k8s/bellows/adapter/internal/catalog"
	"github.com/bellows-k8s/bellows/adapter/internal/values"
	"github.com/bellows-k8s/bellows/rules"
)

// A MetricRule never takes a name from the rule file. A rule there that spells a name out has it in
// every namespace. One that takes whatever series it finds, as the chart's default rules do, has it only
// in the namespaces that have the series: otherwise one team could take another's name by exporting one.
// contest.go finds that out.

// Request is a metric as somebody asks for it.
type Request struct {
	catalog.Key
	// Namespace is the request's. Owner is the same, except for a Namespace's own metric, which is asked for outside any.
	Namespace, Owner string
	Selector         labels.Selector
}

// Begin is values.Begin for the rule that answers in a namespace: the rule file's, or else the team's.
func (t *Teams) Begin(ctx context.Context, r Request) (*values.Reading, error) {
	n := t.find(r.Owner)
	if n == nil {
		return values.Begin(ctx, t.ruleFile.Load().Set, r.Key, r.Namespace, r.Selector)
	}
	own := n.current()
	isTeams, ownErr := n.serves(ctx, own, r.Key)
	if isTeams {
		return values.Begin(ctx, own.set, r.Key, r.Namespace, r.Selector)
	}
	if ownErr != nil {
		return nil, values.Failure(ctx, values.StageRule, fmt.Errorf("cannot tell which rule gives the metric %s: %w", r.Key, ownErr))
	}
	reading, err := values.Begin(ctx, own.ruleFile.Set, r.Key, r.Namespace, r.Selector)
	return reading, values.WithHint(err, own.hint(r.Key))
}

// Gives reports whether a MetricRule of a namespace is known to give a name. It makes no call.
func (t *Teams) Gives(namespace string, key catalog.Key) bool {
	n := t.find(namespace)
	if n == nil {
		return false
	}
	_, listed := n.current().set.Catalog.Listed(key)
	return listed
}

// MayGive reports whether a MetricRule of a namespace could give a name, were its series listed.
func (t *Teams) MayGive(namespace string, key catalog.Key) bool {
	n := t.find(namespace)
	return n != nil && len(n.current().set.Catalog.Candidates(key)) > 0
}

// HasRules reports whether a namespace has any custom rule, or any external one.
func (t *Teams) HasRules(namespace string, external bool) bool {
	n := t.find(namespace)
	return n != nil && slices.ContainsFunc(n.current().set.Config.All(), func(rule *rules.Rule) bool { return rule.External() == external })
}

// serves reports whether the team's own rule answers for a name.
func (n *namespace) serves(ctx context.Context, own *built, key catalog.Key) (bool, error) {
	_, listed := own.set.Catalog.Listed(key)
	if (!listed && len(own.set.Catalog.Candidates(key)) == 0) || own.ruleFile.spellsOut(key) != nil {
		return false, nil
	}
	// This comes first so that the rule file's metrics never wait for the list of a team's rule.
	lost, contestErr := n.losesTo(ctx, own.ruleFile, key)
	if lost {
		return false, nil
	}
	_, found, listErr := own.set.Catalog.Find(ctx, key)
	if !found {
		return false, listErr
	}
	return contestErr == nil, contestErr
}

// spellsOut returns the rule, if any, whose own text gives a name.
func (c *ruleFile) spellsOut(key catalog.Key) *rules.Rule {
	for _, rule := range c.Catalog.Candidates(key) {
		labels, complete := rule.MappedLabels()
		_, mapped := rule.Resources(labels, c.Resolve)[key.Resource]
		if rule.HasFixedNames() && (rule.External() || mapped || !complete) {
			return rule
		}
	}
	return nil
}

// hint tells someone who misses a name of the MetricRules that may be why.
func (b *built) hint(key catalog.Key) string {
	var suspects []string
	for name, object := range b.objects {
		mayBeMeant := func(rule *rules.Rule) bool {
			return rule.External() == key.Resource.Empty() && (rule.Err != nil || rule.MayServe(key.Metric))
		}
		if object.refusal != "" || slices.ContainsFunc(object.rules.All(), mayBeMeant) {
			suspects = append(suspects, name)
		}
	}
	if len(suspects) == 0 {
		return ""
	}
	slices.Sort(suspects)
	return "see also the status of MetricRule " + values.Abridge(suspects)
}
