package lab

import (
	"context"
	"fmt"
	"math"
	"sort"
	"time"
)

// WritePast stores series that reach far back. Prometheus refuses a sample that is an hour older
// than its newest, so this needs one that has none yet, as StartPrometheus returns it.
func (p *Prometheus) WritePast(ctx context.Context, all ...Series) error {
	const slice = 55 * time.Minute
	rest := append([]Series(nil), all...)
	for {
		oldest := int64(math.MaxInt64)
		for _, s := range rest {
			if len(s.Samples) > 0 {
				oldest = min(oldest, s.Samples[0].Timestamp)
			}
		}
		if oldest == math.MaxInt64 {
			return nil
		}
		if err := p.Write(ctx, takeBefore(rest, oldest+slice.Milliseconds())...); err != nil {
			return err
		}
	}
}

// takeBefore removes the samples before a time, in Unix milliseconds, from some series, and returns them.
func takeBefore(from []Series, end int64) (taken []Series) {
	for i, s := range from {
		count := sort.Search(len(s.Samples), func(i int) bool { return s.Samples[i].Timestamp >= end })
		if count > 0 {
			taken = append(taken, Series{s.Name, s.Samples[:count]})
			from[i].Samples = s.Samples[count:]
		}
	}
	return taken
}

// ContainerUsage is cAdvisor's series for one run of a container. As on a real node, a restart gives new series.
func ContainerUsage(
	namespace, pod, container string, from, to time.Time, step time.Duration, use func(time.Time) (cores, bytes float64),
) []Series {
	labels := fmt.Sprintf(`{namespace=%q,pod=%q,container=%q,id="/kubepods/%d"}`, namespace, pod, container, from.Unix())
	var seconds float64
	return []Series{
		Sampled("container_cpu_usage_seconds_total"+labels, from, to, step, func(t time.Time) float64 {
			cores, _ := use(t)
			seconds += cores * step.Seconds()
			return seconds
		}),
		Sampled("container_memory_working_set_bytes"+labels, from, to, step, func(t time.Time) float64 {
			_, bytes := use(t)
			return bytes
		}),
	}
}
