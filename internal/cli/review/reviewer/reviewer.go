// Package reviewer reviews a cluster's workloads from outside it. It only reads.
//
// Each HPA and Autoscaler goes through the same stages: its target and its metrics as they are now (live.go), the
// count on record (ran.go), a replay of its settings (replay.go), and what could be saved (savings.go).
// A workload with neither has only its requests reviewed.
// A stage that fails says what is missing, and costs the other workloads nothing.
package reviewer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/internal/cli/audit"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/cli/rightsize"
	"github.com/bellows-k8s/bellows/internal/diag"
	"github.com/bellows-k8s/bellows/internal/history"
)

const (
	workloadsAtOnce = 3
	// sizingShare is the part of the progress bar that reading the pods' usage gets.
	sizingShare = 0.1
	// gibPerCore ranks savings where no prices are given. Clouds charge about as much for a core as for 8 GiB.
	gibPerCore = 8
)

type reviewer struct {
	options   Options
	span      span
	live      *live
	announced *lookup.FleetEvents
	sizes     map[audit.Key]rightsize.Workload
	// sizesErr is why there are no sizes at all.
	sizesErr error
	// capacities are those that the user gave.
	capacities map[types.NamespacedName]float64
}

// Run fails only if the autoscalers cannot be listed, or ctx ends.
func Run(ctx context.Context, options Options) (*Report, error) {
	found, err := list(ctx, options.Kube, options.Namespace)
	if err != nil {
		return nil, err
	}
	r := &reviewer{options: options, span: newSpan(options.Now, options.Since), announced: found.announced}
	r.live, err = newLive(options.Kube)
	if err != nil {
		return nil, err
	}
	var warnings []string
	r.capacities, warnings = placeCapacities(options.Capacities, found.subjects)
	report := &Report{Start: r.span.start, End: r.span.end(), Prices: options.Prices, Warnings: append(found.warnings, warnings...)}
	r.readSizes(ctx, found, report)
	reviewed := make([]*workload, len(found.subjects))
	var workers errgroup.Group
	workers.SetLimit(workloadsAtOnce)
	finished := r.countProgress(len(found.subjects))
	for i, s := range found.subjects {
		workers.Go(func() error {
			reviewed[i] = r.review(ctx, s).outcome()
			finished()
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	report.Workloads, report.Events = make([]Workload, len(reviewed)), r.sumUpEvents(ctx, reviewed)
	for i, w := range reviewed {
		report.Workloads[i] = w.Workload
	}
	rank(report)
	return report, nil
}

func (r *reviewer) review(ctx context.Context, s *subject) (w *workload) {
	target := s.Spec.ScaleTargetRef
	w = &workload{subject: s, span: r.span, loads: map[string][]history.Point{}, Workload: Workload{
		Namespace: s.namespace, Name: s.Name, Kind: s.Kind, Target: target.Kind + "/" + target.Name,
	}}
	defer func() {
		if cause := recover(); cause != nil {
			w.lacks("its review failed on a fault in Bellows: %v", cause)
			w.Savings, w.Manifest = nil, ""
		}
	}()
	if !w.IsScaled() {
		r.sizeUnscaled(w)
		return w
	}
	r.live.inspect(ctx, w)
	switch {
	case w.policy == nil:
		w.lacks("its spec is invalid")
	case r.options.History == nil:
		w.lacks("%s", r.options.NoHistory)
	default:
		r.reviewPast(ctx, w)
	}
	slices.SortStableFunc(w.Findings, func(a, b diag.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return w
}

func (r *reviewer) reviewPast(ctx context.Context, w *workload) {
	defer w.drawChart()
	r.takeScaledObject(ctx, w)
	r.readPast(ctx, w)
	if w.subject.isInDryRun() && w.ran != nil {
		r.compareDryRun(ctx, w)
		// The scaler that sets the count has the rest.
		if !w.subject.sizes {
			return
		}
	}
	r.replay(ctx, w)
	// This comes first, since the trial of a latency objective replaces the load with the histogram's requests.
	if w.subject.sizes {
		r.rehearse(ctx, w)
	}
	r.findSavings(ctx, w)
}

// readSizes also finds the workloads that have no autoscaler, and what is left out.
func (r *reviewer) readSizes(ctx context.Context, found *inventory, report *Report) {
	options := rightsize.Options{
		Kube: r.options.Kube, Namespace: r.options.Namespace, Since: r.options.SizesSince, Now: r.options.Now.Truncate(time.Second), KeepHistory: true,
		Progress: func(share float64) { r.showProgress(sizingShare * share) },
	}
	if found.lacksSizers {
		r.sizesErr = errors.New("a VPA or a Resizer that you may not list could be setting them")
	} else if r.options.History != nil {
		options.Usage = r.options.History
	}
	sized, err := rightsize.Run(ctx, options)
	if err != nil {
		r.sizesErr = err
		report.Warnings = append(report.Warnings, "workloads with no autoscaler are left out: "+oneLine(err))
		return
	}
	if sized.Totals.Recommended > 0 {
		report.Requests = &sized.Totals
	}
	r.sizes = map[audit.Key]rightsize.Workload{}
	for _, w := range sized.Workloads {
		key := audit.Key{Namespace: w.Namespace, Kind: w.Kind, Name: w.Name}
		switch r.sizes[key] = w; {
		case len(found.workloads.At(key).Scalers) > 0:
		case w.Pods > 0:
			found.addUnscaled(w)
		default:
			const reason = "it has no pods now; bellows recommend sizes it"
			report.LeftOut = append(report.LeftOut, LeftOut{Namespace: w.Namespace, Target: w.Kind + "/" + w.Name, Reason: reason})
		}
	}
	for _, pod := range sized.Strays {
		report.LeftOut = append(report.LeftOut, LeftOut{pod.Namespace, "Pod/" + pod.Name, pod.Reason, SizeOf(pod.Request)})
	}
	slices.SortFunc(report.LeftOut, func(a, b LeftOut) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Target, b.Target))
	})
}

func (r *reviewer) showProgress(share float64) {
	if r.options.Progress != nil {
		r.options.Progress(share)
	}
}

// countProgress returns a function to call as each workload is finished.
func (r *reviewer) countProgress(total int) func() {
	var mu sync.Mutex
	var done int
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		r.showProgress(sizingShare + (1-sizingShare)*float64(done)/float64(total))
	}
}

// rank sorts the workloads by their savings and then by their errors, and adds the savings up.
func rank(report *Report) {
	worth := func(w Workload) float64 {
		switch s := w.Savings; {
		case s == nil:
			return 0
		case s.MoneyPerMonth != nil:
			return *s.MoneyPerMonth
		default:
			return s.CPUCores + s.MemoryGiB/gibPerCore
		}
	}
	podHours := func(w Workload) float64 { return cmp.Or(w.Savings, &Savings{}).ReplicaHoursPerDay }
	slices.SortFunc(report.Workloads, func(a, b Workload) int {
		return cmp.Or(
			cmp.Compare(worth(b), worth(a)), cmp.Compare(podHours(b), podHours(a)),
			cmp.Compare(b.Findings.Errors(), a.Findings.Errors()), cmp.Compare(len(b.Findings), len(a.Findings)),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind),
		)
	})
	for _, w := range report.Workloads {
		if w.Savings != nil {
			report.Savings = new(w.Savings.plus(*cmp.Or(report.Savings, &Amounts{})))
		}
	}
}
