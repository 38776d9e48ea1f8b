package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// scraped makes each pod a target of its own, so that Prometheus spreads their scrapes over the interval.
func (b *bench) scraped(ctx context.Context) ([]figure, error) {
	var doubled sync.Map
	exporters := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		value := loadTarget * (0.95 + rand.Float64()/20)
		if _, isDoubled := doubled.Load(r.URL.Path[1:]); isDoubled {
			value *= 2
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprintln(w, "load", value)
	}))
	defer exporters.Close()
	double := func(_ context.Context, some ...workload) error {
		for _, w := range some {
			doubled.Store(w.name, true)
		}
		return nil
	}
	peer, bellows, err := b.compareReactions(ctx, func(all []workload, trial trialWithLoad) error {
		doubled.Clear()
		if err := b.Prometheus.Configure(scrapeConfig(exporters.Listener.Addr().String(), all)); err != nil {
			return err
		}
		if err := sleepUntil(ctx, time.Now().Add(2*hpaPeriod+5*time.Second)); err != nil {
			return err
		}
		return trial(ctx, double)
	})
	return append(reactionFigures(peer, bellows, atMostTimes(0.75)), idleFigures(peer, bellows, idleGoals{samples: atMostTimes(2)})...), err
}

func scrapeConfig(address string, all []workload) string {
	var config strings.Builder
	fmt.Fprintf(&config, "scrape_configs:\n- job_name: pods\n  scrape_interval: %s\n  static_configs:\n", hpaPeriod)
	for _, w := range all {
		for _, pod := range w.pods {
			fmt.Fprintf(&config, "  - {targets: [%q], labels: {__metrics_path__: /%s, namespace: %s, pod: %s, instance: %[4]s}}\n",
				address, w.name, w.namespace, pod)
		}
	}
	return config.String()
}
