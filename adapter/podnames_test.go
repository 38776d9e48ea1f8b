package adapter

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAWorkloadsHistoryHasOnlyItsOwnPods(t *testing.T) {
	neighbours := []string{"web-api-7d4b9c8f6-x2x2x", "web-api-x2x2x", "web-api-0", "web-api-3-x2x2x", "web-3-deploy", "webs-0"}
	for kind, own := range map[string][]string{
		"Deployment":       {"web-7d4b9c8f6-x2x2x"},
		"Rollout":          {"web-7d4b9c8f6-x2x2x"},
		"StatefulSet":      {"web-0", "web-12"},
		"CloneSet":         {"web-x2x2x"},
		"DeploymentConfig": {"web-13-x2x2x"},
		"Unheard":          {"web-7d4b9c8f6-x2x2x", "web-0", "web-x2x2x"},
	} {
		pattern := regexp.MustCompile("^(?:" + podNamePattern(kind, "web") + ")$")
		for _, pod := range own {
			assert.Regexp(t, pattern, pod, kind)
		}
		for _, pod := range neighbours {
			assert.NotRegexp(t, pattern, pod, kind)
		}
	}
}
