package forecast

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
)

const (
	// A fit is renewed daily, and sooner if there is none that works.
	refitEvery, retryEvery, offTrackRefitEvery = 24 * time.Hour, time.Hour, 3 * time.Hour
	// upperShare is the share of peaks that stay under the upper forecast.
	upperShare = 0.95
	// leastUncertainty, a share of the expected load, gives the margin something to multiply where the load never surprises.
	leastUncertainty = 0.02
)

// Fit is what was learned from a history. It does not change.
type Fit struct {
	usable bool
	// failure says why a fit is not usable.
	failure State

	lead          int
	median, upper features
	curve         curve
	// highest is the history's peak, and dailyDemand the sum of a recent day's minutes.
	highest, dailyDemand float64
	// idleBelow is a need so small that a workload with no load may have no pods.
	idleBelow float64

	// settings is a digest of the Config, and made the end of the history. text is a usable fit as it is stored.
	settings uint32
	made     time.Time
	text     string
}

// Job is a fit to be made, with its own copy of the history.
type Job struct {
	config  Config
	history history
}

// FitDue reports whether FitJob would return a job.
func (m *Model) FitDue(now time.Time) bool {
	wait := refitEvery
	switch {
	case m.fit == nil || !m.fit.usable:
		wait = retryEvery
	case m.plan.State == OffTrack:
		wait = offTrackRefitEvery
	}
	age := now.Sub(m.fitStarted)
	return m.config.Capacity > 0 && len(m.history.loads) >= int(MinHistory/time.Minute) && (age >= wait || age < 0 || m.config.differsFrom(&m.fitConfig))
}

func (c *Config) differsFrom(other *Config) bool {
	same := *other
	same.Startup, same.Location = c.Startup, c.Location
	if c.IsLatency && c.Curve.IsNear(other.Curve) {
		same.Capacity, same.Curve = c.Capacity, c.Curve
	}
	if c.Queue.IsSet() && c.Queue.IsNear(&other.Queue) && math.Abs(c.Capacity/other.Capacity-1) < 0.2 {
		same.Capacity, same.Queue = c.Capacity, c.Queue
	}
	return *c != same || c.lead() != other.lead() || c.Location.String() != other.Location.String()
}

// FitJob returns the work of a new fit if one is due, or else nil.
func (m *Model) FitJob(now time.Time) *Job {
	if !m.FitDue(now) {
		return nil
	}
	m.fitStarted, m.fitConfig = now, m.config
	return &Job{m.config, history{m.history.start, slices.Clone(m.history.loads)}}
}

// Adopt makes plans follow a fit from now on.
func (m *Model) Adopt(fit *Fit) {
	m.fit, m.carried = fit, nil
	if m.plan.State == TooLittleHistory && m.reading.Ceiling > 0 {
		m.replan(max(0, m.history.latest()))
	}
}

// Run takes some tens of milliseconds.
func (j *Job) Run() *Fit {
	fit, rows := j.regress()
	if fit.usable {
		fit.curve = j.replayMargins(fit, rows)
		fit.text = fit.encode()
	}
	return fit
}

// regress returns a fit that has no margins yet, and each minute's features.
func (j *Job) regress() (*Fit, []features) {
	h := &j.history
	if countKnown(h.loads) < int(MinHistory/time.Minute) {
		return &Fit{failure: TooLittleHistory}, nil
	}
	mean := meanOr(h.loads, 0)
	fit := &Fit{
		failure: FitFailed, lead: j.config.lead(), highest: highest(h.loads),
		dailyDemand: day * meanOr(h.window(len(h.loads)-1, 3*day), mean), idleBelow: min(mean, j.config.Capacity) / 4,
		settings: j.config.digest(), made: h.timeOf(len(h.loads) - 1),
	}
	rows, examples := j.describe(mean)
	if mean == 0 || len(examples) < 10*featureCount {
		return fit, rows
	}
	var medianFound, upperFound bool
	fit.median, medianFound = fitQuantile(examples, 0.5, features{})
	fit.upper, upperFound = fitQuantile(examples, upperShare, fit.median)
	fit.usable = medianFound && upperFound
	return fit, rows
}

// describe returns each minute's features, which are zero where the model would not forecast, and the examples to learn from.
func (j *Job) describe(mean float64) (rows []features, examples []example) {
	h, lead := &j.history, j.config.lead()
	rows = make([]features, len(h.loads))
	// The first day has no day before it to compare with.
	first := slices.IndexFunc(h.loads, func(load float32) bool { return load >= 0 }) + day
	for i := first; i < len(h.loads)-lead; i++ {
		if !h.hasRecent(i) {
			continue
		}
		row := &rows[i]
		*row = h.features(i, lead, j.config.Location)
		// Neighbouring minutes say nearly the same, so every other one is enough.
		if rise, known := h.riseAfter(i, lead); known && i%2 == 0 {
			examples = append(examples, example{row, rise, row[present] + max(0, row[meanOf60]) + mean/5})
		}
	}
	return rows, examples
}

// outlook is the forecast at one minute.
type outlook struct{ expected, uncertainty float64 }

func (f *Fit) predict(row *features) outlook {
	expected := max(0, row[present]+floats.Dot(f.median[:], row[:]))
	upper := row[present] + floats.Dot(f.upper[:], row[:])
	return outlook{expected, max(0, upper-expected) + leastUncertainty*expected}
}

// provideFor returns the load to have pods for: at most twice any yet seen, and enough that the expected load does not saturate them.
func (f *Fit) provideFor(o outlook, margin, load, usable float64) float64 {
	wanted := o.expected + margin*o.uncertainty
	if load == 0 && wanted < f.idleBelow {
		return 0
	}
	wanted = max(wanted, max(load, o.expected)/usable)
	return min(wanted, 2*max(load, f.highest))
}
