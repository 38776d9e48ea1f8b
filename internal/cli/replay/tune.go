package replay

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
)

const (
	// The search uses only part of the bound on unserved demand, since settings that only just
	// meet it on one part of a trace are likely to miss it on the next. The default bound needs
	// less margin: it rises and falls with how hard each part is.
	usableOfGiven, usableOfDefault = 0.8, 0.95
	// calmEventsPerHour is a rate of scale events that is always allowed by default.
	calmEventsPerHour = 6
)

// Goal is what tuning must respect.
type Goal struct {
	// MaxUnserved bounds the share of demand unserved. If nil, it is what the present settings
	// leave unserved on the same part of the trace.
	MaxUnserved *float64
	// MaxEventsPerHour bounds scale events. If nil, it is the present settings' rate on the same
	// part, or 6 if that is more.
	MaxEventsPerHour *float64
	// MinReplicas is the lowest minimum to try. If nil, it is 1, or 0 for a spec that has 0.
	MinReplicas *int32
	// FitShare is the part of the trace, from its start, that the search sees.
	FitShare float64
	// StockPeriod tunes for the stock controller's period instead of the spec's, as an HPA needs.
	StockPeriod bool
	// Progress, if set, is told how many combinations have been tried or ruled out, of a fixed total. Calls do not overlap.
	Progress func(round, done, total int)
}

// Part compares the present and the tuned settings on a part of the trace.
type Part struct {
	Span
	Before Figures `json:"before"`
	After  Figures `json:"after"`
	// The bounds for this part, and whether After is within each.
	MaxUnservedShare float64 `json:"maxUnservedShare"`
	MaxScaleEvents   int     `json:"maxScaleEvents"`
	UnservedHolds    bool    `json:"unservedHolds"`
	EventsHold       bool    `json:"eventsHold"`
}

// Tuning is the outcome of a search.
type Tuning struct {
	// Fit is the part that the search saw, and Unseen the rest.
	Fit      Part      `json:"fit"`
	Unseen   Part      `json:"unseen"`
	Settings []Setting `json:"settings"`
	Setup    Setup     `json:"setup"`
	Notes    []string  `json:"notes"`
	// IsFullUnderTarget is true if the capacity is below the present target. One of the notes says so.
	IsFullUnderTarget bool `json:"-"`
	// Spec is the whole spec with the tuned settings.
	Spec *v1alpha1.AutoscalerSpec `json:"spec"`
	// Offer is an objective that did better than those settings on the unseen part, or nil.
	Offer *Offer `json:"offer,omitempty"`
}

// Tune searches the target, the minimum, the windows and the policies for the fewest
// replica-hours on the first part of a trace, then replays the rest. It fails if it finds nothing
// within the bounds on the first part; a miss on the rest is reported in Tuning.Unseen. The scenario must have no objective.
func (s *Scenario) Tune(ctx context.Context, trace *Trace, goal Goal) (*Tuning, error) {
	if err := goal.check(); err != nil {
		return nil, err
	}
	if err := s.checkNotBacklog(); err != nil {
		return nil, err
	}
	fit, unseen, err := trace.split(goal.FitShare)
	if err != nil {
		return nil, err
	}
	var period time.Duration
	if goal.StockPeriod {
		period = decide.StockPeriod
	}
	given, err := s.compile(&s.autoscaler.Spec, period)
	if err != nil {
		return nil, err
	}
	t := &Tuning{Setup: s.setup(given), Notes: s.notesOn(trace), Spec: s.autoscaler.Spec.DeepCopy(), IsFullUnderTarget: s.isFullUnderTarget()}
	if t.Fit, err = s.judge(ctx, t.Spec, period, fit, goal); err != nil {
		return nil, err
	}
	best, found, err := s.findBest(ctx, fit, period, goal, t.Fit)
	if err != nil {
		return nil, err
	}
	target := s.metric.Target
	acceptable := t.Fit.UnservedHolds && t.Fit.EventsHold && given.Min >= ptr.Deref(goal.MinReplicas, 0)
	switch {
	case acceptable && (!found || t.Fit.Before.ReplicaHours <= best.ReplicaHours*(1+slack)):
		t.Notes = append(t.Notes, "Nothing cheaper was found within the bounds, so the settings stay as they are.")
	case !found:
		return nil, fmt.Errorf("no settings found within the bounds: the closest leave %.3g%% of demand unserved, with %.3g scale events an hour",
			100*best.UnservedShare, float64(best.ScaleEvents)/fit.duration().Hours())
	default:
		target = min(s.targetAt(best.load), s.highestTarget())
		t.Spec = s.specFor(best.shape, target)
		if s.model.Request > 0 && s.perPod(target) > s.model.Request {
			t.Notes = append(t.Notes, "The tuned target is above a pod's request, so it counts on room that a node does not promise. "+
				"To stay within the request, give that as --capacity.")
		}
	}
	t.Settings = s.compare(t.Spec, target)
	if t.Fit, err = s.judge(ctx, t.Spec, period, fit, goal); err != nil {
		return nil, err
	}
	if t.Unseen, err = s.judge(ctx, t.Spec, period, unseen, goal); err != nil {
		return nil, err
	}
	if t.Offer, err = s.offerObjective(ctx, trace, t); err != nil {
		return nil, err
	}
	return t, nil
}

func (g *Goal) check() error {
	switch unserved, events := ptr.Deref(g.MaxUnserved, 0), ptr.Deref(g.MaxEventsPerHour, 0); {
	case !(g.FitShare >= 0.1 && g.FitShare <= 0.9):
		return errors.New("the part to fit on must be from 10% to 90% of the trace")
	case !(unserved >= 0 && unserved < 1):
		return errors.New("the bound on unserved demand must be at least 0% and below 100%")
	case !(events >= 0 && events <= 3600):
		return errors.New("the bound on scale events must be from 0 to 3600 an hour")
	case ptr.Deref(g.MinReplicas, 0) < 0:
		return errors.New("the lowest minimum must not be negative")
	}
	return nil
}

func (s *Scenario) measure(ctx context.Context, spec *v1alpha1.AutoscalerSpec, period time.Duration, trace *Trace) (Figures, error) {
	return s.measureFrom(ctx, spec, period, trace, 0)
}

func (s *Scenario) judge(ctx context.Context, tuned *v1alpha1.AutoscalerSpec, period time.Duration, trace *Trace, goal Goal) (p Part, err error) {
	if p.Before, err = s.measure(ctx, &s.autoscaler.Spec, period, trace); err != nil {
		return p, err
	}
	if p.After, err = s.measure(ctx, tuned, period, trace); err != nil {
		return p, err
	}
	p.Span, p.MaxUnservedShare = trace.span(), ptr.Deref(goal.MaxUnserved, p.Before.UnservedShare)
	p.MaxScaleEvents = int(ptr.Deref(goal.MaxEventsPerHour, calmEventsPerHour) * trace.duration().Hours())
	if goal.MaxEventsPerHour == nil {
		p.MaxScaleEvents = max(p.MaxScaleEvents, p.Before.ScaleEvents)
	}
	p.UnservedHolds, p.EventsHold = p.After.UnservedShare <= p.MaxUnservedShare*(1+slack), p.After.ScaleEvents <= p.MaxScaleEvents
	return p, nil
}
