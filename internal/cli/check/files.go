package check

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/manifest"
	"github.com/bellows-k8s/bellows/internal/yamltree"
)

const (
	maxCheckedBytes = 256 << 20
	scalerKinds     = "(HorizontalPodAutoscaler|Autoscaler|Resizer|FleetPolicy|NodeReserve|VerticalPodAutoscaler|ScaledObject|ScaledJob)(List)?"
)

// These tell which checks a file is for, even if it does not parse.
var (
	mentionsRules    = regexp.MustCompile(`\b(seriesQuery|metricsQuery|containerQuery|resourceRules|externalRules)["']?\s*:|` + kindIs("MetricRule"))
	mentionsScalers  = regexp.MustCompile(kindIs(scalerKinds) + `|\bscaleTargetRef["']?\s*:\s*(\{|\n)`)
	mentionsKind     = regexp.MustCompile(kindIs(`[A-Z]\w+`))
	mentionsRulesKey = regexp.MustCompile(`(?m)^rules\s*:`)
	// hasContent finds a line that is more than a comment or a separator.
	hasContent = regexp.MustCompile(`(?m)^[ \t]*(?:---[ \t]+)?(?:[^-#\s]|-[^-])`)
	// templateAction is {{ where YAML would need a key or a value.
	templateAction = regexp.MustCompile(`(?m)^\s*\{\{|^\s*(- )?[\w./-]+: +\{\{`)
)

func kindIs(kind string) string { return `\bkind["']?\s*:\s*["']?` + kind + `\b` }

// checkedFile is one that was named, or that was found in a folder.
type checkedFile struct {
	manifest.File
	wasNamed bool
	// text is Data as UTF-8, or nil if it is no text.
	text []byte
}

func (f *checkedFile) hasScalers() bool { return mentionsScalers.Match(f.text) }

// isEmpty is true of what a command that failed leaves in a pipe.
func (f *checkedFile) isEmpty() bool {
	return len(f.Data) == 0 || (f.text != nil && !hasContent.Match(f.text))
}

// hasRules takes the only file for rules unless it is plainly something else, so that its mistakes are named as such.
func (f *checkedFile) hasRules(isOnly bool) bool {
	hasRulesKey := mentionsRulesKey.Match(f.text) && !mentionsKind.Match(f.text)
	return mentionsRules.Match(f.text) || (f.wasNamed && !f.hasScalers() && (isOnly || hasRulesKey))
}

// isTemplate is true for a file in a chart's templates folder that Helm has yet to fill in.
func (f *checkedFile) isTemplate() bool {
	return !f.wasNamed && slices.Contains(strings.Split(filepath.ToSlash(f.Path), "/"), "templates") && templateAction.Match(f.text)
}

// readCheckedFiles reads files, and the YAML and JSON files in folders and below them. Hidden folders are left out.
func readCheckedFiles(cmd *cobra.Command, paths []string) (files []checkedFile, _ error) {
	var total int
	seen := map[string]bool{}
	add := func(path string, wasNamed bool) error {
		if seen[filepath.Clean(path)] {
			return nil
		}
		seen[filepath.Clean(path)] = true
		data, err := console.ReadInput(cmd, path, manifest.MaxBytes)
		total += len(data)
		if total > maxCheckedBytes {
			return fmt.Errorf("the files have more than the limit of %d MiB; check them in parts", maxCheckedBytes>>20)
		}
		text, _ := yamltree.UTF8(data)
		files = append(files, checkedFile{manifest.File{Path: path, Data: data}, wasNamed, text})
		return err
	}
	for _, path := range paths {
		var err error
		if path != "-" && isFolder(path) {
			err = eachManifestIn(path, nil, func(path string) error { return add(path, false) })
		} else {
			err = add(path, true)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// eachManifestIn follows links to folders, unless one leads to a folder that it is already walking.
func eachManifestIn(folder string, walking []fs.FileInfo, visit func(path string) error) error {
	info, err := os.Stat(folder)
	if err != nil || slices.ContainsFunc(walking, func(above fs.FileInfo) bool { return os.SameFile(above, info) }) {
		return err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case isFolder(path) && !strings.HasPrefix(entry.Name(), "."):
			err = eachManifestIn(path, append(walking, info), visit)
		case !isFolder(path) && manifest.HasEnding(path):
			err = visit(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
