package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

type draftCase struct {
	Counters, Gauges    map[string]float64
	Args, Prints, Lacks []string
	// Path is under the namespace, of the custom API if it has a resource.
	Path, Value string
	// NotAsMetricRule is the error for that form, if the series are not the namespace's own.
	NotAsMetricRule string
}

func (c *cluster) draft(args ...string) (string, int) {
	return c.command(slices.Concat([]string{"rule", "--prometheus-url", c.Prometheus.URL}, args)...)
}

func (c *cluster) awaitDraftedValue(a *lab.Adapter, dc draftCase) {
	api := externalAPI
	if strings.Contains(dc.Path, "/") {
		api = customAPI
	}
	c.eventually(func(t *assert.CollectT) {
		got := values(t, c.get(a.Config, api+"/namespaces/$NS/"+dc.Path))
		assert.Equal(t, []string{dc.Value}, slices.Collect(maps.Values(got)), dc.Path)
	})
}

// draftedMetrics returns the metrics in a draft's last comment, as a field of an Autoscaler's spec.
func draftedMetrics(draft string) string {
	_, metrics, _ := strings.Cut(draft, "# metrics:\n")
	return "  metrics:\n" + strings.ReplaceAll(metrics, "#", " ")
}

func TestADraftedRulePassesCheckAndServesAValue(t *testing.T) {
	c := shared(t)
	var cases map[string]draftCase
	require.NoError(t, yaml.UnmarshalStrict([]byte(readFile(t, "testdata/drafts.yaml")), &cases))
	file := map[string][]map[string]any{}
	for name, dc := range cases {
		for series, perSecond := range dc.Counters {
			c.write(lab.Counter(series, perSecond))
		}
		for series, value := range dc.Gauges {
			c.write(lab.Gauge(series, value))
		}
		for _, form := range []string{"file", "values", "metricrule"} {
			out, code := c.draft(append(dc.Args, "-n", c.namespace, "-o", form)...)
			if form == "metricrule" && dc.NotAsMetricRule != "" {
				assert.Equal(t, 2, code, name)
				c.assertPrints(out, dc.NotAsMetricRule)
				continue
			}
			require.Zero(t, code, "%s: %s", name, out)
			c.assertPrints(out, dc.Prints...)
			for _, part := range dc.Lacks {
				assert.NotContains(t, out, part)
			}
			// Values bring the chart's default rules along, which have warnings of their own.
			report, code := c.command("check", c.file(out), "--prometheus-url", c.Prometheus.URL, fmt.Sprint("--strict=", form != "values"))
			assert.Zero(t, code, "%s\n%s", out, report)
			switch form {
			case "file":
				var lists map[string][]map[string]any
				require.NoError(t, yaml.Unmarshal([]byte(out), &lists))
				for key, list := range lists {
					file[key] = append(file[key], list...)
				}
			case "metricrule":
				c.apply(out)
				c.awaitDraftedValue(c.bellows, dc)
			}
		}
	}
	all, err := yaml.Marshal(file)
	require.NoError(t, err)
	// A MetricRule must not stand in for the file.
	c.kubectl("delete", "metricrules", "--all")
	fromFile := c.sideAdapter(lab.AdapterOptions{Rules: string(all)})
	for _, dc := range cases {
		c.awaitDraftedValue(fromFile, dc)
	}
}

func TestADraftsMetricScalesAWorkload(t *testing.T) {
	c := shared(t)
	for name, series := range map[string]string{
		"pods":     `ds_busy{namespace="$NS",pod="` + c.deployment("pods", 1)[0] + `"}`,
		"object":   `ds_open{namespace="$NS",service="object"}`,
		"external": `ds_depth{namespace="$NS",queue="/mail"}`,
	} {
		c.deployment(name, 1)
		c.write(lab.Gauge(series, 10))
		out, code := c.draft(series[:strings.Index(series, "{")], "-n", c.namespace, "-o", "metricrule")
		require.Zero(t, code, out)
		c.apply(out)
		c.write(lab.Gauge(series, 20))
		c.apply(fmt.Sprintf(`
apiVersion: autoscaling.bellows.io/v1alpha1
kind: Autoscaler
metadata: {name: %[1]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  maxReplicas: 5
%s`, name, draftedMetrics(out)))
		c.awaitReplicas(name, 2)
	}
}

func TestADraftGoesByTheDeclaredTypeAndTheScrapeInterval(t *testing.T) {
	c := shared(t)
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprint(w, "# TYPE served counter\nserved{namespace=\"shop\",pod=\"a\"} 1\n# TYPE open_total gauge\nopen_total{namespace=\"shop\",pod=\"a\"} 1\n")
	}))
	defer exporter.Close()
	scraping, err := c.StartPrometheus(t.Context(), lab.PrometheusOptions{Scrape: exporter.Listener.Addr().String()})
	require.NoError(t, err)
	defer scraping.Kill()
	for series, want := range map[string]string{"served": "served_per_second", "open_total": "open_total_current"} {
		c.eventually(func(t *assert.CollectT) {
			out, _ := c.command("rule", series, "--prometheus-url", scraping.URL)
			assert.Contains(t, out, want)
			assert.Contains(t, out, "as its exporter declares")
		})
	}

	now := time.Now()
	c.write(lab.Sampled(`dt_slow_total{namespace="$NS",pod="a"}`, now.Add(-20*time.Minute), now, 2*time.Minute, func(at time.Time) float64 {
		return float64(at.Unix())
	}))
	out, code := c.draft("dt_slow_total")
	assert.Zero(t, code, out)
	c.assertPrints(out, "[8m]")
}

func TestRuleSaysWhyItHasNoDraft(t *testing.T) {
	c := shared(t)
	c.write(lab.Gauge(`dn_depth{namespace="rabbitmq",queue="mail"}`, 1), lab.Gauge(`dn_new_total{namespace="a",pod="a"}`, 1),
		lab.Gauge(`dn_twice{namespace="a",pod="a"}`, 1), lab.Gauge(`dn_twice{namespace="b",pod="a"}`, 1))
	for args, want := range map[string]string{
		"dn_deph":                      `similar names are "dn_depth"`,
		`dn_depth{queue="sms"}`:        `the values of queue are "mail"`,
		"sum(dn_depth)":                "spec.queries",
		"dn_depth -n shop":             `the values of namespace are "rabbitmq". For an external metric that reads them from any namespace, pass --shared`,
		"dn_depth --for pods":          "are known to name a namespace and its pods",
		"dn_depth --type histogram":    "has no buckets",
		"dn_depth --quantile 95":       "between 0 and 1",
		"dn_new_total":                 "a rate needs two samples",
		"dn_twice -o metricrule":       `-n must say where the MetricRule goes; the series are of "a", "b"`,
		"dn_depth --prometheus-url=":   "--prometheus-url is needed",
		"dn_depth --name=../../secret": "--name takes",
	} {
		out, code := c.draft(strings.Fields(args)...)
		assert.Equal(t, 2, code, args)
		c.assertPrints(out, want)
	}
	out, code := c.draft("dn_depth", "-n", "shop", "--shared")
	assert.Zero(t, code, out)
	c.assertPrints(out, "namespaced: false")
}
