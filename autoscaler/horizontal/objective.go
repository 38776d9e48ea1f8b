package horizontal

import (
	"cmp"
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/status"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
)

// objective is what a scaler keeps beside an objective's model.
type objective struct {
	// model is the stepper's. When the stepper has another, all this starts afresh.
	model    *forecast.Model
	ready    int32
	template string
	// podPrefix tells the present pods from earlier ones in a history. hasStudied is true once a latency objective needs none.
	podPrefix  string
	hasStudied bool

	history historyState
	// loading lasts until the last leader's fit is resumed, or the fit that follows a try at the whole history has ended.
	loading bool
}

// followModel notices that the stepper has a new model, or none.
func (c *Controller) followModel(s *scaler) {
	model := s.stepper.Model()
	switch {
	case model == nil:
		s.objective = nil
	case s.objective == nil || s.objective.model != model:
		s.objective = &objective{model: model, loading: true}
		stored := s.reporter.Latest()
		if stored.Objective != nil && stored.History != nil && stored.History.TargetUID == s.target.UID {
			s.stepper.RestoreObjective(stored.Objective)
			s.startups.learned = cmp.Or(s.startups.learned, stored.Objective.Startup.Duration)
			learner := s.stepper.Learner()
			s.objective.hasStudied = learner != nil && learner.Capacity > 0
		}
	}
}

func (o *objective) seePods(pods []*podmodel.Pod) {
	o.ready, o.template, o.podPrefix = podmodel.CountReady(pods), podmodel.TemplatesOf(pods), podPrefixOf(pods)
}

// decideObjective is Stepper.Decide for a policy with an objective.
func (c *Controller) decideObjective(s *scaler, o *status.Outcome, seen decide.Observation, now time.Time) decide.Decision {
	seen.Ready, seen.Template, seen.LoadingHistory = s.objective.ready, s.objective.template, s.objective.loading
	seen.DryRun = o.Standby.Reason == status.DryRun || o.Standby.Reason == status.Yielding
	d := s.stepper.Decide(seen, now)
	o.LoadingHistory, o.HistoryErr = s.objective.loading, s.objective.history.err
	switch {
	case s.objective.loading || !s.objective.model.FitDue(now):
	case s.objective.history.isRecentOnly:
		s.objective.loading = true
		c.histories.Add(s)
	default:
		c.fits.Add(s)
	}
	return d
}

// serveObjectives reads histories and makes fits in the background, until ctx ends.
func (c *Controller) serveObjectives(ctx context.Context) {
	c.serveHistories(ctx)
	go c.serveInOrder(ctx, c.fits, c.refit)
}

func (c *Controller) serveInOrder(ctx context.Context, queue workqueue.TypedInterface[*scaler], work func(context.Context, *scaler)) {
	context.AfterFunc(ctx, queue.ShutDown)
	for {
		s, stopped := queue.Get()
		if stopped {
			return
		}
		if !s.isGone() {
			c.guard(ctx, s, func() { work(ctx, s) })
		}
		queue.Done(s)
	}
}

// refit rests for as long as a fit took, so that fits never take more than half a core.
func (c *Controller) refit(ctx context.Context, s *scaler) {
	var o *objective
	var job *forecast.Job
	s.inTurn(ctx, func() {
		if s.objective != nil && s.objective.history.tried {
			o, job = s.objective, s.objective.model.FitJob(c.now(s))
			o.loading = o.loading && job != nil
		}
	})
	if job == nil {
		return
	}
	began := time.Now()
	fit := job.Run()
	took := time.Since(began)
	fitSeconds.Observe(took.Seconds())
	s.inTurn(ctx, func() {
		o.model.Adopt(fit)
		o.loading = false
	})
	time.Sleep(took)
}
