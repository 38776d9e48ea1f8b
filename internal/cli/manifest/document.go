package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bellows-k8s/bellows/internal/yamltree"
)

// separator is a line that only divides documents. YAML allows it nowhere else, not even in a block scalar.
var separator = regexp.MustCompile(`^---([ \t]+#.*|[ \t]*)\r?\n?$`)

// document is the text between two separators.
type document struct {
	opening, text []byte
	// linesBefore turns a line of text into a line of the file.
	linesBefore int
	// roots has more than one entry only where a document starts on its separator's line.
	roots   []*yaml.Node
	changed bool
	file    *fileBudget
}

func split(input []byte) ([]*document, error) {
	if len(input) > MaxBytes {
		return nil, fmt.Errorf("the input is larger than the limit of %d MiB", MaxBytes>>20)
	}
	text, err := yamltree.UTF8(input)
	if err != nil {
		return nil, err
	}
	documents := []*document{{}}
	lines := 0
	for line := range bytes.Lines(text) {
		lines++
		last := documents[len(documents)-1]
		// A directive such as %YAML belongs with the document after it.
		if separator.Match(line) && !bytes.HasPrefix(last.text, []byte("%")) {
			documents = append(documents, &document{opening: line, linesBefore: lines})
		} else {
			last.text = append(last.text, line...)
		}
		if len(documents) > maxDocuments {
			return nil, fmt.Errorf("the input has more than the limit of %d documents", maxDocuments)
		}
	}
	file := new(fileBudget)
	for _, doc := range documents {
		doc.file = file
		doc.roots, err = file.reader.Read(doc.text, doc.linesBefore)
		if err != nil {
			return nil, doc.withFix(err)
		}
	}
	return documents, nil
}

func (d *document) withFix(err error) error {
	fix := yamltree.SyntaxFix(string(d.text))
	if fix == "" || yamltree.ErrorOf(err).Limit {
		return err
	}
	return fmt.Errorf("%w (%s)", err, fix)
}

// visit calls f on an object or, for a list, on each item along with that list.
func visit(node, list *yaml.Node, f func(node, list *yaml.Node)) {
	items := get(node, "items")
	if items == nil || items.Kind != yaml.SequenceNode || !strings.HasSuffix(text(node, "kind"), "List") {
		f(node, list)
		return
	}
	for _, item := range items.Content {
		visit(item, node, f)
	}
}

// objects returns those of the document that are wanted, ready to be edited.
func (d *document) objects(wanted func(*object) bool) (objects []*object) {
	for _, root := range d.roots {
		visit(root.Content[0], nil, func(node, list *yaml.Node) {
			if o := newObject(d, node, list); wanted(o) {
				objects = append(objects, o)
			}
		})
	}
	return objects
}

func (d *document) write(out *bytes.Buffer) error {
	out.Write(d.opening)
	if !d.changed {
		out.Write(d.text)
		return nil
	}
	encoded, err := d.encode(d.roots)
	if bytes.Contains(d.text, []byte("\r\n")) {
		encoded = bytes.ReplaceAll(encoded, []byte("\n"), []byte("\r\n"))
	}
	if bytes.HasPrefix(d.text, []byte("---")) && len(d.opening) == 0 {
		out.WriteString("---\n")
	}
	out.Write(encoded)
	if out.Len() > maxOutputBytes {
		return errTooLong(maxOutputBytes)
	}
	return err
}

var indentedList = regexp.MustCompile(`(?m)^( *)\w+:\s*\n( *)- `)

// encode writes YAML with lists indented as in the original.
func (d *document) encode(roots []*yaml.Node) ([]byte, error) {
	if bytes.HasPrefix(bytes.TrimSpace(d.text), []byte("{")) {
		for _, root := range roots {
			toBlockStyle(root)
		}
	}
	list := indentedList.FindSubmatch(d.text)
	return marshal(roots, maxOutputBytes, list == nil || len(list[1]) == len(list[2]))
}
