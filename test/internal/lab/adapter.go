package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/rest"
)

// The APIServices that an adapter can be registered for.
const (
	CustomV1beta1 = "v1beta1.custom.metrics.k8s.io"
	CustomV1beta2 = "v1beta2.custom.metrics.k8s.io"
	External      = "v1beta1.external.metrics.k8s.io"
	Resource      = "v1beta1.metrics.k8s.io"
)

// Binary returns the path of bellows: $BELLOWS_BINARY, or else bin/bellows after building it.
var Binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("BELLOWS_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	path := filepath.Join(Root(), "bin", "bellows")
	// The version is the one that make build gives. Outside a Git checkout there is none.
	described, _ := exec.Command("git", "-C", Root(), "describe", "--tags", "--always", "--dirty").Output()
	version := cmp.Or(os.Getenv("VERSION"), strings.TrimSpace(string(described)))
	return path, goBuild(Root(), path, "-ldflags", "-w -X main.version="+version, "./cmd/bellows")
})

func goBuild(dir, output string, args ...string) error {
	build := exec.Command("go", append([]string{"build", "-o", output}, args...)...)
	build.Dir = dir
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", filepath.Base(output), err, out)
	}
	return nil
}

// AdapterOptions say how to run Bellows.
type AdapterOptions struct {
	// Rules is the text of the rule file.
	Rules string
	// Args come last, and so override the lab's own.
	Args, Env []string
	// Binary, Kubeconfig and PrometheusURL are the lab's if empty.
	Binary, Kubeconfig, PrometheusURL string
	// Peer means that Binary is prometheus-adapter, which has none of Bellows's own flags.
	Peer bool
	// Port is a free one if zero.
	Port int
}

// Adapter is a running Bellows, or its peer.
type Adapter struct {
	*Process
	Port           int
	RulesPath      string
	MetricsAddress string
	// MetricsConfig reaches its own metrics, at the empty path.
	MetricsConfig *rest.Config
	// Config reaches it directly, not through the API server, with every right.
	Config *rest.Config
}

// StartAdapter returns once the adapter is ready. It does not register it.
func (l *Lab) StartAdapter(ctx context.Context, options AdapterOptions) (*Adapter, error) {
	a, err := l.LaunchAdapter(options)
	if err != nil {
		return nil, err
	}
	if err := a.AwaitReady(ctx); err != nil || options.Peer {
		return a, err
	}
	// Bellows then knows the token, and so can be scraped while a test keeps it from the API server.
	Get(ctx, a.MetricsConfig, "")
	return a, nil
}

// LaunchAdapter is StartAdapter without the wait.
func (l *Lab) LaunchAdapter(options AdapterOptions) (_ *Adapter, err error) {
	if options.Binary == "" {
		if options.Binary, err = Binary(); err != nil {
			return nil, err
		}
	}
	if l.Prometheus.Engine == Thanos {
		options.Rules += ownCluster
	}
	a := &Adapter{Port: cmp.Or(options.Port, FreePort())}
	if a.RulesPath, err = l.WriteFile("config.yaml", options.Rules); err != nil {
		return nil, err
	}
	a.Config = &rest.Config{Host: "https://" + Address(a.Port), BearerToken: l.Config.BearerToken, QPS: -1, TLSClientConfig: l.Config.TLSClientConfig}
	kubeconfig := cmp.Or(options.Kubeconfig, l.Kubeconfig)
	args := []string{
		"--config=" + a.RulesPath, "--prometheus-url=" + cmp.Or(options.PrometheusURL, l.Prometheus.URL),
		"--bind-address=127.0.0.1", "--secure-port=" + strconv.Itoa(a.Port), "--tls-cert-file=server.crt", "--tls-private-key-file=server.key",
		"--lister-kubeconfig=" + kubeconfig, "--authentication-kubeconfig=" + kubeconfig, "--authorization-kubeconfig=" + kubeconfig,
	}
	if !options.Peer {
		a.MetricsAddress = Address(FreePort())
		a.MetricsConfig, args = l.MetricsConfig(a.MetricsAddress), append(args, "--metrics-address="+a.MetricsAddress)
	}
	a.Process, err = l.Run(options.Binary, options.Env, append(args, options.Args...)...)
	return a, err
}

// MetricsConfig reaches the own metrics of a Bellows at an address, with a token that may read them.
func (l *Lab) MetricsConfig(address string) *rest.Config {
	return &rest.Config{Host: "http://" + address + "/metrics", BearerToken: l.Config.BearerToken}
}

// AwaitReady waits for /readyz.
func (a *Adapter) AwaitReady(ctx context.Context) error {
	return a.await(ctx, func(ctx context.Context) error { return Get(ctx, a.Config, "/readyz").Err() })
}

// Register points APIServices at a port, and returns once they are available. An endpoint may not
// be on loopback, so the Service is an ExternalName.
func (l *Lab) Register(ctx context.Context, port int, apiServices ...string) error {
	manifests := `{apiVersion: v1, kind: Service, metadata: {name: adapter}, spec: {type: ExternalName, externalName: localhost}}`
	for _, name := range apiServices {
		version, group, _ := strings.Cut(name, ".")
		manifests += fmt.Sprintf(`
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: %s}
spec: {group: %s, version: %s, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true,
       service: {namespace: kube-system, name: adapter, port: %d}}`, name, group, version, port)
	}
	if err := l.Apply(ctx, "kube-system", manifests); err != nil {
		return err
	}
	return l.APIServer.await(ctx, func(ctx context.Context) (err error) {
		for _, name := range apiServices {
			version, group, _ := strings.Cut(name, ".")
			err = errors.Join(err, Get(ctx, l.Config, "/apis/"+group+"/"+version).Err())
		}
		return err
	})
}

// Reply is the answer to one request.
type Reply struct {
	Status int
	Header http.Header
	Body   string
	// Failure is set if no answer came.
	Failure error
}

// Err is nil for a 200.
func (r Reply) Err() error {
	if r.Failure == nil && r.Status != http.StatusOK {
		return fmt.Errorf("%d: %s", r.Status, r.Body)
	}
	return r.Failure
}

// Get is kubectl get --raw, with no retry. headers are pairs of name and value.
func Get(ctx context.Context, config *rest.Config, path string, headers ...string) Reply {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return Reply{Failure: err}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, nil)
	if err != nil {
		return Reply{Failure: err}
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	if err != nil {
		return Reply{Failure: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Header, string(body), err}
}

// Samples are a program's own metrics.
type Samples model.Vector

// Scrape reads a /metrics endpoint.
func Scrape(ctx context.Context, config *rest.Config, path string) (Samples, error) {
	return Get(ctx, config, path).Samples()
}

// Samples parses a reply in Prometheus's text format.
func (r Reply) Samples() (all Samples, _ error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	decoder := expfmt.SampleDecoder{Dec: expfmt.NewDecoder(strings.NewReader(r.Body), expfmt.NewFormat(expfmt.TypeTextPlain)), Opts: &expfmt.DecodeOptions{}}
	for {
		var family model.Vector
		if err := decoder.Decode(&family); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		all = append(all, family...)
	}
}

// Metrics reads Bellows's own metrics.
func (a *Adapter) Metrics(ctx context.Context) (Samples, error) {
	return Scrape(ctx, a.MetricsConfig, "")
}

// Sum adds up the samples of a name that have all the given labels, as pairs of name and value.
func (s Samples) Sum(name string, labels ...string) (sum float64) {
next:
	for _, sample := range s {
		if string(sample.Metric[model.MetricNameLabel]) != name {
			continue
		}
		for i := 0; i < len(labels); i += 2 {
			if string(sample.Metric[model.LabelName(labels[i])]) != labels[i+1] {
				continue next
			}
		}
		sum += float64(sample.Value)
	}
	return sum
}
