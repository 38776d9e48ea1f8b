package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"
)

// The formats that most commands have.
const Text, JSON, YAML = "text", "json", "yaml"

// Format is the -o flag.
type Format struct {
	Name    string
	choices []string
}

// Register offers text, JSON, YAML and any others.
func (f *Format) Register(cmd *cobra.Command, usage string, others ...string) {
	f.Name, f.choices = Text, append([]string{Text, JSON, YAML}, others...)
	cmd.Flags().VarP(f, "output", "o", usage)
	CompleteFlagWith(cmd, "output", f.choices...)
}

func (f *Format) Type() string   { return "format" }
func (f *Format) String() string { return f.Name }

func (f *Format) Set(value string) error {
	f.Name = strings.ToLower(value)
	if f.Name == "table" || f.Name == "wide" {
		f.Name = Text
	}
	if !slices.Contains(f.choices, f.Name) {
		last := len(f.choices) - 1
		return fmt.Errorf("it must be %s or %s", strings.Join(f.choices[:last], ", "), f.choices[last])
	}
	return nil
}

// Result is a command's result, which also marshals to JSON.
type Result interface{ Print(io.Writer) }

// Write prints a result in the format that was chosen.
func (f *Format) Write(out io.Writer, result Result) error {
	if f.Name == Text {
		return WriteText(out, result.Print)
	}
	return WriteData(out, f.Name, result)
}

// WriteText prints text with its control characters replaced.
func WriteText(out io.Writer, printText func(io.Writer)) error {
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

// WriteData writes a result as JSON, or the same keys as YAML.
func WriteData[T any](out io.Writer, format string, result T) error {
	if format == YAML {
		text, err := yaml.Marshal(result)
		if err == nil {
			_, err = out.Write(text)
		}
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// ErrNegative ends a command that has printed an answer that is "no": mistakes found, or no value.
var ErrNegative = errors.New("negative answer")

// NegativeUnless turns a success into ErrNegative if the answer is "no".
func NegativeUnless(isYes bool, err error) error {
	if err == nil && !isYes {
		return ErrNegative
	}
	return err
}

// SilenceLog is for commands that print the same facts as their result. It acts once, since
// klog's logger must not be set while another goroutine may log.
var SilenceLog = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

// Printable replaces what a terminal would act on, or YAML would take for a line break, in text from a user's file.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// NewTable aligns the cells of what is written to it, which end with tabs. It needs a Flush.
func NewTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

// Significant keeps some digits of a number, and writes no exponent.
func Significant(number float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// WritePage writes the file of --report, unless path is empty.
func WritePage[T any](path string, render func(io.Writer, T) error, result T) error {
	if path == "" {
		return nil
	}
	var page bytes.Buffer
	if err := render(&page, result); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o666)
}
