package replay

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/internal/promql"
)

// Only its name tells a backlog from demand: kafka_consumergroup_lag and jobsWaiting are backlogs,
// while queue_messages_per_second is demand.
var (
	nameWords    = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	takesRate    = regexp.MustCompile(`\b(i?rate|increase)\s*\(`)
	backlogWords = []string{"lag", "backlog", "depth", "pending", "waiting", "unacked", "unacknowledged", "undelivered", "outstanding"}
	queueWords   = []string{"queue", "queued", "messages", "kafka", "rabbitmq", "sqs"}
	rateWords    = []string{"rate", "second", "sec", "minute", "rps", "qps", "throughput"}
)

func soundsLikeBacklog(name string) bool {
	words := nameWords.FindAllString(name, -1)
	hasAny := func(list []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, strings.ToLower(word)) })
	}
	return hasAny(backlogWords) || (hasAny(queueWords) && !hasAny(rateWords))
}

// SoundsLikeBacklog reports whether a metric, or a series that its query reads with no rate, seems to be work that is waiting.
func SoundsLikeBacklog(m *decide.Metric) bool {
	if m.IsOfObjective || m.Query == nil || takesRate.MatchString(m.Query.Text) {
		return !m.IsOfObjective && soundsLikeBacklog(m.Name)
	}
	expr, err := promql.ParseExpr(m.Query.Text)
	isBacklog := func(s *parser.VectorSelector) bool { return soundsLikeBacklog(s.Name) }
	return soundsLikeBacklog(m.Name) || (err == nil && slices.ContainsFunc(promql.Selectors(expr), isBacklog))
}

// isBacklog reports whether the metric seems to be work that is waiting, which a replay cannot model.
func (s *Scenario) isBacklog() bool { return !s.model.NotBacklog && SoundsLikeBacklog(&s.metric) }

// checkNotBacklog returns an error if the metric seems to be work that is waiting.
func (s *Scenario) checkNotBacklog() error {
	if !s.isBacklog() {
		return nil
	}
	return fmt.Errorf("%s sounds like a backlog, which depends on the replica count and cannot be replayed: with other settings "+
		"its history would have been different. Use a queue objective, or the rate at which work arrives, or give --not-backlog if it is such a rate",
		&s.metric)
}
