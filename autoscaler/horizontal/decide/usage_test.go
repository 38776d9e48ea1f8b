package decide

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bellows-k8s/bellows/internal/metric"
)

func TestWhichQueriesAreOfCPUOrMemory(t *testing.T) {
	for query, want := range map[string]bool{
		`sum(rate(container_cpu_usage_seconds_total{pod=~"web-.*"}[1m]))`: true,
		`sum({__name__="process.Memory.used"})`:                           true,
		`sum(pod_usage{resource="cpu"})`:                                  true,
		`sum(rate(http_requests_total{app="memory-cache"}[1m]))`:          false,
		`sum(rate(jobs_total{namespace="cpu-batch"}[1m]))`:                false,
	} {
		assert.Equal(t, want, isUsage(&Metric{Name: "load", Query: &metric.Query{Text: query}}), query)
	}
}
