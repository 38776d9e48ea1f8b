package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bellows-k8s/bellows/rules"
)

func TestIdentityFollowsWhatARuleSaysAndNotWhereItStands(t *testing.T) {
	last := func(file string) string {
		config, err := rules.Parse([]byte(file), rules.Options{})
		require.NoError(t, err)
		return config.All()[len(config.All())-1].Identity()
	}
	const rule = "{seriesQuery: a, metricsQuery: b, default: 0}"
	original := last("rules: [" + rule + "]")
	for file, same := range map[string]bool{
		"rules:\n- {seriesQuery: x, metricsQuery: y}\n\n- " + rule:                  true,
		"rules:\n- default: 0.0 # idle\n  metricsQuery: 'b'\n  seriesQuery: a":      true,
		"rules: [{seriesQuery: a, metricsQuery: b, default: 1}]":                    false,
		"rules: [{seriesQuery: a, metricsQuery: b}]":                                false,
		"externalRules: [" + rule + "]":                                             false,
		"rules: [" + rule + "]\nbackends: [{name: default, matchers: ['c=\"1\"']}]": false,
	} {
		assert.Equal(t, same, last(file) == original, file)
	}
}
