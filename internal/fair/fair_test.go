package fair

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWorkQueueServesUrgentItemsFirstAndNamespacesInTurn(t *testing.T) {
	urgent := map[string]bool{"a3": true, "c1": true}
	queue := NewWorkQueue(Order[string]{
		Namespace: func(item string) string { return item[:1] },
		Urgent:    func(item string) bool { return urgent[item] },
	})
	defer queue.ShutDown()
	for _, item := range strings.Fields("a1 a2 a3 a4 b1 b2 c1 a1") {
		queue.Add(item)
	}
	urgent["b2"], urgent["c1"] = true, false
	queue.Add("b2")
	queue.Add("c1")

	var order []string
	for queue.Len() > 0 {
		item, _ := queue.Get()
		order = append(order, item)
	}
	assert.Equal(t, strings.Fields("a3 b2 a1 b1 c1 a2 a4"), order)
}

// occupy has many callers of one key each hold a slot for a while.
func occupy(t *testing.T, g *Gate, key string, callers int, hold time.Duration) *sync.WaitGroup {
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			release, err := g.Enter(t.Context(), key)
			assert.NoError(t, err)
			time.Sleep(hold)
			release()
		})
	}
	synctest.Wait()
	return &all
}

func TestABusyKeyDelaysAnotherByOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, start := NewGate(4), time.Now()
		busy := occupy(t, g, "busy", 2000, time.Second)
		occupy(t, g, "quiet", 1, 0).Wait()
		assert.Equal(t, time.Second, time.Since(start))
		busy.Wait()
		assert.Equal(t, 500*time.Second, time.Since(start), "four at a time")
		assert.Empty(t, g.users)
	})
}

func TestAKeyWhoseCallsHangLeavesSlotsFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, start := NewCappedGate(4, 2), time.Now()
		hung := occupy(t, g, "hung", 10, time.Hour)
		occupy(t, g, "quiet", 1, 0).Wait()
		assert.Zero(t, time.Since(start))
		hung.Wait()
		assert.Equal(t, 5*time.Hour, time.Since(start), "two at a time")
	})
}

func TestACallerThatGivesUpTakesNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(1)
		holder := occupy(t, g, "a", 1, time.Minute)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := g.Enter(ctx, "b")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		holder.Wait()
		assert.Equal(t, 1, g.free)
		assert.Empty(t, g.users)
	})
}
