package metric

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/metrics/pkg/apis/custom_metrics"
	"k8s.io/metrics/pkg/apis/external_metrics"
	"k8s.io/metrics/pkg/apis/metrics"
)

// The groups of the three metrics APIs.
const (
	CustomGroup   = custom_metrics.GroupName
	ExternalGroup = external_metrics.GroupName
	ResourceGroup = metrics.GroupName
)

// OffScale is what a metric reads in place of a value that the metrics APIs cannot hold. Nine thousand of them still add up.
const OffScale = 1e12

// Request asks for a metric's values as they are now.
type Request struct {
	Group string
	// Namespace is empty for an object that has none.
	Namespace string
	// Name is the metric's, and Selector selects among its series. CPU and memory have neither.
	Name     string
	Selector labels.Selector
	// Query, if set, gives an external metric in place of any rule or provider.
	Query *Query

	// A custom metric describes a Resource: one Object, or those that match Objects. For CPU and memory, Objects selects pods.
	Resource schema.GroupResource
	Object   string
	Objects  labels.Selector
	// Selected may have the names that match Objects, in order. The adapter then needs no cache of them beside the caller's.
	Selected []string
}

func (r *Request) describesNamespace() bool {
	return r.Namespace == "" && r.Resource == corev1.Resource("namespaces")
}

// Owner is the namespace that a request is for, or "" for the cluster. A Namespace's own metric is asked for outside any.
func (r *Request) Owner() string {
	if r.describesNamespace() {
		return r.Object
	}
	return r.Namespace
}

// Freshness says how old an answer may be. With the zero value, a read is treated as a request to the metrics APIs is.
type Freshness struct {
	// Since is the loop's tick. An answer from before it will do only if no series has been scraped meanwhile.
	Since time.Time
	// Period is the time until the same read comes again, so that a shared query can cover it.
	Period time.Duration
}

// IsScheduled reports whether the read is one of the loop's. Those wait for their turn however long that takes.
func (f Freshness) IsScheduled() bool { return !f.Since.IsZero() }

// Result is the answer to a Request. It may be empty.
type Result struct {
	// Values has one for each object that has one, or for each row of an external metric.
	Values []Value
	// Usage takes the place of Values for CPU and memory.
	Usage []PodUsage
	// Default is set if a value was not measured, and says why a default stands in.
	Default string
	// Sent is a Query's PromQL after confinement. It is also set beside the backend's error.
	Sent string
	// For a Latency the one value is its requests, and Misses the thousandths of them that miss. Note says where it is not read as written.
	Misses int64
	Note   string
}

// Value is one number of a Result. For an external metric, Object is the row's pod label, and is empty in a read that IsScheduled.
type Value struct {
	Object string
	// Milli is in thousandths, as the stock controller takes it.
	Milli int64
}

// PodUsage is the CPU and memory that a pod's containers used in the Window up to Time.
type PodUsage struct {
	Pod        string
	Time       time.Time
	Window     time.Duration
	Containers []metrics.ContainerMetrics
}

// UsageOf leaves out the pods' labels, which are most of a reply.
func UsageOf(pods []metrics.PodMetrics) []PodUsage {
	usage := make([]PodUsage, len(pods))
	for i := range pods {
		pod := &pods[i]
		usage[i] = PodUsage{pod.Name, pod.Timestamp.Time, pod.Window.Duration, pod.Containers}
	}
	return usage
}
