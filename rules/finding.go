package rules

import (
	"fmt"
	"strings"
)

// Severity says whether a finding stops a rule from giving right answers.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Finding is a mistake in a rule file.
type Finding struct {
	Severity Severity `json:"severity"`
	// Line is 0 for a finding with no place in the file.
	Line  int    `json:"line"`
	Rule  string `json:"rule,omitempty"`
	Cause string `json:"cause"`
	Fix   string `json:"fix,omitempty"`
}

func (f *Finding) Error() string {
	var text strings.Builder
	if f.Line > 0 {
		fmt.Fprintf(&text, "line %d: ", f.Line)
	}
	if f.Rule != "" {
		text.WriteString(f.Rule + ": ")
	}
	text.WriteString(f.Cause)
	if f.Fix != "" {
		text.WriteString("; " + f.Fix)
	}
	return text.String()
}

// Finding returns a finding about the rule, on the line of a key such as "metricsQuery" or "resources.overrides.pod".
// Where the rule lacks the key, the line is that of the nearest one above it.
func (r *Rule) Finding(severity Severity, key, cause, fix string) Finding {
	if key == "metricsQuery" {
		key = r.queryKey()
	}
	return *r.finding(severity, key, cause, fix)
}

func fileError(line int, cause, fix string) *Finding {
	return &Finding{Severity: SeverityError, Line: line, Cause: cause, Fix: fix}
}
