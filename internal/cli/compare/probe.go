package compare

import (
	"context"
	"fmt"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/observe"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// Prober reads an HPA's metrics once, just as a controller would. It only reads.
type Prober struct {
	clients *cluster.Clients
	// Cluster asks whichever providers the cluster has now.
	Cluster metric.Client
}

// NewProber makes no request.
func NewProber(config *rest.Config) (*Prober, error) {
	clients, err := cluster.NewClients(config, lookup.ClientQPS)
	return &Prober{clients, metric.ThroughAPIServer(clients.Metrics, clients.Resources)}, err
}

// Probe is one metric of an HPA, ready to be read.
type Probe struct {
	// Name describes the metric, and Group is the API group that serves it.
	Name, Group string

	prober   *Prober
	metric   *decide.Metric
	workload observe.Workload
}

// Probes returns a probe for each of an HPA's metrics.
func (p *Prober) Probes(ctx context.Context, hpa *autoscalingv2.HorizontalPodAutoscaler) ([]Probe, error) {
	spec := cluster.SpecOf(hpa)
	policy, err := decide.Compile(&spec, decide.StockPeriod)
	if err != nil {
		return nil, err
	}
	w := observe.Workload{Namespace: hpa.Namespace, Selector: labels.Nothing()}
	target, err := p.clients.ReadTarget(ctx, hpa.Namespace, spec.ScaleTargetRef)
	if err == nil {
		w.Selector, err = target.Selector, target.SelectorErr
	}
	if err != nil {
		w.PodsErr = fmt.Errorf("spec.scaleTargetRef: %w", err)
	}
	probes := make([]Probe, len(policy.Metrics))
	for i := range probes {
		m := &policy.Metrics[i]
		probes[i] = Probe{m.String(), observe.GroupOf(m), p, m, w}
		if m.Source == autoscalingv2.ExternalMetricSourceType {
			// The stock controller's client does this.
			m.Name = strings.ToLower(m.Name)
		}
	}
	return probes, nil
}

// Read returns the metric's value for each pod or, under "", its one value.
func (p Probe) Read(ctx context.Context, from metric.Reader) (map[string]float64, error) {
	return observe.Reader{From: from, Resources: p.prober.clients.Resources}.Values(ctx, p.metric, &p.workload)
}
