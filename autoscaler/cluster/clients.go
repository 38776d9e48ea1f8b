package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	typedautoscalingv2 "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/bellows-k8s/bellows/autoscaler/api/v1alpha1"
	"github.com/bellows-k8s/bellows/internal/kube/apiresources"
)

// requestTimeout starts when a request is sent: client-go waits for the rate limit first.
const requestTimeout = 30 * time.Second

// Clients has a rate limit for each kind of work, so that no kind queues behind another.
type Clients struct {
	Resources *apiresources.Index
	// Metrics reads from other providers, through the aggregation layer.
	Metrics rest.Interface
	Events  typedcorev1.EventsGetter
	// Holders are the objects that hold a NodeReserve's room.
	Holders dynamic.Interface

	// These fill the caches.
	watching         kubernetes.Interface
	watchingMetadata metadata.Interface
	watchingBellows  rest.Interface
	watchingVPAs     rest.Interface
	// polling reads the targets that no cache holds.
	polling *scales
	// These have no rate limit, because steps and status writes are limited as they leave their queues.
	stepping       *scales
	writingBellows rest.Interface
	writingPods    typedcorev1.CoreV1Interface
	writingHPAs    typedautoscalingv2.HorizontalPodAutoscalersGetter
}

// NewClients makes no request.
func NewClients(base *rest.Config, qps float32) (*Clients, error) {
	configure := func(qps float32, timeout time.Duration) *rest.Config {
		config := rest.CopyConfig(base)
		config.QPS, config.Burst, config.Timeout = qps, int(2*qps)+1, timeout
		return config
	}
	const unlimited = -1
	c := &Clients{}
	var errs [13]error
	c.Resources, errs[0] = apiresources.New(base)
	c.Metrics, errs[1] = newJSONClient(configure(qps, requestTimeout))
	c.Events, errs[2] = typedcorev1.NewForConfig(configure(qps/2, requestTimeout))
	c.watching, errs[3] = kubernetes.NewForConfig(configure(qps, 0))
	c.watchingMetadata, errs[4] = metadata.NewForConfig(configure(qps, 0))
	c.watchingBellows, errs[5] = newJSONClient(configure(qps, 0))
	c.polling, errs[6] = newScales(configure(qps, requestTimeout), c.Resources)
	c.stepping, errs[7] = newScales(configure(unlimited, requestTimeout), c.Resources)
	forStatus := configure(unlimited, requestTimeout)
	forStatus.WarningHandlerWithContext = &oldCRDLog{}
	c.writingBellows, errs[8] = newJSONClient(forStatus)
	c.writingHPAs, errs[9] = typedautoscalingv2.NewForConfig(configure(unlimited, requestTimeout))
	c.writingPods, errs[10] = typedcorev1.NewForConfig(configure(unlimited, requestTimeout))
	c.watchingVPAs, errs[11] = newJSONClientFor(configure(qps, 0), vpaVersion)
	c.Holders, errs[12] = dynamic.NewForConfig(configure(qps, requestTimeout))
	return c, errors.Join(errs[:]...)
}

var scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, v1alpha1.GroupVersion)
	own := v1alpha1.GroupVersion
	for _, kind := range []schema.GroupVersionKind{
		own.WithKind(v1alpha1.Kind), own.WithKind(v1alpha1.ResizerKind), own.WithKind(v1alpha1.FleetPolicyKind), own.WithKind(v1alpha1.NodeReserveKind),
		vpaVersion.WithKind(VPAKind),
	} {
		scheme.AddKnownTypeWithName(kind, &undecoded{})
		scheme.AddKnownTypeWithName(kind.GroupVersion().WithKind(kind.Kind+"List"), &undecodedList{})
	}
	metav1.AddToGroupVersion(scheme, vpaVersion)
	return scheme
}()

// newJSONClient returns a client that speaks JSON to any path, and knows Bellows's own types.
func newJSONClient(config *rest.Config) (rest.Interface, error) {
	return newJSONClientFor(config, v1alpha1.GroupVersion)
}

func newJSONClientFor(config *rest.Config, version schema.GroupVersion) (rest.Interface, error) {
	config.APIPath, config.GroupVersion, config.ContentType = "/apis", &version, runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientFor(config)
}

// CheckAutoscalers returns why Autoscalers cannot be listed, or nil.
func (c *Clients) CheckAutoscalers(ctx context.Context) error {
	_, err := undecodedClient(c.watchingBellows, v1alpha1.Resource)("").List(ctx, metav1.ListOptions{Limit: 1})
	switch {
	case apierrors.IsNotFound(err):
		return errors.New("the Autoscaler CRD is not installed")
	case err != nil:
		return fmt.Errorf("cannot list Autoscalers, for want of the CRD or of rights: %w", err)
	}
	return nil
}
