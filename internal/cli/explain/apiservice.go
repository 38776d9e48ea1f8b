package explain

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/adapter/explain"
	"github.com/bellows-k8s/bellows/internal/cli/lookup"
	"github.com/bellows-k8s/bellows/internal/metric"
)

// route is how the API server passes on the requests for a group.
type route struct {
	steps []explain.Step
	// open is false only if no APIService can answer for certain.
	open bool
	// apiService is the one that answers, or else one that is registered, or else "". The rest is about that one.
	apiService, version string
	service             struct{ Namespace, Name string }
}

func (r *route) say(format string, args ...any) {
	r.steps = append(r.steps, explain.Step{Name: stepAPIService, Text: fmt.Sprintf(format, args...)})
}

// provider names whoever answers.
func (r *route) provider() string {
	if r.service.Name == "" {
		return "the cluster's provider"
	}
	return fmt.Sprintf("Service %s/%s", r.service.Namespace, r.service.Name)
}

// inVersion asks the APIService that a route has found, whatever discovery says.
type inVersion struct {
	metric.Connection
	version string
}

func (c inVersion) Version(context.Context, string) (string, error) { return c.version, nil }

func routeOf(ctx context.Context, kube *rest.Config, group string) *route {
	r := &route{version: "v1beta1"}
	for _, version := range []string{"v1beta1", "v1beta2"} {
		name := version + "." + group
		object, err := lookup.GetAPIService(ctx, kube, name)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			r.open = true
			r.say("cannot read %s: %v", name, err)
			return r
		}
		to := object.Spec.Service
		if !r.open {
			r.apiService, r.version, r.service = name, version, to
		}
		switch condition := meta.FindStatusCondition(object.Status.Conditions, "Available"); {
		case condition == nil:
			r.say("%s has not been checked yet", name)
		case condition.Status == metav1.ConditionTrue:
			r.open = true
			r.say("%s is available, from Service %s/%s", name, to.Namespace, to.Name)
		default:
			r.say("%s is NOT available from Service %s/%s: %s: %s", name, to.Namespace, to.Name, condition.Reason, condition.Message)
		}
	}
	if r.apiService == "" {
		r.say("no APIService is registered for %s, so HPAs cannot read it; the chart registers one once its values have rules for it", group)
	}
	return r
}
