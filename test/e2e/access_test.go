package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

func withToken(config *rest.Config, token string) *rest.Config {
	config = rest.CopyConfig(config)
	config.BearerToken = token
	return config
}

// account makes a ServiceAccount with the given rules in the test's namespace, and returns its token.
func (c *cluster) account(name, rules string) string {
	c.apply(strings.ReplaceAll(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: NAME}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: NAME}, rules: [`+rules+`]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: NAME},
 roleRef: {kind: Role, name: NAME}, subjects: [{kind: ServiceAccount, name: NAME}]}`, "NAME", name))
	token, err := c.Token(c.t.Context(), c.namespace, name)
	require.NoError(c.t, err)
	return token
}

func TestEachAPIRefusesACallerWithoutRights(t *testing.T) {
	const readMetrics = `{apiGroups: [custom.metrics.k8s.io, external.metrics.k8s.io, metrics.k8s.io], resources: ["*"], verbs: [get, list]}`
	c := shared(t)
	c.write(lab.Gauge(`load{namespace="$NS",pod="a"}`, 1), backlog("mail", 1))
	reader, nobody, neighbour := c.account("reader", readMetrics), c.account("nobody", ""), c.in(t, "").account("reader", readMetrics)
	// A certificate from the cluster's client CA is not the front proxy's.
	certified := withToken(c.bellows.Config, "")
	certified.CertFile, certified.KeyFile = filepath.Join(c.Dir, "server.crt"), filepath.Join(c.Dir, "server.key")
	claimAdmin := []string{"X-Remote-User", "admin", "X-Remote-Group", "system:masters"}
	refused := []int{http.StatusUnauthorized, http.StatusForbidden}

	for _, path := range []string{customAPI + "/namespaces/$NS/pods/a/load", externalAPI + "/namespaces/$NS/backlog", resourceAPI + "/namespaces/$NS/pods"} {
		for _, server := range []*rest.Config{c.Config, c.bellows.Config} {
			c.eventually(func(t *assert.CollectT) { assert.NoError(t, c.get(withToken(server, reader), path).Err()) })
			assert.Equal(t, http.StatusForbidden, c.get(withToken(server, nobody), path).Status, path)
			assert.Equal(t, http.StatusForbidden, c.get(withToken(server, neighbour), path).Status, path)
			assert.Equal(t, http.StatusUnauthorized, c.get(withToken(server, "made-up"), path).Status, path)
			assert.Contains(t, refused, c.get(withToken(server, ""), path).Status, path)
		}
		for _, caller := range []*rest.Config{withToken(c.bellows.Config, ""), withToken(c.bellows.Config, nobody), certified} {
			assert.Contains(t, refused, lab.Get(t.Context(), caller, c.expand(path), claimAdmin...).Status, path)
		}
	}
}

func TestOwnMetricsAreShownOnlyToACallerWithTheRight(t *testing.T) {
	c := shared(t)
	scraper, editor := c.account("scraper", ""), c.account("editor", `{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}`)
	c.kubectl("create", "clusterrole", c.namespace, "--verb=get", "--non-resource-url=/metrics")
	c.kubectl("create", "clusterrolebinding", c.namespace, "--clusterrole="+c.namespace, "--serviceaccount="+c.namespace+":scraper")
	for token, want := range map[string]int{
		"": http.StatusUnauthorized, "made-up": http.StatusUnauthorized, editor: http.StatusForbidden, scraper: http.StatusOK,
	} {
		c.eventually(func(t *assert.CollectT) {
			reply := c.get(withToken(c.bellows.MetricsConfig, token), "")
			assert.Equal(t, want, reply.Status)
			assert.Equal(t, want == http.StatusOK, strings.Contains(reply.Body, "bellows_"))
		})
	}
	open := c.sideAdapter(lab.AdapterOptions{Args: []string{"--metrics-require-token=false"}})
	assert.Contains(t, c.get(withToken(open.MetricsConfig, ""), "").Body, "bellows_build_info")
}

func TestTheFrontProxyIsBelievedAsSoonAsBellowsIsReady(t *testing.T) {
	c := shared(t)
	proxy := withToken(c.sideAdapter(lab.AdapterOptions{}).Config, "")
	proxy.CertFile, proxy.KeyFile = filepath.Join(c.Dir, "front-proxy.crt"), filepath.Join(c.Dir, "front-proxy.key")
	assert.NoError(t, lab.Get(t.Context(), proxy, customAPI, "X-Remote-User", "admin", "X-Remote-Group", "system:masters").Err())
}

func TestNoCredentialLeavesTheProcess(t *testing.T) {
	const secret = "sesame"
	c := own(t, lab.Options{})
	c.apply(workload("Deployment", "web", 1))
	c.write(backlog("mail", 1))
	proxy := c.proxy()
	token := filepath.Join(t.TempDir(), "token")
	writeFile(t, token, secret)
	rules := standardRules(t) + `backends:
- {name: other, url: "` + proxy.URL + `", httpConfig: {basic_auth: {username: eu, password: sesame}}, headers: {X-Key: sesame}}`
	url := strings.Replace(proxy.URL, "//", "//user:sesame@", 1) + "?key=sesame"
	c.install(lab.AdapterOptions{Rules: rules, PrometheusURL: url, Args: []string{"-v=6", "--prometheus-token-file=" + token, "--prometheus-header=X-Key=sesame"}})
	c.autoscaler("web", "maxReplicas: 2, metrics: ["+onBacklog("mail")+"]")
	c.awaitCondition("web", "ScalingActive True ValidMetricFound")

	seen := map[string]string{}
	observe := func(cause string) {
		seen["the error "+cause] = c.awaitFailure(c.bellows, externalAPI+"/namespaces/$NS/backlog", cause)
		c.eventually(func(t *assert.CollectT) {
			seen["events"] = c.get(c.Config, "/api/v1/namespaces/$NS/events").Body
			assert.Contains(t, seen["events"], cause)
		})
		seen["status "+cause] = c.kubectl("get", "autoscalers", "-o", "yaml")
	}
	// Only the first of several failures is logged.
	for _, status := range []int{http.StatusBadGateway, http.StatusUnauthorized} {
		// Proxies like to quote the request that they turn down.
		proxy.Inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Error(w, r.URL.String()+" "+r.Header.Get("Authorization")+" "+r.Header.Get("X-Key"), status)
		})
		observe(fmt.Sprintf("(%d ", status))
	}
	proxy.Close()
	observe("cannot be reached")
	writeFile(t, c.bellows.RulesPath, strings.Replace(rules, "password:", "pasword:", 1))
	c.eventually(func(t *assert.CollectT) { assert.Contains(t, c.bellows.Log(), "the old rules stay") })
	seen["the log"] = c.bellows.Log()
	assert.Contains(t, seen["the log"], "key=<secret>")
	own, ofServer := c.get(c.bellows.MetricsConfig, ""), c.get(c.bellows.Config, "/metrics")
	require.NoError(t, errors.Join(own.Err(), ofServer.Err()))
	seen["own metrics"], seen["the API server's metrics"] = own.Body, ofServer.Body
	for place, text := range seen {
		require.NotEmpty(t, text, place)
		assert.False(t, strings.Contains(text, secret) || strings.Contains(text, c.Config.BearerToken), "a credential is in %s", place)
	}
}
