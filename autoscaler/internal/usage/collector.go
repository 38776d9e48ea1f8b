package usage

import (
	"math"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/internal/size"
	"github.com/bellows-k8s/bellows/internal/usageseries"
)

// collector turns replies, which have a series for each pod, into a history for each workload.
type collector struct {
	names  usageseries.Names
	end    time.Time
	steps  int
	owners map[string]*ownership
	result Result

	// pageFirst is the page's first step, and row the series that its reply has reached.
	pageFirst time.Time
	row       row
}

type rowKey struct{ namespace, pod, container string }

type row struct {
	rowKey
	claim claim
	// first is the time of the series's first point.
	first time.Time
	// history has no steps if the pod is nobody's.
	history size.History
}

func newCollector(names usageseries.Names, namespaces []Namespace, end time.Time, steps int) *collector {
	c := &collector{names: names, end: end, steps: steps, owners: map[string]*ownership{}, result: Result{}}
	for _, namespace := range namespaces {
		c.owners[namespace.Name] = newOwnership(namespace)
		c.result[namespace.Name] = map[Ref]Containers{}
	}
	return c
}

// start is when the first step begins.
func (c *collector) start() time.Time { return c.end.Add(-time.Duration(c.steps) * size.Step) }

func (c *collector) beginPage(first time.Time) {
	c.pageFirst, c.row = first, row{}
	for _, owners := range c.owners {
		owners.beginPage()
	}
}

func (c *collector) addOwner(labels map[string]string, _ time.Time, _ float64) {
	owners := c.owners[labels["namespace"]]
	for _, series := range ownerSeries {
		if name := labels[series.label]; name != "" && owners != nil {
			// An object with no owner has "<none>" or nothing here, and neither is a workload.
			owners.record(Ref{series.kind, name}, Ref{labels["owner_kind"], labels["owner_name"]})
		}
	}
}

func (c *collector) addCPU(labels map[string]string, at time.Time, cores float64) {
	c.moveTo(labels, at)
	if !c.row.claim.longRunning || at.Sub(c.row.first) >= startUp {
		c.raise(c.row.history.CPU, at, cores)
	}
}

func (c *collector) addMemory(labels map[string]string, at time.Time, bytes float64) {
	c.moveTo(labels, at)
	// cAdvisor reports zero for a container that has ended.
	if bytes > 0 {
		c.raise(c.row.history.Memory, at, bytes)
	}
}

func (c *collector) moveTo(labels map[string]string, at time.Time) {
	key := rowKey{labels[c.names.NamespaceLabel], labels[c.names.PodLabel], labels[c.names.ContainerLabel]}
	if key == c.row.rowKey {
		return
	}
	c.row = row{rowKey: key, first: at}
	if owners := c.owners[key.namespace]; owners != nil {
		c.row.claim = owners.claimOn(key.pod)
	}
	workload := c.row.claim.workload
	if workload == (Ref{}) {
		return
	}
	workloads := c.result[key.namespace]
	if workloads[workload] == nil {
		workloads[workload] = Containers{}
	}
	history, known := workloads[workload][key.container]
	if !known {
		history = size.NewHistory(c.end, c.steps)
	}
	history.Batch = history.Batch || c.row.claim.batch
	workloads[workload][key.container], c.row.history = history, history
}

// raise keeps the busiest pod's value for a step. A counter that was reset has a negative slope, which says nothing.
func (c *collector) raise(steps []float32, at time.Time, value float64) {
	i := len(steps) - 1 - int(c.end.Sub(at).Round(size.Step)/size.Step)
	if i < 0 || i >= len(steps) || at.Before(c.pageFirst) || !(value >= 0 && value <= size.MaxUse) {
		return
	}
	if math.IsNaN(float64(steps[i])) || float32(value) > steps[i] {
		steps[i] = float32(value)
	}
}
