package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// promValue returns the one value of a query.
func (c *cluster) promValue(t require.TestingT, query string) float64 {
	rows := c.query(t, query)
	require.Len(t, rows, 1, query)
	return float64(rows[0].Value)
}

// tallyOver returns what a service's clients see during the next while.
func tallyOver(s *lab.Service, during time.Duration) lab.Tally {
	before := s.Tally()
	time.Sleep(during)
	return s.Tally().Since(before)
}

// The tests of objectives rest on this.
func TestTheLabsPodsSaturateAndTheirClientsSeeIt(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	web := c.NewService(lab.ServiceOptions{
		Namespace: c.namespace, Name: "web", Replicas: 2, Load: lab.Steady(40), Workers: 2, Cost: 200 * time.Millisecond, Startup: 2 * time.Second,
	})
	require.NoError(t, lab.StartServices(t.Context(), web))
	await := func(served, unservedShare, medianSeconds float64) {
		t.Helper()
		c.eventually(func(t *assert.CollectT) {
			assert.InDelta(t, unservedShare, tallyOver(web, 3*time.Second).UnservedShare(), 0.04)
			assert.InEpsilon(t, served, c.promValue(t, `sum(rate(http_requests_total{service="web"}[6s]))`), 0.05)
			const median = `histogram_quantile(0.5, sum by (le) (rate(http_request_duration_seconds_bucket{service="web"}[6s])))`
			assert.InEpsilon(t, medianSeconds, c.promValue(t, median), 0.5)
		})
	}
	await(20, 0.5, 1.5)

	c.scaleByHand("web", 5)
	await(40, 0, 0.2)
	assert.Equal(t, 5, web.ReadyPods())

	web.SetCost(400 * time.Millisecond)
	web.SetLoad(lab.Steady(100))
	c.scaleByHand("web", 4)
	await(20, 0.8, 1.5)
}
