package fair

import "k8s.io/client-go/util/workqueue"

// Order says how a work queue orders its items.
type Order[T comparable] struct {
	// Namespace returns the key under which an item takes turns.
	Namespace func(T) string
	// Urgent, if set, puts an item before all that are not. It is asked each time the item is added.
	Urgent func(T) bool
}

// NewWorkQueue returns a client-go work queue that serves urgent items first, and namespaces in turn.
func NewWorkQueue[T comparable](order Order[T]) workqueue.TypedDelayingInterface[T] {
	var ordered workqueue.Queue[T] = &itemsInTurn[T]{namespace: order.Namespace}
	if order.Urgent != nil {
		ordered = &orderedItems[T]{Order: order, isUrgent: map[T]bool{}}
	}
	queue := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[T]{Queue: ordered})
	return workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[T]{Queue: queue})
}

// itemsInTurn is the storage of a work queue in which nothing is urgent.
type itemsInTurn[T comparable] struct {
	Queue[T]
	namespace func(T) string
}

func (i *itemsInTurn[T]) Push(item T) { i.Queue.Push(i.namespace(item), item) }

func (i *itemsInTurn[T]) Touch(T) {}

// orderedItems is the storage of any other. An item whose urgency changes is pushed onto the other
// queue too, and Pop passes over the entry that it left behind.
type orderedItems[T comparable] struct {
	Order[T]
	urgent, others Queue[T]
	// isUrgent has every item that is waiting.
	isUrgent map[T]bool
}

func (o *orderedItems[T]) Push(item T) {
	urgent := o.Urgent(item)
	was, waiting := o.isUrgent[item]
	if waiting && was == urgent {
		return
	}
	o.isUrgent[item] = urgent
	if urgent {
		o.urgent.Push(o.Namespace(item), item)
	} else {
		o.others.Push(o.Namespace(item), item)
	}
}

func (o *orderedItems[T]) Touch(item T) { o.Push(item) }

func (o *orderedItems[T]) Len() int { return len(o.isUrgent) }

func (o *orderedItems[T]) Pop() T {
	for {
		urgent := o.urgent.Len() > 0
		queue := &o.others
		if urgent {
			queue = &o.urgent
		}
		item := queue.Pop()
		was, waiting := o.isUrgent[item]
		if waiting && was == urgent {
			delete(o.isUrgent, item)
			return item
		}
	}
}
