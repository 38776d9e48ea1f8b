package reviewer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bellows-k8s/bellows/internal/cli/audit"
)

func TestAnHPAWithAnOwnerIsNeverToBeDeleted(t *testing.T) {
	for owner, want := range map[string]string{
		"":             "kubectl delete hpa keda-hpa-web -n shop",
		"ScaledObject": "kubectl delete scaledobject web -n shop",
		"Kafka":        "Kafka web made it",
	} {
		hpa := &unstructured.Unstructured{}
		if owner != "" {
			hpa.SetOwnerReferences([]metav1.OwnerReference{{Kind: owner, Name: "web"}})
		}
		found := &inventory{workloads: audit.Workloads{}}
		found.addScaler(hpa)
		w := &workload{subject: found.subjects[0], Workload: Workload{Namespace: "shop", Name: "keda-hpa-web"}}
		assert.Contains(t, w.howToReplaceHPA(), want)
		assert.Equal(t, owner == "", strings.Contains(w.howToReplaceHPA(), "delete hpa"))
	}
}

func TestWhatIsOfferedForKEDAHasTheScaledObjectsNameIfThatIsFree(t *testing.T) {
	hpa := func(name, target string, owners ...metav1.OwnerReference) *unstructured.Unstructured {
		made := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"scaleTargetRef": map[string]any{"name": target}}}}
		made.SetName(name)
		made.SetOwnerReferences(owners)
		return made
	}
	for other, want := range map[string]string{"web": "ingest", "ingest": "keda-hpa-ingest"} {
		found := &inventory{workloads: audit.Workloads{}}
		found.addScaler(hpa("keda-hpa-ingest", "worker", metav1.OwnerReference{Kind: "ScaledObject", Name: "ingest"}))
		found.addScaler(hpa(other, "web"))
		found.nameAfterScaledObjects()
		w := &workload{subject: found.subjects[0], Workload: Workload{Capacity: &Capacity{}}}
		assert.Equal(t, 2, strings.Count(w.manifest(w.subject.Spec, true), "metadata:\n  name: "+want+"\n"))
	}
}
