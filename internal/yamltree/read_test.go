package yamltree

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func read(t *testing.T, text string) *yaml.Node {
	documents, err := new(Reader).Read([]byte(text), 10)
	require.NoError(t, err)
	return documents[0].Content[0]
}

func TestOwnKeysBeatMergedOnesAndEarlierSourcesLaterOnes(t *testing.T) {
	root := read(t, "a: &a {x: a, y: a}\nb: &b {<<: *a, x: b, z: b}\nc: {<<: [{z: first}, *b], y: c}\nd: {'<<': text}")
	var got map[string]map[string]string
	require.NoError(t, root.Decode(&got))
	assert.Equal(t, map[string]string{"x": "b", "y": "c", "z": "first"}, got["c"])
	assert.Equal(t, "text", Text(root, "d", "<<"))
}

func TestAnAliasIsACopyOnItsOwnLine(t *testing.T) {
	items := Items(read(t, "- &a {x: 1}\n- *a"))
	Get(items[0], "x").Value = "2"
	assert.Equal(t, "1", Text(items[1], "x"))
	assert.Equal(t, []int{11, 12}, []int{items[0].Line, items[1].Line})
}

func TestErrorsHaveTheLineInTheFile(t *testing.T) {
	for text, line := range map[string]int{"a: b: c": 11, "a: b\nc: d: e": 12, "a: b\n<<: 5": 12} {
		_, err := new(Reader).Read([]byte(text), 10)
		require.Error(t, err)
		assert.Equal(t, line, ErrorOf(err).Line, text)
		assert.False(t, ErrorOf(err).Limit, text)
	}
}

func TestLimits(t *testing.T) {
	doubling, merging, keys := "a0: &a0 [x]\n", "a0: &a0 {x: y}\n", ""
	for i := range 40 {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merging += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for i := range maxKeys + 1 {
		keys += fmt.Sprintf("k%d: v\n", i)
	}
	long, aliases := strings.Repeat("x", 100_000), "\nb: ["+strings.Repeat("*a,", 20_000)+"]"
	for name, test := range map[string]struct{ text, limit string }{
		"aliases that double": {doubling, "1000000 keys and values"},
		"merges that double":  {merging, "1000000 keys and values"},
		"a long value":        {"a: &a " + long + aliases, "32 MiB"},
		"a long key":          {"a: &a {? " + long + "}" + aliases, "32 MiB"},
		"a long comment":      {"a: &a x # " + long + aliases, "32 MiB"},
		"an alias of itself":  {"&a [*a]", "1000 levels"},
		"a merge of itself":   {"&a {<<: *a}", "1000 levels"},
		"nesting":             {strings.Repeat("[", 2000) + strings.Repeat("]", 2000), "1000 levels"},
		"far more nesting":    {strings.Repeat("[", 200_000), "1000 levels"},
		"many items":          {"[" + strings.Repeat("a,", maxPunctuation) + "]", "1500000 keys, items and comments"},
		"many keys":           {keys, "10000 keys"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := new(Reader).Read([]byte(test.text), 0)
			require.ErrorContains(t, err, "limit of "+test.limit)
			assert.True(t, ErrorOf(err).Limit)
		})
	}
}

func TestThePartsOfAFileShareItsLimits(t *testing.T) {
	part := []byte("a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 20) + "]")
	var reader Reader
	_, err := reader.Read(part, 0)
	require.NoError(t, err)
	_, err = reader.Read(part, 2)
	assert.ErrorContains(t, err, "line 4: excessive aliasing")
}
