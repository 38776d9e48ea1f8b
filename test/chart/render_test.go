// Package chart_test checks what the Helm chart renders. It needs helm and no cluster.
package chart_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	deployDir = "../../deploy"
	chartDir  = deployDir + "/chart"
)

// object is one rendered manifest.
type object struct {
	metav1.PartialObjectMetadata
	text []byte
}

type release []object

func helmTemplate(t *testing.T, name, values string) ([]byte, error) {
	t.Helper()
	return runHelm(t, values, "template", name, chartDir, "--namespace=monitoring")
}

func runHelm(t *testing.T, values string, args ...string) ([]byte, error) {
	t.Helper()
	helm, err := lab.Program("helm")
	require.NoError(t, err)
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), helm, append(args, "--values=-")...)
	command.Stdin, command.Stderr = strings.NewReader(values), &stderr
	out, err := command.Output()
	if err != nil {
		return nil, errors.Join(err, errors.New(stderr.String()))
	}
	return out, nil
}

// render returns the release bellows in the namespace monitoring.
func render(t *testing.T, values string) release {
	t.Helper()
	return renderAs(t, "bellows", values)
}

func renderAs(t *testing.T, name, values string) release {
	t.Helper()
	out, err := helmTemplate(t, name, values)
	require.NoError(t, err)
	return split(t, out)
}

func split(t *testing.T, manifests []byte) (objects release) {
	t.Helper()
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(manifests)))
	for {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(t, err)
		_, err = yaml.YAMLToJSONStrict(text)
		require.NoError(t, err, "a key is repeated in:\n%s", text)
		o := object{text: text}
		require.NoError(t, yaml.Unmarshal(text, &o.PartialObjectMetadata))
		if o.Kind != "" {
			objects = append(objects, o)
		}
	}
}

func (r release) names(kind string) (names []string) {
	for _, o := range r {
		if o.Kind == kind {
			names = append(names, o.Name)
		}
	}
	return names
}

func (r release) find(t *testing.T, kind, name string) object {
	t.Helper()
	i := slices.IndexFunc(r, func(o object) bool { return o.Kind == kind && o.Name == name })
	require.GreaterOrEqual(t, i, 0, "no %s %s among %v", kind, name, r.names(kind))
	return r[i]
}

// all decodes every object of a kind, and fails on a field that T lacks.
func all[T any](t *testing.T, r release, kind string) (decoded []T) {
	t.Helper()
	for _, o := range r {
		if o.Kind == kind {
			var value T
			require.NoError(t, yaml.UnmarshalStrict(o.text, &value))
			decoded = append(decoded, value)
		}
	}
	return decoded
}

func only[T any](t *testing.T, r release, kind string) T {
	t.Helper()
	decoded := all[T](t, r, kind)
	require.Len(t, decoded, 1, kind)
	return decoded[0]
}

// manifest is an object of a kind whose Go type is not among our dependencies.
type manifest[Spec any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

func (r release) deployment(t *testing.T) appsv1.Deployment {
	t.Helper()
	return only[appsv1.Deployment](t, r, "Deployment")
}

func (r release) container(t *testing.T) corev1.Container {
	t.Helper()
	return r.deployment(t).Spec.Template.Spec.Containers[0]
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}
