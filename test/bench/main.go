// Command bench measures Bellows beside prometheus-adapter, KEDA and the stock HPA controller, on one lab
// in one run. It reads /proc, and so needs Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

type row struct {
	name, title string
	measure     func(*bench, context.Context) ([]figure, error)
}

var rows = []row{
	{"burst", "1,000 pods/* requests, five at a time, every 15 s; per round", (*bench).burst},
	{"spread", "The same round spread evenly over 15 s; per round", (*bench).spread},
	{"narrow", "One HPA of 2 pods in a namespace of 5,000; 20 requests in a minute", (*bench).narrow},
	{"discovery", "Discovery with catch-all rules on 500,000 series", (*bench).discovery},
	{"step", "Step in Prometheus to scale write, among 1,000 autoscalers", (*bench).step},
	{"scraped", "Step at an exporter that is scraped every 15 s to scale write, among 1,000 autoscalers", (*bench).scraped},
	{"keda", "1,000 workloads with a Prometheus trigger each, beside KEDA; exporters are scraped every 15 s", (*bench).besideKEDA},
	{"fresh", "1,000 idle autoscalers whose values drift, with both sides set to refresh status every 30 s", (*bench).equalFreshness},
	{"queues", "500 autoscalers in one namespace, each on a queue of its own", (*bench).queues},
	{"namespaces", "500 autoscalers, each in a namespace of its own", (*bench).namespaces},
	{"queries", "500 Autoscalers, each in a namespace of its own and with its own PromQL, beside HPAs on a rule", (*bench).ownQueries},
	{"wide", "One Autoscaler with 16 selectors that each give 50,000 rows", (*bench).wide},
	{"cpu", "1,000 Autoscalers on CPU, read from another provider through the aggregation layer", (*bench).cpu},
	{"custom", "1,000 Autoscalers on a custom resource", (*bench).customResource},
	{"history", "1,000 objectives with eight days of history and 1,000 Resizers with three; the two minutes after a change of leader", (*bench).history},
	{"latency", "1,000 latency objectives with 50 hours of history, beside 1,000 with a capacity on the same histograms", (*bench).latency},
	{"brokers", "A queue objective beside stock HPAs on the backlog, with real consumers of Kafka's protocol and RabbitMQ; 20 minutes", (*bench).brokers},
	{"slow", "500 Autoscalers, each on its own queue, on a backend that takes 300 ms; two minutes", (*bench).slowBackend},
	{"surge", "4,000 workloads that all need a step at once", (*bench).surge},
	{"noisy", "A custom resource beside a namespace that reads 1,920 metrics from another provider", (*bench).noisyNamespace},
	{"fleet", "A fleet of Autoscalers with two pods each, beside 1,000", (*bench).fleet},
	{"pause", "bellows pause -A while 10,000 Autoscalers all need a step", (*bench).pause},
	{"move", "300 workloads moved from HPAs to Autoscalers, compared in a dry run, and moved back", (*bench).move},
	{"failover", "Seconds from a signal to the leader until the other copy has scaled; worst of 3", (*bench).failover},
	{"recommend", "bellows recommend -A on 1,000 workloads with 14 days of usage", (*bench).recommend},
	{"review", "bellows review -A on 200 workloads with 7 days of history", (*bench).review},
	{"teams", "1,000 MetricRules of two rules, each in a namespace of its own", (*bench).teams},
	{"changes", "Seconds from a change until it is served; worst of 5", (*bench).changes},
}

// settings are the command's flags.
type settings struct {
	peer, keda, earlier, only, profiles string
	fleetSize                           int
}

func main() {
	var s settings
	flag.StringVar(&s.peer, "peer", "", "path of a prometheus-adapter binary; without it Bellows is measured alone")
	flag.StringVar(&s.keda, "keda", "", "path of a checkout of KEDA with bin/keda and bin/keda-adapter, for the row keda")
	flag.StringVar(&s.earlier, "earlier", "", "path of an earlier build of Bellows, to measure each row on too")
	flag.StringVar(&s.only, "rows", "", "comma-separated rows to run; all if empty")
	flag.StringVar(&s.profiles, "profiles", "", "folder for a CPU and a heap profile of Bellows from each row")
	flag.IntVar(&s.fleetSize, "fleet", 25_000, "how many Autoscalers the row fleet has; over 1,000")
	flag.Parse()
	klog.SetLogger(logr.Discard())
	log.SetFlags(log.Ltime)
	if err := s.run(); err != nil {
		log.Fatal(err)
	}
}

func (s settings) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	chosen, err := choose(s.only)
	if err != nil {
		return err
	}
	binary, err := lab.Binary()
	if err != nil {
		return err
	}
	for _, r := range chosen {
		if err := s.printRow(ctx, r, binary); err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
	}
	return nil
}

func (s settings) printRow(ctx context.Context, r row, binary string) (err error) {
	var earlier []figure
	if s.earlier != "" {
		log.Printf("%s: setting up for the earlier build", r.name)
		if earlier, err = (&bench{binary: s.earlier, fleetSize: s.fleetSize}).run(ctx, r); err != nil {
			return fmt.Errorf("the earlier build: %w", err)
		}
	}
	b := &bench{binary: binary, peer: s.peer, keda: s.keda, fleetSize: s.fleetSize}
	if s.profiles != "" {
		b.profilePrefix = filepath.Join(s.profiles, r.name)
	}
	log.Printf("%s: setting up", r.name)
	figures, err := b.run(ctx, r)
	if err != nil {
		return err
	}
	return printTable(os.Stdout, r.title, figures, earlier)
}

func choose(only string) (chosen []row, _ error) {
	if only == "" {
		return rows, nil
	}
	for name := range strings.SplitSeq(only, ",") {
		i := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no row is called %q; test/bench/main.go lists them", name)
		}
		chosen = append(chosen, rows[i])
	}
	return chosen, nil
}

// bench is the lab of one row, for one build of Bellows.
type bench struct {
	*lab.Lab
	binary, peer, keda, profilePrefix string
	fleetSize                         int
}

func (b *bench) run(ctx context.Context, r row) (_ []figure, err error) {
	// Only Prometheus 3 counts the samples that it reads.
	if b.Lab, err = lab.Start(ctx, lab.Options{Prometheus: lab.PrometheusOptions{Engine: lab.Prometheus3}}); err != nil {
		return nil, err
	}
	defer b.Stop()
	return r.measure(b, ctx)
}
