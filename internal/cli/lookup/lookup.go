// Package lookup is how commands read a cluster: the flags that find it, the objects that users name as they would for kubectl, and lists.
package lookup

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/kube/quantity"
)

// Kind is one that commands take by name.
type Kind struct {
	Name     string
	Resource schema.GroupVersionResource
	// Word is what Bellows prints for it, and short is kubectl's short name.
	Word, short string
	// isClusterScoped is true if its objects are in no namespace.
	isClusterScoped bool
}

func ours(resource string) schema.GroupVersionResource {
	return v1alpha1.GroupVersion.WithResource(resource)
}

func apps(resource string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: resource}
}

// The kinds.
var (
	HPA = &Kind{
		Name: "HorizontalPodAutoscaler", Word: "hpa", short: "hpa",
		Resource: schema.GroupVersionResource{Group: "autoscaling", Version: "v2", Resource: "horizontalpodautoscalers"},
	}
	Autoscaler  = &Kind{Name: v1alpha1.Kind, Resource: ours(v1alpha1.Resource), Word: "autoscaler", short: "bas"}
	Resizer     = &Kind{Name: v1alpha1.ResizerKind, Resource: ours(v1alpha1.ResizerResource), Word: "resizer", short: "brs"}
	Deployment  = &Kind{Name: "Deployment", Resource: apps("deployments"), Word: "deployment", short: "deploy"}
	statefulSet = &Kind{Name: "StatefulSet", Resource: apps("statefulsets"), Word: "statefulset", short: "sts"}
	daemonSet   = &Kind{Name: "DaemonSet", Resource: apps("daemonsets"), Word: "daemonset", short: "ds"}
	replicaSet  = &Kind{Name: "ReplicaSet", Resource: apps("replicasets"), Word: "replicaset", short: "rs"}
	rollout     = &Kind{
		Name: "Rollout", Word: "rollout", short: "ro",
		Resource: schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "rollouts"},
	}

	NodeReserve = &Kind{
		Name: v1alpha1.NodeReserveKind, Word: "nodereserve", short: "nodereserve",
		Resource: ours(v1alpha1.NodeReserveResource), isClusterScoped: true,
	}
	FleetPolicy = &Kind{Name: v1alpha1.FleetPolicyKind, Resource: ours(v1alpha1.FleetPolicyResource), isClusterScoped: true}

	// Controllers are the kinds that act on Workloads.
	Controllers = []*Kind{Autoscaler, HPA, Resizer}
	Workloads   = []*Kind{Deployment, statefulSet, daemonSet, replicaSet, rollout}
)

// In is the listing of the kind's objects in a namespace, or in all if that is empty. A cluster-scoped kind ignores it.
func (k *Kind) In(namespace string) Listing {
	if k.isClusterScoped {
		namespace = ""
	}
	return Listing{Resource: k.Resource, Namespace: namespace}
}

// KindOf returns the kind that a word such as deploy, Deployment or deployments.apps means, or nil.
func KindOf(word string) *Kind {
	word, _, _ = strings.Cut(strings.ToLower(word), ".")
	for _, kind := range append(slices.Concat(Controllers, Workloads), NodeReserve) {
		if slices.Contains([]string{kind.short, kind.Word + "s", strings.ToLower(kind.Name), kind.Resource.Resource}, word) {
			return kind
		}
	}
	return nil
}

// Object is a kind and a name.
type Object struct {
	Kind *Kind
	Name string
}

func (o Object) String() string { return o.Kind.Word + "/" + o.Name }

// IsWorkload reports whether the object has pods, and does not act on another's.
func (o Object) IsWorkload() bool { return slices.Contains(Workloads, o.Kind) }

// Parse reads hpa/web, or hpa and web as two arguments.
func Parse(args []string) (_ Object, ok bool) {
	word, name, _ := strings.Cut(strings.Join(args, "/"), "/")
	kind := KindOf(word)
	return Object{kind, name}, kind != nil && name != "" && !strings.Contains(name, "/")
}

// Get returns an object whole.
func Get(ctx context.Context, kube *rest.Config, namespace string, o Object) (*unstructured.Unstructured, error) {
	client, err := dynamic.NewForConfig(kube)
	if err != nil {
		return nil, err
	}
	return client.Resource(o.Kind.Resource).Namespace(o.Kind.In(namespace).Namespace).Get(ctx, o.Name, metav1.GetOptions{})
}

// namespaceOf returns the one namespace that has such an object.
func namespaceOf(ctx context.Context, kube *rest.Config, o Object) (string, error) {
	all, err := All[*metav1.PartialObjectMetadata](ctx, kube, Listing{Resource: o.Kind.Resource, Fields: "metadata.name=" + o.Name})
	var namespaces []string
	for _, item := range all {
		namespaces = append(namespaces, item.Namespace)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("looking for %s: %w", o, err)
	case len(namespaces) == 0:
		return "", fmt.Errorf("no namespace has %s", o)
	case len(namespaces) > 1:
		return "", fmt.Errorf("%s is in several namespaces; pick one with -n: %s", o, strings.Join(namespaces, ", "))
	}
	return namespaces[0], nil
}

// ControllersOf returns the objects of some kinds that act on a workload.
func ControllersOf(ctx context.Context, kube *rest.Config, namespace string, workload Object, kinds ...*Kind) (found []Object, _ error) {
	for _, kind := range kinds {
		all, err := AllVisible(ctx, kube, namespace, kind)
		if err != nil {
			return nil, err
		}
		for _, item := range all {
			if kindName, name := TargetOf(item); kindName == workload.Kind.Name && name == workload.Name {
				found = append(found, Object{kind, item.GetName()})
			}
		}
	}
	return found, nil
}

// TargetOf returns what one of the Controllers acts on.
func TargetOf(controller *unstructured.Unstructured) (kind, name string) {
	field := "scaleTargetRef"
	if controller.GetKind() == Resizer.Name {
		field = "targetRef"
	}
	target, _, _ := unstructured.NestedStringMap(controller.Object, "spec", field)
	return target["kind"], target["name"]
}

// Path returns where the API server has an object, for GetJSON.
func (o Object) Path(namespace string) []string {
	path := []string{"/apis", o.Kind.Resource.GroupVersion().String()}
	if !o.Kind.isClusterScoped {
		path = append(path, "namespaces", namespace)
	}
	return append(path, o.Kind.Resource.Resource, o.Name)
}

// APIService is the part of one that says where requests go, and whether they arrive.
type APIService struct {
	Spec struct {
		Service struct{ Namespace, Name string }
	}
	Status struct{ Conditions []metav1.Condition }
}

// GetAPIService takes a name such as v1beta1.custom.metrics.k8s.io.
func GetAPIService(ctx context.Context, kube *rest.Config, name string) (found APIService, _ error) {
	err := GetJSON(ctx, kube, &found, "/apis/apiregistration.k8s.io/v1/apiservices", name)
	return found, err
}

// GetJSON reads an object from the API server, with no need for its type to be registered.
func GetJSON[T any](ctx context.Context, kube *rest.Config, into *T, path ...string) error {
	client, err := discovery.NewDiscoveryClientForConfig(kube)
	if err != nil {
		return err
	}
	result := client.RESTClient().Get().AbsPath(path...).MaxRetries(0).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}

// SpecOf decodes the spec of an HPA or an Autoscaler. It refuses a quantity too large to parse, which a tenant's may hold.
func SpecOf(scaler *unstructured.Unstructured) (*v1alpha1.AutoscalerSpec, error) {
	spec := &v1alpha1.AutoscalerSpec{}
	text, err := json.Marshal(scaler.Object["spec"])
	if err == nil {
		err = quantity.Vet(text)
	}
	if err == nil {
		err = json.Unmarshal(text, spec)
	}
	return spec, err
}
