package main

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/prometheus/prompb"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	// wavePeriod divides a day, so the wave comes at the same times every day.
	wavePeriod = 5 * time.Minute
	calm, peak = 3, 48
)

// levels is the load in requests a second. Each level is reached at its time, in a straight line.
var levels = []struct {
	at   time.Duration
	rate float64
}{{0, calm}, {65 * time.Second, calm}, {75 * time.Second, peak}, {125 * time.Second, peak}, {135 * time.Second, calm}, {wavePeriod, calm}}

// traffic is a wave that has always repeated, with a period that begins at start.
type traffic struct {
	start time.Time
	// total is the requests up to counted.
	total   float64
	counted time.Time
}

func (t *traffic) loadAt(now time.Time) float64 {
	at := (now.Sub(t.start)%wavePeriod + wavePeriod) % wavePeriod
	i := 1
	for levels[i].at < at {
		i++
	}
	from, to := levels[i-1], levels[i]
	return from.rate + (to.rate-from.rate)*float64(at-from.at)/float64(to.at-from.at)
}

// countUntil returns the counter's next samples as Istio has them: each request twice, once from each side.
func (t *traffic) countUntil(end time.Time, step time.Duration) (all []lab.Series) {
	var samples []prompb.Sample
	for end.Sub(t.counted) >= step {
		t.total += t.loadAt(t.counted.Add(step/2)) * step.Seconds()
		t.counted = t.counted.Add(step)
		samples = append(samples, prompb.Sample{Timestamp: t.counted.UnixMilli(), Value: t.total})
	}
	for _, reporter := range []string{"source", "destination"} {
		const series = `istio_requests_total{reporter=%q,destination_service_namespace=%q,destination_service_name="web"}`
		all = append(all, lab.Series{Name: fmt.Sprintf(series, reporter, namespace), Samples: samples})
	}
	return all
}

// startTraffic writes three days of the wave and the past of a store, if any, into an empty Prometheus, then a sample every second. It calls fail if a write fails.
func startTraffic(ctx context.Context, prometheus *lab.Prometheus, past store, fail func(error)) (*traffic, error) {
	// A forecast is renewed on the minute. The half minute lets Bellows start and read the history.
	start := time.Now().Add(90 * time.Second).Truncate(time.Minute)
	t := &traffic{start: start, counted: start.Add(-72 * time.Hour)}
	if err := prometheus.WriteWorkloads(ctx, storeHistory, past, t.countUntil(time.Now(), 5*time.Second)...); err != nil {
		return nil, err
	}
	go func() {
		for now := range time.Tick(time.Second) {
			if err := prometheus.Write(ctx, t.countUntil(now, time.Second)...); err != nil {
				fail(err)
				return
			}
		}
	}()
	return t, nil
}
