package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
)

// Autoscalers is the resource of the Autoscaler CRD.
var Autoscalers = v1alpha1.GroupVersion.WithResource(v1alpha1.Resource)

// Root returns the checkout's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

var ownResources = []string{v1alpha1.Resource, v1alpha1.MetricRuleResource, v1alpha1.ResizerResource, v1alpha1.FleetPolicyResource, v1alpha1.NodeReserveResource}

// InstallCRD returns once each of Bellows's kinds can be made.
func (l *Lab) InstallCRD(ctx context.Context) (err error) {
	for _, resource := range ownResources {
		err = errors.Join(err, l.installCRD(ctx, resource))
	}
	return err
}

func (l *Lab) installCRD(ctx context.Context, resource string) error {
	crd, err := os.ReadFile(filepath.Join(Root(), "deploy/chart/crds/autoscaling.bellows.io_"+resource+".yaml"))
	if err != nil {
		return err
	}
	if err := l.Apply(ctx, "", string(crd)); err != nil {
		return err
	}
	return l.awaitResource(ctx, v1alpha1.GroupVersion.WithResource(resource))
}

func (l *Lab) awaitResource(ctx context.Context, resource schema.GroupVersionResource) error {
	return l.APIServer.await(ctx, func(ctx context.Context) error {
		_, err := l.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		return err
	})
}

// Apply applies YAML documents on the server side. Namespaced objects with no namespace get the given one.
func (l *Lab) Apply(ctx context.Context, namespace, manifests string) error {
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(object.Object) == 0 {
			continue
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		if object.GetNamespace() == "" && !isClusterScoped(object.GetKind()) {
			object.SetNamespace(namespace)
		}
		options := metav1.ApplyOptions{FieldManager: "lab", Force: true}
		if _, err := l.Dynamic.Resource(resource).Namespace(object.GetNamespace()).Apply(ctx, object.GetName(), &object, options); err != nil {
			return fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
}

func isClusterScoped(kind string) bool {
	return strings.HasPrefix(kind, "Cluster") || strings.HasSuffix(kind, "WebhookConfiguration") ||
		slices.Contains([]string{"Namespace", "Node", "NodePool", "KWOKNodeClass", "APIService", "CustomResourceDefinition", "PriorityClass", v1alpha1.FleetPolicyKind, v1alpha1.NodeReserveKind}, kind)
}

// Token returns a token for a ServiceAccount that exists.
func (l *Lab) Token(ctx context.Context, namespace, serviceAccount string) (string, error) {
	token, err := l.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, serviceAccount, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	return token.Status.Token, err
}

// Command runs kubectl, helm or a program given by its path against the lab, and returns its
// standard output. The error holds its standard error.
func (l *Lab) Command(ctx context.Context, program string, args ...string) (string, error) {
	path, err := Program(program)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stderr = &stderr
	cmd.Env = append(os.Environ(), "KUBECONFIG="+l.Kubeconfig, "KUBECACHEDIR="+filepath.Join(l.Dir, "kubecache"), "KUBERNETES_SERVICE_HOST=")
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(program), strings.Join(args, " "), err, stderr.String())
	}
	return string(out), err
}
