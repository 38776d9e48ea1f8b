package lookup

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

func serve(t *testing.T, handle http.HandlerFunc) *rest.Config {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}
}

func TestAListIsReadToItsLastPageInTheFormAskedFor(t *testing.T) {
	kube := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/apis/apps/v1/namespaces/shop/deployments", r.URL.Path)
		name, next := "web", "more"
		if r.FormValue("continue") == next {
			name, next = "api", ""
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "apps/v1", "kind": "DeploymentList", "metadata": {"continue": %q}, "items": [{"metadata": {"name": %q}}]}`, next, name)
	})
	typed, err := All[runtime.Object](t.Context(), kube, Deployment.In("shop"))
	require.NoError(t, err)
	require.Len(t, typed, 2)
	require.IsType(t, &appsv1.Deployment{}, typed[1])
	assert.Equal(t, "api", typed[1].(*appsv1.Deployment).Name)

	maps, err := All[*unstructured.Unstructured](t.Context(), kube, Deployment.In("shop"))
	require.NoError(t, err)
	require.Len(t, maps, 2)
	assert.Equal(t, "Deployment", maps[0].GetKind())
	assert.Equal(t, []string{"web", "api"}, namesIn(t.Context(), kube, Deployment.In("shop")))
}

func TestOnlyAMissingCRDCountsAsAnEmptyList(t *testing.T) {
	for name, c := range map[string]struct {
		kind            *Kind
		list, discovery int
		fails           bool
	}{
		"not installed":              {Autoscaler, http.StatusNotFound, http.StatusNotFound, false},
		"not installed, and refused": {Autoscaler, http.StatusForbidden, http.StatusNotFound, false},
		"installed, and refused":     {Autoscaler, http.StatusForbidden, http.StatusOK, true},
		"the server fails":           {Autoscaler, http.StatusInternalServerError, http.StatusNotFound, true},
		"built in, and refused":      {HPA, http.StatusForbidden, http.StatusNotFound, true},
	} {
		t.Run(name, func(t *testing.T) {
			kube := serve(t, func(w http.ResponseWriter, r *http.Request) {
				code := c.list
				if r.URL.Path == "/apis/"+c.kind.Resource.GroupVersion().String() {
					code = c.discovery
				}
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(code)
				fmt.Fprint(w, "{}")
			})
			_, err := All[runtime.Object](t.Context(), kube, c.kind.In("shop"))
			assert.Equal(t, c.fails, err != nil, err)
			_, err = AllVisible(t.Context(), kube, "shop", c.kind)
			assert.Equal(t, c.kind == HPA, apierrors.IsForbidden(err), err)
		})
	}
}
