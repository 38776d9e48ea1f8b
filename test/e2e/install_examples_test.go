package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// examples has, for each folder of deploy/examples, a load on a workload of one pod and the count that it calls for.
var examples = map[string]struct {
	workload string
	series   func(pod string) []lab.Series
	replicas int
}{
	// 18 a second at 5 each, though both ends report them.
	"istio-requests": {"web", func(string) []lab.Series {
		const series = `istio_requests_total{reporter=%q,destination_service_namespace="$NS",destination_service_name="web"}`
		return []lab.Series{lab.Counter(fmt.Sprintf(series, "source"), 18), lab.Counter(fmt.Sprintf(series, "destination"), 18)}
	}, 4},
	// The quantile is 975 ms against 200, and the policy allows two more pods.
	"ingress-latency": {"web", func(string) []lab.Series {
		const series = `nginx_ingress_controller_request_duration_seconds_bucket{namespace="$NS",ingress="web",le=%q}`
		return []lab.Series{lab.Counter(fmt.Sprintf(series, "0.5"), 0), lab.Counter(fmt.Sprintf(series, "1"), 10), lab.Counter(fmt.Sprintf(series, "+Inf"), 10)}
	}, 3},
	// 80 orders at 30 each.
	"queue-depth": {"worker", func(string) []lab.Series {
		const series = `rabbitmq_queue_messages_ready{namespace="rabbitmq",queue=%q}`
		return []lab.Series{lab.Gauge(fmt.Sprintf(series, "orders"), 80), lab.Gauge(fmt.Sprintf(series, "mail"), 1000)}
	}, 3},
	// 35 requests at 10 each.
	"pod-concurrency": {"web", func(pod string) []lab.Series {
		return []lab.Series{lab.Gauge(fmt.Sprintf(`http_requests_in_flight{namespace="$NS",pod=%q}`, pod), 35)}
	}, 4},
	// 340m of a request of 200m is 170%, against 60%.
	"cpu": {"web", func(pod string) []lab.Series { return cadvisorPod(pod, 0.34, 1<<20) }, 3},
}

func TestExamplesScaleTheirWorkloads(t *testing.T) {
	cluster := own(t, lab.Options{NoCRD: true, Controllers: []string{lab.Workloads}})
	folders, err := os.ReadDir(filepath.Join(deployDir, "examples"))
	require.NoError(t, err)
	require.Len(t, folders, len(examples))
	for _, folder := range folders {
		// A release that a failure leaves behind would fail the next one too.
		require.True(t, t.Run(folder.Name(), func(t *testing.T) {
			require.Contains(t, examples, folder.Name())
			example, dir := examples[folder.Name()], filepath.Join(deployDir, "examples", folder.Name())
			c, release := cluster.in(t, folder.Name()), "bellows-"+folder.Name()
			pods := c.deployment(example.workload, 1)
			c.helmInstall(release, filepath.Join(dir, "values.yaml"))
			c.write(example.series(pods[0])...)

			c.kubectl("apply", "--filename="+filepath.Join(dir, "autoscaler.yaml"))
			c.awaitPods(example.workload, example.replicas)
			c.eventually(func(t *assert.CollectT) {
				status := c.status(t, example.workload)
				assert.EqualValues(t, example.replicas, status.CurrentReplicas)
				assert.EqualValues(t, example.replicas, status.DesiredReplicas)
			})
			c.assertNothingForbidden()

			c.kubectl("delete", "autoscaler", example.workload)
			c.helm("uninstall", release)
			assert.NotContains(t, c.kubectl("get", "apiservices", "--output=name"), "metrics.k8s.io")
		}))
	}
}
