package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/rest"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/logs"
	"k8s.io/klog/v2"

	"github.com/bellows-k8s/bellows/adapter"
	"github.com/bellows-k8s/bellows/adapter/metricrules"
	"github.com/bellows-k8s/bellows/autoscaler"
	"github.com/bellows-k8s/bellows/internal/cli/backend"
	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/kube"
	"github.com/bellows-k8s/bellows/rules"
)

func newServeCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   backend.ServeCommand,
		Short: "Serve the metrics APIs, and run the autoscaler",
		Long:  "Serve the metrics APIs, and run the autoscaler. These flags include prometheus-adapter's, and also work with no command.",
		// prometheus-adapter ignores arguments, and its chart passes /adapter as one.
		Args:                       cobra.ArbitraryArgs,
		ValidArgsFunction:          cobra.NoFileCompletions,
		SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.config != "" {
				return serve(cmd, &flags)
			}
			if len(args) > 0 && args[0] != "/adapter" {
				return fmt.Errorf("unknown command %q; see bellows --help", args[0])
			}
			return errors.New("--config must name a rule file; see bellows --help")
		},
	}
	cmd.SetGlobalNormalizationFunc(cliflag.WordSepNormalizeFunc)
	sets := flags.register()
	for _, name := range sets.Order {
		cmd.Flags().AddFlagSet(sets.FlagSets[name])
	}
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		fmt.Fprintf(cmd.OutOrStderr(), "Usage:\n  %s --config FILE --prometheus-url URL [flags]\n", cmd.CommandPath())
		cliflag.PrintSections(cmd.OutOrStderr(), sets, 120)
		return nil
	})
	return cmd
}

func serve(cmd *cobra.Command, f *serveFlags) error {
	logs.InitLogs()
	readRules := func() ([]byte, error) { return console.ReadInput(cmd, f.config, rules.MaxFileSize) }
	data, err := readRules()
	if err != nil {
		return err
	}
	parsed, err := rules.Parse(data, f.Rules)
	if err != nil {
		return fmt.Errorf("%s: %w", f.config, err)
	}
	options, err := f.completeOptions()
	if err != nil {
		return err
	}
	klog.InfoS("Starting", "version", buildVersion(), "rules", len(parsed.All()))

	// The adapter outlives the signal, for the requests that are finished after it.
	background, stop := context.WithCancel(cmd.Context())
	defer stop()
	f.loop.Kube = options.Kube
	if f.loop.HasWebhook && !f.loop.DryRun {
		webhook, err := autoscaler.NewWebhook(background, f.loop)
		if err != nil {
			return err
		}
		f.loop.Webhook = webhook
		options.Webhook = &adapter.Webhook{Path: autoscaler.WebhookPath, Handler: webhook}
	}
	if err := f.trustCertificate(background, &options); err != nil {
		return err
	}
	metrics, err := adapter.New(background, parsed, options)
	if err != nil {
		return err
	}
	if err := metricrules.Follow(background, options.Kube, metrics.Teams(), f.loop.Namespaces); err != nil {
		return err
	}
	if f.metricsAddress != "" {
		if err := f.serveOwnMetrics(background, metrics); err != nil {
			return err
		}
	}
	halves, ctx := errgroup.WithContext(genericapiserver.SetupSignalContext())
	if f.config != "-" {
		go metrics.Follow(ctx, data, readRules, f.Rules)
	}
	halves.Go(func() error { return metrics.Serve(ctx, &f.base, f.shutdownDelay) })
	if f.runAutoscaler {
		f.loop.Local = metrics
		if f.runResizers {
			f.loop.Usage = metrics
		}
		if f.runReserves {
			f.loop.Reserves.Source = metrics
		}
		halves.Go(func() error { return autoscaler.Run(ctx, f.loop) })
	}
	return halves.Wait()
}

func (f *serveFlags) completeOptions() (adapter.Options, error) {
	switch o := &f.Options; {
	case o.RelistInterval <= 0:
		return *o, errors.New("--metrics-relist-interval must be above zero")
	case o.MaxAge < 0 || o.QueryReuse < 0 || o.MinInterval < 0:
		return *o, errors.New("--metrics-max-age, --query-reuse and --prometheus-min-interval must not be negative")
	case f.loop.HasWebhook && (!f.runAutoscaler || !f.runResizers):
		return *o, errors.New("--resizer-webhook needs --autoscaler and --resizer, which make the recommendations")
	case f.runReserves && (f.loop.Reserves.Image == "" || f.loop.Reserves.PriorityClass == ""):
		return *o, errors.New("--node-reserve needs --node-reserve-image and --node-reserve-priority-class")
	}
	if err := kube.Namespaces(f.loop.Namespaces).Validate(); err != nil {
		return f.Options, fmt.Errorf("--autoscaler-namespaces: %w", err)
	}
	if f.base.RemoteKubeConfigFile == "" && !backend.InPod() {
		return f.Options, errors.New("outside a cluster, give --lister-kubeconfig")
	}
	// One kubeconfig will do for all three.
	f.base.Authentication.RemoteKubeConfigFile = cmp.Or(f.base.Authentication.RemoteKubeConfigFile, f.outOfClusterConfig())
	f.base.Authorization.RemoteKubeConfigFile = cmp.Or(f.base.Authorization.RemoteKubeConfigFile, f.outOfClusterConfig())
	kube, err := f.base.ClientConfig()
	if err != nil {
		return f.Options, err
	}
	kube.UserAgent = "bellows/" + buildVersion()
	if f.loop.LeaseNamespace == "" {
		if _, f.loop.LeaseNamespace, err = (&lookup.Flags{Path: f.base.RemoteKubeConfigFile}).Load(); err != nil {
			return f.Options, err
		}
	}
	f.base.SecureServing.DisableHTTP2Serving = f.base.SecureServing.DisableHTTP2Serving || f.disableHTTP2
	f.Options.DiscoveryInterval = f.base.DiscoveryInterval
	f.Options.NoCustom, f.Options.NoExternal, f.Options.NoResource = !f.custom, !f.external, !f.resource
	return f.AdapterOptions(rest.CopyConfig(kube))
}

func (f *serveFlags) outOfClusterConfig() string {
	if backend.InPod() {
		return ""
	}
	return f.base.RemoteKubeConfigFile
}
