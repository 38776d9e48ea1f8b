package quantity

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestMilliRoundsAwayFromZeroAndSaturates(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "1.5": 1500, "400u": 1, "-400u": -1, "1Ki": 1_024_000, "9P": 9e18,
		"10P": math.MaxInt64, "1e99": math.MaxInt64, "8Ei": math.MaxInt64, "-10P": -math.MaxInt64,
	} {
		assert.Equal(t, want, Milli(resource.MustParse(text)), text)
	}
}

func TestAddSaturates(t *testing.T) {
	for _, c := range [][3]int64{
		{2, -3, -1},
		{math.MaxInt64, 1, math.MaxInt64},
		{math.MaxInt64, -math.MaxInt64, 0},
		{-math.MaxInt64, -2, -math.MaxInt64},
		{math.MinInt64, math.MinInt64, -math.MaxInt64},
	} {
		assert.Equal(t, c[2], Add(c[0], c[1]), c)
	}
}

func TestVetRefusesHugeExponents(t *testing.T) {
	for _, json := range []string{
		`{"value":"1e-999999999"}`, `{"averageValue" : " +1.5E+0100"}`, `{"tolerance":1e999}`, `{"above":"1e-999999999"}`,
		"{\"value\":\"\u00a01e-999999999\"}",
		`{"capacity":"` + strings.Repeat("9", 101) + `"}`,
	} {
		assert.ErrorContains(t, Vet([]byte(json)), "out of range", json)
	}
	for _, json := range []string{`{"value":"1e99"}`, `{"value":"1e-009"}`, `{"averageValue":"100E"}`, `{"name":"1e999"}`} {
		assert.NoError(t, Vet([]byte(json)), json)
	}
}

func TestVetAllRefusesThemUnderAnyKeyAndSpace(t *testing.T) {
	for _, json := range []string{"{\"cpu\":\"\u20031e-999\"}", `{"requests":{"name":"1e-9999999"}}`, `{"uid":"` + strings.Repeat("9", 300) + `"}`} {
		assert.ErrorContains(t, VetAll([]byte(json)), "out of range", json)
	}
	assert.NoError(t, VetAll([]byte(`{"name":"4e567","uid":"1e999999-0a1b-4c2d-8e3f-123456789012","cpu":"1e3"}`)))
}

func TestTextThatOnlyBeginsLikeAHugeNumberIsNotRefused(t *testing.T) {
	for _, text := range []string{"3e456abc-0a1b-4c2d-8e3f-123456789012", "E104ids_v5"} {
		_, err := resource.ParseQuantity(text)
		assert.Error(t, err, "the parser gives up at once")
		json := []byte(`{"env":[{"value":"` + text + `"}]}`)
		assert.NoError(t, Vet(json), text)
		assert.NoError(t, VetAll(json), text)
	}
	for _, json := range []string{`{"value":"1e999 "}`, "{\"value\":\"1e999\u2003\"}", `{"value":1e999 ,"a":1}`, "{\"value\":1e999\n}"} {
		assert.Error(t, Vet([]byte(json)), json)
		assert.Error(t, VetAll([]byte(json)), json)
	}
}
