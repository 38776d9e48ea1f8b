package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// The formats that most commands have.
const textFormat, jsonFormat, yamlFormat = "text", "json", "yaml"

// outputFormat is the -o flag.
type outputFormat struct {
	name    string
	choices []string
}

// register offers text, JSON, YAML and any others.
func (f *outputFormat) register(cmd *cobra.Command, usage string, others ...string) {
	f.name, f.choices = textFormat, append([]string{textFormat, jsonFormat, yamlFormat}, others...)
	cmd.Flags().VarP(f, "output", "o", usage)
	completeFlagWith(cmd, "output", f.choices...)
}

func (f *outputFormat) Type() string   { return "format" }
func (f *outputFormat) String() string { return f.name }

func (f *outputFormat) Set(value string) error {
	f.name = strings.ToLower(value)
	if f.name == "table" || f.name == "wide" {
		f.name = textFormat
	}
	if !slices.Contains(f.choices, f.name) {
		last := len(f.choices) - 1
		return fmt.Errorf("it must be %s or %s", strings.Join(f.choices[:last], ", "), f.choices[last])
	}
	return nil
}

// printable is a command's result, which also marshals to JSON.
type printable interface{ Print(io.Writer) }

func (f *outputFormat) write(out io.Writer, result printable) error {
	if f.name == textFormat {
		return writeText(out, result.Print)
	}
	return writeData(out, f.name, result)
}

func writeText(out io.Writer, printText func(io.Writer)) error {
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

// writeData writes a result as JSON, or the same keys as YAML.
func writeData[T any](out io.Writer, format string, result T) error {
	if format == yamlFormat {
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
