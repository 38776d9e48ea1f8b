// Package share gets a rule's answers from its backend with few queries.
//
// Requests that differ only in their objects form a group (group.go). Where a query provably keeps objects
// apart, a batch of them is answered by one query (batch.go), which also covers whoever is about to
// ask (prediction.go). Groups whose queries differ only in some matchers' values form a family, and
// share batches too (family.go). The loop asks again only for what has been scraped since (kept.go, cadence.go).
// After a failure a group waits before it asks again (backoff.go). A query that is too long is sent
// in halves (fetch.go). All calls take turns in lanes (backend.go).
//
// An example: the HPAs web, api and cart each ask every 15 s, and answers are reused for 2 s.
//
//	 0.0 s  web asks   a query for web
//	 0.5 s  api asks   a query for api
//	 7.0 s  cart asks  a query for cart
//	15.0 s  web asks   a query for web and api, since api is due within 2 s and cart is not
//	15.5 s  api asks   no query: it gets its rows from that answer
//	22.0 s  cart asks  a query for cart, which gets a 503
//	22.3 s  anyone     who has no fresh answer gets that error with no query, until 22.5 s
package share

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/bellows-k8s/bellows/internal/kube"
	"github.com/bellows-k8s/bellows/internal/metric"
	"github.com/bellows-k8s/bellows/internal/prom"
	"github.com/bellows-k8s/bellows/rules"
)

// maxRemembered bounds the askers and object names that one rule remembers. Past it, new askers
// are answered but forgotten.
const maxRemembered = 500_000

// Answer is a query's result. It is shared, and must not be changed.
type Answer struct {
	// Rows are grouped by the value of the object's label, with "" for rows that lack it. There
	// may be rows for objects that the caller did not ask about.
	Rows map[string][]prom.Row
	// Numbers takes the place of Rows in a large answer to the loop about an external metric, which it only adds up.
	Numbers []float64
	Scalar  bool
	Time    time.Time
}

// caller tells API requests from the loop's reads. Each has its own lane and its own pending
// batches, so that neither queues behind the other. Once sent, a batch serves both.
type caller int

const (
	api caller = iota
	loop
	callers
)

// Sharer answers requests for one rule.
type Sharer struct {
	ctx     context.Context
	rule    atomic.Pointer[rules.Rule]
	backend *Backend
	reuse   time.Duration
	logging rate.Sometimes

	lanes          [callers]*Lane
	sizeLimit      atomic.Pointer[sizeLimit]
	probe          probe
	hasFoundSeries atomic.Bool

	*common
	groups     map[groupKey]*group
	remembered int
}

// New returns a Sharer whose answers are reused for at most reuse, or the backend's MinInterval
// if that is longer. A query that has been sent ends with ctx, not with the request that started it.
func New(ctx context.Context, rule *rules.Rule, backend *Backend, reuse time.Duration) *Sharer {
	s := &Sharer{
		ctx: ctx, backend: backend, common: backend.common, reuse: max(reuse, backend.MinInterval), groups: map[groupKey]*group{},
		lanes: [callers]*Lane{backend.NewLane(), backend.NewLane()}, logging: rate.Sometimes{Interval: 30 * time.Second},
	}
	s.rule.Store(rule)
	return s
}

// Moved gives the Sharer its rule as it stands in an edited file, so that the log names the right line.
func (s *Sharer) Moved(same *rules.Rule) { s.rule.Store(same) }

// NoteSeries records that the rule's query has found series, and reports whether that is the first time.
func (s *Sharer) NoteSeries() bool { return !s.hasFoundSeries.Load() && !s.hasFoundSeries.Swap(true) }

// HasFoundSeries reports whether NoteSeries has been called.
func (s *Sharer) HasFoundSeries() bool { return s.hasFoundSeries.Load() }

// Ask returns the result of the rule's query. The loop waits for its turn for as long as ctx lasts.
// An API request gives up if its query has not been sent within the backend's timeout.
func (s *Sharer) Ask(ctx context.Context, request rules.Request, v Visit) (*Answer, error) {
	key := groupKey{
		series: request.Series, namespace: request.Namespace, namespaceLabel: request.NamespaceLabel, objectLabel: request.ObjectLabel,
		selector: kube.SelectorKey(request.Selector),
	}
	return s.ask(ctx, key, request, v)
}

// AllowsDefault reports whether the rule has no defaultIf query, or that has a result.
func (s *Sharer) AllowsDefault(ctx context.Context, request rules.Request, v Visit) (bool, error) {
	query, err := s.rule.Load().DefaultIf(request)
	if err != nil || query == "" {
		return err == nil, err
	}
	answer, err := s.ask(ctx, groupKey{defaultIf: query}, rules.Request{}, v)
	if err != nil {
		return false, err
	}
	return len(answer.Rows)+len(answer.Numbers) > 0, nil
}

// Visit says who asks.
type Visit struct {
	// Namespace is the one whose turn the request takes. A rule that is not namespaced leaves it out of the request.
	Namespace string
	metric.Freshness
}

func (v Visit) caller() caller {
	if v.IsScheduled() {
		return loop
	}
	return api
}

func (s *Sharer) ask(ctx context.Context, key groupKey, request rules.Request, v Visit) (*Answer, error) {
	for {
		found, err := s.join(key, request, v)
		if err == nil && found.batch != nil {
			found.answer, err = s.await(ctx, found, v.caller())
		}
		if !errors.Is(err, errAskAgain) {
			return found.answer, err
		}
	}
}

// ticket is an asker's answer if that is at hand, or else the batch that will give one.
type ticket struct {
	answer *Answer
	batch  *batch
	asker  *asker
}

// join starts a batch if need be.
func (s *Sharer) join(key groupKey, request rules.Request, v Visit) (ticket, error) {
	// No name can hold a slash: each is one segment of a URL.
	names := strings.Join(request.Objects, "/")
	s.mu.Lock()
	g := s.groups[key]
	if g != nil {
		if a := g.askers[names]; a != nil {
			defer s.mu.Unlock()
			return s.ticketFor(a, v)
		}
	}
	s.mu.Unlock()
	// Rendering a newcomer's own query first keeps a bad name from failing anyone else.
	if key.defaultIf == "" {
		if _, err := s.rule.Load().Query(request); err != nil {
			return ticket{}, err
		}
	}
	if g == nil {
		g = s.newGroup(key, request)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ticketFor(s.remember(g, names, request.Objects), v)
}

// remember returns the asker as the Sharer knows it, adding it and its group if there is room.
func (s *Sharer) remember(g *group, names string, objects []string) *asker {
	known := s.groups[g.key]
	if known != nil {
		g = known
	}
	if a := g.askers[names]; a != nil {
		return a
	}
	a := &asker{group: g, objects: objects, learnAt: time.Now().Add(learnAfter)}
	if s.remembered+a.weight() <= maxRemembered {
		s.remembered += a.weight()
		s.groups[g.key], g.askers[names] = g, a
		if known == nil {
			s.addToFamily(g)
		}
	}
	return a
}

// Sweep lets go of stale answers, and of askers who have stopped coming.
func (s *Sharer) Sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, g := range s.groups {
		g.sweep(now)
	}
	s.sweepFamilies(now)
}
