rules:
- seriesQuery: 'http_request_duration_seconds_bucket{namespace!="",pod!=""}'
  resources: &pods {overrides: {namespace: {resource: namespace}, pod: {resource: pod}}}
  name: {as: latency_p95}
  metricsQuery: histogram_quantile(0.95, sum(rate(<<.Series>>{<<.LabelMatchers>>}[2m])) by (le, <<.GroupBy>>))
- seriesQuery: 'http_requests_total{code=~"5.."}'
  resources: *pods
  name: {as: error_ratio}
  metricsQuery: >-
    sum(rate(<<.Series>>{<<.LabelMatchers>>,code=~"5.."}[1m])) by (<<.GroupBy>>)
    / sum(rate(<<.Series>>{<<.LabelMatchers>>}[1m])) by (<<.GroupBy>>) or vector(0)
- seriesQuery: gpu_utilization
  resources: *pods
  metricsQuery: avg by (<<.GroupBy>>) (<<.Series>>{<<.LabelMatchers>>} * on (node) group_left () node_info)
- seriesQuery: workers_busy
  resources: *pods
  metricsQuery: <<.Series>>{namespace="<<.LabelValuesByName.namespace>>",pod=~"<<index .LabelValuesByName "pod">>"}
- seriesQuery: 'istio_requests_total{destination_service_namespace!="",destination_service_name!=""}'
  resources: {overrides: {destination_service_namespace: {resource: namespace}, destination_service_name: {resource: service}}}
  name: {matches: ^istio_(.*)_total$, as: "${1}_per_second"}
  metricsQuery: sum(irate(<<.Series>>{<<.LabelMatchers>>,reporter="destination"}[1m])) by (<<.GroupBy>>)
- seriesQuery: node_load1
  resources: {overrides: {instance: {resource: node}}}
  metricsQuery: max without (job) (<<.Series>>{<<.LabelMatchers>>})
- seriesQuery: '{__name__=~"^container_.*",container!="",container!="POD"}'
  resources: *pods
  name: {matches: ^container_(.*)_seconds_total$}
  metricsQuery: sum(rate(<<.Series>>{<<.LabelMatchers>>,container!="",container!="POD"}[5m])) by (<<.GroupBy>>)
- seriesQuery: container_network_receive_bytes_total
  resources: *pods
  metricsQuery: sum(rate(<<.Series>>{<<.LabelMatchers>>}[5m])) by (<<.GroupBy>>)
- seriesQuery: jobs_started
  resources: *pods
  metricsQuery: jobs_started{<<.LabelMatchers>>}-jobs_done{<<.LabelMatchers>>,queue="jobs-started"}
- seriesQuery: 'workers_idle{namespace!=""}'
  resources: {template: <<.Resource>>}
  metricsQuery: sum by (deployment) (<<.Series>>{<<.LabelMatchers>>})
externalRules:
- seriesQuery: stream_lag
  resources: {namespaced: false}
  metricsQuery: stream_lag{stream="<<.LabelValuesByName.stream>>"}
- seriesQuery: 'kafka_consumergroup_lag{topic!=""}'
  resources: {template: <<.Resource>>}
  metricsQuery: sum(<<.Series>>{<<.LabelMatchers>>}) by (topic)
- seriesQuery: jobs_waiting
  resources: {namespaced: false}
  metricsQuery: scalar(sum(jobs_waiting{<<.LabelMatchers>>}))
