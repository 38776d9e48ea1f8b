package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/bellows-k8s/bellows/internal/cli/console"
)

// ClientQPS bounds requests to the API server. In the server it matters only where the adapter may not watch, and so lists for each request.
const ClientQPS = 50

// Flags find the caller's cluster as kubectl does.
type Flags struct {
	Path, Context, Namespace string
	AllNamespaces            bool
}

// Register adds -A too if it has a usage.
func (f *Flags) Register(cmd *cobra.Command, namespaceUsage, allUsage string) {
	fs := cmd.Flags()
	fs.StringVarP(&f.Namespace, "namespace", "n", "", namespaceUsage)
	if allUsage != "" {
		fs.BoolVarP(&f.AllNamespaces, "all-namespaces", "A", false, allUsage)
	}
	fs.StringVar(&f.Path, "kubeconfig", "", "kubeconfig to use, in place of $KUBECONFIG, ~/.kube/config or the pod's service account")
	fs.StringVar(&f.Context, "context", "", "kubeconfig context to use")
	console.CompleteFlag(cmd, "namespace", f.namespaceNames)
	console.CompleteFlag(cmd, "context", f.contextNames)
}

func (f *Flags) loader() clientcmd.ClientConfig {
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	loading.ExplicitPath = f.Path
	overrides := &clientcmd.ConfigOverrides{CurrentContext: f.Context}
	overrides.Context.Namespace = f.Namespace
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, overrides)
}

// Load returns the client settings, and the namespace that is meant, which is "" with -A.
func (f *Flags) Load() (*rest.Config, string, error) {
	if f.AllNamespaces && f.Namespace != "" {
		return nil, "", errors.New("give either -n or -A")
	}
	loader := f.loader()
	kube, err := loader.ClientConfig()
	if err != nil {
		return nil, "", fmt.Errorf("no cluster to ask; set $KUBECONFIG or --kubeconfig: %w", err)
	}
	kube.QPS, kube.Burst, kube.WarningHandler = ClientQPS, 2*ClientQPS, rest.NoWarnings{}
	if f.AllNamespaces {
		return kube, metav1.NamespaceAll, nil
	}
	namespace, _, err := loader.Namespace()
	return kube, namespace, err
}

// ContextNamespace is where kubectl would put an object that names none.
func (f *Flags) ContextNamespace() string {
	namespace, _, _ := f.loader().Namespace()
	return cmp.Or(namespace, metav1.NamespaceDefault)
}

// LoadIfAny returns nil if there is no cluster, for a command that can do without one.
func (f *Flags) LoadIfAny() *rest.Config {
	kube, _, _ := f.Load()
	return kube
}

// LoadFor is Load for one object. With -A it returns the namespace that has it.
func (f *Flags) LoadFor(ctx context.Context, object Object) (*rest.Config, string, error) {
	kube, namespace, err := f.Load()
	if err == nil && f.AllNamespaces && !object.Kind.isClusterScoped {
		namespace, err = namespaceOf(ctx, kube, object)
	}
	return kube, namespace, err
}
