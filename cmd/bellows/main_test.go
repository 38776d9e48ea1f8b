package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHelpIsShortAndTheServersFlagsAreOneStepFurther(t *testing.T) {
	help, _, err := runOffline(t, newRootCommand("bellows", nil), "", "--help")
	require.NoError(t, err)
	assert.LessOrEqual(t, strings.Count(help, "\n"), 80)
	assert.Contains(t, help, "bellows serve --help")

	help, _, err = runOffline(t, newRootCommand("bellows", nil), "", "serve", "--help")
	require.NoError(t, err)
	assert.Contains(t, help, "--metrics-relist-interval")
}

func TestReviewRefusesBadFlagsBeforeItAsksAnything(t *testing.T) {
	for typed, want := range map[string]string{
		"--since 90d": "from 1h to 35d", "--capacity 20": "NAME=AMOUNT", "--capacity web=-1": "NAME=AMOUNT", "--cpu-price NaN": "a price must be",
		"--max-unserved 80%": "to 50%", "-n shop -A": "either -n or -A", "-o csv": "html or manifests",
	} {
		_, _, err := runOffline(t, newReviewCommand(), "", strings.Fields(typed)...)
		assert.ErrorContains(t, err, want, typed)
	}
}
