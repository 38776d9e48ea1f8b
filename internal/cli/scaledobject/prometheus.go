package scaledobject

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/promql"
	"github.com/bellows-k8s/bellows/internal/promql/confine"
)

// connectionKeys say how to reach Prometheus, now or in an earlier KEDA. Their values may be secret.
var connectionKeys = []string{
	"authModes", "awsRegion", "azureManagedPrometheusResourceURL", "cloud", "cortexOrgID", "credentialsFromEnv", "credentialsFromEnvFile",
	"customHeaders", "identityOwner", "namespace", "queryParameters", "tenantName", "timeout", "unsafeSsl",
}

// longestQueryRead bounds the work of parsing. A longer query gets the warning that it will be refused.
const longestQueryRead = 8 << 10

func (c *conversion) convertPrometheus(t *openTrigger) error {
	if err := t.require("query", "threshold"); err != nil {
		return err
	}
	limits, err := t.takeThresholds("threshold", "activationThreshold")
	if err != nil {
		return err
	}
	ignoreNull, err := strconv.ParseBool(cmp.Or(t.take("ignoreNullValues"), "true"))
	if err != nil {
		return errors.New("metadata.ignoreNullValues must be true or false")
	}
	query := v1alpha1.Query{Name: c.nameFor(t), Query: t.take("query")}
	if ignoreNull {
		query.Default = new(0.0)
		c.note("%s: an empty result counts as 0, as under KEDA, unless its series have never existed or their scrapes fail; "+
			"if they appear only with the first load, add defaultIf to the query %s", t.path, query.Name)
	}
	c.addThresholdQuery(t, query, limits)
	c.noteConfinement(t, query.Query)
	if len(query.Query) <= longestQueryRead && dividesBySeries(query.Query) {
		c.differs("%s: after a division by zero the query is infinite, which KEDA does not count, and Bellows takes for the highest load; "+
			"write the divisor as (DIVISOR > 0)", t.path)
	}
	c.noteBackend(t)
	return nil
}

// dividesBySeries reports whether some divisor is neither a constant nor filtered by a comparison.
func dividesBySeries(query string) bool {
	expr, err := promql.ParseExpr(query)
	if err != nil {
		return false
	}
	for quotient := range promql.Nodes[*parser.BinaryExpr](expr) {
		if quotient.Op == parser.DIV && promql.ReadsSeries(quotient.RHS) && !isComparison(quotient.RHS) {
			return true
		}
	}
	return false
}

func isComparison(expr parser.Expr) bool {
	binary, ok := promql.Unwrap(expr).(*parser.BinaryExpr)
	return ok && binary.Op.IsComparisonOperator()
}

func (c *conversion) noteBackend(t *openTrigger) {
	server := "the trigger's"
	if address, err := url.Parse(t.take("serverAddress")); err == nil && address.Host != "" {
		server = fmt.Sprintf("%.300q", address.Scheme+"://"+address.Host+address.Path)
	}
	c.note("%s: the query goes to Bellows's default backend; if that is not %s, add a backend and name it in the query", t.path, server)
	if written := t.takeAll(connectionKeys); len(written) > 0 {
		c.note("%s.metadata: left out %s; in Bellows the backend has those settings", t.path, strings.Join(written, ", "))
	}
}

// noteConfinement goes by the default policy, since the cluster's rule file is not at hand.
func (c *conversion) noteConfinement(t *openTrigger, query string) {
	namespace := c.from.Namespace
	scope := confine.DefaultPolicy().For(cmp.Or(namespace, namespaceIn(query)))
	changes, err := scope.Changes(query)
	const cure = "For series of other namespaces, or with no namespace label, ask for an entry in tenants.shared"
	switch {
	case err != nil:
		c.differs("%s: Bellows will REFUSE the query unless its tenants policy allows it: %v", t.path, err)
	case changes && namespace == "":
		c.differs("%s: the RESULT MAY CHANGE, since the query will see only the series of the Autoscaler's namespace, and traffic to it. %s", t.path, cure)
	case changes:
		c.differs("%s: the RESULT MAY CHANGE, since the query will see only series with namespace=%.63q, and traffic to that namespace. %s",
			t.path, namespace, cure)
	case namespace == "" && namespaceMatcher.MatchString(query):
		c.differs("%s: the query reads namespace %.63q, so Bellows will refuse it in any other. %s", t.path, scope.Namespace, cure)
	}
}

var namespaceMatcher = regexp.MustCompile(`\bnamespace\s*=~?\s*["']([a-z0-9-]+)["']`)

// namespaceIn guesses where a manifest with no namespace is applied.
func namespaceIn(query string) string {
	if match := namespaceMatcher.FindStringSubmatch(query); match != nil {
		return match[1]
	}
	return "default"
}
