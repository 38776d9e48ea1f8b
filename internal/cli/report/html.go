package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bellows-k8s/bellows/internal/cli/console"
	"github.com/bellows-k8s/bellows/internal/cli/replay"
)

// listedEvents keeps the page of a long trace light.
const listedEvents = 500

var (
	//go:embed parts.html
	partsSource string
	//go:embed simulate.html
	simulateSource string
)

var pageFunctions = template.FuncMap{
	"clock":     func(t time.Time) string { return t.Format(time.DateTime) },
	"short":     func(x float64) string { return console.Significant(x, 5) },
	"rehearsal": describeRehearsal,
	"flip":      func(x float64) float64 { return plotHeight - x },
}

// FillPage writes a page from its template, which may use the templates "head" and "plot".
func FillPage[T any](w io.Writer, source string, data T) error {
	page := template.New("page").Funcs(pageFunctions)
	template.Must(page.New("parts").Parse(partsSource))
	return template.Must(page.Parse(source)).Execute(w, data)
}

var ruleWords = map[string]string{
	"Metric":              "as far as the metric asked",
	"Objective":           "as far as the objective asked",
	"Event":               "to an event's floor",
	"Fallback":            "to the fallback's floor",
	"ScaleUpStabilized":   "as far as the scale-up window allowed",
	"ScaleDownStabilized": "as far as the scale-down window allowed",
	"ScaleUpLimit":        "as far as the scale-up policies allowed",
	"ScaleDownLimit":      "as far as the scale-down policies allowed",
	"TooManyReplicas":     "to the maximum",
	"TooFewReplicas":      "to the minimum",
}

type page struct {
	*replay.Result
	Period, Model string
	Table         [][]string
	Sections      []section
	Causes        []cause
	Counted       int
	Listed        []replay.Event
}

type section struct {
	Title, Detail string
	Plots         []Plot
	HasGaps       bool
}

type cause struct {
	Words string
	Count int
}

// HTML writes a run as one page that needs no script and no network.
func HTML(w io.Writer, r *replay.Result) error {
	scored := slices.IndexFunc(r.Events, func(e replay.Event) bool { return e.OffsetSeconds >= r.Setup.ScoreFromSeconds })
	events := r.Events[:0]
	if scored >= 0 {
		events = r.Events[scored:]
	}
	p := page{
		Result: r, Period: describeRun(r), Model: strings.Join(describeModel(r.Setup), " "), Table: comparison(r),
		Causes: causesOf(events), Counted: len(events), Listed: events[:min(len(events), listedEvents)],
	}
	for i, c := range r.Charts {
		title := "The whole trace"
		if r.Setup.ScoreFromSeconds > 0 {
			title = "The scored part"
		}
		if i > 0 && r.UnservedShare > 0 {
			title = "Close-up of the worst overload"
		} else if i > 0 {
			title = "Close-up of the peak"
		}
		detail := fmt.Sprintf("%s to %s UTC. A band spans the lowest and highest value of each %s.",
			c.Start.Format(time.DateTime), end(c).Format(time.DateTime), Duration(c.Step.Seconds()))
		p.Sections = append(p.Sections, section{title, detail, plotsOf(c), r.Trace.GapSeconds > 0})
	}
	return FillPage(w, simulateSource, p)
}

// causesOf counts the events by direction and rule, commonest first.
func causesOf(events []replay.Event) []cause {
	counts := map[string]int{}
	for _, e := range events {
		direction := "Down, "
		if e.To > e.From {
			direction = "Up, "
		}
		counts[direction+cmp.Or(ruleWords[e.Rule], e.Rule)]++
	}
	var causes []cause
	for _, words := range slices.Sorted(maps.Keys(counts)) {
		causes = append(causes, cause{words, counts[words]})
	}
	slices.SortStableFunc(causes, func(a, b cause) int { return b.Count - a.Count })
	return causes
}
