package lab

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"k8s.io/apimachinery/pkg/util/version"
)

var kubernetesVersion = cmp.Or(os.Getenv("BELLOWS_KUBERNETES"), "1.34.3")

// KubernetesIsAtLeast compares the version that labs run.
func KubernetesIsAtLeast(lowest string) bool {
	return version.MustParse(kubernetesVersion).AtLeast(version.MustParse(lowest))
}

// condaPackages pins the conda-forge package that provides each program.
var condaPackages = map[string]string{
	"etcd":                    "etcd=3.4.16",
	"kube-apiserver":          "kubernetes-server=" + kubernetesVersion,
	"kube-controller-manager": "kubernetes-server=" + kubernetesVersion,
	"kube-scheduler":          "kubernetes-server=" + kubernetesVersion,
	"actionlint":              "actionlint=1.7.12",
	"kubectl":                 "kubernetes-client=1.34.3",
	"helm":                    "kubernetes-helm=4.2.0",
	"prometheus":              "prometheus=2.34",
	"rabbitmq-server":         "rabbitmq-server=4.2.5",
	"golangci-lint":           "golangci-lint=2.12.2",
}

// Program returns the path of a program: the one on PATH, or else a pinned one that it installs
// into $BELLOWS_TOOLS, by default a folder in the user's cache.
func Program(name string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	pin, known := condaPackages[name]
	if !known {
		return "", fmt.Errorf("%s is not on PATH: install it", name)
	}
	cache, err := toolsDir()
	if err != nil {
		return "", err
	}
	// Test packages run side by side, and must not install over each other.
	lock, err := os.Create(filepath.Join(cache, "lock"))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, strings.ReplaceAll(pin, "=", "-"))
	complete := filepath.Join(prefix, ".complete")
	if _, err := os.Stat(complete); err != nil {
		if err := install(name, pin, prefix); err != nil {
			return "", err
		}
		if err := os.WriteFile(complete, nil, 0o600); err != nil {
			return "", err
		}
	}
	return filepath.Join(prefix, "bin", name), nil
}

func toolsDir() (string, error) {
	dir := os.Getenv("BELLOWS_TOOLS")
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(cache, "bellows")
	}
	dir, err := filepath.Abs(dir)
	return dir, errors.Join(err, os.MkdirAll(dir, 0o750))
}

func install(name, pin, prefix string) error {
	for _, installer := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(installer); err != nil {
			continue
		}
		fmt.Fprintf(os.Stderr, "installing %s into %s\n", pin, prefix)
		if err := os.RemoveAll(prefix); err != nil {
			return err
		}
		out, err := exec.Command(installer, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", pin).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%s could not install %s: %w\n%s", installer, pin, err, out)
		}
		return nil
	}
	return fmt.Errorf("%s is not on PATH: install it, or install micromamba, mamba or conda and the lab will fetch it", name)
}
