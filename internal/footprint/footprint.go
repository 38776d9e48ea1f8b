// Package footprint keeps the server's resident memory small.
package footprint

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// Below smallHeap a collection is so quick that making twice as many costs little.
	smallHeap                  = 48 << 20
	smallPercent, largePercent = 40, 90
)

// Keep collects garbage more often than Go would, most of all while the heap is small, unless GOGC is set.
// It runs until ctx ends.
func Keep(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	ticks := time.Tick(time.Second)
	for {
		metrics.Read(live)
		if live[0].Value.Uint64() < smallHeap {
			debug.SetGCPercent(smallPercent)
		} else {
			debug.SetGCPercent(largePercent)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}
