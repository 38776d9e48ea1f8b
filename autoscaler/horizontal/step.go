package horizontal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/status"
)

// writeAttempts covers a rollout, whose status updates make a write conflict though the count is the same.
const writeAttempts = 4

// errOvertaken means that the spec or the count is no longer the one decided on.
var errOvertaken = errors.New("the workload or its autoscaler keeps changing while the step is made")

// stepPriority is a scaler's place in the queue of steps.
type stepPriority int32

const (
	noStep stepPriority = iota
	ordinaryStep
	urgentStep
)

func (s *scaler) stepPriority() stepPriority { return stepPriority(s.wantedStep.Load()) }

func (s *scaler) dropStep() {
	s.pending = nil
	s.wantedStep.Store(int32(noStep))
}

var stepRetry = wait.Backoff{Duration: time.Second, Factor: 2, Cap: decide.StockPeriod, Steps: math.MaxInt}

// retry is the backoff of a step that keeps failing.
type retry struct {
	failures  int
	delays    wait.Backoff
	notBefore time.Time
	// err is the failure to show, if any.
	err error
}

// fail returns the time until the next try: 1 s, doubling to the stock controller's period. A
// first conflict is an ordinary race, which is not shown and is tried again at once.
func (r *retry) fail(err error) time.Duration {
	r.delays = cmp.Or(r.delays, stepRetry)
	delay := r.delays.Step()
	if r.failures == 0 && isRace(err) {
		delay = 0
	} else {
		r.err = err
	}
	r.failures++
	r.notBefore = time.Now().Add(delay)
	return delay
}

func isRace(err error) bool { return errors.Is(err, errOvertaken) || apierrors.IsConflict(err) }

// planStep queues a step for a decision that changes the count, or withdraws the one that waits.
// It reports whether the step will soon write status, so that the pass need not.
func (c *Controller) planStep(s *scaler, o *status.Outcome) (stepWillReport bool) {
	d := o.Decision
	if d == nil || d.Desired == d.Current || o.Standby.IsSet() {
		s.dropStep()
		s.retry = retry{}
		return false
	}
	o.StepErr = s.retry.err
	if time.Now().Before(s.retry.notBefore) {
		return false
	}
	if s.pending == nil {
		s.pendingSince = time.Now()
	}
	// Scale-ups that keep failing must not shut out everyone's scale-downs.
	priority := ordinaryStep
	if d.Desired > d.Current && s.retry.failures < 3 {
		priority = urgentStep
	}
	s.pending = o
	s.wantedStep.Store(int32(priority))
	c.steps.Add(s)
	if time.Since(s.pendingSince) >= lateAfter {
		o.Late = lateStep
		return false
	}
	return o.StepErr == nil && o.Policy.Period < lateAfter
}

// runStep acts on the decision that waits, if one still does.
func (c *Controller) runStep(ctx context.Context, s *scaler) {
	c.guard(ctx, s, func() {
		s.inTurn(ctx, func() {
			o := s.pending
			s.dropStep()
			if o != nil {
				stepWaitSeconds.Observe(time.Since(s.pendingSince).Seconds())
				c.finishStep(s, o, c.step(ctx, s, o))
			}
		})
	})
}

func (c *Controller) finishStep(s *scaler, o *status.Outcome, err error) {
	if o.Late == lateStep {
		o.Late = ""
	}
	if err == nil {
		scaleWrites.WithLabelValues("success").Inc()
		o.StepErr = nil
		c.report(s, o)
		return
	}
	wait := s.retry.fail(err)
	if isRace(err) {
		scaleWrites.WithLabelValues("conflict").Inc()
	} else {
		scaleWrites.WithLabelValues("failure").Inc()
	}
	// The write may have landed, so the next pass must not rely on the last reading.
	s.target = s.target.Expired()
	if wait == 0 || o.Policy.Period > decide.StockPeriod {
		c.passAfter(s, wait)
	}
	o.StepErr = s.retry.err
	if o.StepErr != nil {
		c.report(s, o)
	}
}

// step records its intent in status, writes /scale, and lets what /scale says next settle the step.
// A Lease does not fence, so both writes name the resourceVersion that they replace.
func (c *Controller) step(ctx context.Context, s *scaler, o *status.Outcome) error {
	live, err := c.cluster.GetScale(ctx, o.Target)
	if err != nil {
		return err
	}
	c.see(s, o, live)
	if !c.stillHolds(ctx, s, o) {
		return errOvertaken
	}
	// Marking pods takes time, in which a pause may come.
	if c.putIdlePodsFirst(ctx, s, o); o.Policy.Busy != nil && !c.stillHolds(ctx, s, o) {
		return errOvertaken
	}
	now := c.now(s)
	s.stepper.Intend(o.Decision, now)
	s.intended = decided{o.Policy, o.Decision}
	s.addHistory(o)
	if err := s.reporter.RecordIntent(ctx, o, now); err != nil {
		return fmt.Errorf("cannot record the step in status: %w", err)
	}
	for attempt := 1; ; attempt++ {
		err := c.writeScale(ctx, s, o)
		if !apierrors.IsConflict(err) || attempt == writeAttempts {
			return err
		}
		if err := c.stepRequests.WaitN(ctx, 2); err != nil {
			return err
		}
	}
}

// writeScale returns nil if the target is then seen to have the new count, whatever the write's reply was.
func (c *Controller) writeScale(ctx context.Context, s *scaler, o *status.Outcome) error {
	desired := o.Decision.Desired
	after, writeErr := c.cluster.PutScale(ctx, s.target, desired)
	if writeErr != nil {
		var readErr error
		after, readErr = c.cluster.GetScale(ctx, s.target)
		if readErr != nil {
			return writeErr
		}
	}
	c.see(s, o, after)
	switch {
	case after.UID == o.Target.UID && after.Replicas == desired:
		return nil
	case writeErr == nil:
		return fmt.Errorf("the write of %d was accepted, but the count is %d; an admission webhook may be changing it", desired, after.Replicas)
	case !c.stillHolds(ctx, s, o):
		return errOvertaken
	}
	return writeErr
}

// stillHolds reports whether a decision rests on the facts as last seen.
func (c *Controller) stillHolds(ctx context.Context, s *scaler, o *status.Outcome) bool {
	version := s.subject.Load()
	return isSameCount(s.target, o.Target) && version.Spec == o.Subject.Spec && !version.Deleting && !s.isGone() &&
		!c.standby(ctx, s, version, s.target).IsSet()
}

func isSameCount(a, b *cluster.Target) bool { return a.UID == b.UID && a.Replicas == b.Replicas }
