package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/prometheus/common/config"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/bellows-k8s/bellows/adapter"
	"github.com/bellows-k8s/bellows/rules"
)

var errNoPrometheus = errors.New("--prometheus-url is needed; kubectl port-forward can give you one")

// adapterFlags are the flags that say how rules become values, for every command that needs that.
type adapterFlags struct {
	options adapter.Options
	rules   rules.Options

	headers                              []string
	caFile, certFile, keyFile, tokenFile string
	authInCluster                        bool
	authConfig                           string
}

func (f *adapterFlags) register(fs *pflag.FlagSet, defaultURL string, defaultTimeout time.Duration) {
	backend := &f.options.Backend
	fs.StringVar(&backend.URL, "prometheus-url", defaultURL, "URL of Prometheus; may have a path and query parameters")
	fs.StringVar(&backend.Verb, "prometheus-verb", http.MethodGet, "GET or POST; a long query goes by POST in any case")
	fs.StringArrayVar(&f.headers, "prometheus-header", nil, "header to send, as Name=value; may be repeated")
	fs.BoolVar(&f.authInCluster, "prometheus-auth-incluster", false, "send the pod's service account token to Prometheus")
	fs.StringVar(&f.authConfig, "prometheus-auth-config", "", "kubeconfig whose credentials are sent to Prometheus")
	fs.StringVar(&f.caFile, "prometheus-ca-file", "", "CA certificates to trust for Prometheus, in place of the system's")
	fs.StringVar(&f.certFile, "prometheus-client-tls-cert-file", "", "client certificate for Prometheus")
	fs.StringVar(&f.keyFile, "prometheus-client-tls-key-file", "", "key of that certificate")
	fs.StringVar(&f.tokenFile, "prometheus-token-file", "", "file with a bearer token for Prometheus")
	fs.DurationVar(&backend.Timeout, "prometheus-timeout", defaultTimeout, "time limit of one query")
	fs.BoolVar(&backend.AllowPartialResponse, "prometheus-allow-partial-response", false,
		"serve an answer that the backend marks as partial")
	fs.BoolVar(&f.rules.RegexSelectorValues, "regex-selector-values", false,
		"let a dot in a selector's in or notin value match any character")
	f.options.RelistInterval = 10 * time.Minute
}

// adapterOptions completes the options from the flags that need more than copying.
func (f *adapterFlags) adapterOptions(kube *rest.Config) (_ adapter.Options, err error) {
	options := f.options
	options.Kube = kube
	backend := &options.Backend
	backend.Headers = http.Header{}
	for _, header := range f.headers {
		name, value, _ := strings.Cut(header, "=")
		if name == "" || strings.ContainsAny(name, ": \t") {
			return options, errors.New("--prometheus-header takes Name=value")
		}
		backend.Headers.Add(name, value)
	}
	if (f.certFile == "") != (f.keyFile == "") {
		return options, errors.New("--prometheus-client-tls-cert-file and --prometheus-client-tls-key-file go together")
	}
	backend.HTTP = config.DefaultHTTPClientConfig
	// Through the API server each request has the user's own token, which a redirect must not take elsewhere.
	backend.HTTP.FollowRedirects = backend.Kube == nil
	backend.HTTP.TLSConfig = config.TLSConfig{CAFile: f.caFile, CertFile: f.certFile, KeyFile: f.keyFile}
	// With a CA file prometheus-adapter goes direct, and clusters that set a proxy rely on that.
	backend.HTTP.ProxyFromEnvironment = f.caFile == ""
	if f.tokenFile != "" {
		if _, err := os.Stat(f.tokenFile); err != nil {
			return options, fmt.Errorf("--prometheus-token-file: %w", err)
		}
		backend.HTTP.Authorization = &config.Authorization{Type: "Bearer", CredentialsFile: f.tokenFile}
	}
	switch {
	case f.authInCluster && f.authConfig != "":
		// prometheus-adapter starts with both if it has a CA file, and then uses neither.
		if f.caFile == "" {
			err = errors.New("--prometheus-auth-incluster and --prometheus-auth-config exclude each other")
		}
	case f.authInCluster:
		backend.Kube, err = rest.InClusterConfig()
	case f.authConfig != "":
		backend.Kube, err = clientcmd.BuildConfigFromFlags("", f.authConfig)
	}
	return options, err
}

// readRules reads a rule file, a ConfigMap that wraps one, or Helm values.
func (f *adapterFlags) readRules(stdin io.Reader, path string) (*rules.Config, error) {
	data, err := readFrom(stdin, path, rules.MaxFileSize)
	if err != nil {
		return nil, err
	}
	parsed, err := rules.ParseWrapped(data, f.rules)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}

// startAdapter makes an adapter for a command that runs once. kube may be nil.
func (f *adapterFlags) startAdapter(ctx context.Context, parsed *rules.Config, kube *rest.Config) (*adapter.Adapter, error) {
	options, err := f.adapterOptions(kube)
	if err != nil {
		return nil, err
	}
	if options.Backend.URL == "" {
		if !definesItsBackends(parsed) {
			return nil, errNoPrometheus
		}
		// No rule will use it, unless the file replaces it.
		options.Backend.URL = defaultPrometheusURL
	}
	silenceLog()
	return adapter.New(ctx, parsed, options)
}

// definesItsBackends reports whether the file has a URL for each of its rules.
func definesItsBackends(parsed *rules.Config) bool {
	known := map[string]bool{}
	for _, backend := range parsed.Backends {
		known[backend.Name] = backend.URL != ""
	}
	for _, rule := range parsed.All() {
		if rule.Err == nil && !known[rule.Backend] {
			return false
		}
	}
	return len(known) > 0
}
