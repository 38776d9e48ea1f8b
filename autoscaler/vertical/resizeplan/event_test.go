package resizeplan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/bellows-k8s/bellows/autoscaler/event"
	"github.com/bellows-k8s/bellows/autoscaler/podsize"
)

func TestNoPodShrinksDuringAnEvent(t *testing.T) {
	l := newLoop(3, sized(2000, 2*gi, 0, 0), steadily(0.2, 200*mi)).run(2*day).apply(t, "mode: InPlace")
	l.events, l.hasWebhook = event.List{{Name: "sale", Start: l.now.Add(30 * time.Minute), End: l.now.Add(day)}}, true
	before := l.sizes()
	l.run(12 * time.Hour).replace(0)
	assert.Equal(t, before, l.run(11*time.Hour).sizes())
	assert.Less(t, l.run(day).pods[0].has().Requests[podsize.CPU], int64(2000))
}

func TestPodsGrowDuringAnEventAndItsUseIsThenForgotten(t *testing.T) {
	memoryAfter := func(isAnnounced bool) int64 {
		l := newLoop(3, sized(500, 512*mi, 0, 0), steadily(0.2, 200*mi)).apply(t, "mode: InPlace").run(3 * day)
		if isAnnounced {
			l.events = event.List{{Name: "sale", Start: l.now, End: l.now.Add(day)}}
		}
		l.wants = steadily(0.6, 600*mi)
		assert.GreaterOrEqual(t, l.run(day).pods[0].has().Requests[podsize.Memory], int64(600*mi))
		l.wants = steadily(0.2, 200*mi)
		return l.run(day).pods[0].has().Requests[podsize.Memory]
	}
	assert.GreaterOrEqual(t, memoryAfter(true), int64(200*mi))
	assert.Less(t, memoryAfter(true), int64(300*mi))
	assert.Greater(t, memoryAfter(false), int64(400*mi))
}
