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
}

func apps(resource string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: resource}
}

// The kinds.
var (
	HPA = &Kind{
		"HorizontalPodAutoscaler", schema.GroupVersionResource{Group: "autoscaling", Version: "v2", Resource: "horizontalpodautoscalers"},
		"hpa", "hpa",
	}
	Autoscaler  = &Kind{v1alpha1.Kind, v1alpha1.GroupVersion.WithResource(v1alpha1.Resource), "autoscaler", "bas"}
	Resizer     = &Kind{v1alpha1.ResizerKind, v1alpha1.GroupVersion.WithResource(v1alpha1.ResizerResource), "resizer", "brs"}
	NodeReserve = &Kind{v1alpha1.NodeReserveKind, v1alpha1.GroupVersion.WithResource(v1alpha1.NodeReserveResource), "nodereserve", "nodereserve"}
	Deployment  = &Kind{"Deployment", apps("deployments"), "deployment", "deploy"}
	StatefulSet = &Kind{"StatefulSet", apps("statefulsets"), "statefulset", "sts"}
	DaemonSet   = &Kind{"DaemonSet", apps("daemonsets"), "daemonset", "ds"}
	ReplicaSet  = &Kind{"ReplicaSet", apps("replicasets"), "replicaset", "rs"}
	Rollout     = &Kind{"Rollout", schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "rollouts"}, "rollout", "ro"}
	Namespace   = &Kind{"Namespace", schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}, "namespace", "ns"}

	// Controllers are the kinds that act on Workloads.
	Controllers = []*Kind{Autoscaler, HPA, Resizer}
	Workloads   = []*Kind{Deployment, StatefulSet, DaemonSet, ReplicaSet, Rollout}
)

// In is the listing of the kind's objects in a namespace, or in all if that is empty.
func (k *Kind) In(namespace string) Listing {
	if k == NodeReserve {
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
	return client.Resource(o.Kind.Resource).Namespace(namespace).Get(ctx, o.Name, metav1.GetOptions{})
}

// Names returns those of a kind's objects, or none if they cannot be listed.
func Names(ctx context.Context, kube *rest.Config, namespace string, kind *Kind) (names []string) {
	all, _ := All[*metav1.PartialObjectMetadata](ctx, kube, kind.In(namespace))
	for _, item := range all {
		names = append(names, item.Name)
	}
	return names
}

// NamespaceOf returns the one namespace that has such an object.
func NamespaceOf(ctx context.Context, kube *rest.Config, o Object) (string, error) {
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
