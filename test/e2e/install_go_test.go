package e2e

import (
	"debug/buildinfo"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const modulePath = "github.com/bellows-k8s/bellows"

func TestGoInstallFromGitGivesAWorkingBinary(t *testing.T) {
	if os.Getenv("BELLOWS_DIST") == "" {
		t.Skip("run by make test-dist")
	}
	c := own(t, lab.Options{Controllers: []string{lab.Workloads}}).in(t, "ns1")
	binary, version := goInstall(t)
	printed, err := c.Command(t.Context(), binary, "version")
	require.NoError(t, err)
	assert.Contains(t, printed, version)

	c.writeIstioTraffic()
	c.bellows = c.start(lab.AdapterOptions{Binary: binary, Rules: readFile(t, "testdata/istio.yaml")})
	require.NoError(t, c.Register(t.Context(), c.bellows.Port, lab.CustomV1beta1))
	c.awaitValues(c.Config, acceptancePath, map[string]string{"svc1": "34857m"})
	c.deployment("web", 1)
	c.autoscaler("web", acceptanceSpec)
	c.awaitReplicas("web", 7)
}

// goInstall commits the checkout's files to a new repository, and installs from there by module path.
// It shares the module and build caches, since a cold build takes minutes, and uses no network.
func goInstall(t *testing.T) (binary, version string) {
	dir := t.TempDir()
	repository := filepath.Join(dir, "bellows.git")
	run := func(program string, args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), program, args...)
		command.Dir = dir
		command.Env = append(os.Environ(),
			"GOBIN="+dir, "GOWORK=off", "GOPROXY=off", "GOSUMDB=off", "GONOPROXY="+modulePath,
			"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_GLOBAL="+filepath.Join(dir, "gitconfig"))
		out, err := command.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return strings.TrimSpace(string(out))
	}
	run("git", "config", "--global", "url.file://"+repository+".insteadOf", "https://"+modulePath)
	run("git", "init", "--bare", "--initial-branch=main", repository)
	snapshot := []string{"-C", lab.Root(), "--git-dir=" + repository, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@example.com"}
	run("git", append(snapshot, "add", ".")...)
	run("git", append(snapshot, "commit", "--message=Snapshot")...)

	run("go", "install", modulePath+"/cmd/bellows@main")
	binary = filepath.Join(dir, "bellows")
	info, err := buildinfo.ReadFile(binary)
	require.NoError(t, err)
	version = info.Main.Version
	require.Contains(t, version, run("git", "--git-dir="+repository, "rev-parse", "--short=12", "main"))
	forgetModuleVersion(t, run("go", "env", "GOMODCACHE"), version)
	return binary, version
}

// forgetModuleVersion keeps each run from leaving a copy of the checkout in the module cache.
func forgetModuleVersion(t *testing.T, cache, version string) {
	extracted := filepath.Join(cache, modulePath+"@"+version)
	require.NoError(t, filepath.WalkDir(extracted, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Chmod(path, 0o700)
	}))
	downloads, err := filepath.Glob(filepath.Join(cache, "cache/download", modulePath, "@v", version+".*"))
	require.NoError(t, err)
	for _, path := range append(downloads, extracted) {
		require.NoError(t, os.RemoveAll(path))
	}
}
