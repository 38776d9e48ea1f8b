package lab

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
)

// ownCluster ends each rule file under the engine Thanos.
const ownCluster = `
backends: [{name: default, matchers: ['cluster="ours"']}]
`

// ThanosStore is a Prometheus behind a sidecar of the binary at $BELLOWS_THANOS.
type ThanosStore struct {
	*Prometheus
	Sidecar *Process
	address string
}

// StartThanosStore takes the inside of two YAML flow collections.
func (l *Lab) StartThanosStore(ctx context.Context, externalLabels, scrapeConfigs string) (_ *ThanosStore, err error) {
	s := &ThanosStore{address: Address(FreePort())}
	if s.Prometheus, err = l.StartPrometheus(ctx, PrometheusOptions{}); err != nil {
		return nil, err
	}
	err = errors.Join(
		s.Configure(fmt.Sprintf("{global: {external_labels: {%s}}, scrape_configs: [%s]}", externalLabels, scrapeConfigs)),
		s.await(ctx, s.says("/api/v1/status/config", "external_labels", 1)))
	if err != nil {
		return nil, err
	}
	s.Sidecar, err = l.Run(os.Getenv("BELLOWS_THANOS"), nil, "sidecar", "--prometheus.url="+s.URL, "--grpc-address="+s.address, "--http-address="+Address(FreePort()))
	return s, err
}

// StartThanos returns a querier once it knows all the stores. It takes those that differ only in the label replica for one.
func (l *Lab) StartThanos(ctx context.Context, stores ...*ThanosStore) (_ *Prometheus, err error) {
	address := Address(FreePort())
	args := []string{"query", "--query.replica-label=replica", "--http-address=" + address, "--grpc-address=" + Address(FreePort())}
	for _, s := range stores {
		args = append(args, "--endpoint="+s.address)
	}
	p := &Prometheus{URL: "http://" + address, Engine: Thanos, stores: stores}
	if p.Process, err = l.Run(os.Getenv("BELLOWS_THANOS"), nil, args...); err != nil {
		return nil, err
	}
	return p, p.await(ctx, p.says("/api/v1/stores", `"lastError":null`, len(stores)))
}

func (p *Prometheus) says(path, text string, times int) func(context.Context) error {
	return func(ctx context.Context) error {
		if reply := Get(ctx, &rest.Config{Host: p.URL}, path); strings.Count(reply.Body, text) < times {
			return fmt.Errorf("%s gives %+v", path, reply)
		}
		return nil
	}
}

// startTwoClusters has two replicas for this cluster, and one store for another.
func (l *Lab) startTwoClusters(ctx context.Context, scrapeConfigs string) (*Prometheus, error) {
	a, aErr := l.StartThanosStore(ctx, "cluster: ours, replica: a", scrapeConfigs)
	b, bErr := l.StartThanosStore(ctx, "cluster: ours, replica: b", scrapeConfigs)
	other, otherErr := l.StartThanosStore(ctx, "cluster: other, replica: a", scrapeConfigs)
	if err := errors.Join(aErr, bErr, otherErr); err != nil {
		return nil, err
	}
	return l.StartThanos(ctx, a, b, other)
}

// writeTwoClusters gives the other cluster the same series, at ten times the values.
func (p *Prometheus) writeTwoClusters(ctx context.Context, all []Series) error {
	others := slices.Clone(all)
	for i := range others {
		others[i].Samples = slices.Clone(others[i].Samples)
		for j, sample := range others[i].Samples {
			if !math.IsNaN(sample.Value) {
				others[i].Samples[j].Value *= 10
			}
		}
	}
	return errors.Join(p.stores[0].Write(ctx, all...), p.stores[1].Write(ctx, all...), p.stores[2].Write(ctx, others...))
}
