# Each case is one rule, tried by bellows check on its own series. $S is a name that only that case has.
# A rule is for pods and reads $S unless the case says otherwise; its keys are on the lines 2 (seriesQuery), 3 (resources)
# and 4 (metricsQuery). Counters have a sample every 30 s. "findings" are all that the backend adds to the file's own.
a sound counter:
  counters: ['$S{namespace="shop",pod="web-1"}']
  query: sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[1m]))
a query that names its namespace, where the first series is another's:
  gauges: ['$S{namespace="a",pod="a-1"}', '$S{namespace="shop",pod="web-1"}', '$S{namespace="z",pod="z-1"}']
  query: sum by (pod) ($S{namespace="shop"})
a matcher that only some pods have series for:
  gauges: ['$S{namespace="a",pod="a-1",code="200"}', '$S{namespace="shop",pod="web-1",code="500"}']
  query: sum by (<<.GroupBy>>) ($S{<<.LabelMatchers>>,code="500"})
a template that takes a value from the selector:
  external: true
  gauges: ['$S{queue="mail"}']
  resources: '{namespaced: false}'
  query: $S{queue="<<.LabelValuesByName.queue>>"}
a label that is mapped by a template and that the query drops:
  gauges: ['$S{namespace="shop",pod="web-1",job="app"}']
  resources: '{template: <<.Resource>>}'
  query: sum by (pod) ($S{<<.LabelMatchers>>})
an idle series with a default:
  gauges: ['$S{namespace="shop",pod="web-1",code="200"}']
  query: sum by (<<.GroupBy>>) ($S{<<.LabelMatchers>>,code="500"})
  more: 'default: 0'

a namespace label that the series lack:
  gauges: ['$S{kubernetes_namespace="shop",pod="web-1"}']
  findings:
  - {severity: error, line: 3, cause: 'no label namespace; one is $S{kubernetes_namespace="shop", pod="web-1"}', fix: 'kubernetes_namespace: {resource: namespace}'}
the same, hidden by a default:
  gauges: ['$S{kubernetes_namespace="shop",pod="web-1"}']
  more: 'default: 0'
  findings:
  - {severity: error, line: 3, cause: no label namespace, fix: kubernetes_namespace}
an external series with no namespace:
  external: true
  gauges: ['$S{queue="mail"}']
  query: sum($S{<<.LabelMatchers>>})
  findings:
  - {severity: error, line: 3, cause: 'one is $S{queue="mail"}', fix: 'resources.namespaced: false'}
the same, hidden by or vector(0):
  external: true
  gauges: ['$S{queue="mail"}']
  query: sum($S{<<.LabelMatchers>>}) or vector(0)
  findings:
  - {severity: error, line: 3, cause: 'always that after "or"', fix: 'resources.namespaced: false'}
a seriesQuery that asks for a label that the series lack:
  gauges: ['$S{kubernetes_namespace="shop",pod="web-1"}']
  seriesQuery: $S{namespace!="",pod!=""}
  findings:
  - {severity: error, line: 2, cause: 'kubernetes_namespace="shop"', fix: and in seriesQuery}
an object's label that the series lack:
  gauges: ['$S{namespace="shop",pod_name="web-1"}']
  findings:
  - {severity: error, line: 3, cause: no label pod, fix: map pod_name in place of pod}
series that describe only the namespace:
  gauges: ['$S{namespace="shop",team="mail"}']
  findings:
  - {severity: warning, line: 3, cause: no label pod, fix: map a label that the series have}
a query for the namespace's own metric:
  gauges: ['$S{namespace="shop",pod="web-1"}']
  query: sum by (namespace) ($S{<<.LabelMatchers>>})
  findings:
  - {severity: warning, line: 4, cause: rows lack the label pod, fix: aggregate}
no mapped label at all:
  gauges: ['$S{k8s_namespace="shop",k8s_pod="web-1"}']
  findings:
  - {severity: error, line: 3, cause: no label namespace, fix: map k8s_namespace}
  - {severity: error, line: 3, cause: no label pod, fix: map k8s_pod}
a matcher on a label that the series lack:
  gauges: ['$S{namespace="shop",pod="web-1",status_code="500"}']
  query: sum by (<<.GroupBy>>) ($S{<<.LabelMatchers>>,code="500"})
  findings:
  - {severity: error, line: 4, cause: no label code, fix: match on status_code}
a matcher that no series has the value for just now:
  gauges: ['$S{namespace="shop",pod="web-1",code="200"}']
  query: sum by (<<.GroupBy>>) ($S{<<.LabelMatchers>>,code="500"})
  findings:
  - {severity: warning, line: 4, cause: 'the series have code = "200"', fix: set default}
a range under the scrape interval:
  engines: prometheus
  counters: ['$S{namespace="shop",pod="web-1"}']
  query: sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[20s]))
  findings:
  - {severity: error, line: 4, cause: 'range of [20s], but the scrape interval is 30s', fix: '[2m]'}
a range that has two samples only now and then:
  counters: ['$S{namespace="shop",pod="web-1"}']
  query: sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[45s]))
  findings:
  - {severity: warning, line: 4, cause: comes and goes, fix: '[2m]'}
the same, where a default fills the gaps:
  counters: ['$S{namespace="shop",pod="web-1"}']
  query: sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[35s]))
  more: 'default: 0'
  findings:
  - {severity: warning, line: 4, cause: comes and goes, fix: '[2m]'}
an unclosed parenthesis:
  gauges: ['$S{namespace="shop",pod="web-1"}']
  query: sum by (pod) ($S{<<.LabelMatchers>>}
  findings:
  - {severity: error, line: 4, cause: refused the query, fix: 'sent as sum by (pod) ($S{namespace="shop",pod="web-1"}'}
a function that the backend lacks, and no series:
  query: no_such_function($S{<<.LabelMatchers>>})
  findings:
  - {severity: warning, line: 2, cause: no series $S, fix: scraped}
  - {severity: error, line: 4, cause: refused the query, fix: mend the query}
a defaultIf that the backend rejects:
  gauges: ['$S{namespace="shop",pod="web-1"}']
  more: "default: 0\n  defaultIf: no_such_function(up)"
  findings:
  - {severity: error, line: 6, cause: refused the query, fix: no_such_function(up)}
rows without the object's label:
  gauges: ['$S{namespace="shop",pod="web-1"}', '$S_used{namespace="shop",instance="a"}']
  query: sum by (<<.GroupBy>>, instance) ($S_used{namespace="<<.LabelValuesByName.namespace>>"})
  findings:
  - {severity: error, line: 4, cause: 'rows lack the label pod, and so describe no object; one is {instance="a"}', fix: have that label}
a second series that lacks the object's label:
  gauges: ['$S{namespace="shop",pod="web-1"}', '$S_limit{namespace="shop",pod_name="web-1"}']
  query: sum by (pod) ($S{<<.LabelMatchers>>}) / sum by (pod) ($S_limit{<<.LabelMatchers>>})
  findings:
  - {severity: error, line: 3, cause: 'no label pod; one is $S_limit{', fix: pod_name}
a join whose sides never match:
  gauges: ['$S{namespace="shop",pod="web-1",code="200"}', '$S_limit{namespace="shop",pod="web-1"}']
  query: $S{<<.LabelMatchers>>} / $S_limit{<<.LabelMatchers>>}
  findings:
  - {severity: error, line: 4, cause: the two sides of / do not match, fix: on (}
a quantile with no le:
  gauges: ['$S{namespace="shop",pod="web-1",le="1"}', '$S{namespace="shop",pod="web-1",le="+Inf"}']
  query: histogram_quantile(0.9, sum by (<<.GroupBy>>) ($S{<<.LabelMatchers>>}))
  findings:
  - {severity: error, line: 4, cause: needs the label le, fix: 'by (le, <<.GroupBy>>)'}
a comparison that is false just now:
  gauges: ['$S{namespace="shop",pod="web-1"}']
  query: sum by (<<.GroupBy>>) ($S{<<.LabelMatchers>>}) > 100
  findings:
  - {severity: warning, line: 4, cause: the operator > removes every row at present, fix: try}
several rows for an object:
  gauges: ['$S{namespace="shop",pod="web-1",code="200"}', '$S{namespace="shop",pod="web-1",code="500"}']
  query: $S{<<.LabelMatchers>>}
  findings:
  - {severity: warning, line: 4, cause: 2 rows for one object, fix: aggregate}
a label that holds an address:
  gauges: ['$S{instance="10.0.0.1:9100"}']
  resources: '{overrides: {instance: {resource: node}}}'
  findings:
  - {severity: warning, line: 3, cause: not the name of an object, fix: map a label}
the exporter's own namespace:
  gauges: ['$S{namespace="watch",exported_namespace="shop",pod="web-1"}']
  findings:
  - {severity: warning, line: 3, cause: the exporter's own, fix: map exported_namespace}
