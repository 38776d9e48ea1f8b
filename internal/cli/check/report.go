package check

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bellows-k8s/bellows/adapter/explain"
	"github.com/bellows-k8s/bellows/internal/cli/compare"
	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/retarget"
	"github.com/bellows-k8s/bellows/internal/diag"
)

type report struct {
	// File is what was given to check.
	File     string         `json:"file"`
	Errors   int            `json:"errors"`
	Warnings int            `json:"warnings"`
	Findings []diag.Finding `json:"findings"`
	// Rules is there with --prometheus-url, and the other two with --cluster.
	Rules       []explain.RuleYield  `json:"rules,omitzero"`
	Comparisons []compare.Comparison `json:"comparisons,omitzero"`
	Retargets   []retarget.Change    `json:"retargets,omitempty"`

	said map[diag.Finding]bool
}

// add leaves out what has been said, as when the file and the backend show the same clash.
func (r *report) add(findings ...diag.Finding) {
	for _, finding := range findings {
		if !r.said[finding] {
			r.said[finding] = true
			r.Findings = append(r.Findings, finding)
		}
	}
}

func (r *report) addIn(path string, findings ...diag.Finding) {
	for _, finding := range findings {
		finding.File = path
		r.add(finding)
	}
}

func (r *report) sumUp() {
	slices.SortStableFunc(r.Findings, func(a, b diag.Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	for _, finding := range r.Findings {
		if finding.Severity == diag.Error {
			r.Errors++
		} else {
			r.Warnings++
		}
	}
	for _, c := range r.Comparisons {
		if c.Verdict == compare.Differs {
			r.Errors++
		}
	}
}

func (r *report) Print(out io.Writer) {
	for _, f := range r.Findings {
		place := f.File
		if f.Line > 0 {
			place = fmt.Sprintf("%s:%d", f.File, f.Line)
		}
		fmt.Fprintf(out, "%s: %s: %s\n", place, f.Severity, strings.TrimPrefix(cmp.Or(f.Rule, f.Object)+": "+f.Cause, ": "))
		if f.Fix != "" {
			fmt.Fprintf(out, "    fix: %s\n", f.Fix)
		}
	}
	table := console.NewTable(out)
	if len(r.Rules) > 0 {
		fmt.Fprintln(table, "\nRULE\tLINE\tMATCHED\tPASSED\tMAPPED\tSERVED")
	}
	for _, y := range r.Rules {
		const shown = 4
		served := cmp.Or(strings.Join(y.Served[:min(len(y.Served), shown)], ", "), "nothing")
		if len(y.Served) > shown {
			served += fmt.Sprintf(" and %d more", len(y.Served)-shown)
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%s\n", y.Rule, y.Line, y.Matched, y.Passed, y.Mapped, served)
	}
	if r.Comparisons != nil {
		fmt.Fprintln(table, "\nHPA\tMETRIC\tNOW\tBELLOWS\tVERDICT")
	}
	for _, c := range r.Comparisons {
		verdict := strings.TrimSuffix(c.Verdict+": "+c.Detail, ": ")
		fmt.Fprintf(table, "%s/%s\t%s\t%s\t%s\t%s\n", c.Namespace, c.HPA, c.Metric, c.Present, c.Bellows, verdict)
	}
	_ = table.Flush()
	for _, c := range r.Retargets {
		if !c.IsAhead {
			fmt.Fprintf(out, "\nnote: %s: %s: %s\n", c.Object(), c.Cause(), c.Fix())
		}
	}
	if len(r.Findings)+len(r.Rules)+len(r.Comparisons) > 0 {
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "%s: %s, %s\n", r.File, counted(r.Errors, "error"), counted(r.Warnings, "warning"))
}

// addRetargets leaves out what the checked rules do not change.
func (r *report) addRetargets(path string, changes []retarget.Change, err error) {
	r.Retargets = slices.DeleteFunc(changes, func(c retarget.Change) bool { return c.GivenIsFormer })
	for _, c := range r.Retargets {
		if c.IsAhead {
			r.add(diag.Finding{File: path, Severity: diag.Error, Cause: c.Cause(), Fix: c.Fix(), Object: c.Object(), Code: diag.CountedTwice})
		}
	}
	if err != nil {
		r.addIn(path, diag.Finding{Severity: diag.Error, Cause: err.Error()})
	}
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
