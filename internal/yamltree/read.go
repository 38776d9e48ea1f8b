// Package yamltree reads YAML and JSON as people save it, into trees with no aliases or merge keys.
// It bounds what one file can cost, however that file is written.
package yamltree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits. The first three count over a whole file.
const (
	maxPunctuation  = 1_500_000
	maxAliasedNodes = 1_000_000
	maxAliasedBytes = 32 << 20
	maxDepth        = 1000
	maxKeys         = 10_000
)

// Error is a file's fault. Limit is true if it is past a limit, and false if it is not YAML.
type Error struct {
	// Line is 0 if it is not known.
	Line  int
	Cause string
	Limit bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return "yaml: " + e.Cause
	}
	return fmt.Sprintf("yaml: line %d: %s", e.Line, e.Cause)
}

func pastLimit(line int, format string, limit int) *Error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, limit), Limit: true}
}

var libraryError = regexp.MustCompile(`^(?:yaml: )?(?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`)

// ErrorOf splits an error of the YAML library into its line and its first cause.
func ErrorOf(err error) *Error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	parts := libraryError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	if strings.HasPrefix(parts[2], "exceeded max depth") {
		return pastLimit(line, tooDeep, maxDepth)
	}
	return &Error{Line: line, Cause: parts[2]}
}

// UTF8 returns a file's text without its byte-order mark.
func UTF8(file []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	return text, err
}

// Reader reads the parts of one file, which share its limits. The zero value is ready for use.
type Reader struct {
	punctuation, aliasedNodes, aliasedBytes int
}

// Read returns the document nodes of UTF-8 text. Their lines, and that of an error, count from linesBefore.
// The error is an *Error.
func (r *Reader) Read(text []byte, linesBefore int) (documents []*yaml.Node, _ error) {
	r.punctuation += countPunctuation(text)
	if r.punctuation > maxPunctuation {
		return nil, pastLimit(0, "the file has more than the limit of %d keys, items and comments", maxPunctuation)
	}
	if json.Valid(text) {
		text = jsonEscapes.ReplaceAllFunc(text, yamlEscapes)
	}
	// The parser takes CRLF after a comment for two lines.
	decoder := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))))
	for {
		document := new(yaml.Node)
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			fault := ErrorOf(err)
			// The library gives no number for the first line.
			if fault.Line > 0 || linesBefore > 0 {
				fault.Line = linesBefore + max(fault.Line, 1)
			}
			return nil, fault
		}
		Walk(document, func(node *yaml.Node) { node.Line += linesBefore })
		if err := r.expand(document, 0); err != nil {
			return nil, err
		}
		if err := flatten(document); err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// countPunctuation bounds the number of nodes before the parser makes them: two bytes of text can
// become 300 of memory, and the parser cannot be stopped halfway.
func countPunctuation(text []byte) (count int) {
	for i, c := range text {
		switch c {
		case ',', ':', '[', '{', '#':
			count++
		case '-', '?':
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' {
				count++
			}
		}
	}
	return count
}

// jsonEscapes matches a run of them. The YAML parser lacks two: \/ and surrogate pairs.
var jsonEscapes = regexp.MustCompile(`(?:\\u....|\\.)+`)

func yamlEscapes(run []byte) []byte {
	var text string
	// The run comes from valid JSON.
	_ = json.Unmarshal([]byte(`"`+string(run)+`"`), &text)
	quoted := strconv.AppendQuote(nil, text)
	return quoted[1 : len(quoted)-1]
}

// PasteFix names what copying from a web page has left in text that does not parse, or returns "".
func PasteFix(text string) string {
	switch {
	case strings.Contains(text, "```"):
		return "remove the Markdown fences"
	case strings.Contains(text, "\u00a0"):
		return "replace the no-break spaces with plain ones"
	case strings.ContainsAny(text, "“”‘’"):
		return "replace the typographic quotes with plain ones"
	}
	return ""
}

var templateAction = regexp.MustCompile(`(?m)(?:^|:)\s*\{\{`)

// SyntaxFix says how to mend text that is not YAML, or returns "" if no common cause shows.
func SyntaxFix(text string) string {
	switch {
	case templateAction.MatchString(text):
		return "if this is a template, render it first, as with helm template"
	case strings.Contains(text, "\n\t"):
		return "indent with spaces, not tabs"
	}
	return PasteFix(text)
}
