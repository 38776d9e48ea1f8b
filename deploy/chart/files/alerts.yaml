# SELECTOR stands for the matchers that pick one release's series. Each expression drops the pod's
# labels, so that a change of leader does not restart the clock.
- alert: BellowsAutoscalerMaxedOut
  expr: |-
    max by (namespace, kind, name) (bellows_autoscaler_condition{SELECTOR,condition="ScalingLimited",reason="TooManyReplicas"}) == 1
    unless on (namespace, kind, name)
    (bellows_autoscaler_min_replicas{SELECTOR} == bellows_autoscaler_max_replicas{SELECTOR})
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} needs more replicas than its maximum.'
    description: Raise maxReplicas, or find out why the load has grown.
- alert: BellowsAutoscalerMetricsFailing
  expr: max by (namespace, kind, name) (bellows_autoscaler_failing_metrics{SELECTOR}) > 0
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} cannot read a metric, and will not scale down.'
    description: 'Read the cause in `kubectl describe {{ $labels.kind }} {{ $labels.name }} -n {{ $labels.namespace }}`, then mend the rule, the exporter or the backend.'
- alert: BellowsAutoscalerStuck
  expr: max by (namespace, kind, name) (bellows_autoscaler_condition{SELECTOR,condition="Stuck",reason!="NoMetrics"}) == 1
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is stuck, and its workload does not follow the load.'
    description: 'Read the condition Stuck in `kubectl describe {{ $labels.kind }} {{ $labels.name }} -n {{ $labels.namespace }}`.'
- alert: BellowsAutoscalerDegraded
  expr: max by (namespace, kind, name, condition) (bellows_autoscaler_condition{SELECTOR,condition=~"InvalidSchedule|ReplicasContested"}) == 1
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} scales, but has the condition {{ $labels.condition }}.'
    description: 'Read the condition in `kubectl describe {{ $labels.kind }} {{ $labels.name }} -n {{ $labels.namespace }}`.'
- alert: BellowsAutoscalerHolding
  expr: |-
    max by (namespace, kind, name, reason)
    (bellows_autoscaler_condition{SELECTOR,condition="ScaleDownHeld",reason=~"PodSeriesMissing|BackendLostData|CheckFailed"}) == 1
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} may see only a part of its load ({{ $labels.reason }}), and will not scale down.'
    description: 'Read the condition ScaleDownHeld in `kubectl describe {{ $labels.kind }} {{ $labels.name }} -n {{ $labels.namespace }}`, then mend the scrapes or the store.'
- alert: BellowsAutoscalerSaturated
  expr: |-
    max by (namespace, kind, name) (bellows_autoscaler_condition{SELECTOR,condition="ObjectiveActive",reason="Saturated"}) == 0
    unless on (namespace, kind, name) bellows_autoscaler_objective_dry_run_saved_ratio{SELECTOR}
  for: 10m
  labels: {severity: critical}
  annotations:
    summary: 'The pods of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} are saturated, so its demand is unknown and some may go unserved.'
    description: 'Run `bellows explain autoscaler/{{ $labels.name }} -n {{ $labels.namespace }}`. Check maxReplicas, and whether the new pods find a node and turn Ready.'
- alert: BellowsAutoscalerSlow
  expr: |-
    max by (namespace, kind, name)
    (bellows_autoscaler_condition{SELECTOR,condition="LatencyMet",reason=~"TooFewPods|CauseUnknown|SlowDependency|Unattainable"}) == 0
    unless on (namespace, kind, name) bellows_autoscaler_objective_dry_run_saved_ratio{SELECTOR}
  for: 15m
  labels: {severity: critical}
  annotations:
    summary: 'The requests of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} are slower than its objective allows.'
    description: '`bellows explain autoscaler/{{ $labels.name }} -n {{ $labels.namespace }}` says whether more pods would help, the capacity that was learned, and the budget left.'
- alert: BellowsAutoscalerBehind
  expr: |-
    max by (namespace, kind, name)
    (bellows_autoscaler_condition{SELECTOR,condition="WaitMet",reason=~"Behind|NoMoreConsumers|MoreConsumersDoNotHelp|NotDraining"}) == 0
    unless on (namespace, kind, name) bellows_autoscaler_objective_dry_run_saved_ratio{SELECTOR}
  for: 15m
  labels: {severity: critical}
  annotations:
    summary: 'The messages of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} wait longer than its objective allows.'
    description: '`bellows explain autoscaler/{{ $labels.name }} -n {{ $labels.namespace }}` gives the wait, whether more consumers would help, the rate that was learned, and the budget left.'
- alert: BellowsAutoscalerBudgetSpent
  expr: |-
    max by (namespace, kind, name) (bellows_autoscaler_objective_budget_spent_ratio{SELECTOR}) > 1
    unless on (namespace, kind, name) bellows_autoscaler_objective_dry_run_saved_ratio{SELECTOR}
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has left more demand unserved or slow this week than its objective allows.'
    description: 'Run `bellows explain autoscaler/{{ $labels.name }} -n {{ $labels.namespace }}`. Check maxReplicas, and raise minReplicas if bursts come with no warning.'
- alert: BellowsAutoscalerObjectiveInactive
  expr: |-
    max by (namespace, kind, name, reason)
    (bellows_autoscaler_condition{SELECTOR,condition="ObjectiveActive",reason=~"HistoryUnavailable|UnexpectedZero|OffTrack|FitFailed"}) == 0
  for: 1h
  labels: {severity: warning}
  annotations:
    summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} cannot follow its objective ({{ $labels.reason }}).'
    description: 'Read the condition ObjectiveActive in `kubectl describe {{ $labels.kind }} {{ $labels.name }} -n {{ $labels.namespace }}`.'
- alert: BellowsAutoscalerLate
  expr: count by (namespace) (bellows_autoscaler_condition{SELECTOR,condition="Late"} == 1)
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: '{{ $value }} autoscalers in {{ $labels.namespace }} decide or scale over 10 s late.'
    description: If bellows_autoscaler_queue_length is high for steps, raise --autoscaler-qps. Otherwise look for a slow source of metrics, or give Bellows more CPU.
- alert: BellowsAutoscalerStatusNotWritten
  expr: sum(rate(bellows_autoscaler_status_writes_total{SELECTOR,result!="success"}[2m])) > 0.05
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: Bellows keeps failing to write the status of an autoscaler, which is then out of date and cannot scale.
    description: Search the leader's log for "Cannot write status", which names the object and the cause.
- alert: BellowsAutoscalerNoLeader
  expr: absent(bellows_autoscaler_leader{SELECTOR} == 1)
  for: 5m
  labels: {severity: critical}
  annotations:
    summary: No Bellows pod runs the autoscaler loop, so no Autoscaler is scaling.
    description: Check that the pods run and are scraped, then search their logs for "autoscaler is idle", which names the missing CRD or permission.
- alert: BellowsResizerStuck
  expr: max by (namespace, name) (bellows_resizer_condition{SELECTOR,condition="Stuck"}) == 1
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: 'Resizer {{ $labels.namespace }}/{{ $labels.name }} is stuck, and the size of its pods does not follow their use.'
    description: 'Run `bellows explain resizer/{{ $labels.name }} -n {{ $labels.namespace }}`.'
- alert: BellowsResizerDegraded
  expr: max by (namespace, name, condition) (bellows_resizer_condition{SELECTOR,condition=~"ResizeRefused|EvictionBlocked"}) == 1
  for: 1h
  labels: {severity: warning}
  annotations:
    summary: 'Some pods of Resizer {{ $labels.namespace }}/{{ $labels.name }} do not get their size ({{ $labels.condition }}).'
    description: 'Run `bellows explain resizer/{{ $labels.name }} -n {{ $labels.namespace }}`.'
- alert: BellowsResizerOutOfMemory
  expr: max by (namespace, name, reason) (bellows_resizer_condition{SELECTOR,condition="MemoryExhausted"}) == 1
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: 'A container of Resizer {{ $labels.namespace }}/{{ $labels.name }} runs out of memory, and is raised no further ({{ $labels.reason }}).'
    description: 'Run `bellows explain resizer/{{ $labels.name }} -n {{ $labels.namespace }}`.'
- alert: BellowsNodeReserveStuck
  expr: max by (name) (bellows_node_reserve_stuck{SELECTOR}) == 1
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: 'NodeReserve {{ $labels.name }} does not hold its room, so new pods may wait for nodes.'
    description: 'Run `bellows explain nodereserve/{{ $labels.name }}`.'
- alert: BellowsRuleReloadFailed
  expr: min(bellows_config_last_reload_successful{SELECTOR}) == 0
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: Bellows refused the changed rule file. Running pods keep the old rules; a new pod would fail to start, or lack the broken rule.
    description: Mend or revert the line that the pods' logs name.
- alert: BellowsRuleFailing
  expr: min by (rule) (bellows_rule_healthy{SELECTOR}) == 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: '{{ $labels.rule }} of the Bellows rule file is failing.'
    description: Read the cause in the pods' logs. If every rule of one backend fails, look at that backend.
- alert: BellowsProviderFailing
  expr: min by (provider) (bellows_provider_healthy{SELECTOR}) == 0
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: 'Bellows cannot pass requests on to the provider {{ $labels.provider }}, so HPAs on its metrics do not scale.'
    description: Search the pods' logs for the provider's name. Check that it runs, and that its ca is current.
- alert: BellowsCertificateNotKept
  expr: min(bellows_certificate_healthy{SELECTOR}) == 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: Bellows cannot read or write its certificate's Secret or a CA bundle, so a rotation or a new pod would fail.
    description: Search the pods' logs for "Cannot keep the serving certificate", which names the object and the cause.
