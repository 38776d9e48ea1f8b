// Package fair shares out work between namespaces, so that one with much to do delays the others
// by no more than one with little.
package fair

// Queue takes one item from each key in turn. After a1, a2, a3 and b1 have been pushed under the
// keys a and b, it gives a1, b1, a2, a3. The zero value is empty. It is not safe for concurrent use.
type Queue[T any] struct {
	byKey map[string][]T
	// turns has each key that has items, the next to be served first.
	turns  []string
	length int
}

// Push adds an item behind the others of its key.
func (q *Queue[T]) Push(key string, item T) {
	if q.byKey == nil {
		q.byKey = map[string][]T{}
	}
	if len(q.byKey[key]) == 0 {
		q.turns = append(q.turns, key)
	}
	q.byKey[key] = append(q.byKey[key], item)
	q.length++
}

// Pop removes the next item. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	key := q.turns[0]
	q.turns = q.turns[1:]
	items := q.byKey[key]
	item := items[0]
	clear(items[:1])
	if len(items) == 1 {
		delete(q.byKey, key)
	} else {
		q.byKey[key] = items[1:]
		q.turns = append(q.turns, key)
	}
	q.length--
	return item
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.length }
