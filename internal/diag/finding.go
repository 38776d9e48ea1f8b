// Package diag has the one form in which Bellows says that a rule or an object is broken or badly set.
package diag

import (
	"fmt"
	"strings"
)

// Severity says whether a finding keeps a rule or an autoscaler from doing its job.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Code names a kind of finding, for programs.
type Code string

// These findings follow from the objects alone.
const (
	InvalidSpec        Code = "InvalidSpec"
	Incomplete         Code = "Incomplete"
	UnreadQuery        Code = "UnreadQuery"
	MissingTarget      Code = "MissingTarget"
	MissingContainer   Code = "MissingContainer"
	MissingRequest     Code = "MissingRequest"
	FixedCount         Code = "FixedCount"
	TwoScalers         Code = "TwoScalers"
	VerticalConflict   Code = "VerticalConflict"
	ReinterpretedField Code = "ReinterpretedField"
)

// These need a cluster, or its history.
const (
	MetricFails      Code = "MetricFails"
	NotScaling       Code = "NotScaling"
	AtMaximum        Code = "AtMaximum"
	AtMinimum        Code = "AtMinimum"
	Flapping         Code = "Flapping"
	MemoryHoldsCount Code = "MemoryHoldsCount"
	CountedTwice     Code = "CountedTwice"
)

// Finding is something broken or badly set. It is about a rule, or about the object that starts at its line.
type Finding struct {
	File     string   `json:"file"`
	Severity Severity `json:"severity"`
	// Line is 0 for a finding with no place in a file.
	Line  int    `json:"line"`
	Rule  string `json:"rule,omitempty"`
	Cause string `json:"cause"`
	Fix   string `json:"fix,omitempty"`
	// Object is a kind and a name.
	Object string `json:"object,omitempty"`
	Code   Code   `json:"code,omitempty"`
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
