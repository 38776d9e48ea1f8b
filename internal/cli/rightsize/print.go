package rightsize

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/bellows-k8s/bellows/internal/cli/console"
)

const sizingHeader = "CPU REQUEST\tUSE\tNEW\tMEMORY REQUEST\tUSE\tNEW\tHISTORY\tREASON"

// Print writes a table with a row for each container, and the totals. It leaves out the warnings.
func (r *Report) Print(out io.Writer) {
	if len(r.Workloads) == 0 {
		fmt.Fprintln(out, "No workloads were found. -n picks a namespace, and -A takes all.")
		return
	}
	severalNamespaces := r.Workloads[0].Namespace != r.Workloads[len(r.Workloads)-1].Namespace
	table := console.NewTable(out)
	row := func(namespace string, cells ...string) {
		if severalNamespaces {
			fmt.Fprint(table, namespace, "\t")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	row("NAMESPACE", "WORKLOAD", "CONTAINER", "PODS", sizingHeader)
	for _, w := range r.Workloads {
		if w.Failure != nil {
			row(w.Namespace, w.ref(), strings.Repeat("-\t", 9)+"its usage could not be read")
		}
		for _, c := range w.Containers {
			reason := c.Reason
			if w.ManagedBy != "" && c.Recommendation != nil {
				reason += "; set it in " + w.ManagedBy
			}
			var use, recommended Amounts
			if c.Use != nil {
				use = c.Use.High
			}
			if c.Recommendation != nil {
				recommended = *c.Recommendation
			}
			row(w.Namespace, w.ref(), c.Name, fmt.Sprint(c.Pods),
				cpuCell(c.Request), cpuCell(use), cpuCell(recommended), memoryCell(c.Request), memoryCell(use), memoryCell(recommended),
				formatSpan(c.HistorySeconds), reason)
		}
	}
	_ = table.Flush()
	r.Totals.print(out)
}

func (t Totals) print(out io.Writer) {
	fmt.Fprintf(out, "\nContainers with a recommendation: %d of %d.", t.Recommended, t.Containers)
	if t.Recommended == 0 {
		fmt.Fprintln(out)
		return
	}
	fmt.Fprint(out, " USE is the busiest pod's: the busiest day's 95th percentile of CPU, and the peak of memory.\n\n")
	table := console.NewTable(out)
	fmt.Fprintln(table, "TOTAL OF THEIR PODS\tREQUEST\tUSE\tNEW\tCHANGE")
	line := func(name string, unit, request, use, recommended float64) {
		change := fmt.Sprintf("%+.2f", (recommended-request)/unit)
		if request > 0 {
			change += fmt.Sprintf(" (%+.0f%%)", 100*(recommended/request-1))
		}
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%.2f\t%s\n", name, request/unit, use/unit, recommended/unit, change)
	}
	line("CPU, cores", 1, t.Request.CPUCores, t.Use.High.CPUCores, t.Recommendation.CPUCores)
	line("Memory, GiB", 1<<30, t.Request.MemoryBytes, t.Use.High.MemoryBytes, t.Recommendation.MemoryBytes)
	_ = table.Flush()
	if t.WithoutRequest > 0 {
		fmt.Fprintf(out, "Containers that lack a request, which counts as 0: %d.\n", t.WithoutRequest)
	}
}

// Print writes the size for a template, how resizing in place would have done, and the last sizes.
func (r *Replay) Print(out io.Writer) {
	const mostShown = 10
	fmt.Fprintf(out, "%s of usage from %s UTC.\n\n", formatSpan(r.DurationSeconds), r.Start.Format(time.DateTime))
	if r.Recommendation == nil {
		fmt.Fprintf(out, "No recommendation: %s.\n", r.Reason)
		return
	}
	fmt.Fprintf(out, "For a template: cpu %s, memory %s (%s).\n", cpuCell(*r.Recommendation), memoryCell(*r.Recommendation), r.Reason)
	if r.InPlace == nil {
		return
	}
	fmt.Fprintf(out, "In place: %.1f resizes a day.\n\n", r.InPlace.ResizesPerDay)
	table := console.NewTable(out)
	fmt.Fprintln(table, "IN PLACE\tREQUEST UNUSED\tTIME OVER IT\tDAYS OVER IT")
	line := func(name string, fit Fit) {
		fmt.Fprintf(table, "%s\t%.1f%%\t%.2f%%\t%.1f%%\n", name, 100*fit.Slack, 100*fit.TimeOver, 100*fit.DaysOver)
	}
	line("CPU", r.InPlace.CPU)
	line("Memory", r.InPlace.Memory)
	fmt.Fprintln(table, "\nTIME\tCPU\tMEMORY\tREASON")
	for _, resize := range r.Timeline[max(len(r.Timeline)-mostShown, 0):] {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", resize.Time.Format(time.DateTime), cpuCell(resize.Amounts), memoryCell(resize.Amounts), resize.Reason)
	}
	_ = table.Flush()
	if len(r.Timeline) > mostShown {
		fmt.Fprintf(out, "These are the last %d of %d sizes; -o json has all.\n", mostShown, len(r.Timeline))
	}
}

func cpuCell(a Amounts) string {
	if a.CPUCores == 0 {
		return "-"
	}
	return formatCPU(a.CPUCores)
}

func memoryCell(a Amounts) string {
	if a.MemoryBytes == 0 {
		return "-"
	}
	return formatMemory(a.MemoryBytes)
}

func formatCPU(cores float64) string { return fmt.Sprintf("%.0fm", cores*1000) }

func formatMemory(bytes float64) string { return fmt.Sprintf("%.0fMi", bytes/(1<<20)) }

func formatSpan(seconds float64) string {
	switch minutes := seconds / 60; {
	case minutes == 0:
		return "-"
	case minutes < 60:
		return fmt.Sprintf("%.0fm", minutes)
	case minutes < 48*60:
		return fmt.Sprintf("%.0fh", math.Floor(minutes/60))
	default:
		return fmt.Sprintf("%.0fd", minutes/(24*60))
	}
}
