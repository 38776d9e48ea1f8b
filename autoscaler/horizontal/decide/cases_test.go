package decide

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

var epoch = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

// scalingCase is one entry of a file in testdata. Entries whose name starts with _ only hold anchors.
type scalingCase struct {
	// Spec's maxReplicas is 100 unless it is given.
	Spec v1alpha1.AutoscalerSpec
	// Invalid is a part of the error that the spec gets, and BadSchedule of that of a schedule that is left out.
	Invalid, BadSchedule string
	// Period is the loop's own, for a spec that sets none.
	Period metav1.Duration
	// Saved is a history to start from.
	Saved    *v1alpha1.History
	Replicas int32
	// New starts with the count in the windows, as a new autoscaler does. Otherwise they start empty.
	New    bool
	Passes []pass
}

// pass is one decision, which is then acted on, or with Until the same decision every second or Every.
type pass struct {
	// At and Until count from the start. Clock is a time of day instead.
	At, Until, Every metav1.Duration
	Clock            *time.Time
	// SetTo is a count that someone else writes just before.
	SetTo *int32
	// Restart takes the history through status first. Lost keeps the scale write from landing, and
	// Unseen keeps its outcome from being read before the next pass.
	Restart, Lost, Unseen bool
	// Flaps fails every other reading of the values. Only Want is checked then.
	Flaps bool
	observed

	Want int32
	// Reasons are the adjustments, in order. They are always checked; what follows only if it is given.
	Reasons     []string
	ScaleDownAt *metav1.Duration
	Arithmetic  []string
	Errors      []string
	Cause       string
	Targets     string
}

func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
			data, err := os.ReadFile(file)
			require.NoError(t, err)
			var cases map[string]json.RawMessage
			require.NoError(t, yaml.UnmarshalStrict(data, &cases))
			for name, text := range cases {
				if !strings.HasPrefix(name, "_") {
					var c scalingCase
					require.NoError(t, yaml.UnmarshalStrict(text, &c), name)
					t.Run(name, c.run)
				}
			}
		})
	}
}

func (c *scalingCase) run(t *testing.T) {
	c.Spec.MaxReplicas = cmp.Or(c.Spec.MaxReplicas, 100)
	policy, err := Compile(&c.Spec, cmp.Or(c.Period.Duration, DefaultPeriod))
	if c.Invalid != "" {
		require.ErrorContains(t, err, c.Invalid)
		return
	}
	require.NoError(t, err)
	if c.BadSchedule != "" {
		require.ErrorContains(t, policy.LeftOutErr, c.BadSchedule)
	} else {
		require.NoError(t, policy.LeftOutErr)
		require.NotEmpty(t, c.Passes)
	}

	replicas, stepper := c.Replicas, NewStepper(policy, c.Replicas, false, epoch)
	switch {
	case c.Saved != nil:
		require.NoError(t, stepper.Restore(c.Saved, epoch))
	case !c.New:
		stepper.history.highs, stepper.history.lows = window{}, window{}
	}
	for _, p := range c.Passes {
		now := epoch.Add(p.At.Duration)
		if p.Clock != nil {
			now = *p.Clock
		}
		if p.SetTo != nil {
			replicas = *p.SetTo
		}
		if p.Restart {
			stepper = throughStatus(t, stepper, replicas, now)
		}
		last := now.Add(max(p.Until.Duration-p.At.Duration, 0))
		for i := 0; !now.After(last); i++ {
			replicas = p.run(t, stepper, replicas, now, p.Flaps && i%2 == 1)
			now = now.Add(cmp.Or(p.Every.Duration, time.Second))
		}
	}
}

// run makes one pass, and returns the count after it.
func (p *pass) run(t *testing.T, stepper *Stepper, replicas int32, now time.Time, failing bool) int32 {
	stepper.SeeCount(replicas, now)
	observation := Observation{Replicas: replicas}
	if failing {
		observation.Readings = []Reading{{Err: errors.New("no answer")}}
	} else if stepper.NeedsMetrics(now) {
		observation.Readings = p.readings(t, stepper.policy, replicas, now)
	}
	d := stepper.Decide(observation, now)
	if p.Flaps {
		require.Equal(t, p.Want, d.Desired, now.Sub(epoch))
	} else {
		p.check(t, stepper.policy, &d)
	}
	if d.Desired != d.Current {
		stepper.Intend(&d, now)
	}
	if !p.Lost {
		replicas = d.Desired
	}
	if !p.Unseen {
		stepper.SeeCount(replicas, now)
	}
	return replicas
}

func throughStatus(t require.TestingT, old *Stepper, replicas int32, now time.Time) *Stepper {
	data, err := json.Marshal(old.Save())
	require.NoError(t, err)
	var saved v1alpha1.History
	require.NoError(t, json.Unmarshal(data, &saved))
	restored := NewStepper(old.policy, replicas, old.ScaledToZero(), now)
	require.NoError(t, restored.Restore(&saved, now))
	return restored
}

func (p *pass) check(t *testing.T, policy *Policy, d *Decision) {
	explained := policy.Explain(d)
	var reasons, arithmetic, failures []string
	for _, a := range explained.Adjustments {
		reasons = append(reasons, a.Reason)
	}
	for _, m := range explained.Metrics {
		arithmetic, failures = append(arithmetic, m.Arithmetic), append(failures, m.Error)
	}
	where := d.Time.Sub(epoch).String()
	if p.Clock != nil {
		where = d.Time.String()
	}
	where += ": " + policy.Cause(d)
	require.Equal(t, p.Want, d.Desired, where)
	require.Equal(t, p.Reasons, reasons, where)
	if p.ScaleDownAt != nil && p.ScaleDownAt.Duration == 0 {
		assert.Nil(t, explained.ScaleDownAt, where)
	} else if p.ScaleDownAt != nil {
		require.NotNil(t, explained.ScaleDownAt, where)
		assert.Equal(t, p.ScaleDownAt.Duration, explained.ScaleDownAt.Sub(epoch), where)
	}
	if p.Arithmetic != nil {
		assert.Equal(t, p.Arithmetic, arithmetic, where)
	}
	if p.Errors != nil {
		assert.Equal(t, p.Errors, failures, where)
	}
	if p.Cause != "" {
		assert.Equal(t, p.Cause, policy.Cause(d))
	}
	if p.Targets != "" {
		assert.Equal(t, p.Targets, policy.Targets(d))
	}
}
