# Inputs on which prometheus-adapter gives a wrong number, no answer or no reason.
- name: infinite and huge samples
  query: sum(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>) / sum(divisor{<<.LabelMatchers>>}) by (<<.GroupBy>>)
  series:
    inflight{namespace="$NS",pod="web-1"}: 1
    divisor{namespace="$NS",pod="web-1"}: 0
    inflight{namespace="$NS",pod="web-2"}: 1e16
    divisor{namespace="$NS",pod="web-2"}: 1
    inflight{namespace="$NS",pod="below"}: -1
    divisor{namespace="$NS",pod="below"}: 0
  requests:
  - {custom: pods/*/inflight, values: {web-1: 1T, web-2: 1T}, peerDiffers: true}
  - {custom: pods/below/inflight, values: {below: -1T}, peerDiffers: true}

- name: small numbers
  series:
    inflight{namespace="$NS",pod="web-1"}: 0.0004
    inflight{namespace="$NS",pod="web-2"}: 1.2346
  requests:
  - {custom: pods/*/inflight, values: {web-1: 400u, web-2: 1235m}, peerDiffers: true}

- name: NaN
  # VictoriaMetrics drops a NaN row itself.
  engines: [prometheus2, prometheus3, thanos]
  rules: |
    externalRules:
    - seriesQuery: idle_wait
      resources: {overrides: {namespace: {resource: namespace}}}
      metricsQuery: sum(<<.Series>>{<<.LabelMatchers>>}) / 0
  series: &idle
    idle_wait{namespace="$NS"}: 0
  requests:
  - {external: idle_wait, values: {"": "0"}, peerDiffers: true}

- name: onNaN missing
  bellowsOnly: true
  rules: |
    externalRules:
    - seriesQuery: idle_wait
      resources: {overrides: {namespace: {resource: namespace}}}
      metricsQuery: sum(<<.Series>>{<<.LabelMatchers>>}) / 0
      onNaN: missing
  series: *idle
  requests:
  - {external: idle_wait, values: {}}

- name: a dot in a selector value is a dot
  rules: &dotted |
    externalRules:
    - seriesQuery: dotted
      resources: {overrides: {namespace: {resource: namespace}}}
      metricsQuery: sum(<<.Series>>{<<.LabelMatchers>>})
  series: &queues
    dotted{namespace="$NS",queue="eu.mail"}: 1
    dotted{namespace="$NS",queue="eu-mail"}: 100
  requests:
  - {external: "dotted?labelSelector=queue in (eu.mail)", values: {"": "1"}, peerDiffers: true}
  - {external: "dotted?labelSelector=queue notin (eu.mail)", values: {"": "100"}, peerDiffers: true}

- name: a flag restores the wildcard
  bellowsOnly: true
  args: [--regex-selector-values]
  rules: *dotted
  series: *queues
  requests:
  - {external: "dotted?labelSelector=queue in (eu.mail)", values: {"": "101"}}

- name: a broken rule stops only itself
  peerListsNothing: true
  rules: |
    rules:
    - seriesQuery: 'inflight{namespace!="",pod!=""}'
      resources: {overrides: {namespace: {resource: namespace}, pod: {resource: pod}}}
      metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>)'
    - seriesQuery: 'rate(other_total[1m])'
      resources: {overrides: {namespace: {resource: namespace}, pod: {resource: pod}}}
      metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>)'
  series: &one
    inflight{namespace="$NS",pod="web-1"}: 1
  logs: line 5
  requests:
  - {custom: pods/*/inflight, values: {web-1: "1"}, peerDiffers: true}
  - {custom: pods/*/other_total, status: 404, says: line 5}

- name: default
  bellowsOnly: true
  rules: |
    rules:
    - &rule
      seriesQuery: 'never_seen{namespace!="",service!=""}'
      resources: {overrides: {namespace: {resource: namespace}, service: {resource: service}}}
      metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>)'
      default: 0
    - <<: *rule
      name: {as: exporter_up}
      defaultIf: 'alive{job="$NS-up"} == 1'
    - <<: *rule
      name: {as: exporter_down}
      defaultIf: 'alive{job="$NS-down"} == 1'
  objects: |
    {apiVersion: v1, kind: Service, metadata: {name: idle}, spec: {clusterIP: None}}
  series:
    alive{job="$NS-up"}: 1
    alive{job="$NS-down"}: 0
  requests:
  - {custom: services/idle/never_seen, values: {idle: "0"}}
  - {custom: services/*/never_seen, values: {idle: "0"}}
  - {custom: services/misspelt/never_seen, status: 404}
  - {custom: services/idle/exporter_up, values: {idle: "0"}}
  - {custom: services/idle/exporter_down, status: 404, warns: defaultIf}

- name: UTF-8 names
  engines: [prometheus3]
  rules: |
    rules:
    - seriesQuery: '{"http.server.requests",namespace!=""}'
      resources: {overrides: {namespace: {resource: namespace}, k8s.pod.name: {resource: pod}}}
      metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>)'
  series:
    '{"http.server.requests",namespace="$NS","k8s.pod.name"="web-1","app.kubernetes.io/name"="web"}': 3
    '{"http.server.requests",namespace="$NS","k8s.pod.name"="web-1","app.kubernetes.io/name"="sidecar"}': 4
  requests:
  - {custom: pods/*/http.server.requests, values: {web-1: "7"}}
  - {custom: "pods/*/http.server.requests?metricLabelSelector=app.kubernetes.io/name=web", values: {web-1: "3"}}

- name: a sum with no by
  query: sum(<<.Series>>{<<.LabelMatchers>>})
  series: *one
  requests:
  - {custom: pods/*/inflight, values: {}, warns: without the label pod}

- name: two rows for one pod
  query: <<.Series>>{<<.LabelMatchers>>}
  series:
    inflight{namespace="$NS",pod="web-1",route="a"}: 5
    inflight{namespace="$NS",pod="web-1",route="b"}: 2
  requests:
  - {custom: pods/*/inflight, values: {web-1: "2"}, warns: several rows for web-1}

- name: an external rule with no namespace
  rules: |
    externalRules:
    - seriesQuery: unmapped
      metricsQuery: sum(<<.Series>>{<<.LabelMatchers>>})
  series:
    unmapped{queue="$NS"}: 1
  logs: "namespaced: false"
  requests:
  - {external: unmapped, status: 500, says: "namespaced: false"}

- name: a seriesQuery filter does not reach the query
  rules: |
    rules:
    - seriesQuery: 'sided{side="server"}'
      resources: {overrides: {namespace: {resource: namespace}, pod: {resource: pod}}}
      metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>)'
  series:
    sided{namespace="$NS",pod="web-1",side="server"}: 1
    sided{namespace="$NS",pod="web-1",side="client"}: 2
  logs: side=
  requests:
  - {custom: pods/*/sided, values: {web-1: "3"}}

- name: the later of two rules gives the name
  rules: |
    rules:
    - seriesQuery: 'inflight{namespace!="",pod!=""}'
      resources: {overrides: {namespace: {resource: namespace}, pod: {resource: pod}}}
      metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>)'
    - seriesQuery: 'inflight{namespace!="",pod!=""}'
      resources: {overrides: {namespace: {resource: namespace}, pod: {resource: pod}}}
      metricsQuery: '10 * sum(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>)'
  series: *one
  logs: line 5
  requests:
  - {custom: pods/*/inflight, values: {web-1: "10"}}

- name: two labels for one resource
  # The peer picks one at random.
  bellowsOnly: true
  rules: |
    rules:
    - seriesQuery: twice
      resources: {overrides: {namespace: {resource: namespace}, pod_name: {resource: pod}, pod: {resource: pod}}}
      metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>)'
  series:
    twice{namespace="$NS",pod="web-1",pod_name="web-2"}: 1
  logs: pod_name
  requests:
  - {custom: pods/*/twice, values: {web-1: "1"}}
