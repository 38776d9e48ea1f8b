package horizontal

import (
	"cmp"
	"time"

	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
)

// assumedStartup applies until a pod has been seen to start.
const assumedStartup = time.Minute

// startups is the start-up time for an event, or an objective that sets none.
type startups struct {
	seen podmodel.Startups
	// learned is from the pods, or else what status had.
	learned time.Duration
}

func (s *startups) see(pods []*podmodel.Pod) {
	if usual, isNew := s.seen.See(pods); isNew {
		s.learned = max(time.Second, usual)
	}
}

func (s *startups) usual() time.Duration { return cmp.Or(s.learned, assumedStartup) }
