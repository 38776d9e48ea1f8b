package e2e

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

func TestCommandsTakeWhatKubectlUsersType(t *testing.T) {
	c := shared(t)
	name := c.namespace
	c.deployment(name, 1)
	c.write(backlog("mail", 10))
	c.autoscaler(name, followsMail())
	c.awaitCondition(name, "ScalingActive True ValidMetricFound")
	manifest := c.file(c.kubectl("get", "autoscaler", name, "-o", "yaml"))
	for _, args := range [][]string{
		{"autoscaler", name, "-n", c.namespace}, {"Autoscalers.autoscaling.bellows.io/" + name, "-A"}, {"bas", name, "-A"},
		{"deploy/" + name, "-n", c.namespace}, {"deployment", name, "-A"}, {"-f", manifest}, {manifest},
	} {
		out, code := c.command(append([]string{"explain"}, args...)...)
		assert.Zero(t, code, out)
		assert.Contains(t, out, "backlog{queue=mail} asks for 1", args)
	}
	out, _ := c.command("explain", "autoscaler/"+name, "-A", "-o", "yaml")
	c.assertPrints(out, "\n  namespace: $NS\n", "\n  state: Active\n")

	// With no such Deployment, the word after the slash is a metric of all Deployments.
	c.write(lab.Gauge(fmt.Sprintf(`load{namespace="$NS",deployment=%q}`, name), 7))
	c.eventually(func(t *assert.CollectT) {
		out, _ := c.command("explain", "deployments/load", "-n", c.namespace)
		assert.Contains(t, out, "a caller gets 7")
	})

	binary, err := lab.Binary()
	require.NoError(t, err)
	kubectl, err := lab.Program("kubectl")
	require.NoError(t, err)
	plugins := t.TempDir()
	for _, link := range []string{"kubectl-bellows", "kubectl_complete-bellows"} {
		require.NoError(t, os.Symlink(binary, filepath.Join(plugins, link)))
	}
	for typed, want := range map[string]string{
		"bellows":                                    "kubectl bellows review -A",
		"bellows --version":                          "bellows ",
		"bellows -n $NS explain deploy/$NS":          "== Autoscaler $NS",
		"__complete bellows explain -n $NS bas/test": "bas/$NS\n",
		"__complete bellows tune -n $NS bas test":    "$NS\n",
		"__complete bellows review -n $NS":           "$NS\n",
		"__complete bellows review -o h":             "html\n",
	} {
		cmd := exec.CommandContext(t.Context(), kubectl, strings.Fields(c.expand(typed))...)
		cmd.Env = append(os.Environ(), "PATH="+plugins, "KUBECONFIG="+c.Kubeconfig, "KUBERNETES_SERVICE_HOST=")
		out, err := cmd.CombinedOutput()
		assert.NoError(t, err, typed)
		assert.Contains(t, string(out), c.expand(want), typed)
	}
}

func TestCommandsFindTheInstalledRelease(t *testing.T) {
	c := own(t, lab.Options{})
	web := &lab.PastWorkload{Namespace: c.namespace, Name: "web", Load: lab.DailyLoad(150, 600, 0), Target: 40, Min: 2, Max: 30, Window: 5}
	require.NoError(t, c.Prometheus.WriteWorkloads(t.Context(), 30*time.Hour, []*lab.PastWorkload{web}))
	c.apply(web.Manifests(oneCore, web.OnDemand()))
	secret := c.file("a file of the user's")
	c.apply(c.helm("template", "bellows", filepath.Join(deployDir, "chart"), "--show-only=templates/deployment.yaml",
		"--show-only=templates/configmap.yaml", "--values="+c.valuesFile(fmt.Sprintf(`
namespaceOverride: shop
prometheus: {url: "http://prometheus.watch.svc"}
backends: [{name: default, headers: {X-Scope-OrgID: shop, Impersonate-User: root}, httpConfig: {http_headers: {Leak: {files: [%q]}}}}]
rules: {default: false, external: [{seriesQuery: demand, resources: {template: <<.Resource>>}, metricsQuery: 'sum(demand{<<.LabelMatchers>>})'}]}`,
			secret))))

	// The API server proxies to no endpoint on loopback, so this stands in for that one path of it.
	const servicePath = "/api/v1/namespaces/watch/services/http:prometheus:9090/proxy"
	prometheus, err := url.Parse(c.Prometheus.URL)
	require.NoError(t, err)
	api, kubeconfig := c.apiProxy()
	api.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasPrefix(r.URL.Path, servicePath) {
			assert.Equal(t, "shop", r.Header.Get("X-Scope-OrgID"))
			assert.Empty(t, r.Header.Get("Leak"))
			assert.Empty(t, r.Header.Get("Impersonate-User"))
			next = http.StripPrefix(servicePath, httputil.NewSingleHostReverseProxy(prometheus))
		}
		next.ServeHTTP(w, r)
	})
	for typed, want := range map[string]string{
		"review":                        "hpa/web",
		"review -o json":                `"matches": true`,
		"simulate hpa/web":              "web on demand{app=web}, target 40",
		"simulate deploy web -o yaml":   "\nreplicaHours: ",
		"tune hpa/web --capacity 100":   "kind: HorizontalPodAutoscaler",
		"explain hpa/web":               `sum(demand{`,
		"recommend deploy web":          "deployment/web",
		"rule demand --for external":    "seriesQuery:",
		"review --prometheus-header A=": "there is no Prometheus",
	} {
		out, _ := c.command(append(strings.Fields(typed), "-n", c.namespace, "--kubeconfig", kubeconfig)...)
		assert.Contains(t, out, want, typed)
	}
}
