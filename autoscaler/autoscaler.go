// Package autoscaler is the loop that scales workloads. It only wires together the packages beneath
// it: leader holds the Lease, cluster the clients and caches, observe reads metrics,
// horizontal makes passes and steps, decide computes the count, and status reports it. vertical
// and reserve do for Resizers and NodeReserves what horizontal does for Autoscalers.
package autoscaler

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/observe"
	"github.com/bellows-k8s/bellows/autoscaler/leader"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
	"github.com/bellows-k8s/bellows/autoscaler/reserve"
	"github.com/bellows-k8s/bellows/autoscaler/vertical"
	"github.com/bellows-k8s/bellows/autoscaler/vertical/usage"
	"github.com/bellows-k8s/bellows/internal/history"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// DefaultSyncPeriod is the usual value of Options.SyncPeriod.
const DefaultSyncPeriod = decide.DefaultPeriod

// Options are the loop's settings.
type Options struct {
	Kube *rest.Config
	// QPS limits the requests of steps, which take three each. Reads of other providers, and of
	// targets that no cache holds, each get as much again; status, events and resizes each half as much.
	// Status writes that only bring values up to date get a twentieth.
	QPS float32
	// Local answers for the metrics that it has. The others are asked through the API server.
	Local metric.Source
	// SyncPeriod is the period of an Autoscaler that sets none.
	SyncPeriod time.Duration
	// ManageHPAs runs plain HorizontalPodAutoscalers too.
	ManageHPAs bool
	// DryRun decides and reports, but never scales or resizes.
	DryRun bool
	// Namespaces are the only ones whose objects are run, and in which anything is written. If it is empty, all are.
	Namespaces []string
	// Usage is where containers' past use is read. If it is nil, Resizers are not run.
	Usage history.UsageSource
	// HasWebhook says that NewWebhook is served and registered, so that an evicted pod's replacement gets its size.
	HasWebhook bool
	// Webhook is the one that this process serves, or nil. The loop shares its caches.
	Webhook *Webhook
	// Reserves needs a Source, an Image and a PriorityClass. If it has no Source, NodeReserves are not run.
	Reserves reserve.Options

	LeaseNamespace, LeaseName string
}

// Run takes part in the election, and runs the loop whenever this copy holds the Lease. Without
// the CRD or the rights that it needs, it says so once and waits for them. When ctx ends it hands
// the Lease over and returns.
func Run(ctx context.Context, options Options) error {
	if options.SyncPeriod < time.Second || options.QPS <= 0 {
		return errors.New("the autoscaler's period must be at least 1s, and its QPS above 0")
	}
	fence, clients, err := options.connect()
	if err != nil {
		return err
	}
	defer export(leadership(fence))()
	return leader.Election{
		Kube: options.Kube, Lease: options.lease(), Fence: fence, Namespaces: options.Namespaces,
		Obstacle: func(ctx context.Context) error {
			if options.ManageHPAs {
				return nil
			}
			return clients.CheckAutoscalers(ctx)
		},
		Controllers: func(ctx context.Context) []leader.Controller { return controllers(ctx, clients, options) },
	}.Run(ctx)
}

// connect returns clients that write only while the fence is open.
func (o Options) connect() (*leader.Fence, *cluster.Clients, error) {
	if o.Webhook != nil {
		return o.Webhook.fence, o.Webhook.cluster.Clients, nil
	}
	fence := &leader.Fence{}
	fenced := rest.CopyConfig(o.Kube)
	fenced.Wrap(fence.Guard)
	clients, err := cluster.NewClients(fenced, o.QPS)
	return fence, clients, err
}

func (o Options) lease() types.NamespacedName {
	return types.NamespacedName{Namespace: o.LeaseNamespace, Name: o.LeaseName}
}

// controllers starts the caches of one term of leadership, and returns what runs on them.
func controllers(ctx context.Context, clients *cluster.Clients, options Options) []leader.Controller {
	caches := options.Webhook.clusterOr(ctx, clients).Lead(ctx)
	router := &metric.Router{Local: options.Local, Other: metric.ThroughAPIServer(clients.Metrics, clients.Resources)}
	reader := observe.Reader{From: router, Resources: clients.Resources}
	writer := publish.NewWriter(publish.NewRecorder(ctx, clients.Events), options.QPS/2, options.Namespaces)
	replicas := horizontal.New(caches, reader, writer, horizontal.Options{
		SyncPeriod: options.SyncPeriod, QPS: options.QPS, DriftQPS: options.QPS / 20, ManageHPAs: options.ManageHPAs, DryRun: options.DryRun,
		Namespaces: options.Namespaces, Lease: options.lease().String(), Source: options.Local,
	})
	caches.WatchSubjects(ctx, options.ManageHPAs, replicas.Changed)
	context.AfterFunc(ctx, export(replicas))
	all, onPolicyChange := []leader.Controller{writer, replicas}, []func(){replicas.PoliciesChanged}
	if options.Usage != nil {
		sizes := vertical.New(caches, usage.NewCache(usage.NewReader(options.Usage)), writer, vertical.Options{
			QPS: options.QPS / 2, DryRun: options.DryRun, HasWebhook: options.HasWebhook,
			Namespaces: options.Namespaces, Lease: options.lease().String(),
		})
		caches.WatchResizers(ctx, sizes.Changed)
		context.AfterFunc(ctx, export(sizes))
		all, onPolicyChange = append(all, sizes), append(onPolicyChange, sizes.PoliciesChanged)
	}
	if settings := options.Reserves; settings.Source != nil {
		settings.Namespace, settings.DryRun, settings.Lease = options.LeaseNamespace, options.DryRun, options.lease().String()
		reserves := reserve.New(caches, clients.Holders, writer, settings)
		caches.WatchReserves(ctx, reserves.Wake)
		context.AfterFunc(ctx, export(reserves))
		all, onPolicyChange = append(all, reserves), append(onPolicyChange, reserves.Wake)
	}
	caches.OnPolicyChange(ctx, func() {
		for _, tell := range onPolicyChange {
			tell()
		}
	})
	return all
}

func leadership(fence *leader.Fence) prometheus.Collector {
	options := prometheus.GaugeOpts{Name: "bellows_autoscaler_leader", Help: "1 while this copy holds the Lease."}
	return prometheus.NewGaugeFunc(options, func() float64 {
		if fence.IsOpen() {
			return 1
		}
		return 0
	})
}

// export registers a collector until the returned function is called.
func export(collector prometheus.Collector) (stop func()) {
	if prometheus.Register(collector) != nil {
		// Another loop in this process reports already.
		return func() {}
	}
	return func() { prometheus.Unregister(collector) }
}
