package horizontal

import (
	"context"
	"errors"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/bellows-k8s/bellows/autoscaler/internal/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/internal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/internal/forecast"
	"github.com/bellows-k8s/bellows/autoscaler/internal/observe"
	"github.com/bellows-k8s/bellows/autoscaler/internal/status"
)

const (
	// historyReaders is two, so that one slow backend does not hold up every history.
	historyReaders = 2
	// A history that could not be read is asked for again after a wait that doubles.
	firstHistoryRetry, longestHistoryRetry = 30 * time.Second, time.Hour
	// With enoughHistory in hand, older pages are not worth reading it all again.
	enoughHistory = 7 * 24 * time.Hour
)

// PastReader is the part of *observe.PastReader that the controller uses.
type PastReader interface {
	Read(ctx context.Context, namespace string, workload autoscalingv2.CrossVersionObjectReference, m *decide.Metric) (forecast.Past, error)
}

// objective is what a scaler keeps beside an objective's model.
type objective struct {
	// model is the stepper's. When the stepper has another, all this starts afresh.
	model    *forecast.Model
	startups startups
	ready    int32

	// seeded is set by the first try at the history. loading lasts until the fit that follows has ended.
	seeded, loading bool
	historyErr      error
	retryAfter      time.Duration
}

// followModel notices that the stepper has a new model, or none, and asks for a new one's history.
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
			s.objective.startups.learned = stored.Objective.Startup.Duration
		}
		c.histories.Add(s)
	}
}

func (o *objective) seePods(pods []*cluster.Pod) {
	o.startups.see(pods)
	o.ready = 0
	for _, pod := range pods {
		if pod.Ready == corev1.ConditionTrue && !pod.Deleting {
			o.ready++
		}
	}
}

// decideObjective is Stepper.Decide for a policy with an objective.
func (c *Controller) decideObjective(s *scaler, o *status.Outcome, seen decide.Observation, now time.Time) decide.Decision {
	seen.Ready, seen.Startup = s.objective.ready, s.objective.startups.usual()
	seen.DryRun = o.Standby.Reason == status.DryRun || o.Standby.Reason == status.Yielding
	d := s.stepper.Decide(seen, now)
	o.LoadingHistory, o.HistoryErr = s.objective.loading, s.objective.historyErr
	if !s.objective.loading && s.objective.model.FitDue(now) {
		c.fits.Add(s)
	}
	return d
}

// serveObjectives reads histories and makes fits in the background, until ctx ends.
func (c *Controller) serveObjectives(ctx context.Context) {
	for range historyReaders {
		go c.serveInOrder(ctx, c.histories, c.loadHistory)
	}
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

// objectiveOf returns a scaler's objective, or nil, and the policy that it is for.
func objectiveOf(ctx context.Context, s *scaler) (o *objective, policy *decide.Policy) {
	s.inTurn(ctx, func() {
		if s.objective != nil {
			o, policy = s.objective, s.stepper.Policy()
		}
	})
	return o, policy
}

func (c *Controller) loadHistory(ctx context.Context, s *scaler) {
	o, policy := objectiveOf(ctx, s)
	if o == nil {
		return
	}
	version := s.subject.Load()
	past, err := c.options.Past.Read(ctx, version.Namespace, version.Spec.ScaleTargetRef, &policy.Metrics[policy.Objective.Metric])
	s.inTurn(ctx, func() {
		o.model.Seed(past)
		o.seeded, o.historyErr = true, err
		switch known := o.model.Known(); {
		case errors.Is(err, observe.ErrNoHistory):
		case err != nil && known < enoughHistory:
			o.retryAfter = min(max(2*o.retryAfter, firstHistoryRetry), longestHistoryRetry)
			c.histories.AddAfter(s, o.retryAfter)
		// A backend can answer with no error while its long-term store is away.
		case known < forecast.MinHistory:
			c.histories.AddAfter(s, longestHistoryRetry)
		}
	})
	c.fits.Add(s)
}

// refit rests for as long as a fit took, so that fits never take more than half a core.
func (c *Controller) refit(ctx context.Context, s *scaler) {
	var o *objective
	var job *forecast.Job
	s.inTurn(ctx, func() {
		if s.objective != nil && s.objective.seeded {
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
