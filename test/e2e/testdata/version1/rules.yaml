# A rule file with every key of format version 1. Never edit it.
backends:
- name: default
  matchers: ['cluster!="elsewhere"']
- name: edge
  url: http://127.0.0.1:1/prometheus
  verb: POST
  headers: {X-Scope-OrgID: team-a}
  timeout: 5s
  minInterval: 10s
  allowPartialResponse: true
  httpConfig:
    basic_auth: {username: bellows, password: example}
    follow_redirects: false
- name: signed
  url: http://127.0.0.1:1/workspaces/ws-1
  sigv4: {region: eu-west-1, access_key: example, secret_key: example}
rules:
- seriesQuery: '{__name__=~"http_.*",namespace!="",pod!=""}'
  seriesFilters: [{is: '_total$'}, {isNot: '^http_debug_'}]
  resources:
    template: <<.Resource>>
    overrides:
      workload: {group: apps, resource: deployment}
  name: {matches: '^(.*)_total$', as: '${1}_per_second'}
  metricsQuery: 'sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[2m]))'
  backend: default
  default: 0
  defaultIf: 'vector(1)'
  onNaN: zero
externalRules:
- seriesQuery: backlog
  resources:
    overrides: {namespace: {resource: namespace}}
  metricsQuery: 'sum by (queue) (<<.Series>>{<<.LabelMatchers>>})'
- seriesQuery: broker_connections
  resources: {namespaced: false}
  metricsQuery: 'sum(<<.Series>>{<<.LabelMatchers>>})'
resourceRules:
  cpu:
    containerQuery: 'sum by (<<.GroupBy>>) (cpu_cores{<<.LabelMatchers>>})'
    nodeQuery: 'sum by (<<.GroupBy>>) (cpu_cores{<<.LabelMatchers>>})'
    resources: {template: <<.Resource>>}
    containerLabel: container
  memory:
    containerQuery: 'sum by (<<.GroupBy>>) (memory_bytes{<<.LabelMatchers>>})'
    nodeQuery: 'sum by (<<.GroupBy>>) (memory_bytes{<<.LabelMatchers>>})'
    resources: {template: <<.Resource>>}
    containerLabel: container
  window: 2m
  backend: default
