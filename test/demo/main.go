// Command demo starts the lab and Bellows, and shows two Deployments under one wave of real requests.
// One follows it with a fixed target. The other states only a latency, and gets its pods ahead of it.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	namespace  = "shop"
	metricPath = "/apis/custom.metrics.k8s.io/v1beta1/namespaces/shop/services/web/requests_per_second"
	// startup and under are those of the objective in shop.yaml.
	startup  = 20 * time.Second
	under    = 500 * time.Millisecond
	capacity = 10
	// pastPods is how many ran in the made-up history, which is enough for the peak.
	pastPods                  = 8
	workers                   = 2
	waveHistory, storeHistory = 3 * 24 * time.Hour, 7 * 24 * time.Hour
)

var (
	//go:embed rules.yaml
	ruleFile string
	//go:embed shop.yaml
	shop string
)

func main() {
	stay := flag.Bool("stay", false, "repeat the wave until Ctrl-C")
	flag.Parse()
	log.SetFlags(0)
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := run(ctx, *stay); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, stay bool) error {
	fmt.Println("Building Bellows, then starting etcd, kube-apiserver, kube-controller-manager and Prometheus on loopback.")
	binary, buildErr := lab.Binary()
	kubectl, installErr := lab.Program("kubectl")
	if err := errors.Join(buildErr, installErr); err != nil {
		return err
	}
	l, err := lab.Start(ctx, lab.Options{
		Controllers: []string{lab.Workloads, lab.StockHPA}, HPAPeriod: 15 * time.Second, StartupDelay: startup,
	})
	if err != nil {
		return err
	}
	defer l.Stop()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var past lab.Store
	if stay {
		past = lab.NewStore()
	}
	w := nextWave()
	plain, ahead, err := startServices(ctx, l, w, past)
	if err != nil {
		return err
	}
	if err := l.Apply(ctx, namespace, shop); err != nil {
		return err
	}
	if stay {
		if err := past.Start(ctx, l); err != nil {
			return err
		}
		go func() { fail(past.Run(ctx, l)) }()
	}
	bellows, err := l.StartAdapter(ctx, lab.AdapterOptions{Rules: ruleFile + lab.PastRules + lab.StoreRules})
	if err != nil {
		return err
	}
	if err := l.Register(ctx, bellows.Port, lab.CustomV1beta1, lab.CustomV1beta2, lab.External, lab.Resource); err != nil {
		return err
	}
	if err := errors.Join(l.Prometheus.Scrape("bellows", 5*time.Second, bellows.MetricsAddress), awaitFirstValue(ctx, l)); err != nil {
		return err
	}
	fmt.Printf(`
In a second terminal, try:

  export KUBECONFIG=%s PATH=%s:%s:"$PATH"
  kubectl get --raw %s
  kubectl -n shop get autoscalers,deployments
  kubectl -n shop describe autoscaler web
  bellows explain autoscaler/web-ahead -n shop
  bellows explain services/web/requests_per_second -n shop --config %s --prometheus-url %s

`, l.Kubeconfig, filepath.Dir(binary), filepath.Dir(kubectl), metricPath, bellows.RulesPath, l.Prometheus.URL)
	if stay {
		fmt.Printf(`The namespace store has 15 workloads with a made-up week of history:
  bellows review -n store --capacity api=100 --config %[1]s --prometheus-url %[2]s
  bellows review -n store --factor 3 --config %[1]s --prometheus-url %[2]s
  bellows recommend -n store --prometheus-url %[2]s
  bellows explain deploy/checkout -n store --at 02:10 --prometheus-url %[2]s
  bellows explain deploy/checkout -n store --since 24h --prometheus-url %[2]s

`, bellows.RulesPath, l.Prometheus.URL)
	}
	fmt.Printf(`A wave of requests has come every five minutes for three days, and the next is due in %.0f s.
Each pod is a real server that serves %d requests a second, refuses the rest, and takes %s to start.
Two Deployments get the same requests. web has a target of 7 a second for each pod. web-ahead only
promises 99%% under %s, and learns the rest from its histogram. Ctrl-C stops everything.

# is a ready pod, and . one that is starting.

`, time.Until(w.start.Add(levels[1].at)).Seconds(), capacity, startup, under)
	return watch(ctx, l, w, plain, ahead, stay)
}

// startServices gives both the same load, and three days of it as history.
func startServices(ctx context.Context, l *lab.Lab, w wave, past lab.Store) (plain, ahead *lab.Service, _ error) {
	service := func(name string) *lab.Service {
		return l.NewService(lab.ServiceOptions{
			Namespace: namespace, Name: name, Replicas: 3, Load: w.loadAt, Workers: workers, Cost: workers * time.Second / capacity,
			Startup: startup, Under: under,
		})
	}
	plain, ahead = service("web"), service("web-ahead")
	waves := append(plain.Past(waveHistory), ahead.PastOnTime(waveHistory, pastPods)...)
	if err := l.Prometheus.WriteWorkloads(ctx, storeHistory, past.Past(), waves...); err != nil {
		return nil, nil, err
	}
	if err := l.Apply(ctx, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}"); err != nil {
		return nil, nil, err
	}
	return plain, ahead, lab.StartServices(ctx, plain, ahead)
}

func awaitFirstValue(ctx context.Context, l *lab.Lab) error {
	hasValue := func(ctx context.Context) (bool, error) { return lab.Get(ctx, l.Config, metricPath).Err() == nil, nil }
	if wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, time.Minute, true, hasValue) != nil {
		return fmt.Errorf("the metric has no value: %w", lab.Get(ctx, l.Config, metricPath).Err())
	}
	return nil
}
