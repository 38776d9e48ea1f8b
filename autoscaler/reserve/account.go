package reserve

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

const (
	day = 24 * time.Hour
	// Pods that came in a longer gap between passes may have gone again, so no more than this is counted.
	longestGap = 2 * time.Minute
)

// book adds the time since the last entry to the account, with so many nodes' worth of room held.
func book(status *v1alpha1.NodeReserveStatus, p *pool, nodes float64, isDryRun bool, now time.Time) {
	a := status.Account
	if a == nil || a.Pool != p.policy.Pool || a.DryRun != isDryRun {
		a = &v1alpha1.ReserveAccount{Pool: p.policy.Pool, DryRun: isDryRun, Until: metav1.NewTime(now)}
	}
	today := now.Truncate(day)
	a.Days = slices.DeleteFunc(a.Days, func(d v1alpha1.ReserveDay) bool { return today.Sub(d.Start.Time) >= 7*day || d.Start.After(today) })
	if len(a.Days) == 0 || !a.Days[len(a.Days)-1].Start.Time.Equal(today) {
		a.Days = append(a.Days, v1alpha1.ReserveDay{Start: metav1.NewTime(today)})
	}
	elapsed, latest := min(max(now.Sub(a.Until.Time), 0), longestGap), &a.Days[len(a.Days)-1]
	all, waited := p.newPods(now.Add(-elapsed), now)
	latest.NewPods += all
	latest.WaitedPods += waited
	latest.NodeSeconds += nodes * elapsed.Seconds()
	a.Until = metav1.NewTime(now)

	week := a.Total()
	status.Account, status.Waited, status.NodeHours = a, "", fmt.Sprintf("%.1f", week.NodeSeconds/3600)
	if week.NewPods > 0 {
		status.Waited = fmt.Sprintf("%.3g%%", 100*float64(week.WaitedPods)/float64(week.NewPods))
	}
}
