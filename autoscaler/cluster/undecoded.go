package cluster

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"
)

// undecoded is a custom resource whose spec and status are read later.
type undecoded struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec,omitempty"`
	Status            json.RawMessage `json:"status,omitempty"`
}

func (u *undecoded) DeepCopyObject() runtime.Object {
	return &undecoded{u.TypeMeta, *u.DeepCopy(), slices.Clone(u.Spec), slices.Clone(u.Status)}
}

type undecodedList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []undecoded `json:"items"`
}

func (l *undecodedList) DeepCopyObject() runtime.Object {
	out := &undecodedList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopyObject().(*undecoded))
	}
	return out
}

func undecodedClient(client rest.Interface, resource string) func(string) *gentype.ClientWithList[*undecoded, *undecodedList] {
	return func(namespace string) *gentype.ClientWithList[*undecoded, *undecodedList] {
		return gentype.NewClientWithList(resource, client, runtime.NewParameterCodec(scheme), namespace,
			func() *undecoded { return &undecoded{} }, func() *undecodedList { return &undecodedList{} })
	}
}

// putStatus returns the object's new resourceVersion. The body has no spec at all, so that none can be changed.
func (c *Clients) putStatus(ctx context.Context, resource string, of *corev1.ObjectReference, version string, status any) (string, error) {
	body := undecoded{
		TypeMeta:   metav1.TypeMeta{APIVersion: of.APIVersion, Kind: of.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: of.Namespace, Name: of.Name, UID: of.UID, ResourceVersion: version},
	}
	var err error
	if body.Status, err = json.Marshal(status); err != nil {
		return "", err
	}
	data, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	result := c.writingBellows.Put().NamespaceIfScoped(of.Namespace, of.Namespace != "").Resource(resource).Name(of.Name).SubResource("status").
		Body(data).SetHeader("Content-Type", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); err != nil {
		return "", err
	}
	var reply struct {
		Metadata struct{ ResourceVersion string }
	}
	data, _ = result.Raw()
	err = json.Unmarshal(data, &reply)
	return reply.Metadata.ResourceVersion, err
}
