// Package release finds an installed Bellows or prometheus-adapter, so that commands can take its rules and its Prometheus.
package release

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/internal/cli/lookup"
)

const chartLabel = "app.kubernetes.io/name in (bellows, prometheus-adapter)"

var apiServices = []string{
	"v1beta1.custom.metrics.k8s.io", "v1beta2.custom.metrics.k8s.io", "v1beta1.external.metrics.k8s.io", "v1beta1.metrics.k8s.io",
}

// Release is the Deployment of a server.
type Release struct {
	client     kubernetes.Interface
	deployment *appsv1.Deployment
	container  *corev1.Container
}

func (r *Release) String() string {
	return "Deployment " + r.deployment.Namespace + "/" + r.deployment.Name
}

// Namespace is where the server runs.
func (r *Release) Namespace() string { return r.deployment.Namespace }

// Arguments returns the server's command line.
func (r *Release) Arguments() []string { return slices.Concat(r.container.Command, r.container.Args) }

// Find prefers the Deployment behind a metrics APIService, which only a cluster's admin can choose. Otherwise
// it takes the one with the chart's labels, if there is exactly one.
func Find(ctx context.Context, kube *rest.Config) (*Release, error) {
	client, err := kubernetes.NewForConfig(kube)
	if err != nil {
		return nil, err
	}
	for _, name := range apiServices {
		if found := behind(ctx, kube, client, name); len(found) == 1 {
			return found[0], nil
		}
	}
	labelled, err := lookup.All[*appsv1.Deployment](ctx, kube, lookup.Listing{Resource: lookup.Deployment.Resource, Labels: chartLabel})
	if err != nil {
		return nil, fmt.Errorf("cannot look for an installed Bellows or prometheus-adapter: %w", err)
	}
	switch found := serversAmong(client, labelled); len(found) {
	case 0:
		return nil, errors.New("neither Bellows nor prometheus-adapter is installed")
	case 1:
		return found[0], nil
	default:
		return nil, fmt.Errorf("both %s and %s are installed, and neither has an APIService", found[0], found[1])
	}
}

// behind returns the servers that an APIService leads to. What cannot be read leads to none.
func behind(ctx context.Context, kube *rest.Config, client kubernetes.Interface, apiService string) []*Release {
	object, err := lookup.GetAPIService(ctx, kube, apiService)
	if err != nil {
		return nil
	}
	to := object.Spec.Service
	service, err := client.CoreV1().Services(to.Namespace).Get(ctx, to.Name, metav1.GetOptions{})
	if err != nil || len(service.Spec.Selector) == 0 {
		return nil
	}
	all, err := lookup.All[*appsv1.Deployment](ctx, kube, lookup.Deployment.In(to.Namespace))
	if err != nil {
		return nil
	}
	return serversAmong(client, slices.DeleteFunc(all, func(d *appsv1.Deployment) bool {
		return !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(d.Spec.Template.Labels))
	}))
}

func serversAmong(client kubernetes.Interface, deployments []*appsv1.Deployment) (found []*Release) {
	namesPrometheus := func(argument string) bool { return strings.HasPrefix(argument, "--prometheus-url") }
	for _, d := range deployments {
		for _, c := range d.Spec.Template.Spec.Containers {
			if r := (&Release{client, d, &c}); slices.ContainsFunc(r.Arguments(), namesPrometheus) {
				found = append(found, r)
			}
		}
	}
	return found
}

// ReadFile returns a file that the server has from a ConfigMap.
func (r *Release) ReadFile(ctx context.Context, file string) ([]byte, error) {
	for _, mount := range r.container.VolumeMounts {
		key, inside := strings.CutPrefix(path.Clean(file)+"/", path.Clean(mount.MountPath)+"/")
		volumes := r.deployment.Spec.Template.Spec.Volumes
		i := slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.ConfigMap != nil })
		if !inside || i < 0 {
			continue
		}
		source := volumes[i].ConfigMap
		key = path.Join(mount.SubPath, key)
		if j := slices.IndexFunc(source.Items, func(item corev1.KeyToPath) bool { return item.Path == key }); j >= 0 {
			key = source.Items[j].Key
		}
		object, err := r.client.CoreV1().ConfigMaps(r.Namespace()).Get(ctx, source.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		if text, has := object.Data[key]; has {
			return []byte(text), nil
		}
	}
	return nil, fmt.Errorf("its file %q is in no ConfigMap", file)
}
