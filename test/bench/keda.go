package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// scaledObject leaves KEDA's defaults as they are, but for the time before a count falls. Bellows runs what convert makes of it.
const scaledObject = `---
{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: %[1]s, namespace: %[2]s}, spec: {
  scaleTargetRef: {name: %[1]s}, maxReplicaCount: 4, cooldownPeriod: 1,
  advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 0}}}},
  triggers: [{type: prometheus, metadata: {serverAddress: %[3]q, threshold: "100", query: 'sum(load{namespace="%[2]s",app="%[1]s"})'}}]}}
`

// kedaTrial is the workloads of the row keda. A tenth of them are idle until woken, and the load of another tenth doubles.
type kedaTrial struct {
	*bench
	all, idle, doubling []workload
	// objects are the ScaledObjects, and manifests is a file with them.
	objects, manifests string
	// factors has each workload's load by its name, as a multiple of what two pods are for.
	factors sync.Map
}

// kedaResult has the times to wake beside those to scale.
type kedaResult struct {
	result
	medianToWake, worstToWake float64
}

func (b *bench) besideKEDA(ctx context.Context) ([]figure, error) {
	t := &kedaTrial{bench: b, all: workloads(driftingFleet, podsEach)}
	rand.New(rand.NewPCG(2, 2)).Shuffle(len(t.all), func(i, j int) { t.all[i], t.all[j] = t.all[j], t.all[i] })
	t.idle, t.doubling = t.all[:steps], t.all[steps:2*steps]
	exporters := httptest.NewServer(t)
	defer exporters.Close()
	var objects, targets strings.Builder
	for _, w := range t.all {
		fmt.Fprintf(&objects, scaledObject, w.name, w.namespace, b.Prometheus.URL)
		fmt.Fprintf(&targets, "{targets: [%q], labels: {__metrics_path__: /%s, namespace: %s, app: %[2]s, instance: %[2]s}},", exporters.Listener.Addr(), w.name, w.namespace)
	}
	var err error
	t.objects = objects.String()
	t.manifests, err = b.WriteFile("scaledobjects.yaml", t.objects)
	err = errors.Join(err, b.create(ctx, workloads(driftingFleet, podsEach), true),
		b.Prometheus.Configure(fmt.Sprintf("scrape_configs: [{job_name: apps, scrape_interval: %s, static_configs: [%s]}]", hpaPeriod, targets.String())))

	keda, bellows := kedaResult{unmeasuredResult(), unmeasured, unmeasured}, kedaResult{}
	if err == nil && b.keda != "" {
		keda, err = t.run(ctx, &contender{isPeer: true}, t.startKEDA)
	}
	if err == nil {
		bellows, err = t.run(ctx, &contender{}, t.startBellows)
	}
	return append([]figure{
		{"median seconds from the exporter to scaling", keda.median, bellows.median, timesLess(2)},
		{name: "  worst of 100", reference: keda.worst, bellows: bellows.worst},
		{"median seconds to wake from zero", keda.medianToWake, bellows.medianToWake, timesLess(2)},
		{name: "  worst of 100", reference: keda.worstToWake, bellows: bellows.worstToWake},
		{name: "peak memory, MiB, with the stock controller's", reference: keda.peakMiB, bellows: bellows.peakMiB},
	}, idleFigures(keda.result, bellows.result, idleGoals{cpu: timesLess(5), queries: timesLess(10)})...), err
}

func (t *kedaTrial) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if factor, isSet := t.factors.Load(r.URL.Path[1:]); isSet {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprintln(w, "load", factor.(float64)*podsEach*loadTarget*(0.95+rand.Float64()/20))
	}
}

func (t *kedaTrial) setting(factor float64) func(context.Context, ...workload) error {
	return func(_ context.Context, some ...workload) error {
		for _, w := range some {
			t.factors.Store(w.name, factor)
		}
		return nil
	}
}

// reset also removes KEDA's HPAs, and gives each Deployment the status that no controller is there to write.
func (t *kedaTrial) reset(ctx context.Context) error {
	return errors.Join(t.setting(1)(ctx, t.all...), t.setting(0)(ctx, t.idle...), each(t.all, func(w workload) error {
		patch, deployments := fmt.Appendf(nil, `{"spec": {"replicas": %d}, "status": {"replicas": %[1]d}}`, podsEach), t.Client.AppsV1().Deployments(w.namespace)
		_, specErr := deployments.Patch(ctx, w.name, types.MergePatchType, patch, metav1.PatchOptions{})
		_, statusErr := deployments.Patch(ctx, w.name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		// Only KEDA's trial leaves one.
		_ = t.Client.AutoscalingV2().HorizontalPodAutoscalers(w.namespace).Delete(ctx, "keda-hpa-"+w.name, metav1.DeleteOptions{})
		return errors.Join(specErr, statusErr)
	}), sleepUntil(ctx, time.Now().Add(hpaPeriod+5*time.Second)))
}

func (t *kedaTrial) run(ctx context.Context, c *contender, start func(context.Context, *contender) error) (r kedaResult, _ error) {
	_, err := try(c, func(c *contender) (_ result, err error) {
		if err := errors.Join(t.reset(ctx), t.untilSettled(ctx, len(t.all), func() error { return start(ctx, c) })); err != nil {
			return result{}, err
		}
		if err := errors.Join(await(ctx, 5*time.Second, t.allIdleAreAtZero), sleepUntil(ctx, time.Now().Add(2*hpaPeriod))); err != nil {
			return result{}, err
		}
		if r.usage, err = t.bench.idle(ctx, c); err != nil {
			return result{}, err
		}
		scaling, scaleErr := t.reactions(ctx, t.setting(2), t.doubling, podsEach)
		waking, wakeErr := t.reactions(ctx, t.setting(1), t.idle, 0)
		if err = errors.Join(scaleErr, wakeErr); err != nil {
			return result{}, err
		}
		r.median, r.worst = quantile(scaling, 0.5).Seconds(), quantile(scaling, 1).Seconds()
		r.medianToWake, r.worstToWake = quantile(waking, 0.5).Seconds(), quantile(waking, 1).Seconds()
		for _, p := range c.processes {
			peak, peakErr := peakMiB(p)
			r.peakMiB, err = r.peakMiB+peak, errors.Join(err, peakErr)
		}
		return result{}, err
	})
	return r, err
}

func (t *kedaTrial) allIdleAreAtZero(ctx context.Context) (bool, error) {
	all, err := t.Client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	busy := slices.DeleteFunc(all.Items, func(d appsv1.Deployment) bool { return *d.Spec.Replicas == 0 })
	return len(busy) == len(t.all)-len(t.idle), err
}

func (t *kedaTrial) startBellows(ctx context.Context, c *contender) error {
	autoscalers, err := t.Command(ctx, t.binary, "convert", t.manifests)
	return errors.Join(err, t.Apply(ctx, "", autoscalers), t.start(ctx, c, lab.AdapterOptions{Rules: "rules: []"}))
}

// startKEDA lifts its client's rate limits, as the other rows do for prometheus-adapter. Its webhook is not needed.
func (t *kedaTrial) startKEDA(ctx context.Context, c *contender) error {
	certificates := filepath.Dir(t.manifests)
	if err := errors.Join(lab.CheckIsolated(), lab.WriteCertificate(certificates, "ca", "tls")); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"apply", "--server-side", "-f", filepath.Join(t.keda, "config/crd/bases")},
		{"wait", "crds", "--all", "--for=condition=Established"},
	} {
		if _, err := t.Command(ctx, "kubectl", args...); err != nil {
			return err
		}
	}
	if err := t.Apply(ctx, "", t.objects); err != nil {
		return err
	}
	env, port := []string{"KUBECONFIG=" + t.Kubeconfig, "WATCH_NAMESPACE=", "POD_NAMESPACE=default", "KEDA_CLUSTER_OBJECT_NAMESPACE=default"}, lab.FreePort()
	common := []string{"--cert-dir=" + certificates, "--kube-api-qps=5000", "--kube-api-burst=10000"}
	operator, operatorErr := t.Run(filepath.Join(t.keda, "bin/keda"), env, common...)
	adapter, adapterErr := t.Run(filepath.Join(t.keda, "bin/keda-adapter"), env, append(common,
		"--metrics-service-address=localhost:9666", fmt.Sprint("--secure-port=", port), fmt.Sprint("--port=", lab.FreePort()),
		"--tls-cert-file=server.crt", "--tls-private-key-file=server.key",
		"--lister-kubeconfig="+t.Kubeconfig, "--authentication-kubeconfig="+t.Kubeconfig, "--authorization-kubeconfig="+t.Kubeconfig)...)
	if err := errors.Join(operatorErr, adapterErr); err != nil {
		return err
	}
	c.adapter, c.processes = &lab.Adapter{Process: adapter}, []*lab.Process{operator, adapter}
	if err := t.Register(ctx, port, lab.External); err != nil {
		return fmt.Errorf("%w\n%s", err, adapter.Tail())
	}
	controller, err := t.StartControllers([]string{lab.StockHPA}, hpaPeriod)
	if err == nil {
		c.processes = append(c.processes, controller)
	}
	return err
}
