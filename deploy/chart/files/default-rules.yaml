# The catch-all rules, in order. They give the names and values of prometheus-adapter's, which HPAs rely on; see NOTICE.
# x, x_total and x_seconds_total are all served as x, and the later rule wins.

# cAdvisor's series, by pod and without the container_ prefix: time counters, other counters, gauges.
# They add the pod's own total to its containers', and so give about twice the true CPU and memory.
# Existing targets assume that. docs/rules.md has rules that give the true values.
- seriesQuery: &containers '{__name__=~"^container_.*",container!="POD",namespace!="",pod!=""}'
  resources: &byPod {overrides: {namespace: {resource: namespace}, pod: {resource: pod}}}
  name: {matches: '^container_(.*)_seconds_total$'}
  metricsQuery: &containerRate 'sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>,container!="POD"}[5m]))'
- seriesQuery: *containers
  seriesFilters: [{isNot: '^container_.*_seconds_total$'}]
  resources: *byPod
  name: {matches: '^container_(.*)_total$'}
  metricsQuery: *containerRate
- seriesQuery: *containers
  seriesFilters: [{isNot: '^container_.*_total$'}]
  resources: *byPod
  name: {matches: '^container_(.*)$'}
  metricsQuery: 'sum by (<<.GroupBy>>) (<<.Series>>{<<.LabelMatchers>>,container!="POD"})'

# Every other series with a namespace, by each label that is named for a resource: gauges, counters, time counters.
- seriesQuery: &others '{namespace!="",__name__!~"^container_.*"}'
  seriesFilters: [{isNot: '.*_total$'}]
  resources: &byLabelName {template: '<<.Resource>>'}
  metricsQuery: 'sum by (<<.GroupBy>>) (<<.Series>>{<<.LabelMatchers>>})'
- seriesQuery: *others
  seriesFilters: [{isNot: '.*_seconds_total'}]
  resources: *byLabelName
  name: {matches: '^(.*)_total$'}
  metricsQuery: &rate 'sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[5m]))'
- seriesQuery: *others
  resources: *byLabelName
  name: {matches: '^(.*)_seconds_total$'}
  metricsQuery: *rate
