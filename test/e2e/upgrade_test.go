package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	version1          = "testdata/version1/"
	historyAnnotation = "autoscaling.bellows.io/history"
)

var storedTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

// asIfStoredAgo moves every time in a text by as much as gives the first object an age.
func asIfStoredAgo(t *testing.T, text string, age time.Duration) string {
	const layout = "2006-01-02T15:04:05"
	parse := func(text string) time.Time {
		at, err := time.Parse(layout, text)
		require.NoError(t, err)
		return at
	}
	shift := time.Since(parse(storedTime.FindString(text))).Truncate(time.Second) - age
	return storedTime.ReplaceAllStringFunc(text, func(text string) string {
		// An account's days start at midnight, and must stay there.
		if strings.HasSuffix(text, "T00:00:00") {
			return time.Now().Add(-age).UTC().Truncate(24 * time.Hour).Format(layout)
		}
		return parse(text).Add(shift).Format(layout)
	})
}

// restore puts an Autoscaler or an HPA back with its Deployment.
func (c *cluster) restore(stored unstructured.Unstructured) {
	name := stored.GetName()
	replicas, _, _ := unstructured.NestedInt64(stored.Object, "status", "currentReplicas")
	c.deployment(name, int(replicas))
	uid := c.kubectl("get", "deployment", name, "--output=jsonpath={.metadata.uid}")
	text, err := stored.MarshalJSON()
	require.NoError(c.t, err)
	text = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`).ReplaceAll(text, []byte(uid))
	require.NoError(c.t, stored.UnmarshalJSON(text))
	c.putBack(stored)
}

// putBack makes an object with its status, and requires that the API server keeps all of it.
func (c *cluster) putBack(stored unstructured.Unstructured) {
	resource, _ := meta.UnsafeGuessKindToResource(stored.GroupVersionKind())
	client := c.Dynamic.Resource(resource).Namespace(c.namespace)
	kept, err := client.Create(c.t.Context(), stored.DeepCopy(), metav1.CreateOptions{FieldValidation: "Strict"})
	require.NoError(c.t, err)
	kept.Object["status"] = stored.Object["status"]
	kept, err = client.UpdateStatus(c.t.Context(), kept, metav1.UpdateOptions{FieldValidation: "Strict"})
	require.NoError(c.t, err)
	assert.Equal(c.t, stored.Object["spec"], kept.Object["spec"])
	// An HPA's status is Kubernetes's own format, to which older API servers add fields.
	if stored.GetKind() != "HorizontalPodAutoscaler" {
		assert.Equal(c.t, stored.Object["status"], kept.Object["status"])
	}
}

func TestWhatFormatVersion1StoredIsTakenOverWhole(t *testing.T) {
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}})
	var objects unstructured.UnstructuredList
	text, err := yaml.YAMLToJSON([]byte(asIfStoredAgo(t, readFile(t, version1+"objects.yaml"), time.Minute)))
	require.NoError(t, err)
	require.NoError(t, objects.UnmarshalJSON(text))
	counts := map[string]*timeline{}
	for _, object := range objects.Items {
		c.restore(object)
		counts[object.GetName()] = c.track(object.GetName())
	}
	held, blind := c.status(t, "held"), c.status(t, "blind")
	c.write(backlog("mail", 20), backlog("print", 0), lab.Gauge(`broker_connections{namespace="broker"}`, 7),
		lab.Counter(`http_requests_total{namespace="$NS",pod="a"}`, 3), lab.Counter(`http_requests_total{namespace="$NS",pod="a",cluster="elsewhere"}`, 50))

	c.kubectl("create", "namespace", releaseNamespace)
	c.kubectl("create", "configmap", "rules", "--namespace="+releaseNamespace, "--from-file=config.yaml="+version1+"rules.yaml")
	c.helmInstall("bellows", version1+"values.yaml", c.valuesFile("{rules: {existing: rules}, apis: {external: true, resource: true}, autoscaler: {manageHPAs: true}}"))
	c.awaitValues(c.Config, customAPI+"/namespaces/$NS/pods/a/http_requests_per_second", map[string]string{"a": "3"})
	c.awaitValues(c.Config, externalAPI+"/namespaces/$NS/broker_connections", map[string]string{"": "7"})
	for name, state := range map[string]v1alpha1.State{"held": v1alpha1.StateActive, "idle": v1alpha1.StateIdle, "blind": v1alpha1.StateNoMetrics} {
		c.eventually(func(t *assert.CollectT) { assert.Equal(t, state, c.status(t, name).State, name) })
	}
	assert.WithinDuration(t, held.Decision.ScaleDownAt.Time, c.status(t, "held").Decision.ScaleDownAt.Time, 2*time.Second, "the window carries on")
	assert.Equal(t, blind.History.FailingSince, c.status(t, "blind").History.FailingSince, "so does the wait for the fallback")

	// Of the 4 pods that the policy allows in half an hour, 3 were added before the upgrade.
	c.write(backlog("mail", 90), backlog("print", 20))
	for name, want := range map[string][]int{"held": {4, 5}, "plain": {4, 5}, "idle": {0, 2}, "blind": {1}} {
		c.awaitCounts(counts[name], want...)
	}
	var history v1alpha1.History
	path := fmt.Sprintf("--output=jsonpath={.metadata.annotations.%s}", strings.ReplaceAll(historyAnnotation, ".", `\.`))
	require.NoError(t, json.Unmarshal([]byte(c.kubectl("get", "hpa", "plain", path)), &history))
	assert.Len(t, history.Steps, 2)
	assert.NotContains(t, c.kubectl("get", "events"), "InvalidHistory")
	c.assertNothingForbidden()
}
