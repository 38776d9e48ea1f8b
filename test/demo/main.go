// Command demo starts the lab and Bellows, and shows two Deployments under one wave of traffic.
// One follows it with a fixed target, and the other gets its pods ahead of it with an objective.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"k8s.io/metrics/pkg/apis/custom_metrics/v1beta1"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	namespace  = "shop"
	metricPath = "/apis/custom.metrics.k8s.io/v1beta1/namespaces/shop/services/web/requests_per_second"
	rowEvery   = 5 * time.Second
	// startup and capacity are those of the objective in shop.yaml.
	startup  = 25 * time.Second
	capacity = 6
	// shownFor is the part of the wave's period after which both Deployments have shrunk again.
	shownFor = 190 * time.Second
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
	if err := l.Apply(ctx, namespace, shop); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var past store
	if stay {
		past = newStore()
	}
	wave, err := startTraffic(ctx, l.Prometheus, past, fail)
	if err != nil {
		return err
	}
	if err := past.start(ctx, l, fail); err != nil {
		return err
	}
	if err := awaitFirstPods(ctx, l); err != nil {
		return err
	}
	bellows, err := l.StartAdapter(ctx, lab.AdapterOptions{Rules: ruleFile + lab.PastRules})
	if err != nil {
		return err
	}
	if err := l.Register(ctx, bellows.Port, lab.CustomV1beta1, lab.CustomV1beta2, lab.External); err != nil {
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
		past.printCommands(bellows.RulesPath, l.Prometheus.URL)
	}
	fmt.Printf(`A wave of requests has come every five minutes for three days, and the next is due in %.0f s.
A pod serves %d requests a second, and takes %s to start. Two Deployments get the same load:
web has a target of 5 for each pod, and web-ahead has an objective. Ctrl-C stops everything.

# is a ready pod, and . one that is starting.

`, time.Until(wave.start.Add(levels[1].at)).Seconds(), capacity, startup)
	return watch(ctx, l, wave, stay)
}

func watch(ctx context.Context, l *lab.Lab, wave *traffic, stay bool) error {
	const row = "%5s %6s %7s  %-27s %s\n"
	fmt.Printf(row, "TIME", "LOAD", "METRIC", "WEB (TARGET)", "WEB-AHEAD (OBJECTIVE)")
	for began, rows := time.Now(), time.Tick(rowEvery); stay || time.Since(wave.start) < shownFor; {
		load := wave.loadAt(time.Now())
		fmt.Printf(row, fmt.Sprintf("%.0fs", time.Since(began).Seconds()), fmt.Sprintf("%.1f", load), metric(ctx, l),
			replicas(ctx, l, "web", load), replicas(ctx, l, "web-ahead", load))
		select {
		case <-rows:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	fmt.Println("\nThat was one wave. make lab runs the same, stays up, and adds a week of history to review.")
	return nil
}

const unknown = "-"

func metric(ctx context.Context, l *lab.Lab) string {
	var list v1beta1.MetricValueList
	if json.Unmarshal([]byte(lab.Get(ctx, l.Config, metricPath).Body), &list) != nil || len(list.Items) == 0 {
		return unknown
	}
	return fmt.Sprintf("%.1f", list.Items[0].Value.AsApproximateFloat64())
}

// awaitFirstPods keeps the start of the Deployments from counting as demand that went unserved.
func awaitFirstPods(ctx context.Context, l *lab.Lab) error {
	return wait.PollUntilContextTimeout(ctx, time.Second, startup+time.Minute, true, func(ctx context.Context) (bool, error) {
		all, err := l.Client.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{})
		return !slices.ContainsFunc(all.Items, func(d appsv1.Deployment) bool { return d.Status.ReadyReplicas == 0 }), err
	})
}

func awaitFirstValue(ctx context.Context, l *lab.Lab) error {
	hasValue := func(ctx context.Context) (bool, error) { return metric(ctx, l) != unknown, nil }
	if wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, time.Minute, true, hasValue) != nil {
		return fmt.Errorf("the metric has no value: %w", lab.Get(ctx, l.Config, metricPath).Err())
	}
	return nil
}

func replicas(ctx context.Context, l *lab.Lab, name string, load float64) string {
	web, err := l.Client.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return unknown
	}
	wanted := int(*web.Spec.Replicas)
	ready := min(wanted, int(web.Status.ReadyReplicas))
	text := fmt.Sprintf("%2d %s%s", wanted, strings.Repeat("#", ready), strings.Repeat(".", wanted-ready))
	if load > float64(ready*capacity) {
		text += " overloaded"
	}
	return text
}
