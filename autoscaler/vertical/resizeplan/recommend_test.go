package resizeplan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestASizeOnItsWayDownIsNotCalledANeed(t *testing.T) {
	limited := func(used int64) *loop {
		l := newLoop(1, sized(4000, 8*gi, 0, 0), steadily(0.2, used)).run(2 * day)
		return l.apply(t, "mode: InPlace, containers: [{name: app, maxAllowed: {memory: 4Gi}}]").run(time.Hour)
	}
	l := limited(300 * mi)
	assert.Contains(t, l.plan.Recommendations[0].Reason, "memory is cut to maxAllowed")
	assert.NotContains(t, l.plan.Limited.Message, "needs")
	assert.Regexp(t, `needs 5\d+Mi of memory, which is above maxAllowed`, limited(5*gi).plan.Limited.Message)

	l.blind = true
	assert.Regexp(t, `was last sized for \d+Mi of memory, which is above maxAllowed`, l.run(30*time.Minute).plan.Limited.Message)
}

func TestTheReasonNamesTheBoundOfAStep(t *testing.T) {
	l := newLoop(1, sized(4000, 8*gi, 0, 0), steadily(0.2, 300*mi)).run(2*day).apply(t, "mode: InPlace").run(time.Hour)
	assert.Contains(t, l.plan.Recommendations[0].Reason, "cpu is above what its use calls for, since it shrinks by at most 75% every 2 hours")
	assert.Contains(t, l.plan.Recommendations[0].Reason, "memory is above what its use calls for, since it shrinks by at most 20% every 2 hours")
	assert.NotContains(t, l.run(3 * day).plan.Recommendations[0].Reason, "shrinks by")
}
