package rules

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"
)

// The limits of one template, and of one run of it.
const (
	maxTemplateActions = 5000
	maxTemplateSteps   = 100_000
	// maxMadeBytes bounds the text that functions such as printf take and give, which need never reach the output.
	maxMadeBytes = 8 * maxQuerySize
	// callSteps is the cost of calling a template. It keeps recursion to 500 levels.
	callSteps = 200
	// Comparing or looking up this much text takes about as long as a step.
	bytesPerStep = 16 << 10
)

// A limit is the request's fault when a request meets it, since the rule kept within it when it was loaded.
var (
	errTooManyActions = RequestError(fmt.Sprintf("the template has more than the limit of %d actions", maxTemplateActions))
	errTooManySteps   = RequestError(fmt.Sprintf("the template's loops and calls take more than the limit of %d steps", maxTemplateSteps))
	errTooMuchText    = RequestError(fmt.Sprintf("the template's functions would make more than the limit of %d MiB of text", maxMadeBytes>>20))
	errQueryTooLong   = RequestError(fmt.Sprintf("the query would be longer than the limit of %d MiB", maxQuerySize>>20))
)

func parseTemplate(name, text string) (*template.Template, error) {
	if strings.Count(text, "<<") > maxTemplateActions {
		return nil, errTooManyActions
	}
	return template.New(name).Delims("<<", ">>").Parse(text)
}

// boundedTemplate is a template whose every run ends soon. The library cannot interrupt one, so each loop's
// body and each defined template starts with a call that counts its steps, and fails at the limit.
type boundedTemplate struct {
	parsed *template.Template
	// size stands for what a step may have to search: the template's text, and its variables.
	size int
	// actionBytes is the length of the template without its plain text.
	actionBytes int
	// counts is false if the template has no loop, call or function that makes text, as nearly all have not.
	counts bool
}

func bound(parsed *template.Template, text string) *boundedTemplate {
	const variablesPerStep = 50
	t := &boundedTemplate{parsed: parsed, size: len(text) + strings.Count(text, ":=")*bytesPerStep/variablesPerStep, actionBytes: len(text)}
	steps := map[*parse.ListNode]int{}
	for _, part := range parsed.Templates() {
		steps[part.Root] = t.countSteps(part.Root)
	}
	if t.counts {
		for root, count := range steps {
			startWithSteps(root, count)
		}
	}
	return t
}

// countSteps returns the steps of one pass over a node, and makes the loops under it count theirs.
func (t *boundedTemplate) countSteps(node parse.Node) int {
	steps := 1
	var parts []parse.Node
	switch n := node.(type) {
	case *parse.ListNode:
		if n != nil {
			parts = n.Nodes
		}
	case *parse.PipeNode:
		if n != nil {
			for _, command := range n.Cmds {
				parts = append(parts, command.Args...)
			}
		}
	case *parse.TextNode:
		t.actionBytes -= len(n.Text)
	case *parse.ActionNode:
		parts = []parse.Node{n.Pipe}
	case *parse.ChainNode:
		parts = []parse.Node{n.Node}
	case *parse.IfNode:
		parts = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.WithNode:
		parts = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.RangeNode:
		t.counts = true
		body := t.countSteps(n.List)
		startWithSteps(n.List, body)
		steps, parts = body, []parse.Node{n.Pipe, n.ElseList}
	case *parse.TemplateNode:
		t.counts = true
		steps, parts = callSteps, []parse.Node{n.Pipe}
	case *parse.IdentifierNode:
		t.counts = t.counts || textFunctions[n.Ident] != nil
	}
	for _, part := range parts {
		steps += t.countSteps(part)
	}
	return steps
}

func call(function string, args ...parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Args: append([]parse.Node{parse.NewIdentifier(function)}, args...)}
}

func startWithSteps(list *parse.ListNode, steps int) {
	count := &parse.NumberNode{NodeType: parse.NodeNumber, IsInt: true, Int64: int64(steps), Text: strconv.Itoa(steps)}
	pipe := &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{call("takeSteps", count)}}
	list.Nodes = append([]parse.Node{&parse.ActionNode{NodeType: parse.NodeAction, Pipe: pipe}}, list.Nodes...)
}

// execute runs the template on data that holds about dataBytes of text. Past a limit it returns a RequestError.
func (t *boundedTemplate) execute(run *execution, data any, dataBytes int) (string, error) {
	parsed := t.parsed
	if t.counts {
		// Functions belong to a template, and these belong to one run. Only html/template can fail to clone.
		parsed, _ = parsed.Clone()
		parsed.Funcs(run.functions())
		run.givenBytes = t.size + dataBytes
	}
	err := parsed.Execute(run, data)
	if refusal, ok := errors.AsType[RequestError](err); ok {
		return "", refusal
	}
	return run.output.String(), err
}

// execution is the output and the cost of one run of a template.
type execution struct {
	output                       strings.Builder
	steps, givenBytes, madeBytes int
}

func (e *execution) Write(text []byte) (int, error) {
	if e.output.Len()+len(text) > maxQuerySize {
		return 0, errQueryTooLong
	}
	return e.output.Write(text)
}

// textFunctions are the built-in functions that can give more text than they take.
var textFunctions = map[string]func(...any) string{
	"print": fmt.Sprint, "println": fmt.Sprintln, "printf": sprintf,
	"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
}

func sprintf(args ...any) string { return fmt.Sprintf(args[0].(string), args[1:]...) }

func (e *execution) functions() template.FuncMap {
	functions := template.FuncMap{"takeSteps": e.takeSteps}
	for name, function := range textFunctions {
		functions[name] = func(args ...any) (string, error) { return e.makeText(function, "", args) }
	}
	functions["printf"] = func(format string, args ...any) (string, error) {
		return e.makeText(sprintf, format, append([]any{format}, args...))
	}
	return functions
}

func (e *execution) takeSteps(steps int) (string, error) {
	e.steps += steps * (1 + (e.givenBytes+e.madeBytes)/bytesPerStep)
	if e.steps > maxTemplateSteps {
		return "", errTooManySteps
	}
	return "", nil
}

var (
	formatVerb = regexp.MustCompile(`%[-+# 0-9.*\[\]]*`)
	verbNumber = regexp.MustCompile(`\d+|\*`)
)

// makeText calls a function unless the result could be too long, which has to be known before it is made.
func (e *execution) makeText(function func(...any) string, format string, args []any) (string, error) {
	// fmt pads each element of a list or a map, and takes no width past this.
	const widest = 1e7
	longest, elements := 0, 1
	for _, arg := range args {
		size := len(fmt.Sprint(arg))
		longest = max(longest, size)
		switch arg.(type) {
		case string, requestText, int:
		default:
			elements = max(elements, size)
		}
		e.madeBytes += size
		if e.madeBytes > maxMadeBytes {
			return "", errTooMuchText
		}
	}
	e.steps += len(format)
	if e.steps > maxTemplateSteps {
		return "", errTooManySteps
	}
	foreseen := e.madeBytes
	for _, verb := range formatVerb.FindAllString(format, -1) {
		// With an index, as in %[1]s, every verb can print the same argument.
		if strings.Contains(verb, "[") {
			foreseen += longest
		}
		for _, number := range verbNumber.FindAllString(verb, -1) {
			width, err := strconv.Atoi(number)
			if err != nil {
				width = widest / 10
			}
			foreseen += min(width, widest) * elements
		}
		if foreseen > maxMadeBytes {
			return "", errTooMuchText
		}
	}
	text := function(args...)
	e.madeBytes += len(text)
	// The text that now exists makes each later step dearer.
	_, err := e.takeSteps(1)
	return text, err
}
