package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/internal/cli/review/reviewer"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// These are the commands of the guide to a fleet.
const (
	moveIn   = `kubectl get hpa -A -l '!scaledobject.keda.sh/name' -o yaml | bellows convert | kubectl apply -f -`
	dropHPAs = `kubectl delete hpa -A -l '!scaledobject.keda.sh/name'`
	moveOut  = `cd "$(mktemp -d)" && trap 'rm -f hpas.yaml; rmdir "$PWD"' EXIT &&
kubectl get autoscalers -A -o yaml | bellows convert --to hpa > hpas.yaml &&
kubectl apply -f hpas.yaml &&
kubectl get hpa -A -l '!scaledobject.keda.sh/name' -o yaml | bellows convert | kubectl delete --ignore-not-found -f -`
)

func (b *bench) shell(ctx context.Context, line string) (string, error) {
	kubectl, err := lab.Program("kubectl")
	if err != nil {
		return "", err
	}
	log.Print("  ", line)
	return b.Command(ctx, "bash", "-c", fmt.Sprintf("set -o pipefail; PATH=%q:%q:$PATH; %s", filepath.Dir(b.binary), filepath.Dir(kubectl), line))
}

// scaleEvents counts the edits of all Deployments' specs.
func (b *bench) scaleEvents(ctx context.Context) (events float64, _ error) {
	deployments, err := b.Client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	for _, d := range deployments.Items {
		events += float64(d.Generation - 1)
	}
	return events, err
}

// move has the stock controller run every workload at first. Each has one pod more than its minimum, so that a step either way would show.
func (b *bench) move(ctx context.Context) (figures []figure, _ error) {
	all := workloads(300, podsEach+1)
	if err := b.create(ctx, all, true); err != nil {
		return nil, err
	}
	stage := func(name, line string) error {
		began := time.Now()
		_, err := b.shell(ctx, line)
		took := time.Since(began).Seconds()
		sleepErr := sleepUntil(ctx, time.Now().Add(3*hpaPeriod))
		events, listErr := b.scaleEvents(ctx)
		figures = append(figures, figure{name: name + ", seconds", reference: unmeasured, bellows: took}, figure{"  scale events so far", unmeasured, events, none})
		return errors.Join(err, sleepErr, listErr)
	}
	_, err := try(&contender{}, func(c *contender) (result, error) {
		return result{}, b.withLoad(ctx, all, func(ctx context.Context, l *load) error {
			l.mu.Lock()
			l.hasCounts = true
			l.mu.Unlock()
			if err := errors.Join(b.startOnHPAs(ctx, c, all), stage("moving in", moveIn)); err != nil {
				return err
			}
			compared, err := b.compareDryRun(ctx, c)
			figures = append(figures, figure{"dry runs that review does not show as equal", unmeasured, float64(len(all) - compared), none})
			return errors.Join(err, stage("deleting the HPAs", dropHPAs), stage("moving out", moveOut))
		})
	})
	return figures, err
}

func (b *bench) startOnHPAs(ctx context.Context, c *contender, all []workload) error {
	err := errors.Join(b.serve(ctx, c, loadRule, all[0].metricPath("load")), each(all, func(w workload) error {
		return b.Apply(ctx, w.namespace, w.scaler(hpaKind, onLoad))
	}))
	if err != nil {
		return err
	}
	_, err = b.StartControllers([]string{lab.StockHPA}, hpaPeriod)
	return errors.Join(err, b.Prometheus.Scrape("bellows", hpaPeriod, c.adapter.MetricsAddress))
}

// compareDryRun returns how many Autoscalers have always decided on the count that ran.
func (b *bench) compareDryRun(ctx context.Context, c *contender) (equal int, _ error) {
	if err := sleepUntil(ctx, time.Now().Add(time.Minute)); err != nil {
		return 0, err
	}
	out, err := b.shell(ctx, fmt.Sprintf("bellows review -A --since 1h -o json --config %q --prometheus-url %s", c.adapter.RulesPath, b.Prometheus.URL))
	if err != nil {
		return 0, err
	}
	var report reviewer.Report
	err = json.Unmarshal([]byte(out), &report)
	for _, w := range report.Workloads {
		if w.DryRun != nil && w.DryRun.SameShare == 1 {
			equal++
		}
	}
	return equal, err
}
