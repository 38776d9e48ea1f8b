package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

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
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return data, err
}

// outputFormat is the -o flag.
type outputFormat struct{ json bool }

func (f *outputFormat) register(cmd *cobra.Command) {
	cmd.Flags().VarP(f, "output", "o", "text or json")
}

func (f *outputFormat) Type() string { return "format" }

func (f *outputFormat) String() string {
	if f.json {
		return "json"
	}
	return "text"
}

func (f *outputFormat) Set(value string) error {
	f.json = value == "json"
	if !f.json && value != "text" {
		return errors.New("must be text or json")
	}
	return nil
}

// printable is a command's result, which also marshals to JSON.
type printable interface{ print(io.Writer) }

func (f *outputFormat) write(out io.Writer, r printable) error { return f.writeEither(out, r, r.print) }

// writeEither writes a result as JSON, or the text that printText gives for it.
func (f *outputFormat) writeEither(out io.Writer, r any, printText func(io.Writer)) error {
	if !f.json {
		var text strings.Builder
		printText(&text)
		// Labels and messages come from other people, and must not be able to drive the terminal.
		_, err := io.WriteString(out, strings.Map(func(c rune) rune {
			if unicode.IsControl(c) && c != '\n' && c != '\t' {
				return unicode.ReplacementChar
			}
			return c
		}, text.String()))
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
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
