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

func TestAResizerIsNotNamedAfterKEDAsHPA(t *testing.T) {
	hpa := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"scaleTargetRef": map[string]any{"name": "ingest"}}}}
	hpa.SetName("keda-hpa-ingest")
	hpa.SetOwnerReferences([]metav1.OwnerReference{{Kind: "ScaledObject", Name: "ingest"}})
	found := &inventory{workloads: audit.Workloads{}}
	found.addScaler(hpa)
	assert.Contains(t, (&workload{subject: found.subjects[0]}).manifest(nil, true), "metadata:\n  name: ingest\n")
}
