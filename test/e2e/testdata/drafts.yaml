# Each case writes series, runs bellows rule in each form, and has a Bellows serve what was printed.
# A counter grows by its number each second. A request for `path` must then give `value`.
a counter of pods:
  counters:
    'dr_requests_total{namespace="$NS",pod="web-1",service="web",job="web",code="200"}': 8
    'dr_requests_total{namespace="$NS",pod="web-1",service="web",job="web",code="500"}': 2
  args: [dr_requests]
  prints: ['type: Pods', 'averageValue: "10"', 'service: {resource: service}']
  lacks: [job]
  path: pods/web-1/dr_requests_per_second
  value: "10"
matchers are repeated as text:
  counters:
    'dr_routes_total{namespace="$NS",service="web",route="/<<cart>>"}': 3
    'dr_routes_total{namespace="$NS",service="web",route="/"}': 50
  args: ['dr_routes_total{route="/<<cart>>"}', --name=cart_rate]
  prints: ['describedObject: {apiVersion: v1, kind: Service, name: "web"}']
  path: services/web/cart_rate
  value: "3"
a histogram by its family's name:
  counters:
    'dr_latency_seconds_bucket{namespace="$NS",pod="web-1",le="0.1"}': 8
    'dr_latency_seconds_bucket{namespace="$NS",pod="web-1",le="0.5"}': 10
    'dr_latency_seconds_bucket{namespace="$NS",pod="web-1",le="+Inf"}': 10
  args: [dr_latency_seconds, --quantile=0.9]
  path: pods/web-1/dr_latency_seconds_p90
  value: 300m
the count of a histogram:
  counters: {'dr_calls_count{namespace="$NS",pod="web-1"}': 4, 'dr_calls_sum{namespace="$NS",pod="web-1"}': 1}
  args: [dr_calls_count]
  path: pods/web-1/dr_calls_count_per_second
  value: "4"
a gauge that is named like a count:
  gauges: {'dr_thread_count{namespace="$NS",pod="web-1"}': 12}
  args: [dr_thread_count]
  path: pods/web-1/dr_thread_count_current
  value: "12"
a summary:
  gauges:
    'dr_pause_seconds{namespace="$NS",pod="web-1",quantile="0.5"}': 1
    'dr_pause_seconds{namespace="$NS",pod="web-1",quantile="0.99"}': 3
  args: [dr_pause_seconds]
  path: pods/web-1/dr_pause_seconds_p99
  value: "3"
a share is not added up:
  gauges: {'dr_gpu_util{namespace="$NS",pod="web-1",gpu="0"}': 40, 'dr_gpu_util{namespace="$NS",pod="web-1",gpu="1"}': 80}
  args: [dr_gpu_util]
  path: pods/web-1/dr_gpu_util_current
  value: "60"
Istio counts a request once:
  counters:
    'dr_istio_total{namespace="$NS",pod="web-1",reporter="destination",destination_service_namespace="$NS",destination_service_name="web"}': 7
    'dr_istio_total{namespace="$NS",pod="lb-1",reporter="source",destination_service_namespace="$NS",destination_service_name="web"}': 7
  args: [dr_istio_total]
  path: services/web/dr_istio_per_second
  value: "7"
cAdvisor counts a container once:
  gauges:
    'container_memory_dr_bytes{namespace="$NS",pod="web-1",container="app"}': 100
    'container_memory_dr_bytes{namespace="$NS",pod="web-1",container="POD"}': 1
    'container_memory_dr_bytes{namespace="$NS",pod="web-1"}': 101
  args: [container_memory_dr_bytes]
  path: pods/web-1/container_memory_dr_bytes_current
  value: "100"
the pod of an exporter is not the subject:
  gauges: {'dr_replicas{namespace="$NS",deployment="web",pod="kube-state-metrics-1",service="kube-state-metrics"}': 5}
  args: [dr_replicas]
  prints: ['kind: Deployment']
  lacks: ['resource: pod', 'resource: service']
  path: deployments.apps/web/dr_replicas_current
  value: "5"
exported labels name the subject:
  counters: {'dr_nginx_total{namespace="nginx",pod="nginx-1",service="nginx",exported_namespace="$NS",exported_service="web",ingress="web"}': 6}
  args: [dr_nginx_total, --for=service]
  path: services/web/dr_nginx_per_second
  value: "6"
  notAsMetricRule: 'for dr_nginx_total the values are "nginx"'
a queue that each worker reports:
  gauges:
    'dr_depth{namespace="$NS",pod="worker-1",queue="mail"}': 30
    'dr_depth{namespace="$NS",pod="worker-2",queue="mail"}': 30
    'dr_depth{namespace="$NS",pod="worker-2",queue="sms"}': 1
  args: [dr_depth]
  prints: ['type: External', 'matchLabels: {queue: "mail"}']
  path: dr_depth?labelSelector=queue%3Dmail
  value: "30"
a series with no namespace:
  gauges: {'dr_lag{topic="orders",partition="0"}': 20, 'dr_lag{topic="orders",partition="1"}': 22}
  args: [dr_lag]
  prints: ['namespaced: false']
  path: dr_lag
  value: "42"
  notAsMetricRule: pass --shared
