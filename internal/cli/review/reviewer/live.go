package reviewer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/cluster"
	"github.com/bellows-k8s/bellows/autoscaler/horizontal/decide"
	"github.com/bellows-k8s/bellows/autoscaler/podmodel"
	"github.com/bellows-k8s/bellows/internal/cli/audit"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/diag"
)

// podsLookedAt is enough to learn a workload's start-up time.
const podsLookedAt = 50

// live reads what a workload is like now.
type live struct {
	clients *cluster.Clients
	core    typedcorev1.CoreV1Interface
	metrics *prober
}

func newLive(config *rest.Config) (*live, error) {
	config = rest.CopyConfig(config)
	config.Timeout = lookup.RequestTimeout
	clients, clientsErr := cluster.NewClients(config, lookup.ClientQPS)
	core, coreErr := typedcorev1.NewForConfig(config)
	if err := errors.Join(clientsErr, coreErr); err != nil {
		return nil, err
	}
	return &live{clients, core, newProber(clients)}, nil
}

func (l *live) inspect(ctx context.Context, w *workload) {
	s := w.subject
	if s.specErr != nil {
		w.Findings = append(w.Findings, audit.Invalid(s.specErr))
		return
	}
	// The audit reports a spec that does not compile.
	w.policy, _ = decide.Compile(s.Spec, decide.StockPeriod)
	target := l.readTarget(ctx, w)
	// Subjects of one target are reviewed side by side, so each gets a copy.
	neighbours := *s.neighbours
	if w.pod != nil {
		neighbours.Pods = []*corev1.PodSpec{w.pod}
	}
	w.Findings = append(w.Findings, neighbours.CheckScaler(&s.Scaler)...)
	if target != nil && w.policy != nil {
		l.metrics.check(ctx, w, target)
		checkConditions(w)
	}
}

// readTarget returns nil if there is none to be had.
func (l *live) readTarget(ctx context.Context, w *workload) *cluster.Target {
	target, err := l.clients.ReadTarget(ctx, w.Namespace, w.subject.Spec.ScaleTargetRef)
	if err == nil {
		err = l.readPods(ctx, w, target)
	}
	switch _, isWrongKind := errors.AsType[cluster.NotScalable](err); {
	case err == nil:
		w.podsNow = target.Replicas
		return target
	case target == nil && (apierrors.IsNotFound(err) || isWrongKind):
		w.find(diag.Error, diag.MissingTarget, "its target cannot be scaled: "+oneLine(err), "correct spec.scaleTargetRef, or delete the autoscaler")
		w.lacks("its target does not exist")
	default:
		w.lacks("its target could not be read: %s", oneLine(err))
	}
	return nil
}

// readPods prefers the newest pod to the template, since a webhook or a LimitRange may add to that.
func (l *live) readPods(ctx context.Context, w *workload, target *cluster.Target) error {
	if target.SelectorErr != nil {
		w.find(diag.Error, diag.NotScaling, target.SelectorErr.Error(), "")
		return target.SelectorErr
	}
	options := metav1.ListOptions{LabelSelector: target.SelectorText, FieldSelector: "status.phase=Running", Limit: podsLookedAt}
	pods, err := l.core.Pods(w.Namespace).List(ctx, options)
	if err != nil {
		return err
	}
	if len(pods.Items) == 0 {
		w.pod, err = l.clients.ReadTemplate(ctx, w.Namespace, w.subject.Spec.ScaleTargetRef)
		return err
	}
	newest := slices.MaxFunc(pods.Items, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	trimmed := make([]*podmodel.Pod, len(pods.Items))
	for i := range pods.Items {
		trimmed[i] = podmodel.Of(&pods.Items[i])
	}
	w.pod = &newest.Spec
	w.startup, _ = new(podmodel.Startups).See(trimmed)
	return nil
}

// checkConditions passes on a fault that only the controller knows of, unless another finding explains it.
func checkConditions(w *workload) {
	if w.Findings.Errors() > 0 {
		return
	}
	intended := []string{"Paused", "DryRun", "Yielding", "ScalingDisabled"}
	for _, c := range w.subject.status.Conditions {
		stops := c.Type == autoscalingv2.AbleToScale || c.Type == autoscalingv2.ScalingActive
		if stops && c.Status == corev1.ConditionFalse && !slices.Contains(intended, c.Reason) {
			code := diag.NotScaling
			if strings.HasSuffix(c.Reason, "Metric") {
				code = diag.MetricFails
			}
			w.find(diag.Error, code, fmt.Sprintf("its status says %s: %s", c.Reason, c.Message), explainHint(w))
			return
		}
	}
}

func explainHint(w *workload) string {
	return fmt.Sprintf("bellows explain %s -n %s says why", w.Ref(), w.Namespace)
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }
