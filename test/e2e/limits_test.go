package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

func TestAReloadPastALimitIsRefusedAndALaterEditLoads(t *testing.T) {
	c := shared(t)
	c.inflightOfOne()
	a := c.sideAdapter(lab.AdapterOptions{Rules: timesRule(1)})
	const path = customAPI + "/namespaces/$NS/pods/*/inflight"
	for limit, file := range map[string]string{
		"limit of 100000 steps": inflightRule("<<range 9000000000000>><<end>>"),
		"limit of 1000":         inflightRule(strings.Repeat("a + ", 100_000) + "a"),
		"limit of 32 MiB":       "rules:\n- &r {seriesQuery: " + strings.Repeat("a", 100_000) + "}\n" + strings.Repeat("- *r\n", 4000),
	} {
		writeFile(t, a.RulesPath, file)
		c.eventually(func(t *assert.CollectT) { assert.Regexp(t, "old rules stay.*"+limit+`\b`, a.Log()) })
		c.awaitValues(a.Config, path, onlyWeb1(1))
	}
	writeFile(t, a.RulesPath, timesRule(2))
	c.awaitValues(a.Config, path, onlyWeb1(2))
}
