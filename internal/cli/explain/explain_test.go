package explain

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
)

func TestParseSubject(t *testing.T) {
	for what, want := range map[string]string{
		"backlog": "external/backlog", "pods/*/load": "pods/load", "deployments.apps/web/load": "deployments.apps/web/load",
	} {
		subject, err := parseSubject(what)
		require.NoError(t, err)
		assert.Equal(t, want, subject.String())
	}
	for _, what := range []string{"", "pods/", "a/b/c/d", "external/a/b"} {
		_, err := parseSubject(what)
		assert.ErrorContains(t, err, "is none of", what)
	}
}

func TestSuggestedCommandsAreSafeToPaste(t *testing.T) {
	selector, err := labels.Parse("queue in (a,b)")
	require.NoError(t, err)
	commands := Commands{Flags: []Flag{{"context", "my cluster"}, {"selector", "old"}, {"config", "rules.yaml"}}}
	assert.Equal(t, `bellows explain 'external/a'\''$(b)' -n shop -l 'queue in (a,b)' '--context=my cluster' --config=rules.yaml`,
		commands.explain(Subject{Kind: External, Metric: "a'$(b)", Selector: selector}, "shop"))
	assert.Equal(t, `kubectl '--context=my cluster' get hpa`, commands.kubectl("get", "hpa"))
}

func TestWhatTheClusterDoesNotShowIsNotCalledHealthy(t *testing.T) {
	const apiService = `{"spec": {"service": {"namespace": "keda", "name": "metrics"}},
		"status": {"conditions": [{"type": "Available", "status": %q}]}}`
	for name, test := range map[string]struct {
		available           string
		status              int
		body, says, emptyAt string
	}{
		"a value":       {"True", http.StatusOK, `{"items": [{"value": "2"}, {"value": "500m"}]}`, "gets 2.5 from Service keda/metrics", ""},
		"no items":      {"True", http.StatusOK, `{"items": []}`, "NO value", stepProvider},
		"a failure":     {"True", http.StatusInternalServerError, "", "NO value", stepProvider},
		"no permission": {"True", http.StatusForbidden, "", "you may not ask", ""},
		"unavailable":   {"False", http.StatusOK, "", "NOT available", stepAPIService},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				switch {
				case strings.HasSuffix(r.URL.Path, "/v1beta1.external.metrics.k8s.io"):
					fmt.Fprintf(w, apiService, test.available)
				case strings.HasSuffix(r.URL.Path, "/v1beta1/namespaces/shop/backlog"):
					w.WriteHeader(test.status)
					fmt.Fprint(w, test.body)
				default:
					w.WriteHeader(http.StatusNotFound)
				}
			}))
			defer server.Close()
			subject, err := parseSubject("backlog")
			require.NoError(t, err)
			metrics, err := (&explainer{Kube: &rest.Config{Host: server.URL}, Namespace: "shop"}).Explain(t.Context(), subject)
			require.NoError(t, err)
			assert.Contains(t, fmt.Sprint(metrics[0].Steps), test.says)
			assert.Equal(t, test.emptyAt, metrics[0].EmptyAt)
			assert.Equal(t, test.emptyAt != "", len(metrics[0].Next) > 0)
			assert.Equal(t, test.status == http.StatusForbidden, (&metricTraces{metrics}).errIfUnknown() != nil)
		})
	}
}
