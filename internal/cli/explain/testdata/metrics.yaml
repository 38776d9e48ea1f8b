# What bellows explain prints for a metric or an HPA. In a line, … stands for any text.
the cluster and the rules agree:
  objects:
  - &custom |
    kind: APIService
    metadata: {name: v1beta1.custom.metrics.k8s.io}
    spec: {service: {namespace: bellows, name: bellows}}
    status: {conditions: [{type: Available, status: "True"}]}
  replies: {/visits_per_second: &four '{"items": [{"describedObject": {"name": "web-1"}, "value": "4"}]}'}
  args: pods/visits_per_second -l app=web
  prints: |
    pods/visits_per_second
      apiservice  v1beta1.custom.metrics.k8s.io is available, from Service bellows/bellows
      provider    a caller gets 4 from Service bellows/bellows
      rule        rules[0] (line 2) gives pods/visits_per_second from the series visits_total
      objects     1 pods match "app=web", by the label pod: web-1
      query       sum by (pod) (rate(visits_total{namespace="shop",pod="web-1"}[2m]))
      rows        {pod="web-1"} …
      values      web-1 = 4
the manual's example:
  objects: [*custom]
  args: pods/visits_total -l app=web
  exitsWith1: true
  prints: |
    pods/visits_total
      apiservice  …is available…
      provider    a caller gets NO value from Service bellows/bellows: …
      rule        no rule gives the name visits_total
      closest     rules[0] (line 2) renames the series visits_total, and serves it as pods/visits_per_second
    The answer became empty at the step "rule".
    Next: bellows explain pods/visits_per_second -n shop -l app=web --config=rules.yaml --prometheus-url=URL
a selector that matches no pod:
  objects: [*custom]
  args: pods/visits_per_second -l app=wbe
  exitsWith1: true
  prints: |
    pods/visits_per_second
      apiservice  …
      provider    a caller gets NO value…
      rule        …
      objects     no pods match the selector "app=wbe" in namespace shop
    The answer became empty at the step "objects".
    Next: kubectl get pods -n shop --show-labels
a selector beside a name:
  objects: [*custom]
  replies: {/pods/web-1/visits_per_second: *four}
  args: pods/web-1/visits_per_second -l app=wbe
  prints: |
    pods/web-1/visits_per_second
      apiservice  …
      provider    a caller gets 4 …
      objects     the selector app=wbe has no effect, since one object is named…
      rule        …
      objects     Pod web-1, by the label pod
      query       …
      rows        …
      values      web-1 = 4
another provider gives another value:
  objects:
  - &external |
    kind: APIService
    metadata: {name: v1beta1.external.metrics.k8s.io}
    spec: {service: {namespace: keda, name: metrics}}
    status: {conditions: [{type: Available, status: "True"}]}
  replies: {/shop/backlog: '{"items": [{"value": "60"}]}'}
  args: external/backlog -l queue=mail
  prints: |
    external/backlog
      apiservice  …
      provider    a caller gets 60 from Service keda/metrics
                  that is NOT what the rules below give (30): Service keda/metrics is another provider…
      rule        …
      query       sum(backlog{queue="mail",namespace="shop"})
      rows        {} 30
      values      {} = 30
    Next: kubectl get --raw /apis/external.metrics.k8s.io/v1beta1
    Next: kubectl logs -n keda service/metrics
the caller gets no value, although the rules give one:
  objects: [*external]
  replies: {/shop/backlog: "500"}
  args: backlog
  exitsWith1: true
  prints: |
    external/backlog
      apiservice  …
      provider    a caller gets NO value…
                  that is NOT what the rules below give (30)…
      rule        …
      query       …
      rows        …
      values      {} = 30
    The answer became empty at the step "provider".
    Next: …
    Next: …
a user who may not ask goes by the rules:
  objects: [*external]
  replies: {/shop/backlog: "403"}
  args: backlog
  prints: |
    external/backlog
      apiservice  …
      provider    what a caller gets is not known, since you may not ask…
      rule        …
      query       …
      rows        …
      values      {} = 30
a user who may not ask and has no rules is told that nothing is known:
  objects: [*external]
  replies: {/shop/backlog: "403"}
  args: backlog
  noRules: true
  refused: whether external/backlog has a value is not known; ask for the right to read it
no APIService:
  args: backlog
  exitsWith1: true
  prints: |
    external/backlog
      apiservice  no APIService is registered for external.metrics.k8s.io…
      rule        …
      query       …
      rows        …
      values      {} = 30
    The answer became empty at the step "apiservice".
    Next: kubectl get apiservices
a MetricRule is followed through the rules:
  objects:
  - *external
  - &metricRule |
    kind: MetricRule
    metadata: {name: mail}
    spec: {externalRules: [{seriesQuery: backlog, name: {as: waiting}, metricsQuery: 'max(backlog{<<.LabelMatchers>>})'}]}
    status:
      metrics: [{name: waiting, rule: 'externalRules[0]', query: 'max(backlog{namespace="shop"})'}]
      findings: [{severity: warning, rule: 'externalRules[0]', cause: it is odd, fix: even it}]
  replies: &waiting {/shop/waiting: '{"items": [{"value": "30"}]}'}
  args: waiting
  prints: |
    external/waiting
      apiservice  …
      provider    a caller gets 30 …
      rule        …MetricRule shop/mail…gives waiting from the series backlog
      query       max(backlog{namespace="shop"})
      rows        {} 30
      values      {} = 30
without the rules its status stands in:
  objects: [*external, *metricRule]
  replies: *waiting
  args: waiting
  noRules: true
  prints: |
    external/waiting
      apiservice  …
      provider    a caller gets 30 …
      rule        externalRules[0] of MetricRule mail gives it, says that object's status
                  warning: it is odd; even it
      query       max(backlog{namespace="shop"})
with no rule at all that is said:
  objects: [*external]
  replies: *waiting
  args: waiting
  noRules: true
  prints: |
    external/waiting
      apiservice  …
      provider    a caller gets 30 …
      rule        not followed, since there is no --config
                  …
a MetricRule is no metric: {args: metricrule/mail, refused: "a MetricRule is explained by its metrics…kubectl describe metricrule mail…"}
the HPA of a workload:
  objects:
  - *external
  - |
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      maxReplicas: 5
      metrics: [{type: External, external: {metric: {name: backlog}, target: {type: Value, value: "10"}}}]
  replies: &thirty
    /shop/backlog: '{"apiVersion": "external.metrics.k8s.io/v1beta1", "kind": "ExternalMetricValueList", "items": [{"value": "30"}]}'
  args: deploy/web
  prints: |
    == HorizontalPodAutoscaler web
    …backlog…
      apiservice  …
      provider    the HPA gets 30 from Service keda/metrics
      rule        …
      query       …
      rows        …
      values      {} = 30
only the HPA's status shows that its controller lacks a right:
  objects:
  - *external
  - |
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      maxReplicas: 5
      metrics: [{type: External, external: {metric: {name: backlog}, target: {type: Value, value: "10"}}}]
    status: {conditions: [{type: ScalingActive, status: "False", reason: FailedGetExternalMetric, message: backlog is forbidden}]}
  replies: *thirty
  args: hpa/web
  exitsWith1: true
  prints: |
    …backlog…
      apiservice  …
      provider    the HPA gets 30 …
      hpa         its status last said FailedGetExternalMetric: backlog is forbidden
      rule        …
      query       …
      rows        …
      values      {} = 30
    The answer became empty at the step "hpa".
    Next: kubectl describe hpa web -n shop
a workload that nothing scales:
  args: deploy/web
  exitsWith1: true
  prints: |
    No HPA, Autoscaler or Resizer acts on Deployment/web.
the HPA is an Autoscaler:
  objects: ['{kind: Autoscaler, metadata: {name: web}}']
  args: hpa/web
  refused: "…it is an Autoscaler. Next: bellows explain autoscaler/web -n shop"
the HPA is in another namespace:
  objects: ['{kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: bank}}']
  args: hpa/web
  refused: "…there is one in bank. Next: bellows explain hpa/web -n bank…"
no such HPA: {args: hpa/web, refused: "…to list those that exist: kubectl get hpa -n shop"}
no such Autoscaler: {args: autoscaler/web, refused: "…an HPA is hpa/web"}
no such resource: {args: pdos/load, refused: 'the cluster has no resource "pdos"…'}
a metric has no past: {args: pods/load --since 1h, refused: "--at and --since are for …"}
a metric in every namespace: {args: pods/load -A, refused: "a metric is asked for in one namespace…"}
a bad selector: {args: pods/load -l ===, refused: "--selector: …"}
nothing to explain: {refused: "say what to explain…"}
credentials are left out of the next command:
  objects: [*custom]
  args: pods/visits_total --prometheus-header X-Key=hunter2
  exitsWith1: true
  prints: |
    pods/visits_total
      apiservice  …
      provider    …
      rule        …
      closest     …
    The answer became empty at the step "rule".
    Next: bellows explain pods/visits_per_second -n shop --config=rules.yaml --prometheus-header=X-Key=VALUE --prometheus-url=URL
