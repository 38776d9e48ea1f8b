package simulate

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/internal/cli/clitest"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
)

const (
	webManifest = "testdata/web.yaml"
	webLoad     = "testdata/load.csv"
)

func TestSimulateWorksAsItStands(t *testing.T) {
	page := filepath.Join(t.TempDir(), "web.html")
	text, _, err := clitest.Run(t, NewCommand(), "", "-f", webManifest, "--trace", webLoad, "--report", page)
	require.NoError(t, err)
	assert.Contains(t, text, "A pod serves up to 1, requests 0.5", "both come from the Deployment")
	assert.Contains(t, text, "Stock period, every 15s")
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(html), "Demand against capacity")
}

func TestSimulateJSON(t *testing.T) {
	out, _, err := clitest.Run(t, NewCommand(), "t,cores\n0,1\n600,2\n", "-f", webManifest, "--trace", "-", "-o", "json",
		"--request", "1", "--capacity", "1500m", "--scrape-interval", "1s", "--rate-window", "0", "--startup", "0")
	require.NoError(t, err)
	var result replay.Result
	require.NoError(t, json.Unmarshal([]byte(out), &result))
	assert.InDelta(t, (2*601+4*599)/3600.0, result.ReplicaHours, 1e-9)
	assert.Contains(t, out, "\n  \"peakReplicas\": 4,")
	require.Len(t, result.Events, 1)
	assert.Equal(t, "601s: 2 to 4", fmt.Sprintf("%gs: %d to %d", result.Events[0].OffsetSeconds, result.Events[0].From, result.Events[0].To))
}

func TestSimulateRefusals(t *testing.T) {
	web, err := os.ReadFile(webManifest)
	require.NoError(t, err)
	two := string(web) + "---\n" + strings.ReplaceAll(string(web), "name: web", "name: api")
	for want, args := range map[string][]string{
		"give the manifest":          {"--trace", webLoad},
		"is no file, hpa/NAME":       {"nodereserve/general", "--trace", webLoad, "--kubeconfig", os.DevNull},
		"either --trace":             {"-f", webManifest},
		"must be text, json or yaml": {"-f", webManifest, "--trace", webLoad, "-o", "xml"},
		"an amount above 0":          {"-f", webManifest, "--trace", webLoad, "--capacity", "1e-999999999"},
		"would overwrite the input":  {"-f", webManifest, "--trace", webLoad, "--report", webLoad},
		`--name: ["web" "api"]`:      {"-f", "-", "--trace", webLoad},
		webManifest + ": found no r": {"-f", webManifest, "--trace", webManifest},
	} {
		_, _, err := clitest.Run(t, NewCommand(), two, args...)
		assert.ErrorContains(t, err, want)
	}
	out, _, err := clitest.Run(t, NewCommand(), two, "-f", "-", "--trace", webLoad, "--name", "api")
	require.NoError(t, err)
	assert.Contains(t, out, "api on cpu")
}

func TestAPolicysEventIsRehearsedOrSaidToBeLeftOut(t *testing.T) {
	const sale = `events: [{name: sale, start: "2100-01-01T00:00:00Z", end: "2100-01-01T01:00:00Z", factor: "2"}]`
	cluster := clitest.Cluster{Objects: []string{
		`{kind: Namespace, metadata: {name: shop, labels: {team: shop}}}`,
		`{kind: Autoscaler, metadata: {name: web, labels: {tier: web}}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web},
			maxReplicas: 40, metrics: [{type: External, external: {metric: {name: load}, target: {type: AverageValue, averageValue: "50"}}}]}}`,
		`{kind: FleetPolicy, metadata: {name: ours}, spec: {namespaceSelector: {matchLabels: {team: shop}},
			selector: {matchLabels: {tier: web}}, ` + sale + `}}`,
		`{kind: FleetPolicy, metadata: {name: theirs}, spec: {selector: {matchLabels: {tier: db}}, ` + sale + `}}`,
	}}
	run := func() (result replay.Result) {
		out, _, err := clitest.Run(t, NewCommand(), "t,load\n0,500\n43200,500\n86400,500\n",
			"autoscaler/web", "--kubeconfig", cluster.Start(t), "--trace", "-", "-o", "json")
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal([]byte(out), &result))
		return result
	}
	result := run()
	require.Len(t, result.Rehearsals, 1, result.Notes)
	assert.Equal(t, "ours/sale", result.Rehearsals[0].Event)

	for path, note := range map[string]string{"/fleetpolicies": "FleetPolicies are left out", "/namespaces/shop": "select by namespace are left out"} {
		cluster.Replies = map[string]string{path: "403"}
		result = run()
		assert.Empty(t, result.Rehearsals)
		assert.Contains(t, fmt.Sprint(result.Notes), note)
	}
}
