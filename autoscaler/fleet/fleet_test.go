package fleet

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

func TestTheMostCautiousPolicyThatSelectsAnObjectApplies(t *testing.T) {
	const paused, dryRun, ofWeb, ofMail = `"mode":"Paused"`, `"mode":"DryRun"`, `{"matchLabels":{"tier":"web"}}`, `{"matchLabels":{"tier":"mail"}}`
	web := labels.Set{"tier": "web"}
	for name, c := range map[string]struct {
		a, b         string
		namespaceErr error
		want         string
	}{
		"none selects it":           {a: paused + `,"selector":` + ofMail, b: paused + `,"namespaceSelector":` + ofMail},
		"both selectors must match": {a: paused + `,"selector":` + ofWeb + `,"namespaceSelector":` + ofMail, b: dryRun + `,"namespaceSelector":` + ofWeb, want: "b has the mode DryRun"},
		"a pause beats a dry run":   {a: dryRun, b: paused, want: "b has the mode Paused"},
		"the first of two":          {a: paused, b: paused, want: "a has the mode Paused"},
		"an unknown mode":           {a: dryRun, b: `"mode":"Frozen"`, want: "b has the mode Paused"},
		"no spec to read":           {a: dryRun, b: dryRun + `,"selector":7`, want: "b has the mode Paused, and is taken to select this"},
		"a bad selector":            {a: dryRun, b: paused + `,"selector":{"matchLabels":{"tier":"m ail"}}`, want: "cannot be told: selector: "},
		"an unknown namespace":      {a: dryRun, b: paused + `,"namespaceSelector":` + ofMail, namespaceErr: errors.New("forbidden"), want: "cannot be told: forbidden"},
	} {
		o := Object{Labels: web, Namespace: func() (labels.Set, error) { return web, c.namespaceErr }}
		a, b := Decode("a", []byte("{"+c.a+"}")), Decode("b", []byte("{"+c.b+"}"))
		got := On(o, []*Policy{a, b})
		assert.Equal(t, got, On(o, []*Policy{b, a}), name)
		assert.Equal(t, c.want != "", got.IsSet(), name)
		assert.Contains(t, got.Message, c.want, name)
	}
}

func TestPoliciesThatCannotBeReadResumeNothingAndStopNothingElse(t *testing.T) {
	last, err := v1alpha1.AppliedPolicy{Name: "freeze", Mode: v1alpha1.ModePaused}, errors.New("forbidden")
	assert.Equal(t, &last, WhileUnreadable(&last, err).Status())
	assert.Nil(t, WhileUnreadable(nil, err).Status())
}

func TestEventsHoldNothingBackAndReachOnlyWhatIsSurelySelected(t *testing.T) {
	const sale = `{"events":[{"name":"sale","start":"2027-11-26T06:00:00Z","end":"2027-11-27T06:00:00Z","factor":3}]`
	policies := []*Policy{
		Decode("all", []byte(sale+"}")),
		Decode("others", []byte(sale+`,"selector":{"matchLabels":{"tier":"mail"}}}`)),
		Decode("mistyped", []byte(sale+`,"selector":{"matchLabels":{"tier":"w eb"}}}`)),
	}
	web := Object{Labels: labels.Set{"tier": "web"}}
	assert.False(t, On(web, policies).IsSet())
	if events := EventsOf(web, policies); assert.Len(t, events, 1) {
		assert.Equal(t, "all/sale", events[0].Name)
	}
}
