// Package recommend works out requests for a cluster's workloads, from outside it. It only reads:
// the workloads from the API server, and their past usage from Prometheus.
package recommend

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/internal/usage"
	"github.com/bellows-k8s/bellows/internal/usageseries"
)

const (
	// Small namespaces share their queries, up to a reply of a few megabytes and a query of under 16 KiB.
	podsPerBatch, namespacesPerBatch = 500, 40
	batchesAtOnce                    = 2
)

// Options say which workloads to size, and from what.
type Options struct {
	Kube  *rest.Config
	Usage usageseries.Source
	// Namespace is all of them if empty. Workload is a name, or a kind and a name as in deploy/web; all if empty.
	Namespace, Workload string
	// Since is how far before Now the history begins.
	Since time.Duration
	Now   time.Time
	// Progress, if set, is told the share of the history that has been read. Its calls do not overlap.
	Progress func(share float64)
}

// Run returns the report. It fails if any of the history cannot be read, since that part might hold the peak.
func Run(ctx context.Context, options Options) (*Report, error) {
	found, err := list(ctx, options.Kube, options.Namespace)
	if err != nil {
		return nil, err
	}
	return found.report(ctx, options)
}

func (inv *inventory) report(ctx context.Context, options Options) (*Report, error) {
	chosen, err := choose(inv.workloads(), options.Workload)
	if err != nil {
		return nil, err
	}
	return inv.reportOn(ctx, options, chosen, func(_ *Workload, err error) error { return err })
}

// RunFor sizes the workloads that are wanted. Where the history cannot be read it goes on, and leaves
// those workloads with no containers and with Failure set.
func RunFor(ctx context.Context, options Options, isWanted func(namespace, kind, name string) bool) (*Report, error) {
	inv, err := list(ctx, options.Kube, options.Namespace)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(inv.workloads(), func(w *workload) bool { return !isWanted(w.namespace, w.Kind, w.Name) })
	return inv.reportOn(ctx, options, chosen, func(w *Workload, err error) error {
		w.Failure = err
		return nil
	})
}

// reportOn calls failed for each workload whose history cannot be read, and stops if that returns an error.
func (inv *inventory) reportOn(ctx context.Context, options Options, chosen []*workload, failed func(*Workload, error) error) (*Report, error) {
	report := &Report{
		Start: options.Now.Add(-options.Since).UTC(), End: options.Now.UTC(),
		Workloads: make([]Workload, len(chosen)), Warnings: inv.warnings,
	}
	reader, batches := usage.NewReader(options.Usage), inv.batches(chosen)
	advance := progressOf(options, len(batches))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(batchesAtOnce)
	for _, b := range batches {
		group.Go(func() error {
			histories, readErr := reader.Read(ctx, b.namespaces, options.Since, options.Now, advance)
			for i := b.from; i < b.to; i++ {
				w := chosen[i]
				if readErr == nil {
					report.Workloads[i] = w.advise(histories[w.namespace][w.Ref], report.Start)
					continue
				}
				report.Workloads[i] = Workload{Namespace: w.namespace, Kind: w.Kind, Name: w.Name}
				if err := failed(&report.Workloads[i], fmt.Errorf("reading the usage of %s: %w", b, readErr)); err != nil {
					return err
				}
			}
			return nil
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

func (b batch) String() string {
	if len(b.namespaces) == 1 {
		return "namespace " + b.namespaces[0].Name
	}
	return fmt.Sprintf("namespaces %s to %s", b.namespaces[0].Name, b.namespaces[len(b.namespaces)-1].Name)
}

// batches needs the workloads in the order of their namespaces.
func (inv *inventory) batches(chosen []*workload) (all []batch) {
	for i := 0; i < len(chosen); {
		name := chosen[i].namespace
		namespace, from := usage.Namespace{Name: name, Owners: inv.namespaces[name].owners()}, i
		for ; i < len(chosen) && chosen[i].namespace == name; i++ {
			namespace.Workloads = append(namespace.Workloads, chosen[i].Ref)
		}
		// Workloads with no pods now, such as CronJobs, have had some.
		pods := max(namespace.Pods(), len(namespace.Workloads))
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
