package main

import (
	"strconv"
	"time"

	"github.com/spf13/pflag"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/logs"
	basecmd "sigs.k8s.io/custom-metrics-apiserver/pkg/cmd"

	"github.com/bellows-k8s/bellows/autoscaler"
	"github.com/bellows-k8s/bellows/internal/cli/backend"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
)

type serveFlags struct {
	backend.Flags
	base basecmd.AdapterBase
	loop autoscaler.Options

	config, metricsAddress     string
	metricsNeedToken           bool
	metricsReaders             []string
	custom, external, resource bool
	runAutoscaler, runResizers bool
	runReserves, disableHTTP2  bool
	shutdownDelay              time.Duration
	certificate                certificateFlags
}

// register returns the flags in two sets: Bellows's own, and those of any Kubernetes API server.
func (f *serveFlags) register() (sets cliflag.NamedFlagSets) {
	fs := sets.FlagSet("adapter")
	fs.StringVar(&f.config, "config", "", "the rule file; it is read again when it changes")
	f.Register(fs, backend.DefaultURL, backend.DefaultTimeout)
	fs.DurationVar(&f.Options.MinInterval, "prometheus-min-interval", 0,
		"least time between equal queries, also the autoscaler's; for a metered backend")
	fs.DurationVar(&f.Options.RelistInterval, "metrics-relist-interval", f.Options.RelistInterval,
		"time between lists of the rules' series")
	fs.DurationVar(&f.Options.MaxAge, "metrics-max-age", 0, "how far back a list looks; 0 means the relist interval")
	fs.DurationVar(&f.Options.QueryReuse, "query-reuse", 2*time.Second, "how long an answer may be reused; 0 turns reuse and sharing off")
	fs.BoolVar(&f.custom, "custom-metrics", true, "serve custom.metrics.k8s.io")
	fs.BoolVar(&f.external, "external-metrics", true, "serve external.metrics.k8s.io")
	fs.BoolVar(&f.resource, "resource-metrics", true, "serve metrics.k8s.io, if the file has resourceRules")
	fs.StringVar(&f.Options.ProviderAccount, "provider-service-account", "",
		"NAMESPACE/NAME of the account whose tokens providers are shown; Bellows's own credentials if empty")
	fs.StringVar(&f.metricsAddress, "metrics-address", "", "host:port for Bellows's own Prometheus metrics, over plain HTTP; off if empty")
	fs.BoolVar(&f.metricsNeedToken, "metrics-require-token", true, "show those metrics only to users who may get the non-resource URL /metrics")
	fs.StringArrayVar(&f.metricsReaders, "metrics-reader", nil, "a user who may read them without that right; may be repeated")
	fs.DurationVar(&f.shutdownDelay, "shutdown-delay-duration", 0, "how long to keep serving, unready, after SIGTERM")
	f.certificate.register(fs)

	fs = sets.FlagSet("autoscaler")
	fs.BoolVar(&f.runAutoscaler, "autoscaler", true, "run the autoscaler loop")
	fs.BoolVar(&f.loop.DryRun, "autoscaler-dry-run", false, "decide and report, but never scale or resize")
	fs.StringSliceVar(&f.loop.Namespaces, "autoscaler-namespaces", nil,
		"the only namespaces whose Autoscalers and Resizers are run, and where status and events are written; all if empty")
	fs.DurationVar(&f.loop.SyncPeriod, "autoscaler-sync-period", autoscaler.DefaultSyncPeriod,
		"time between decisions, where spec.syncPeriod is unset")
	fs.Float32Var(&f.loop.QPS, "autoscaler-qps", 100,
		"requests a second to the API server for scaling, and again for reading; status gets half")
	fs.BoolVar(&f.loop.ManageHPAs, "manage-hpas", false, "run plain HPAs too; only where the stock controller is switched off")
	fs.BoolVar(&f.runResizers, "resizer", true, "run Resizers in the autoscaler loop")
	fs.BoolVar(&f.loop.HasWebhook, "resizer-webhook", false, "serve the admission webhook that sizes new pods, at "+autoscaler.WebhookPath)
	fs.BoolVar(&f.runReserves, "node-reserve", false, "run NodeReserves in the autoscaler loop; their room is held in the Lease's namespace")
	fs.StringVar(&f.loop.Reserves.Image, "node-reserve-image", "", "image of the placeholder pods, which must run as a user other than root")
	fs.StringVar(&f.loop.Reserves.PriorityClass, "node-reserve-priority-class", "", "their PriorityClass, whose value must be from -10 to -1")
	fs.StringVar(&f.loop.LeaseNamespace, "leader-election-namespace", "",
		"namespace of the Lease; by default the pod's, or the kubeconfig's")
	fs.StringVar(&f.loop.LeaseName, "leader-election-id", "bellows", "name of the Lease")

	fs = sets.FlagSet("API server")
	f.base.Name, f.base.FlagSet = "bellows", fs
	f.base.InstallFlags()
	f.base.ClientQPS, f.base.ClientBurst = lookup.ClientQPS, 2*lookup.ClientQPS
	fs.Lookup("client-qps").DefValue, fs.Lookup("client-burst").DefValue = strconv.Itoa(lookup.ClientQPS), strconv.Itoa(2*lookup.ClientQPS)
	fs.BoolVar(&f.disableHTTP2, "disable-http2", false, "serve HTTP/1.1 only")
	logs.AddFlags(fs)
	acceptDroppedFlags(fs)
	return sets
}

// acceptDroppedFlags takes the logging flags that prometheus-adapter once had, and values files still carry.
func acceptDroppedFlags(fs *pflag.FlagSet) {
	const note = "it has no effect: logs go to standard error"
	for _, name := range []string{"logtostderr", "alsologtostderr", "one-output", "add-dir-header", "skip-headers", "skip-log-headers"} {
		fs.Bool(name, false, "")
		fs.Lookup(name).Deprecated, fs.Lookup(name).Hidden = note, true
	}
	for _, name := range []string{"stderrthreshold", "log-dir", "log-file", "log-file-max-size", "log-backtrace-at"} {
		fs.String(name, "", "")
		fs.Lookup(name).Deprecated, fs.Lookup(name).Hidden = note, true
	}
}
