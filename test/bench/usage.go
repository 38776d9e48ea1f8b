package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// cost is one thing that a stretch of work uses.
type cost int

const (
	// allCPU covers etcd, the API server, Prometheus, the adapter and the stock controller.
	allCPU cost = iota
	adapterCPU
	prometheusCPU
	apiServerCPU
	queries
	rangeQueries
	// allAPIRequests are all that the API server answers or passes on.
	allAPIRequests
	samplesRead
	// answering is the time that Prometheus spends on queries and lists, without its background work.
	answering
	// apiRequests are reads of pods, and token and access reviews.
	apiRequests
	statusWrites
	costs
)

type usage [costs]float64

func (u usage) since(before usage) usage {
	for i := range u {
		// Rounding keeps two equal counts of clock ticks equal.
		u[i] = math.Round((u[i]-before[i])*1e6) / 1e6
	}
	return u
}

func (u usage) per(n float64) usage {
	for i := range u {
		u[i] /= n
	}
	return u
}

// measure returns what work cost. Counters are read outside the stretch whose CPU is counted.
func (b *bench) measure(ctx context.Context, c *contender, work func() error) (usage, error) {
	var before, after usage
	if err := errors.Join(b.readCounters(ctx, &before), b.readCPU(c, &before)); err != nil {
		return usage{}, err
	}
	if err := work(); err != nil {
		return usage{}, err
	}
	err := errors.Join(b.readCPU(c, &after), b.readCounters(ctx, &after))
	return after.since(before), err
}

func (b *bench) readCounters(ctx context.Context, into *usage) error {
	prometheus, err := lab.Scrape(ctx, &rest.Config{Host: b.Prometheus.URL}, "/metrics")
	if err != nil {
		return err
	}
	into[queries] = prometheus.Sum("prometheus_http_requests_total", "handler", "/api/v1/query")
	into[rangeQueries] = prometheus.Sum("prometheus_http_requests_total", "handler", "/api/v1/query_range")
	into[samplesRead] = prometheus.Sum("prometheus_engine_query_samples_total")
	for _, handler := range []string{"query", "series", "labels", "label/:name/values"} {
		into[answering] += prometheus.Sum("prometheus_http_request_duration_seconds_sum", "handler", "/api/v1/"+handler)
	}
	api, err := lab.Scrape(ctx, b.Config, "/metrics")
	const requests = "apiserver_request_total"
	into[apiRequests] = api.Sum(requests, "group", "", "resource", "pods", "verb", "LIST") + api.Sum(requests, "group", "", "resource", "pods", "verb", "GET") +
		api.Sum(requests, "resource", "subjectaccessreviews") + api.Sum(requests, "resource", "tokenreviews")
	into[allAPIRequests] = api.Sum(requests)
	into[statusWrites] = api.Sum(requests, "resource", "autoscalers", "subresource", "status") + api.Sum(requests, "resource", "horizontalpodautoscalers", "subresource", "status") +
		api.Sum(requests, "resource", "scaledobjects", "subresource", "status")
	return err
}

func (b *bench) readCPU(c *contender, into *usage) error {
	type account struct {
		process *lab.Process
		cost    cost
	}
	accounts := []account{{b.Etcd, apiServerCPU}, {b.APIServer, apiServerCPU}, {b.Prometheus.Process, prometheusCPU}}
	for _, p := range c.processes {
		accounts = append(accounts, account{p, adapterCPU})
	}
	for _, a := range accounts {
		seconds, err := cpuSeconds(a.process)
		if err != nil {
			return err
		}
		into[a.cost] += seconds
		into[allCPU] += seconds
	}
	return nil
}

func cpuSeconds(p *lab.Process) (float64, error) {
	proc, err := procfs.NewProc(p.PID())
	if err != nil {
		return 0, err
	}
	stat, err := proc.Stat()
	return stat.CPUTime(), err
}

func statusOf(p *lab.Process) (procfs.ProcStatus, error) {
	proc, err := procfs.NewProc(p.PID())
	if err != nil {
		return procfs.ProcStatus{}, err
	}
	return proc.NewStatus()
}

func peakMiB(p *lab.Process) (float64, error) {
	status, err := statusOf(p)
	return float64(status.VmHWM) / mebibyte, err
}

// profile runs work again under Bellows's profiler, if profiles were asked for.
func (b *bench) profile(ctx context.Context, c *contender, work func() error) error {
	if b.profilePrefix == "" || c.isPeer {
		return nil
	}
	var both errgroup.Group
	both.Go(work)
	for _, path := range []string{fmt.Sprintf("profile?seconds=%v", hpaPeriod.Seconds()), "heap"} {
		kind, _, _ := strings.Cut(path, "?")
		both.Go(func() error {
			reply := lab.Get(ctx, c.adapter.Config, "/debug/pprof/"+path)
			return errors.Join(reply.Err(), os.WriteFile(b.profilePrefix+"."+kind, []byte(reply.Body), 0o600))
		})
	}
	return both.Wait()
}

func quantile(times []time.Duration, q float64) time.Duration {
	return slices.Sorted(slices.Values(times))[int(q*float64(len(times)-1))]
}

func sleepUntil(ctx context.Context, t time.Time) error {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(t)):
	}
	return ctx.Err()
}
