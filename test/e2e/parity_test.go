package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// makeSituation gives a situation's pods to two Deployments, one for each controller.
func (c *cluster) makeSituation(s *situation) {
	pods := c.Client.CoreV1().Pods(c.namespace)
	for i, p := range s.pods {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: s.podName(i), Labels: map[string]string{"app": s.name}, Finalizers: []string{"example.com/hold"}}}
		for _, container := range []string{"app", "sidecar"} {
			requests := corev1.ResourceList{"cpu": *resource.NewMilliQuantity(p.requestMilli, resource.DecimalSI), "memory": resource.MustParse("100Mi")}
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: container, Image: "none", Resources: corev1.ResourceRequirements{Requests: requests}})
		}
		pod, err := pods.Create(c.t.Context(), pod, metav1.CreateOptions{})
		require.NoError(c.t, err)
		pod.Status = p.state.status()
		pod.Status.QOSClass = corev1.PodQOSBurstable
		_, err = pods.UpdateStatus(c.t.Context(), pod, metav1.UpdateOptions{})
		require.NoError(c.t, err)
		if p.state == deleting {
			require.NoError(c.t, pods.Delete(c.t.Context(), pod.Name, metav1.DeleteOptions{}))
		}
	}
	for _, side := range []string{"stock-", "ours-"} {
		c.apply(strings.Replace(workload("Deployment", s.name, s.replicas), "name: ", "name: "+side, 1))
		patch := fmt.Appendf(nil, `{"status":{"replicas":%d}}`, s.replicas)
		_, err := c.Client.AppsV1().Deployments(c.namespace).Patch(c.t.Context(), side+s.name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		require.NoError(c.t, err)
	}
}

func TestRandomSituationsEndWhereTheStockControllerDoes(t *testing.T) {
	needsKubernetes(t, "1.33", "an HPA's own tolerance")
	const count, quiet = 240, 20 * time.Second
	c := own(t, lab.Options{Controllers: []string{lab.StockHPA}, HPAPeriod: 4 * time.Second, FeatureGates: "HPAConfigurableTolerance=true"})
	var (
		situations []*situation
		series     []lab.Series
	)
	for seed := range uint64(count) {
		s := newSituation(fmt.Sprint("s", seed), rand.New(rand.NewPCG(seed, 1)))
		c.makeSituation(s)
		situations, series = append(situations, s), append(series, s.series...)
	}
	c.write(series...)
	c.install(lab.AdapterOptions{Rules: standardRules(t)})
	for _, s := range situations {
		c.hpa("stock-"+s.name, s.spec)
		c.autoscaler("ours-"+s.name, s.spec)
	}

	// The longest that either rests before a further step is 15 s.
	counts, changed := map[string]int{}, time.Now()
	for ; time.Since(changed) < quiet; time.Sleep(time.Second) {
		deployments, err := c.Client.AppsV1().Deployments(c.namespace).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		for _, d := range deployments.Items {
			if replicas := int(*d.Spec.Replicas); counts[d.Name] != replicas {
				counts[d.Name], changed = replicas, time.Now()
			}
		}
	}
	var up, down int
	for _, s := range situations {
		end := counts["stock-"+s.name]
		if !assert.Equal(t, end, counts["ours-"+s.name], "%s: from %d with pods %v and %s", s.name, s.replicas, s.pods, s.spec) {
			t.Log(c.kubectl("get", "hpa/stock-"+s.name, "autoscaler/ours-"+s.name, "-o", "jsonpath={.items[*].status}"))
		}
		if end > s.replicas {
			up++
		} else if end < s.replicas {
			down++
		}
	}
	t.Logf("%d situations: %d went up, %d down", count, up, down)
	assert.Greater(t, min(up, down, count-up-down), count/10, "too few of one outcome to prove much")
}
