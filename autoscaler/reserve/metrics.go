package reserve

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
)

// requestedSeries is the history that the next leader reads.
const requestedSeries = "bellows_node_reserve_requested_units"

var (
	requestedUnits = prometheus.NewDesc(requestedSeries, "What the pool's pods request. It is absent during events.", []string{"name", "pool"}, nil)
	heldUnits      = prometheus.NewDesc("bellows_node_reserve_units", "The room that is asked of the node autoscaler.", []string{"name"}, nil)
	wantedUnits    = prometheus.NewDesc("bellows_node_reserve_wanted_units", "The same, had Bellows acted.", []string{"name"}, nil)
	roomUnits      = prometheus.NewDesc("bellows_node_reserve_room_units", "The room that the pool has.", []string{"name"}, nil)
	stuck          = prometheus.NewDesc("bellows_node_reserve_stuck", "1 while a fault keeps the room from being held.", []string{"name", "state"}, nil)
)

// sample is what a pass leaves for scrapes.
type sample struct {
	name, pool string
	status     *v1alpha1.NodeReserveStatus
	requested  *float64
}

// Describe makes the controller a prometheus.Collector.
func (c *Controller) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{requestedUnits, heldUnits, wantedUnits, roomUnits, stuck} {
		out <- desc
	}
}

// Collect reports the last pass.
func (c *Controller) Collect(out chan<- prometheus.Metric) {
	for _, s := range ptr.Deref(c.samples.Load(), nil) {
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{s.name}, labels...)...)
		}
		if s.requested != nil {
			gauge(requestedUnits, *s.requested, s.pool)
		}
		for desc, units := range map[*prometheus.Desc]*int32{heldUnits: s.status.Units, wantedUnits: s.status.WantedUnits, roomUnits: s.status.Room} {
			if units != nil {
				gauge(desc, float64(*units))
			}
		}
		var isStuck float64
		if publish.IsTrue(s.status.Conditions, v1alpha1.Stuck) {
			isStuck = 1
		}
		gauge(stuck, isStuck, string(s.status.State))
	}
}
