package reserve

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/publish"
	"github.com/bellows-k8s/bellows/autoscaler/reserve/room"
)

func describe(plan room.Plan, reading room.Reading, nodeTime time.Duration) (text string) {
	switch plan.Basis {
	case room.TooLittleHistory:
		text = fmt.Sprintf("with under an hour of history, it keeps a tenth of the %.0f units that pods request", reading.Requested)
	case room.FixedRoom:
		text = fmt.Sprintf("over the history, a fixed %.0f units did best", plan.Margin)
	case room.Forecast:
		text = fmt.Sprintf("requests may rise by %.0f units within %s, and %.0f more cover the error of that forecast",
			max(0, plan.Rise), nodeTime, plan.Margin)
	}
	if reading.Announced > 0 {
		text += fmt.Sprintf("; events are about to add %.0f", reading.Announced)
	}
	if plan.Lingering > 0 {
		text += fmt.Sprintf("; %d stay from the last %d minutes", plan.Lingering, room.KeptMinutes)
	}
	if plan.IsShort {
		text += "; maxUnits is too low to keep within maxWaiting"
	}
	return text
}

func (m *memory) noteOnPast() string {
	switch {
	case m.past == nil:
		return "the history is being read"
	case m.past.err != nil:
		return fmt.Sprintf("the history cannot be read: %.300v", m.past.err)
	case len(m.past.points) == 0 && m.planner.Known() < day:
		return "Prometheus has no history of the pool; kube_node_labels needs the selector's labels, from kube-state-metrics's --metric-labels-allowlist"
	}
	return ""
}

// report queues the status if it has news, or if the stored account is a minute old.
func (c *Controller) report(p *pass, state v1alpha1.State, fault error) {
	next, stored := p.status, p.holders.reserve
	next.State = state
	conditions := publish.Conditions{List: &next.Conditions, Now: p.now}
	if fault != nil {
		conditions.Set(v1alpha1.Stuck, true, string(state), fault.Error())
	} else {
		conditions.Set(v1alpha1.Stuck, false, string(state), "")
	}
	compared := *next
	if old := stored.Status.Account; old != nil && next.Account != nil && next.Account.Until.Sub(old.Until.Time) < time.Minute {
		compared.Account = old
	}
	if equality.Semantic.DeepEqual(&compared, &stored.Status) {
		c.writer.Forget(p.object)
		return
	}
	c.writer.Queue(p.object, func(ctx context.Context, written string) (string, error) {
		return c.cluster.PutReserveStatus(ctx, stored, cluster.Newest(stored.ResourceVersion, written), next)
	})
}
