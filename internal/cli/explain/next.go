package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/bellows-k8s/bellows/adapter/explain"
)

// nextCommands returns what to type when a metric has no value, or not the one that the rules give.
func (e *explainer) nextCommands(r request, route *route, trace *explain.Trace) (next []string) {
	c := e.Commands
	switch {
	case len(trace.Closest) > 0:
		next = append(next, c.explain(r.subject.instead(trace.Closest[0]), e.Namespace))
	case trace.EmptyAt == stepObjects || (r.ofHPA && trace.EmptyAt == stepValues):
		next = append(next, c.kubectl("get", cmp.Or(r.subject.Resource.String(), "pods"), "-n", e.Namespace, "--show-labels"))
	case trace.EmptyAt != "":
		next = append(next, c.check())
	}
	switch {
	case route.apiService == "" && !route.open:
		next = append(next, c.kubectl("get", "apiservices"))
	case !route.open:
		next = append(next, c.kubectl("describe", "apiservice", route.apiService))
	case len(next) > 0:
	case e.Rules == nil && route.service.Name != "" && r.subject.Metric != "":
		inPod := Commands{}.explain(r.subject, e.Namespace)
		next = append(next, c.kubectl("exec", "-n", route.service.Namespace, "service/"+route.service.Name, "--")+" "+inPod)
	case route.service.Name != "":
		next = append(next, c.kubectl("get", "--raw", "/apis/"+r.group+"/"+route.version))
		next = append(next, c.kubectl("logs", "-n", route.service.Namespace, "service/"+route.service.Name))
	default:
		next = append(next, c.kubectl("get", "--raw", "/apis/"+r.group+"/"+route.version))
	}
	return next
}

// Flag is a flag as the user typed it, by its long name.
type Flag struct{ Name, Value string }

// Commands writes command lines that reach the same cluster, rules and backend as the present one.
type Commands struct {
	// Program is how the user runs Bellows; bellows if empty.
	Program string
	Flags   []Flag
	// Config is the path of the rules, whether it was typed or is the server's.
	Config string
}

var (
	clusterFlags = []string{"kubeconfig", "context"}
	requestFlags = []string{"namespace", "selector", "metric-selector", "output", "all-namespaces", "filename"}
	plainWord    = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
)

// line quotes each word for a shell, and adds the flags that fit.
func (c Commands) line(words []string, fits func(name string) bool) string {
	for _, flag := range c.Flags {
		if fits(flag.Name) {
			words = append(words, "--"+flag.Name+"="+flag.Value)
		}
	}
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

func isClusterFlag(name string) bool { return slices.Contains(clusterFlags, name) }

func (c Commands) bellows(args ...string) []string {
	return append(strings.Fields(cmp.Or(c.Program, "bellows")), args...)
}

func (c Commands) kubectl(args ...string) string {
	return c.line([]string{"kubectl"}, isClusterFlag) + " " + Commands{}.line(args, nil)
}

func (c Commands) decision(name, namespace string) string {
	return c.line(c.bellows("explain", "autoscaler/"+name, "-n", namespace), isClusterFlag)
}

func (c Commands) explain(s Subject, namespace string) string {
	if s.Kind == HPA {
		s.Metric = ""
	}
	words := c.bellows("explain", s.String(), "-n", namespace)
	if s.Selector != nil && !s.Selector.Empty() {
		words = append(words, "-l", s.Selector.String())
	}
	if s.MetricSelector != nil && !s.MetricSelector.Empty() {
		words = append(words, "--metric-selector", s.MetricSelector.String())
	}
	return c.line(words, func(name string) bool { return !slices.Contains(requestFlags, name) })
}

func (c Commands) check() string {
	words := c.bellows("check", cmp.Or(c.Config, "RULES"))
	// In a pod the URL is the server's, which only explain takes over.
	if !slices.ContainsFunc(c.Flags, func(flag Flag) bool { return flag.Name == "prometheus-url" }) {
		words = append(words, "--prometheus-url=URL")
	}
	return c.line(words, func(name string) bool { return name != "config" && !slices.Contains(requestFlags, name) })
}
