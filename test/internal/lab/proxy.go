package lab

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
)

// Fault answers a request in place of the backend, or passes it on to next.
type Fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Proxy stands in front of Prometheus or the API server, to record queries and to inject faults.
type Proxy struct {
	*httptest.Server

	mu      sync.Mutex
	fault   Fault
	queries []string
}

// NewProxy starts a proxy on loopback. Faults see requests with their form parsed.
func NewProxy(target string) (*Proxy, error) { return newProxy(target, http.DefaultTransport) }

// NewAPIProxy starts a proxy to the API server, and returns a kubeconfig that leads through it with every right.
func (l *Lab) NewAPIProxy() (_ *Proxy, kubeconfig string, _ error) {
	transport, err := rest.TransportFor(l.Config)
	if err != nil {
		return nil, "", err
	}
	p, err := newProxy(l.Config.Host, transport)
	if err != nil {
		return nil, "", err
	}
	kubeconfig, err = l.WriteFile("kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: lab,
  clusters: [{name: lab, cluster: {server: %q}}], contexts: [{name: lab, context: {cluster: lab}}]}`, p.URL))
	return p, kubeconfig, err
}

func newProxy(target string, transport http.RoundTripper) (*Proxy, error) {
	upstream, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	next := httputil.NewSingleHostReverseProxy(upstream)
	next.Transport, next.ErrorLog = transport, log.New(io.Discard, "", 0)
	p := &Proxy{}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		_ = r.ParseForm()
		r.Body = io.NopCloser(bytes.NewReader(body))
		p.mu.Lock()
		fault := p.fault
		if strings.HasSuffix(r.URL.Path, "/query") {
			p.queries = append(p.queries, r.Form.Get("query"))
		}
		p.mu.Unlock()
		if fault == nil {
			next.ServeHTTP(w, r)
		} else {
			fault(w, r, next)
		}
	}))
	return p, nil
}

// Inject sets the fault; nil ends it.
func (p *Proxy) Inject(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

// Queries returns the instant queries since the last call.
func (p *Proxy) Queries() (queries []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	queries, p.queries = p.queries, nil
	return queries
}

// Close also ends the requests that hang.
func (p *Proxy) Close() {
	_ = p.Config.Close()
}

// Answer is a fault that always gives one reply.
func Answer(status int, body string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Hang is a fault that never answers.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }
