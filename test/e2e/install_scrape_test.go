package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// The test does the Prometheus Operator's part: it gives Prometheus the token that the ServiceMonitor names.
func TestTheServiceMonitorsTokenScrapesAndDoesNothingElse(t *testing.T) {
	c := own(t, lab.Options{NoCRD: true})
	_, err := c.StartControllers([]string{"serviceaccount-token"}, patience, "--service-account-private-key-file="+filepath.Join(c.Dir, "server.key"))
	require.NoError(t, err)
	c.installCRD("monitoring.coreos.com", "ServiceMonitor", "Namespaced", "")
	c.helmInstall("bellows", c.valuesFile("metrics: {serviceMonitor: {enabled: true}}"))

	name, key, _ := strings.Cut(c.kubectl("get", "servicemonitor", "bellows", "--namespace="+releaseNamespace,
		"--output=jsonpath={.spec.endpoints[0].authorization.credentials['name','key']}"), " ")
	var secret *corev1.Secret
	c.eventually(func(t *assert.CollectT) {
		secret, err = c.Client.CoreV1().Secrets(releaseNamespace).Get(c.t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		require.NotEmpty(t, secret.Data[key])
	})
	token := string(secret.Data[key])
	require.NoError(t, c.Prometheus.Configure(fmt.Sprintf(`scrape_configs:
- {job_name: monitor, scrape_interval: 1s, authorization: {credentials: %q}, static_configs: [{targets: [%[2]q]}]}
- {job_name: stranger, scrape_interval: 1s, static_configs: [{targets: [%[2]q]}]}`, token, c.bellows.MetricsAddress)))
	c.eventually(func(t *assert.CollectT) {
		assert.Len(t, c.query(t, `bellows_build_info{job="monitor"}`), 1)
		assert.Len(t, c.query(t, `up{job="stranger"} == 0`), 1)
	})

	for _, path := range []string{"/metrics", "/api/v1/namespaces/bellows/pods", customAPI + "/namespaces/shop/pods/a/load"} {
		assert.Equal(t, http.StatusForbidden, c.get(withToken(c.Config, token), path).Status, path)
	}
	c.assertNothingForbidden()
}
