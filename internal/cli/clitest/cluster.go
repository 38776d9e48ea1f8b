package clitest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

var kindsByVersion = map[string][]string{
	"v1":                              {"Pod", "Service", "ReplicationController", "Namespace", "Node"},
	"apps/v1":                         {"Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"},
	"batch/v1":                        {"Job", "CronJob"},
	"autoscaling/v2":                  {"HorizontalPodAutoscaler"},
	"autoscaling.bellows.io/v1alpha1": {"Autoscaler", "Resizer", "MetricRule", "FleetPolicy"},
	"autoscaling.k8s.io/v1":           {"VerticalPodAutoscaler"},
	"apiregistration.k8s.io/v1":       {"APIService"},
	"custom.metrics.k8s.io/v1beta1":   nil,
	"external.metrics.k8s.io/v1beta1": nil,
}

func isNamespaced(kind string) bool {
	return !slices.Contains([]string{"Namespace", "Node", "APIService", "FleetPolicy"}, kind)
}

func pluralOf(kind string) string {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return plural.Resource
}

// Cluster is an API server that only gets and lists. A test fails if it is asked to write.
type Cluster struct {
	// Objects are in YAML. They need no apiVersion, and are in the namespace shop unless they name another.
	Objects []string
	// Replies has a body in JSON, or else a status code, for the paths that end with a key.
	Replies map[string]string
}

// Start serves the cluster on loopback, and returns the path of its kubeconfig, whose namespace is shop.
func (c Cluster) Start(t *testing.T) (kubeconfig string) {
	bodies, lists := discovery(), map[string][]*unstructured.Unstructured{}
	for _, text := range c.Objects {
		object := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(text), &object.Object), text)
		if isNamespaced(object.GetKind()) {
			object.SetNamespace(cmp.Or(object.GetNamespace(), "shop"))
		}
		lists[object.GetKind()] = append(lists[object.GetKind()], object)
	}
	mux := http.NewServeMux()
	for path, body := range bodies {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
	}
	for version, kinds := range kindsByVersion {
		for _, kind := range kinds {
			objects := &resource{metav1.TypeMeta{APIVersion: version, Kind: kind}, lists[kind]}
			objects.register(mux)
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodGet, r.Method, r.URL)
		w.Header().Set("Content-Type", "application/json")
		if !c.reply(w, r) {
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return File(t, fmt.Sprintf(`{current-context: c, clusters: [{name: c, cluster: {server: %q}}],
		contexts: [{name: c, context: {cluster: c, namespace: shop}}]}`, server.URL))
}

// File returns the path of a new YAML file.
func File(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (c Cluster) reply(w http.ResponseWriter, r *http.Request) bool {
	for suffix, body := range c.Replies {
		if !strings.HasSuffix(r.URL.Path, suffix) {
			continue
		}
		var status int
		if json.Unmarshal([]byte(body), &status) == nil {
			w.WriteHeader(status)
		} else {
			fmt.Fprint(w, body)
		}
		return true
	}
	return false
}

func rootOf(version string) string {
	if version == "v1" {
		return "/api/v1"
	}
	return "/apis/" + version
}

// discovery returns the bodies that list the cluster's resources, by path.
func discovery() map[string][]byte {
	bodies := map[string][]byte{"/api": []byte(`{"versions": ["v1"]}`)}
	var groups metav1.APIGroupList
	for version, kinds := range kindsByVersion {
		list := metav1.APIResourceList{GroupVersion: version}
		for _, kind := range kinds {
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: pluralOf(kind), Kind: kind, Namespaced: isNamespaced(kind)})
		}
		if slices.Contains(kinds, "Deployment") {
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: "deployments/scale", Group: "autoscaling", Version: "v1", Kind: "Scale"})
		}
		bodies[rootOf(version)], _ = json.Marshal(list)
		if group, name, hasGroup := strings.Cut(version, "/"); hasGroup {
			only := metav1.GroupVersionForDiscovery{GroupVersion: version, Version: name}
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: group, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only})
		}
	}
	bodies["/apis"], _ = json.Marshal(groups)
	return bodies
}

// resource serves the objects of one kind.
type resource struct {
	metav1.TypeMeta
	objects []*unstructured.Unstructured
}

func (s *resource) register(mux *http.ServeMux) {
	for _, object := range s.objects {
		object.SetAPIVersion(s.APIVersion)
	}
	path := rootOf(s.APIVersion) + "/" + pluralOf(s.Kind)
	if isNamespaced(s.Kind) {
		mux.HandleFunc(path, s.list)
		path = rootOf(s.APIVersion) + "/namespaces/{namespace}/" + pluralOf(s.Kind)
		mux.HandleFunc(path+"/{name}/{subresource}", s.get)
	}
	mux.HandleFunc(path, s.list)
	mux.HandleFunc(path+"/{name}", s.get)
}

func (s *resource) list(w http.ResponseWriter, r *http.Request) {
	byLabel, labelErr := labels.Parse(r.FormValue("labelSelector"))
	byField, fieldErr := fields.ParseSelector(r.FormValue("fieldSelector"))
	if r.FormValue("watch") != "" || labelErr != nil || fieldErr != nil {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": s.APIVersion, "kind": s.Kind + "List"}}
	for _, o := range s.objects {
		phase, _, _ := unstructured.NestedString(o.Object, "status", "phase")
		if cmp.Or(r.PathValue("namespace"), o.GetNamespace()) == o.GetNamespace() && byLabel.Matches(labels.Set(o.GetLabels())) &&
			byField.Matches(fields.Set{"metadata.name": o.GetName(), "status.phase": phase}) {
			list.Items = append(list.Items, *o)
		}
	}
	_ = json.NewEncoder(w).Encode(list)
}

func (s *resource) get(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(s.objects, func(o *unstructured.Unstructured) bool {
		return o.GetNamespace() == r.PathValue("namespace") && o.GetName() == r.PathValue("name")
	})
	switch {
	case i < 0:
		status := apierrors.NewNotFound(schema.GroupResource{Resource: pluralOf(s.Kind)}, r.PathValue("name")).Status()
		status.APIVersion, status.Kind = "v1", "Status"
		w.WriteHeader(http.StatusNotFound)
		_ = json.NewEncoder(w).Encode(status)
	case r.PathValue("subresource") == "scale":
		o := s.objects[i]
		replicas, _, _ := unstructured.NestedFloat64(o.Object, "spec", "replicas")
		selector, _, _ := unstructured.NestedStringMap(o.Object, "spec", "selector", "matchLabels")
		fmt.Fprintf(w, `{"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"namespace": %q, "name": %q},
			"spec": {"replicas": %v}, "status": {"selector": %q}}`, o.GetNamespace(), o.GetName(), replicas, labels.Set(selector))
	default:
		_ = json.NewEncoder(w).Encode(s.objects[i])
	}
}
