package teams

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-k8s/bellows/adapter/ruleset"
	"github.com/bellows-k8s/bellows/adapter/share"
	"github.com/bellows-k8s/bellows/adapter/values"
	"github.com/bellows-k8s/bellows/internal/diag"
	"github.com/bellows-k8s/bellows/internal/kube"
	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/rules"
)

// query is one of spec.queries at work, for all the Autoscalers of a namespace that have it.
type query struct {
	ruleset.Running
	ruleFile *ruleFile
	used     time.Time
	// sent has the PromQL for each selector since renderedAt. To confine a query costs far more than to read it.
	sent       map[string]string
	renderedAt time.Time
}

// BeginQuery is Begin for one of an Autoscaler's own queries. It also returns the PromQL that will be sent.
func (t *Teams) BeginQuery(namespace string, written metric.Query, selector labels.Selector) (_ values.Reading, sent string, _ error) {
	if namespace == "" {
		return values.Reading{}, "", errors.New("a query needs a namespace")
	}
	running, sent, err := t.findOrAdd(namespace).query(written, selector)
	if err != nil {
		return values.Reading{}, "", err
	}
	reading := values.BeginQuery(running, namespace, selector)
	reading.Witness = t.witness
	return reading, sent, nil
}

// Confine returns the PromQL for a namespace's query that is asked only once, and so shares no answers.
func (t *Teams) Confine(namespace string, written metric.Query) (_ *share.Backend, sent string, _ error) {
	if namespace == "" {
		return nil, "", errors.New("a query needs a namespace")
	}
	n, file := t.findOrAdd(namespace), t.ruleFile.Load()
	q := query{Running: ruleset.Running{Rule: file.Config.Query(namespace, written.PromQL())}}
	sent, err := q.render(labels.Everything())
	if err != nil {
		return nil, "", err
	}
	return n.backendsUnder(file)[q.Rule.Backend], sent, nil
}

func (n *namespace) query(written metric.Query, selector labels.Selector) (_ ruleset.Running, sent string, _ error) {
	n.queriesMu.Lock()
	defer n.queriesMu.Unlock()
	file, q := n.teams.ruleFile.Load(), n.queries[written]
	if q == nil {
		if limit := file.Config.Tenants.For(n.name).Limits.Queries; len(n.queries) >= limit {
			return ruleset.Running{}, "", fmt.Errorf("the namespace already reads %d different queries, which is tenants.limits.queries", limit)
		}
		if n.queries == nil {
			n.queries = map[metric.Query]*query{}
		}
		q = &query{}
		n.queries[written] = q
	}
	if q.ruleFile != file {
		q.ruleFile, q.Running, q.sent = file, n.start(file, written, q.Running), nil
	}
	q.used = time.Now()
	sent, err := q.render(selector)
	return q.Running, sent, err
}

func (q *query) render(selector labels.Selector) (string, error) {
	if finding, broken := errors.AsType[*diag.Finding](q.Rule.Err); broken {
		return "", finding
	}
	// Starting afresh lets go of the selectors that nobody uses any more.
	if q.sent == nil || q.used.Sub(q.renderedAt) > idleTime {
		q.sent, q.renderedAt = map[string]string{}, q.used
	}
	key := kube.SelectorKey(selector)
	if q.sent[key] == "" {
		sent, err := q.Rule.Query(rules.Request{Selector: selector})
		if err != nil {
			return "", fmt.Errorf("the query is refused with this selector: %w", err)
		}
		q.sent[key] = sent
	}
	return q.sent[key], nil
}

// start keeps the answers and backoffs of a query that an edit of the rule file leaves as it was.
func (n *namespace) start(file *ruleFile, written metric.Query, old ruleset.Running) ruleset.Running {
	rule := file.Config.Query(n.name, written.PromQL())
	if rule.Err != nil {
		return ruleset.Running{Rule: rule}
	}
	backend := n.backendsUnder(file)[rule.Backend]
	if backend == old.Backend && rule.SameAs(old.Rule) {
		return old
	}
	return ruleset.Running{Rule: rule, Backend: backend, Sharer: share.New(n.teams.ctx, rule, backend, n.teams.options.QueryReuse)}
}

func (n *namespace) sweepQueries() {
	n.queriesMu.Lock()
	defer n.queriesMu.Unlock()
	for written, q := range n.queries {
		if time.Since(q.used) > idleTime {
			delete(n.queries, written)
		} else if q.Sharer != nil {
			q.Sharer.Sweep()
		}
	}
}
