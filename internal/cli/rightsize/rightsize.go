// Package rightsize works out requests for a cluster's workloads, from outside it. It only reads:
// the workloads from the API server, and their past usage from Prometheus.
package rightsize

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/vertical/size"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/usage"
	"github.com/bellows-k8s/bellows/internal/history"
)

const (
	// Small namespaces share their queries, up to a reply of a few megabytes and a query of under 16 KiB.
	podsPerBatch, namespacesPerBatch = 500, 40
	batchesAtOnce                    = 2
	// Each close look at a start costs a query. Those past this many in a batch keep the lower figure of the history.
	mostStartsLookedAt = 10
)

// Options say which workloads to size, and from what.
type Options struct {
	Kube *rest.Config
	// Usage is nil if there is no history, and only the workloads are wanted.
	Usage history.UsageSource
	// Namespace is all of them if empty. Workload is a name, or a kind and a name as in deploy/web; all if empty.
	Namespace, Workload string
	// Since is how far before Now the history begins.
	Since time.Duration
	Now   time.Time
	// Progress, if set, is told the share of the history that has been read. Its calls do not overlap.
	Progress func(share float64)
	// KeepHistory leaves each container's History in the report, which takes 32 KiB for 14 days.
	KeepHistory bool
}

// Run returns the report. A workload whose history cannot be read in full has no containers in it, and has Failure set.
func Run(ctx context.Context, options Options) (*Report, error) {
	inv, err := list(ctx, options.Kube, options.Namespace)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(inv.workloads(), options.Workload)
	if err != nil {
		return nil, err
	}
	return inv.reportOn(ctx, options, chosen)
}

func (inv *inventory) reportOn(ctx context.Context, options Options, chosen []*workload) (*Report, error) {
	report := &Report{
		Start: options.Now.Add(-options.Since).UTC(), End: options.Now.UTC(),
		Workloads: make([]Workload, len(chosen)), Warnings: inv.warnings, Strays: inv.strays(),
	}
	if options.Usage == nil {
		for i, w := range chosen {
			report.Workloads[i] = w.advise(usage.Workload{}, nil, report.Start)
		}
		return report, nil
	}
	reader, batches := usage.NewReader(options.Usage), inv.batches(chosen)
	advance := progressOf(options, len(batches))
	var group errgroup.Group
	group.SetLimit(batchesAtOnce)
	for _, b := range batches {
		group.Go(func() error {
			b.advise(ctx, reader, options, advance, chosen[b.from:b.to], report.Workloads[b.from:b.to])
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	report.sumUp(options.Usage.UsageBackend().Names)
	return report, nil
}

// batch is namespaces that are read together, and the range of the chosen workloads that lies in them.
type batch struct {
	namespaces []usage.Namespace
	pods       int
	from, to   int
}

// advise reads the usage of the batch's workloads, and writes each one's part of the report.
func (b batch) advise(ctx context.Context, reader *usage.Reader, options Options, advance func(time.Duration), chosen []*workload, into []Workload) {
	found := reader.Read(ctx, b.namespaces, options.Since, options.Now, advance)
	// Without these, use near a limit still shows in the history.
	recent, _ := reader.Recent(ctx, b.namespaces, options.Now)
	looksLeft := mostStartsLookedAt
	for i, w := range chosen {
		past := found[w.namespace][w.Ref]
		into[i] = w.advise(past, recent, options.Now.Add(-options.Since))
		namespace := b.namespaces[slices.IndexFunc(b.namespaces, func(n usage.Namespace) bool { return n.Name == w.namespace })]
		for j := range into[i].Containers {
			c := &into[i].Containers[j]
			start := past.Containers[c.Name].Start
			if c.needsMoreToStart(start.Cores) && looksLeft > 0 {
				looksLeft--
				// If this fails, the figure from the history stands.
				peak, _ := reader.StartPeak(ctx, namespace, c.Name, start, options.Now)
				start.Cores = max(start.Cores, peak)
			}
			c.noteStart(start.Cores)
			if !options.KeepHistory {
				c.History = size.History{}
			}
		}
	}
}

// batches needs the workloads in the order of their namespaces.
func (inv *inventory) batches(chosen []*workload) (all []batch) {
	for i := 0; i < len(chosen); {
		name := chosen[i].namespace
		namespace, from := inv.toRead(name), i
		for ; i < len(chosen) && chosen[i].namespace == name; i++ {
			namespace.Workloads = append(namespace.Workloads, chosen[i].Ref)
		}
		// Workloads with no pods now, such as CronJobs, have had some.
		pods := max(len(namespace.Pods), len(namespace.Workloads))
		if n := len(all); n == 0 || all[n-1].pods+pods > podsPerBatch || len(all[n-1].namespaces) == namespacesPerBatch {
			all = append(all, batch{from: from})
		}
		last := &all[len(all)-1]
		last.namespaces = append(last.namespaces, namespace)
		last.pods += pods
		last.to = i
	}
	return all
}

func progressOf(options Options, batches int) func(time.Duration) {
	if options.Progress == nil {
		return nil
	}
	var (
		mu    sync.Mutex
		spans float64
	)
	return func(page time.Duration) {
		mu.Lock()
		defer mu.Unlock()
		spans += float64(page) / float64(options.Since)
		options.Progress(min(spans/float64(batches), 1))
	}
}
