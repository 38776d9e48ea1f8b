package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const version2 = "testdata/version2/"

// pastOfVersion2 is the history from which the objects of that format were written.
func (c *cluster) pastOfVersion2() []lab.Series {
	now, idle := time.Now(), func(time.Time) (float64, float64) { return 0.005, 100 << 20 }
	past := lab.ContainerUsage(c.namespace, "standby-5d8f7c6b9d-b2b2b", "app", now.Add(-72*time.Hour), now, time.Minute, idle)
	for _, name := range []string{"killed", "bare", "advised", "initial"} {
		past = append(past, c.usedBy(name, "app")...)
	}
	orders := c.expand(`orders_per_second{namespace="$NS"}`)
	return append(past, lab.Sampled(orders, now.Add(-72*time.Hour), now.Add(10*time.Minute), time.Minute, func(time.Time) float64 { return 70 }))
}

// restoreWorkloads creates the stored Deployments, and gives their pods the stored sizes and annotations.
// It returns what replaces the stored UIDs and pod names by the new ones.
func (c *cluster) restoreWorkloads(path string) *strings.Replacer {
	var stored struct{ Items []json.RawMessage }
	require.NoError(c.t, yaml.Unmarshal([]byte(readFile(c.t, path)), &stored))
	var renames []string
	for _, item := range stored.Items {
		var deployment appsv1.Deployment
		if json.Unmarshal(item, &deployment) != nil || deployment.Kind != "Deployment" {
			continue
		}
		made, err := c.Client.AppsV1().Deployments(c.namespace).Create(c.t.Context(),
			&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: deployment.Name}, Spec: deployment.Spec}, metav1.CreateOptions{})
		require.NoError(c.t, err)
		c.awaitPods(made.Name, int(*made.Spec.Replicas))
		renames = append(renames, string(deployment.UID), string(made.UID))
	}
	for _, item := range stored.Items {
		var old corev1.Pod
		if json.Unmarshal(item, &old) != nil || old.Kind != "Pod" {
			continue
		}
		pods := c.pods(c.t, old.Labels["app"])
		pod := pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return !slices.Contains(renames, pod.Name) })]
		renames = append(renames, old.Name, pod.Name, string(old.UID), string(pod.UID),
			string(old.OwnerReferences[0].UID), string(pod.OwnerReferences[0].UID))
		patch := func(body any, subresources ...string) {
			data, err := json.Marshal(body)
			require.NoError(c.t, err)
			client := c.Client.CoreV1().Pods(c.namespace)
			_, err = client.Patch(c.t.Context(), pod.Name, types.StrategicMergePatchType, data, metav1.PatchOptions{}, subresources...)
			require.NoError(c.t, err)
		}
		patch(map[string]metav1.ObjectMeta{"metadata": {Annotations: old.Annotations}})
		patch(map[string]corev1.PodSpec{"spec": {Containers: old.Spec.Containers}}, "resize")
	}
	return strings.NewReplacer(renames...)
}

func TestWhatFormatVersion2StoredIsTakenOverWhole(t *testing.T) {
	needsKubernetes(t, "1.34", "lowering a memory limit, as the stored pods need")
	c := resizingLab(t, "disruption")
	require.NoError(t, c.Prometheus.WritePast(t.Context(), c.pastOfVersion2()...))
	c.addNode("only", "8")
	renames := c.restoreWorkloads(version2 + "workloads.yaml")
	c.apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: bare}, spec: {minAvailable: 1, selector: {matchLabels: {app: bare}}}}`)
	var objects unstructured.UnstructuredList
	text, err := yaml.YAMLToJSON([]byte(renames.Replace(asIfStoredAgo(t, readFile(t, version2+"objects.yaml"), 3*time.Minute))))
	require.NoError(t, err)
	require.NoError(t, objects.UnmarshalJSON(text))
	for _, stored := range objects.Items {
		stored.SetResourceVersion("")
		stored.SetUID("")
		c.putBack(stored)
	}
	c.awaitSizes("standby", "12m/12m 138Mi/138Mi")
	counts, killed := c.track("shop"), c.awaitResizer("killed", "ResizeRefused True Infeasible").History
	replicas, objective := c.replicas(t, "shop"), c.status(t, "shop").Objective

	c.install(lab.AdapterOptions{Rules: "rules: []", Args: []string{"--resizer-webhook"}})
	c.registerWebhook(c.bellows.Port)
	c.awaitSizes("standby", "2/2 2Gi/2Gi")
	for name, state := range map[string]v1alpha1.State{
		"standby": v1alpha1.StateLimited, "killed": v1alpha1.StateRefused, "bare": v1alpha1.StateRefused,
		"addon": v1alpha1.StateActive, "advised": v1alpha1.StateRecommending, "initial": v1alpha1.StateActive,
	} {
		c.eventually(func(t *assert.CollectT) {
			status := c.awaitResizer(name, "RecommendationProvided True Recommended")
			assert.NotEmpty(t, status.History.Containers, "%s has been written again", name)
			assert.Equal(t, state, status.State, name)
		})
	}
	now := c.awaitResizer("killed", "ResizeRefused True Infeasible").History
	assert.Equal(t, killed.OOMKills, now.OOMKills)
	assert.Equal(t, killed.Refusals, now.Refusals)
	assert.Equal(t, killed.Choices, now.Choices)
	assert.Equal(t, killed.Originals[0].Containers, now.Originals[0].Containers)
	assert.Equal(t, []string{"200m 625Mi/1250Mi"}, c.sizes(t, "killed"))
	assert.EqualValues(t, 1, c.ownMetric(t, c.bellows, "bellows_resizer_pod_writes_total", "result", "success"), "only the standby is resized")
	c.awaitResizer("bare", "EvictionBlocked True DisruptionBudget")
	c.scaleByHand("initial", 2)
	c.awaitSizes("initial", asRecommended, asRecommended)

	c.awaitValues(c.Config, externalAPI+"/namespaces/$NS/orders_per_second", map[string]string{"": "70"})
	assert.Regexp(t, `broken .*InvalidRule.*\norders .*Serving`, c.kubectl("get", "metricrules"))
	c.eventually(func(t *assert.CollectT) {
		assert.InDelta(t, objective.ExpectedLoad.AsApproximateFloat64(), c.ownMetric(t, c.bellows, "bellows_autoscaler_objective_expected_load"), 1)
	})
	seen, _ := counts.read()
	assert.Equal(t, replicas, slices.Min(seen), "no pod is given up")
	c.eventually(func(t *assert.CollectT) {
		days := c.status(t, "shop").Objective.Account.Days
		require.NotEmpty(t, days)
		assert.GreaterOrEqual(t, days[0].Unserved, objective.Account.Days[0].Unserved, "the account carries on")
	})
	assert.NotRegexp(t, "InvalidHistory|InvalidStatus", c.kubectl("get", "events"))
}
