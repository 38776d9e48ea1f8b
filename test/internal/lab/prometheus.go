package lab

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/golang/snappy"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/prompb"
	"github.com/prometheus/prometheus/promql/parser"
	"k8s.io/client-go/rest"
)

// Engine is a Prometheus-compatible server.
type Engine string

// The engines. Prometheus2 is whichever prometheus is on PATH, if there is one.
const (
	Prometheus2     Engine = "prometheus2"
	Prometheus3     Engine = "prometheus3"
	VictoriaMetrics Engine = "victoriametrics"
	Thanos          Engine = "thanos"
)

// PrometheusOptions say how to run Prometheus.
type PrometheusOptions struct {
	// Engine is Prometheus2 if empty.
	Engine Engine
	// Scrape is an address to scrape every second, if any.
	Scrape string
}

// Prometheus is a running engine that takes remote writes.
type Prometheus struct {
	*Process
	URL    string
	Engine Engine

	// stores are those behind a Thanos querier.
	stores     []*ThanosStore
	configPath string
	// token goes with each scrape, since Bellows asks for one.
	token     string
	lastWrite atomic.Int64

	jobsMu sync.Mutex
	// staticJob and podsJob are entries of scrape_configs, or empty.
	staticJob, podsJob string
}

// StartPrometheus starts an engine with no data.
func (l *Lab) StartPrometheus(ctx context.Context, options PrometheusOptions) (_ *Prometheus, err error) {
	var job string
	if options.Scrape != "" {
		job = fmt.Sprintf("{job_name: envoy, scrape_interval: 1s, bearer_token: %q, static_configs: [{targets: [%q]}]}", l.Config.BearerToken, options.Scrape)
	}
	if options.Engine == Thanos {
		return l.startTwoClusters(ctx, job)
	}
	configPath, err := l.WriteFile("prometheus.yaml", "scrape_configs: ["+job+"]")
	if err != nil {
		return nil, err
	}
	address, data := Address(FreePort()), filepath.Join(filepath.Dir(configPath), "data")
	p := &Prometheus{URL: "http://" + address, Engine: options.Engine, configPath: configPath, token: l.Config.BearerToken}
	program, args := "prometheus", []string{"--config.file=" + configPath, "--storage.tsdb.path=" + data, "--web.listen-address=" + address, "--web.enable-remote-write-receiver"}
	switch options.Engine {
	case Prometheus2, "":
	case Prometheus3:
		if program, err = buildPrometheus3(); err != nil {
			return nil, err
		}
	case VictoriaMetrics:
		// By default it hides the last 30 seconds.
		program, args = "victoria-metrics", []string{"-storageDataPath=" + data, "-httpListenAddr=" + address, "-search.latencyOffset=1ms", "-search.disableCache"}
	default:
		return nil, fmt.Errorf("unknown engine %q", options.Engine)
	}
	if p.Process, err = l.runProgram(program, args...); err != nil {
		return nil, err
	}
	return p, p.AwaitReady(ctx)
}

// Scrape has Prometheus scrape some addresses from now on, in place of any others but Services' pods. VictoriaMetrics does not.
func (p *Prometheus) Scrape(job string, interval time.Duration, addresses ...string) error {
	const config = `{job_name: %s, scrape_interval: %s, honor_labels: true, bearer_token: %q, static_configs: [{targets: ["%s"]}]}`
	return p.setJob(&p.staticJob, fmt.Sprintf(config, job, interval, p.token, strings.Join(addresses, `", "`)))
}

// scrapePods has Prometheus scrape the targets that the files in targetsDir list.
func (p *Prometheus) scrapePods() error {
	if err := os.MkdirAll(p.targetsDir(), 0o750); err != nil {
		return err
	}
	// It also watches the files, but may run out of watches.
	const config = `{job_name: pods, file_sd_configs: [{files: [%q], refresh_interval: 5s}]%s}`
	var native string
	if p.Engine == Prometheus3 {
		native = ", scrape_native_histograms: true"
	}
	return p.setJob(&p.podsJob, fmt.Sprintf(config, filepath.Join(p.targetsDir(), "*.json"), native))
}

func (p *Prometheus) targetsDir() string { return filepath.Join(filepath.Dir(p.configPath), "targets") }

func (p *Prometheus) setJob(job *string, config string) error {
	p.jobsMu.Lock()
	defer p.jobsMu.Unlock()
	*job = config
	return p.Configure("scrape_configs: [" + strings.Trim(p.staticJob+","+p.podsJob, ",") + "]")
}

// Configure replaces Prometheus's configuration.
func (p *Prometheus) Configure(config string) error {
	err := os.WriteFile(p.configPath, []byte(config), 0o600)
	p.Signal(syscall.SIGHUP)
	return err
}

// AwaitReady waits until queries are answered.
func (p *Prometheus) AwaitReady(ctx context.Context) error {
	return p.await(ctx, func(ctx context.Context) error { return p.get(ctx, "/api/v1/query?query=1") })
}

func (p *Prometheus) get(ctx context.Context, path string) error {
	return Get(ctx, &rest.Config{Host: p.URL}, path).Err()
}

// buildPrometheus3 builds the version that tools/prometheus pins; conda-forge has only 2.
func buildPrometheus3() (string, error) {
	cache, err := toolsDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "prometheus3")
	if _, err := os.Stat(path); err != nil {
		fmt.Fprintln(os.Stderr, "building Prometheus 3, which takes a few minutes")
	}
	return path, goBuild(filepath.Join(Root(), "tools", "prometheus"), path, "-tags=remove_all_sd", "github.com/prometheus/prometheus/cmd/prometheus")
}

// Series is samples for one series, named as in PromQL: inflight{pod="web-1"}.
type Series struct {
	Name    string
	Samples []prompb.Sample
}

// Gauge is a series with one sample, at the time of writing. Queries see it for five minutes.
func Gauge(name string, number float64) Series { return Series{name, []prompb.Sample{{Value: number}}} }

// Gone ends a gauge at once, as when its exporter disappears.
func Gone(name string) Series { return Gauge(name, math.Float64frombits(value.StaleNaN)) }

// Counter is a series that grows steadily from six minutes ago to nine minutes ahead, so that a
// five-minute rate is exact for that long.
func Counter(name string, perSecond float64) Series {
	start := time.Now().Add(-6 * time.Minute)
	return Sampled(name, start, start.Add(15*time.Minute), 15*time.Second, func(t time.Time) float64 { return perSecond * (1000 + t.Sub(start).Seconds()) })
}

// Sampled is a series with a sample at each step.
func Sampled(name string, from, to time.Time, step time.Duration, at func(time.Time) float64) Series {
	s := Series{Name: name}
	for t := from; !t.After(to); t = t.Add(step) {
		s.Samples = append(s.Samples, prompb.Sample{Timestamp: t.UnixMilli(), Value: at(t)})
	}
	return s
}

// Write stores series, and returns once queries see them.
func (p *Prometheus) Write(ctx context.Context, all ...Series) error {
	if p.Engine == Thanos {
		return p.writeTwoClusters(ctx, all)
	}
	// Two values for one millisecond would be refused.
	for last := p.lastWrite.Load(); time.Now().UnixMilli() <= last; {
		time.Sleep(time.Millisecond)
	}
	now := time.Now().UnixMilli()
	p.lastWrite.Store(now)
	for batch := range slices.Chunk(all, 2000) {
		var request prompb.WriteRequest
		for _, s := range batch {
			labels, err := parser.NewParser(parser.Options{}).ParseMetric(s.Name)
			if err != nil {
				return fmt.Errorf("%s: %w", s.Name, err)
			}
			if len(s.Samples) == 1 && s.Samples[0].Timestamp == 0 {
				s.Samples = []prompb.Sample{{Timestamp: now, Value: s.Samples[0].Value}}
			}
			request.Timeseries = append(request.Timeseries, prompb.TimeSeries{Labels: prompb.FromLabels(labels, nil), Samples: s.Samples})
		}
		if err := p.send(ctx, &request); err != nil {
			return err
		}
	}
	if p.Engine == VictoriaMetrics {
		// It parses a write after it has answered, and hides the last second whatever its flags say.
		time.Sleep(1100 * time.Millisecond)
		return p.get(ctx, "/internal/force_flush")
	}
	return nil
}

func (p *Prometheus) send(ctx context.Context, write *prompb.WriteRequest) error {
	body, err := write.Marshal()
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.URL+"/api/v1/write", bytes.NewReader(snappy.Encode(nil, body)))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	request.Header.Set("Content-Encoding", "snappy")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); response.StatusCode/100 != 2 {
		return fmt.Errorf("remote write: %s: %s", response.Status, reply)
	}
	return nil
}
