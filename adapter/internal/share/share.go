// Package share gets a rule's answers from its backend with few queries.
//
// Requests that differ only in their objects form a group. Where a query provably keeps objects
// apart, a batch of them is answered by one query (batch.go), which also covers whoever is about to
// ask (prediction.go). After a failure the group waits before it asks again (backoff.go). A query
// that is too long is sent in halves (split.go). All calls take turns in lanes (backend.go).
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
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/bellows-k8s/bellows/adapter/prom"
	"github.com/bellows-k8s/bellows/internal/textselector"
	"github.com/bellows-k8s/bellows/internal/tick"
	"github.com/bellows-k8s/bellows/rules"
)

// maxRemembered bounds the askers and object names that one rule remembers. Past it, new askers
// are answered but forgotten.
const maxRemembered = 500_000

// Answer is a query's result. It is shared, and must not be changed.
type Answer struct {
	// Rows are grouped by the value of the object's label, with "" for rows that lack it. There
	// may be rows for objects that the caller did not ask about.
	Rows   map[string][]prom.Sample
	Scalar bool
	Time   time.Time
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

	lanes     [callers]*Lane
	sizeLimit atomic.Pointer[sizeLimit]
	probe     probe

	// mu also guards the groups, their askers and their batches.
	mu         sync.Mutex
	groups     map[groupKey]*group
	remembered int
}

// groupKey is all of a request but its objects.
type groupKey struct {
	series, selector, namespace, namespaceLabel, objectLabel string
	defaultIf                                                string
}

// group is the askers whose queries differ only in their objects.
type group struct {
	key       groupKey
	request   rules.Request
	separable bool
	askers    map[string]*asker

	// open has the pending batches that still take askers.
	open [callers]*batch
	// latest is closed when the batch that was last sent is done.
	latest <-chan struct{}

	backoff backoff
	reduced reducedSize
	// lastRefusal is when a batch of several askers was last refused.
	lastRefusal time.Time
}

// New returns a Sharer whose answers are reused for at most reuse, or the backend's MinInterval
// if that is longer. A query that has been sent ends with ctx, not with the request that started it.
func New(ctx context.Context, rule *rules.Rule, backend *Backend, reuse time.Duration) *Sharer {
	s := &Sharer{
		ctx: ctx, backend: backend, reuse: max(reuse, backend.MinInterval), logging: rate.Sometimes{Interval: 30 * time.Second},
		lanes: [callers]*Lane{backend.NewLane(), backend.NewLane()}, groups: map[groupKey]*group{},
	}
	s.rule.Store(rule)
	return s
}

// Moved gives the Sharer its rule as it stands in an edited file, so that the log names the right line.
func (s *Sharer) Moved(same *rules.Rule) { s.rule.Store(same) }

// Ask returns the result of the rule's query. The loop waits for its turn for as long as ctx lasts.
// An API request gives up if its query has not been sent within the backend's timeout.
func (s *Sharer) Ask(ctx context.Context, request rules.Request) (*Answer, error) {
	key := groupKey{
		series: request.Series, namespace: request.Namespace, namespaceLabel: request.NamespaceLabel, objectLabel: request.ObjectLabel,
	}
	if request.Selector != nil {
		key.selector = textselector.Key(request.Selector)
	}
	return s.ask(ctx, key, request)
}

// AllowsDefault reports whether the rule has no defaultIf query, or that has a result.
func (s *Sharer) AllowsDefault(ctx context.Context, request rules.Request) (bool, error) {
	query, err := s.rule.Load().DefaultIf(request)
	if err != nil || query == "" {
		return err == nil, err
	}
	answer, err := s.ask(ctx, groupKey{defaultIf: query}, rules.Request{})
	if err != nil {
		return false, err
	}
	return len(answer.Rows) > 0, nil
}

type namespaceKey struct{}

// For names the namespace whose turn a request takes. A rule that is not namespaced leaves it out of the request.
func For(ctx context.Context, namespace string) context.Context {
	return context.WithValue(ctx, namespaceKey{}, namespace)
}

// visit is one call of Ask.
type visit struct {
	caller    caller
	tick      tick.Tick
	namespace string
}

func (s *Sharer) ask(ctx context.Context, key groupKey, request rules.Request) (*Answer, error) {
	v := visit{caller: api, namespace: request.Namespace}
	if namespace, named := ctx.Value(namespaceKey{}).(string); named {
		v.namespace = namespace
	}
	if beat, fromLoop := tick.From(ctx); fromLoop {
		v.caller, v.tick = loop, beat
	}
	for {
		b, err := s.join(key, request, v)
		if err != nil {
			return nil, err
		}
		answer, err := s.await(ctx, b, v.caller)
		if !errors.Is(err, errAskAgain) {
			return answer, err
		}
	}
}

// join returns the batch that will answer a request, starting one if need be.
func (s *Sharer) join(key groupKey, request rules.Request, v visit) (*batch, error) {
	// No name can hold a slash: each is one segment of a URL.
	names := strings.Join(request.Objects, "/")
	s.mu.Lock()
	g := s.groups[key]
	if g == nil || g.askers[names] == nil {
		s.mu.Unlock()
		rule := s.rule.Load()
		// Rendering a newcomer's own query first keeps a bad name from failing anyone else.
		if key.defaultIf == "" {
			if _, err := rule.Query(request); err != nil {
				return nil, err
			}
		}
		if g == nil {
			g = &group{key: key, request: request, separable: rule.Separable(request), askers: map[string]*asker{}}
		}
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	g, a := s.remember(g, names, request.Objects)
	b, err := s.batchFor(g, a, v)
	if err == nil {
		b.waiters++
	}
	return b, err
}

// remember returns the group and the asker as the Sharer knows them, adding them if there is room.
func (s *Sharer) remember(g *group, names string, objects []string) (*group, *asker) {
	if known := s.groups[g.key]; known != nil {
		g = known
	}
	a := g.askers[names]
	if a == nil {
		a = &asker{objects: objects}
		if s.remembered+a.weight() <= maxRemembered {
			s.remembered += a.weight()
			s.groups[g.key], g.askers[names] = g, a
		}
	}
	return g, a
}

// Sweep lets go of stale answers, and of askers who have stopped coming.
func (s *Sharer) Sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for key, g := range s.groups {
		for names, a := range g.askers {
			if a.sent != nil && a.sent.isDone() && now.Sub(a.sent.sentAt) > s.reuse {
				a.sent = nil
			}
			if a.isIdle(now) {
				s.remembered -= a.weight()
				delete(g.askers, names)
			}
		}
		if len(g.askers) == 0 {
			delete(s.groups, key)
		}
	}
}
