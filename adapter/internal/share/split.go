package share

import (
	"errors"
	"net/http"
	"time"

	"github.com/bellows-k8s/bellows/adapter/prom"
)

// shortQuery is a length that no backend refuses for its size. Some say 400 or 422 for a query
// that is too long, so any refusal of a longer one is worth a try in halves.
const shortQuery = 2 << 10

// sizeLimit is the length above which a rule's queries are split without trying.
type sizeLimit struct {
	bytes int
	until time.Time
}

// query collects one batch's answer, from as many calls as that takes.
type query struct {
	*Sharer
	group  *group
	answer *Answer

	probed   bool
	probeErr error
}

func (s *Sharer) render(g *group, objects []string) (string, error) {
	if g.key.defaultIf != "" {
		return g.key.defaultIf, nil
	}
	request := g.request
	request.Objects = objects
	return s.rule.Load().Query(request)
}

// fetch adds the rows for some objects to the answer, splitting the query if it is too large and keeps objects apart.
func (q *query) fetch(objects []string) error {
	text, err := q.render(q.group, objects)
	if err != nil {
		return err
	}
	splittable := q.group.separable && len(objects) > 1
	if limit := q.sizeLimit.Load(); splittable && limit != nil && len(text) > limit.bytes && time.Now().Before(limit.until) {
		return q.fetchHalves(objects)
	}
	result, err := q.backend.Query(q.ctx, text, q.answer.Time)
	if splittable && q.mayBeTooLarge(err, text) {
		err = q.fetchHalves(objects)
		if err == nil {
			q.learnSizeLimit(len(text) * 3 / 4)
		}
		return err
	}
	if err != nil {
		return err
	}
	q.answer.Scalar = result.Scalar
	rows := map[string][]prom.Sample{}
	for _, sample := range result.Samples {
		object := sample.Labels[q.group.key.objectLabel]
		rows[object] = append(rows[object], sample)
	}
	if !q.group.separable {
		q.answer.Rows = rows
		return nil
	}
	// Only the rows of the objects that this part asked about are vouched for.
	for _, object := range append(objects[:len(objects):len(objects)], "") {
		if own := rows[object]; own != nil {
			q.answer.Rows[object] = own
		}
	}
	return nil
}

func (q *query) fetchHalves(objects []string) error {
	if err := q.fetch(objects[:len(objects)/2]); err != nil {
		return err
	}
	return q.fetch(objects[len(objects)/2:])
}

func (s *Sharer) learnSizeLimit(bytes int) {
	if known := s.sizeLimit.Load(); known == nil || bytes < known.bytes || time.Now().After(known.until) {
		s.sizeLimit.Store(&sizeLimit{bytes, time.Now().Add(limitLasts)})
	}
}

func (q *query) mayBeTooLarge(err error, text string) bool {
	failure, ok := errors.AsType[*prom.Error](err)
	switch {
	case !ok:
		return false
	case failure.Reason == prom.ReplyTooLarge:
		return len(text) > shortQuery
	case failure.Reason != prom.Refused:
		return false
	case failure.Status == http.StatusBadRequest || failure.Status == http.StatusUnprocessableEntity:
		return len(text) > shortQuery && !q.backendIsFailing()
	}
	return true
}

// backendIsFailing probes the backend, at most once for a batch.
func (q *query) backendIsFailing() bool {
	if !q.probed {
		q.probed, q.probeErr = true, q.probeBackend(q.group)
	}
	return q.probeErr != nil
}
