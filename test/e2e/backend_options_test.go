package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// guarded returns a proxy that lets through only the requests that a test admits.
func (c *cluster) guarded(admits func(*http.Request) bool) *lab.Proxy {
	proxy := c.proxy()
	proxy.Inject(refuse(http.StatusUnauthorized, func(r *http.Request) bool { return !admits(r) }))
	return proxy
}

// onBackend is a rule file whose one rule uses a backend with the given settings.
func onBackend(settings string) string {
	return inflightRule(sumQuery) + "  backend: other\nbackends:\n- {name: other, " + settings + "}\n"
}

func TestBackendOptionsCombine(t *testing.T) {
	c := shared(t)
	c.webPods()
	c.write(lab.Gauge(`inflight{namespace="$NS",pod="web-1",cluster="eu"}`, 1), lab.Gauge(`inflight{namespace="$NS",pod="web-1",cluster="us"}`, 10))
	password := filepath.Join(t.TempDir(), "password")
	writeFile(t, password, "sesame\n")
	tenant := c.proxy()
	tenant.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if user, given, _ := r.BasicAuth(); user+":"+given != "eu:sesame" || r.Header.Get("X-Scope-OrgID") != "shop" || r.Form.Get("dedup") != "true" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.StripPrefix("/prometheus", next).ServeHTTP(w, r)
	})
	local := strings.TrimPrefix(inflightRule(sumQuery), "rules:\n") + "  name: {as: local}\n"
	rules := strings.Replace(onBackend(fmt.Sprintf(`url: "%s/prometheus?dedup=true", verb: POST, headers: {X-Scope-OrgID: shop}, matchers: ['cluster="eu"'],
   timeout: 5s, minInterval: 10m, httpConfig: {basic_auth: {username: eu, password_file: %s}}`, tenant.URL, password)), "backends:", local+"backends:", 1)
	a := c.sideAdapter(lab.AdapterOptions{Rules: rules, Args: []string{"--query-reuse=0"}})

	for range 3 {
		assert.Equal(t, onlyWeb1(1), values(t, c.get(a.Config, inflightPath)))
	}
	assert.Len(t, tenant.Queries(), 1, "minInterval")
	tenant.Close()
	c.awaitFailure(a, inflightPath+"?metricLabelSelector=cluster", "backend other cannot be reached")
	assert.Equal(t, onlyWeb1(11), values(t, c.get(a.Config, customAPI+"/namespaces/$NS/pods/*/local")))
}

func TestBackendTokenIsTrimmedAndRotated(t *testing.T) {
	c := shared(t)
	c.inflightOfOne()
	var valid atomic.Value
	valid.Store("Bearer first")
	proxy := c.guarded(func(r *http.Request) bool {
		return r.Header.Get("Authorization") == valid.Load() && r.Header.Get("X-Team") == "a=b,c"
	})
	token := filepath.Join(t.TempDir(), "token")
	writeFile(t, token, "first\n")
	a := c.sideAdapter(lab.AdapterOptions{Rules: inflightRule(sumQuery), PrometheusURL: proxy.URL, Args: []string{"--prometheus-token-file=" + token, "--prometheus-header=X-Team=a=b,c"}})
	assert.Equal(t, onlyWeb1(1), values(t, c.get(a.Config, inflightPath)))

	valid.Store("Bearer second")
	c.awaitFailure(a, inflightPath, "401")
	writeFile(t, token, "second\n")
	c.awaitValues(a.Config, inflightPath, onlyWeb1(1))
}

func TestBackendCertificatesAreRotated(t *testing.T) {
	c := shared(t)
	c.inflightOfOne()
	dir := t.TempDir()
	ca, certificate, key := filepath.Join(dir, "ca.crt"), filepath.Join(dir, "both.crt"), filepath.Join(dir, "both.key")
	var current atomic.Pointer[tls.Config]
	rotate := func() {
		require.NoError(t, lab.WriteCertificate(dir, "ca", "both"))
		pair, err := tls.LoadX509KeyPair(certificate, key)
		require.NoError(t, err)
		pool, err := cert.NewPool(ca)
		require.NoError(t, err)
		current.Store(&tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert})
	}
	rotate()
	server := httptest.NewUnstartedServer(c.proxy().Config.Handler)
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return current.Load(), nil }}
	server.StartTLS()
	t.Cleanup(server.Close)
	a := c.sideAdapter(lab.AdapterOptions{Rules: inflightRule(sumQuery), PrometheusURL: server.URL, Args: []string{
		"--prometheus-ca-file=" + ca, "--prometheus-client-tls-cert-file=" + certificate, "--prometheus-client-tls-key-file=" + key,
	}})
	assert.Equal(t, onlyWeb1(1), values(t, c.get(a.Config, inflightPath)))

	rotate()
	server.CloseClientConnections()
	c.write(lab.Gauge(`inflight{namespace="$NS",pod="web-1"}`, 2))
	c.awaitValues(a.Config, inflightPath, onlyWeb1(2))
}

func TestBackendOAuth2SigV4AndProxy(t *testing.T) {
	common := shared(t)
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, secret, _ := r.BasicAuth(); id == "bellows" && secret == "sesame" {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token":"issued","token_type":"Bearer"}`)
		}
	}))
	t.Cleanup(issuer.Close)
	closed := lab.Address(lab.FreePort())
	for name, backend := range map[string]struct {
		settings string
		admits   func(*http.Request) bool
	}{
		"OAuth2": {
			`url: "$PROXY", httpConfig: {oauth2: {client_id: bellows, client_secret: sesame, token_url: "` + issuer.URL + `"}}`,
			func(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer issued" },
		},
		"SigV4": {
			`url: "$PROXY", sigv4: {region: eu-west-1, access_key: EXAMPLE, secret_key: sesame}`,
			func(r *http.Request) bool {
				signature := r.Header.Get("Authorization")
				return strings.HasPrefix(signature, "AWS4-HMAC-SHA256 Credential=EXAMPLE/") && strings.Contains(signature, "/eu-west-1/aps/")
			},
		},
		"proxy": {`url: "http://` + closed + `", httpConfig: {proxy_url: "$PROXY"}`, func(r *http.Request) bool { return r.Host == closed }},
	} {
		t.Run(name, func(t *testing.T) {
			c := common.in(t, "")
			c.inflightOfOne()
			rules := onBackend(strings.ReplaceAll(backend.settings, "$PROXY", c.guarded(backend.admits).URL))
			a := c.sideAdapter(lab.AdapterOptions{Rules: rules, Env: []string{"AWS_EC2_METADATA_DISABLED=true"}})
			assert.Equal(t, onlyWeb1(1), values(t, c.get(a.Config, inflightPath)))
		})
	}
}
