// Package fair shares out work between namespaces, so that one with much to do delays the others
// by no more than one with little.
package fair

// Queue takes one item from each key in turn. After a1, a2, a3 and b1 have been pushed under the
// keys a and b, it gives a1, b1, a2, a3. The zero value is empty. It is not safe for concurrent use.
type Queue[T any] struct {
	byKey map[string]*keyItems[T]
	// turns has each key that has items, the next to be served first.
	turns  []*keyItems[T]
	length int
}

type keyItems[T any] struct {
	key   string
	items []T
}

// Push adds an item behind the others of its key.
func (q *Queue[T]) Push(key string, item T) {
	own := q.byKey[key]
	if own == nil {
		if q.byKey == nil {
			q.byKey = map[string]*keyItems[T]{}
		}
		own = &keyItems[T]{key: key}
		q.byKey[key] = own
		q.turns = append(q.turns, own)
	}
	own.items = append(own.items, item)
	q.length++
}

// Pop removes the next item. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	own := q.turns[0]
	q.turns = q.turns[1:]
	item := own.items[0]
	clear(own.items[:1])
	own.items = own.items[1:]
	if len(own.items) == 0 {
		delete(q.byKey, own.key)
	} else {
		q.turns = append(q.turns, own)
	}
	q.length--
	return item
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.length }
