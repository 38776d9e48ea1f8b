package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
)

// readInput reads a file or, for "-", standard input, and refuses more than limit bytes.
func readInput(cmd *cobra.Command, path string, limit int64) ([]byte, error) {
	return readFrom(cmd.InOrStdin(), path, limit)
}

func readFrom(source io.Reader, path string, limit int64) ([]byte, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, limit+1))
	if int64(len(data)) > limit {
		return nil, errTooLarge(path, limit)
	}
	return data, err
}

func errTooLarge(path string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
}

// silenceLog is for commands that print the same facts as their result. It acts once, since
// klog's logger must not be set while another goroutine may log.
var silenceLog = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// isManifestFile tells a file from a word such as pods/load by its ending, since a folder may happen to hold such a path.
func isManifestFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil && hasManifestEnding(path)
}

func hasManifestEnding(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// negativeUnless turns a success into errNegative if the answer is "no".
func negativeUnless(isYes bool, err error) error {
	if err == nil && !isYes {
		return errNegative
	}
	return err
}
