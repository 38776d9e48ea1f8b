package e2e

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

// makeDist builds a release from a copy of the checkout, whose path, file times and modes are its own.
func makeDist(t *testing.T, umask string) (dist string) {
	dir := t.TempDir()
	const script = `umask "$1" && git ls-files -z --cached --others --exclude-standard | tar --null --files-from=- --create --file=- |
		tar --extract --touch --no-same-permissions --directory="$2" && make --directory="$2" dist VERSION=v1.2.3`
	command := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", umask, dir)
	command.Dir = lab.Root()
	out, err := command.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return filepath.Join(dir, "dist")
}

func TestDistIsTheSameTwiceAndServesAndScales(t *testing.T) {
	if os.Getenv("BELLOWS_DIST") == "" {
		t.Skip("it compiles for four platforms; make test-dist runs it")
	}
	dist := makeDist(t, "022")
	checksums := readFile(t, filepath.Join(dist, "checksums.txt"))
	assert.Equal(t, checksums, readFile(t, filepath.Join(makeDist(t, "077"), "checksums.txt")))
	assert.Equal(t, 9, strings.Count(checksums, "\n"), "four archives with an SBOM each, and the chart")

	c := own(t, lab.Options{NoCRD: true, Controllers: []string{lab.Workloads}}).in(t, "ns1")
	name := filepath.Join(dist, "bellows_1.2.3_linux_"+runtime.GOARCH)
	assert.Contains(t, readFile(t, name+".cdx.json"), "pkg:golang/k8s.io/client-go@")
	_, err := c.Command(t.Context(), "tar", "--extract", "--file="+name+".tar.gz", "--directory="+dist)
	require.NoError(t, err)
	c.chart, c.binary = filepath.Join(dist, "bellows-1.2.3.tgz"), filepath.Join(dist, "bellows")
	executable, err := elf.Open(c.binary)
	require.NoError(t, err)
	defer executable.Close()
	assert.Nil(t, executable.Section(".interp"), "it is static")

	c.writeIstioTraffic()
	c.helmInstall("bellows", c.istioValues())
	assert.Contains(t, c.bellows.Log(), `version="1.2.3"`)
	assert.Contains(t, c.helm("get", "manifest", "bellows"), `image: "bellows:1.2.3"`)
	c.awaitValues(c.Config, acceptancePath, map[string]string{"svc1": "34857m"})
	c.deployment("web", 1)
	c.autoscaler("web", acceptanceSpec)
	c.awaitReplicas("web", 7)
}
