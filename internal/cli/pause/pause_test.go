package pause

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bellows-k8s/bellows/internal/cli/clitest"
	"github.com/bellows-k8s/bellows/internal/cli/console"
)

func TestAnObjectsNameIsNotTakenForAPolicys(t *testing.T) {
	kubeconfig := clitest.Cluster{Objects: []string{`{kind: Autoscaler, metadata: {name: web}}`, `{kind: Resizer, metadata: {name: db}}`}}.Start(t)
	for _, args := range [][]string{{"web", "-n", "shop"}, {"db", "-A"}, {"autoscaler/web"}, {"deploy/api", "-n", "shop"}} {
		_, _, err := clitest.Run(t, NewCommand(), "", append(args, "--kubeconfig", kubeconfig)...)
		assert.Regexp(t, "spec.mode: Paused.* -l", err, args)
	}
	out, _, err := clitest.Run(t, NewResumeCommand(), "", "web", "-n", "shop", "--kubeconfig", kubeconfig)
	assert.ErrorIs(t, err, console.ErrNegative)
	assert.Contains(t, out, "There is no FleetPolicy web")
}

func TestWhoMayNotWriteAPolicyIsToldOfTheMode(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	t.Cleanup(server.Close)
	const settings = `{current-context: c, clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}]}`
	_, _, err := clitest.Run(t, NewCommand(), "", "trial", "-n", "shop", "--kubeconfig", clitest.File(t, fmt.Sprintf(settings, server.URL)))
	assert.ErrorContains(t, err, "of your own, set its spec.mode: Paused")
}
