package servingcert

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
	webhooks    = schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "mutatingwebhookconfigurations"}

	apiServiceNames = []string{
		"v1beta1.custom.metrics.k8s.io", "v1beta2.custom.metrics.k8s.io", "v1beta1.external.metrics.k8s.io", "v1beta1.metrics.k8s.io",
	}
)

// registration is an APIService or a webhook configuration that leads the API server to Bellows.
type registration struct {
	resource schema.GroupVersionResource
	object   *unstructured.Unstructured
	// clients are the parts of object that have Bellows's Service and a caBundle.
	clients []map[string]any
}

// readRegistrations returns those that it could read, also beside an error.
func (k *Keeper) readRegistrations(ctx context.Context) (found []registration, failures error) {
	read := func(resource schema.GroupVersionResource, name string) {
		object, err := k.dynamic.Resource(resource).Get(ctx, name, metav1.GetOptions{})
		switch {
		case err == nil:
			found = append(found, registration{resource, object, k.clientsIn(object)})
		case !apierrors.IsNotFound(err):
			failures = errors.Join(failures, err)
		}
	}
	for _, name := range apiServiceNames {
		read(apiServices, name)
	}
	if k.options.HasWebhook {
		read(webhooks, k.options.Service.Name)
	}
	return found, failures
}

func (k *Keeper) clientsIn(object *unstructured.Unstructured) (clients []map[string]any) {
	candidates := []any{object.Object["spec"]}
	hooks, _ := object.Object["webhooks"].([]any)
	for _, hook := range hooks {
		fields, _ := hook.(map[string]any)
		candidates = append(candidates, fields["clientConfig"])
	}
	for _, candidate := range candidates {
		client, _ := candidate.(map[string]any)
		service, _ := client["service"].(map[string]any)
		isOwn := service["namespace"] == k.options.Service.Namespace && service["name"] == k.options.Service.Name
		// The API server refuses a bundle beside insecureSkipTLSVerify.
		if isOwn && client["insecureSkipTLSVerify"] != true {
			clients = append(clients, client)
		}
	}
	return clients
}

func (r registration) has(bundle []byte) bool {
	for _, client := range r.clients {
		if client["caBundle"] != base64.StdEncoding.EncodeToString(bundle) {
			return false
		}
	}
	return true
}

// putBundle fails with a conflict if the object has changed since it was read.
func (k *Keeper) putBundle(ctx context.Context, r registration, bundle []byte) error {
	for _, client := range r.clients {
		client["caBundle"] = base64.StdEncoding.EncodeToString(bundle)
	}
	if _, err := k.dynamic.Resource(r.resource).Update(ctx, r.object, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("cannot set the caBundle of %s: %w", r.object.GetName(), err)
	}
	return nil
}
