package cluster

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

func TestAStatusIsWrittenWithNoSpecAndShowsACountOfZero(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		if request.Method == http.MethodGet {
			_, _ = io.WriteString(out, `{"apiVersion": "autoscaling.bellows.io/v1alpha1", "kind": "AutoscalerList",
				"items": [{"metadata": {"name": "web"}, "spec": {"syncPeriod": "soon"}}]}`)
			return
		}
		body, _ := io.ReadAll(request.Body)
		assert.Equal(t, "/apis/autoscaling.bellows.io/v1alpha1/namespaces/shop/autoscalers/web/status", request.URL.Path)
		assert.JSONEq(t, `{"apiVersion": "autoscaling.bellows.io/v1alpha1", "kind": "Autoscaler",
			"metadata": {"namespace": "shop", "name": "web", "uid": "u", "resourceVersion": "7"},
			"status": {"currentReplicas": 0, "desiredReplicas": 0, "currentMetrics": null, "history": {}}}`, string(body))
		_, _ = io.WriteString(out, `{"metadata": {"resourceVersion": "8"}}`)
	}))
	defer server.Close()
	clients, err := NewClients(&rest.Config{Host: server.URL}, 10)
	require.NoError(t, err)
	require.NoError(t, clients.CheckAutoscalers(t.Context()))

	subject := &Subject{Key: Key{v1alpha1.Kind, "shop", "web"}, UID: "u"}
	version, err := clients.PutStatus(t.Context(), subject, "7", &v1alpha1.AutoscalerStatus{History: &v1alpha1.History{}})
	require.NoError(t, err)
	assert.Equal(t, "8", version)
}
