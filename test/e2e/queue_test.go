package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/internal/cli/review/reviewer"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const queueWait = 30 * time.Second

// runQueueRecipe applies a recipe to real consumers of 5 messages a second each, with a shorter wait and cooldown.
func runQueueRecipe(c *cluster, heading, name string, broker lab.Broker) {
	t, recipe := c.t, yamlBlocks(c.t, "docs/recipes.md", heading)
	c.bellows = c.start(lab.AdapterOptions{Rules: c.chartRules(c.valuesFile(recipe[0]))})
	queue, err := c.StartQueue(t.Context(), lab.QueueOptions{
		Namespace: c.namespace, Name: name, Broker: broker, Replicas: 2, Load: lab.Steady(8), Cost: 200 * time.Millisecond, Under: queueWait, Startup: 2 * time.Second,
	})
	require.NoError(t, err)
	counts := c.track(name)
	c.apply(strings.NewReplacer("under: 60s", "under: "+queueWait.String(), `topic="orders"`, `topic="billing"`).Replace(recipe[1]))
	c.awaitCondition(name, "WaitMet True OnTime")
	c.eventually(func(t *assert.CollectT) { assert.InDelta(t, 4, c.capacityOf(t, name), 1.5) })

	queue.SetLoad(lab.Steady(24))
	c.eventually(func(t *assert.CollectT) { assert.GreaterOrEqual(t, c.replicas(t, name), 5) })
	time.Sleep(2 * queueWait)
	tally := queue.Tally()
	seen, _ := counts.read()
	t.Logf("counts %v; %d of %d messages late", seen, tally.Late, tally.Served)
	assert.Less(t, float64(tally.Late), 0.05*float64(tally.Served))
	assert.Less(t, float64(tally.Unserved), 24*queueWait.Seconds())
	assert.InDelta(t, 4.5, c.capacityOf(t, name), 1.5)
	assert.Contains(t, c.get(c.bellows.MetricsConfig, "").Body, "bellows_autoscaler_objective_wait_seconds{")
	assert.InDelta(t, queue.LastWait().Seconds(), c.ownMetric(t, c.bellows, "bellows_autoscaler_objective_wait_seconds", "name", name), 15)
	out, _ := c.command("explain", "autoscaler/"+name, "-n", c.namespace)
	c.assertPrints(out, "messages a second for one consumer", "the oldest message is estimated", "of the week's is left")
	t.Log(out)
}

func TestTheKafkaRecipeOnRealConsumers(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	kafka, err := c.StartKafka(24)
	require.NoError(t, err)
	runQueueRecipe(c, "## Kafka", "billing", kafka)
	assert.Contains(t, []int{5, 6, 8, 12, 24}, c.replicas(t, "billing"))
}

func TestTheRabbitMQRecipeOnRealConsumers(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	rabbitMQ, err := c.StartRabbitMQ(t.Context())
	require.NoError(t, err)
	runQueueRecipe(c, "## RabbitMQ", "mail", rabbitMQ)

	// The series that convert names are the plugin's own.
	scaled := `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: converted}, spec: {scaleTargetRef: {name: converted}, triggers: [
  {type: rabbitmq, metadata: {queueName: mail, host: "amqp://r"}}, {type: rabbitmq, metadata: {queueName: mail, host: "http://r", mode: MessageRate, value: "5"}}]}}`
	out, _ := c.command("convert", c.file(scaled))
	var queries int
	for line := range strings.Lines(out) {
		if _, query, isQuery := strings.Cut(line, "query: "); isQuery {
			queries++
			assert.GreaterOrEqual(t, c.promValue(t, strings.ReplaceAll(strings.Trim(query, "'\n"), "rabbitmq_detailed_", "rabbitmq_")), 0.0)
		}
	}
	assert.Equal(t, 2, queries, out)
}

func onQueue(backlog, arrivals string) string {
	return fmt.Sprintf(`maxReplicas: 9, objective: {queue: {backlog: '%s', arrivals: '%s', under: 60s, share: "99%%"}}`, backlog, arrivals)
}

func TestAQueuesBadSeriesAreNamedAndLowerNoCount(t *testing.T) {
	c := shared(t)
	now := time.Now()
	sampled := func(name string, value func(age float64) float64) lab.Series {
		return lab.Sampled(name+`{namespace="$NS"}`, now.Add(-time.Minute), now, 5*time.Second, func(at time.Time) float64 { return value(now.Sub(at).Seconds()) })
	}
	c.write(lab.Gauge(`empty{namespace="$NS"}`, 0), lab.Gauge(`negative{namespace="$NS"}`, -3), lab.Gauge(`not_a_number{namespace="$NS"}`, math.NaN()),
		lab.Counter(`idle_total{namespace="$NS"}`, 0),
		sampled("wavering", func(age float64) float64 { return math.Mod(age, 20) }),
		sampled("reset_total", func(age float64) float64 { return math.Mod(90-age, 60) }))

	for i, bad := range []struct{ backlog, arrivals, reason, message string }{
		{"negative", "idle_total", "InvalidBacklog", "clamp_min"},
		{"not_a_number", "idle_total", "NoReading", "NaN"},
		{"vanished", "idle_total", "NoReading", "cannot read backlog"},
		{"empty", "wavering", "NotACounter", "is a gauge or a rate"},
		{"empty", "reset_total", "CounterReset", "was reset"},
	} {
		name := fmt.Sprint("bad-", i)
		c.deployment(name, 3)
		c.autoscaler(name, "minReplicas: 0, "+onQueue(bad.backlog, bad.arrivals))
		assert.Contains(t, c.awaitCondition(name, "WaitMet False "+bad.reason), bad.message)
		defer func() { assert.Equal(t, 3, c.replicas(t, name), bad) }()
	}

	c.deployment("rate", 3)
	c.autoscaler("rate", onQueue("empty", "rate(idle_total[1m])"))
	assert.Contains(t, c.awaitCondition("rate", "WaitMet False InvalidSpec"), "Bellows takes the rate itself")
	c.deployment("fallback", 1)
	c.autoscaler("fallback", "fallback: {replicas: 4}, "+onQueue("vanished", "idle_total"))
	c.awaitReplicas("fallback", 4)
}

func TestAQueueGoesToZeroAndWakesAboveItsActivation(t *testing.T) {
	c := shared(t)
	c.write(backlog("mail", 0), lab.Counter(`mail_total{namespace="$NS"}`, 0))
	c.deployment("mail", 2)
	c.autoscaler("mail", `minReplicas: 0, zero: {cooldown: 1s, activation: [{metric: backlog, above: "5"}]}, `+onQueue(`backlog{queue="mail"}`, "mail_total"))
	c.awaitReplicas("mail", 0)
	c.write(backlog("mail", 5))
	c.staysAt("mail", 0, fewPasses)
	c.write(backlog("mail", 6))
	c.awaitReplicas("mail", 1)
}

func TestIdlePodsAreRemovedFirst(t *testing.T) {
	c := shared(t)
	pods := c.deployment("worker", 6)
	for i, pod := range pods {
		c.write(lab.Gauge(fmt.Sprintf(`jobs_in_hand{namespace="$NS",pod=%q}`, pod), float64(i%3/2*(i+1))))
	}
	c.write(backlog("mail", 20))
	const quickly = "maxReplicas: 9, behavior: {scaleDown: {stabilizationWindowSeconds: 0}}, "
	c.autoscaler("worker", quickly+"busy: {query: 'sum by (pod) (jobs_in_hand)'}, metrics: ["+onBacklog("mail")+"]")
	assert.ElementsMatch(t, []string{pods[2], pods[5]}, c.awaitPods("worker", 2))
	c.write(backlog("mail", 10))
	assert.Equal(t, []string{pods[5]}, c.awaitPods("worker", 1), "it has more in hand")

	c.deployment("unknown", 3)
	c.autoscaler("unknown", quickly+"busy: {query: 'sum(jobs_in_hand)'}, metrics: ["+onBacklog("mail")+"]")
	assert.Contains(t, c.awaitEvent("unknown", "FailedIdleFirst").Message, "no pod label")
	c.awaitReplicas("unknown", 1)
}

func TestReviewOffersAQueueObjectiveThatSimulateReplays(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	now := time.Now()
	for partition := range 4 {
		labels := fmt.Sprintf(`namespace="$NS",job="kafka",topic="orders",partition="%d"`, partition)
		c.write(lab.Gauge(`kafka_consumergroup_lag{consumergroup="billing",`+labels+"}", 0), lab.Gauge(`kafka_consumergroup_lag{consumergroup="audit",`+labels+"}", 0))
		c.write(lab.Sampled("kafka_topic_partition_current_offset{"+labels+"}", now.Add(-30*time.Minute), now, 15*time.Second,
			func(at time.Time) float64 { return 10 * (3600 - now.Sub(at).Seconds()) }))
	}
	c.deployment("billing", 2)
	c.hpa("billing", `maxReplicas: 4, metrics: [{type: External, external: {metric: {name: s0-kafka-orders}, target: {type: AverageValue, averageValue: "10"}}}]`)

	// Review reads as of the last whole second.
	time.Sleep(time.Second)
	connection := []string{"-n", c.namespace, "--config", c.file("rules: []"), "--prometheus-url", c.Prometheus.URL}
	out, _ := c.command(append([]string{"review", "-o", "json"}, connection...)...)
	var report reviewer.Report
	require.NoError(t, json.NewDecoder(strings.NewReader(out[strings.Index(out, "{"):])).Decode(&report), out)
	found := report.Workloads[0]
	require.NotNil(t, found.Queue, out)
	assert.Equal(t, `sum(clamp_min(kafka_consumergroup_lag{job="kafka",consumergroup="billing",topic="orders"}, 0))`, found.Queue.Backlog)
	assert.EqualValues(t, 4, found.Queue.Partitions)
	assert.NotContains(t, found.Manifest, "s0-kafka")

	result := c.simulate(append([]string{"-f", c.file(found.Manifest), "--since=25m", "--capacity=25"}, connection...)...)
	assert.Zero(t, result.UnservedShare)
	assert.EqualValues(t, 2, result.Least.PeakReplicas, "40 messages come in a second")
	c.start(lab.AdapterOptions{Rules: "rules: []"})
	c.apply(found.Manifest)
	c.awaitCondition("billing", "WaitMet True OnTime")
}
