# When a saving is claimed. 10 pods have carried a load of 500. In a line of a report, … stands for any text.
an objective, with a capacity that is given:
  ran: &ten [10 every 1m since 74h]
  load: &steady [500 every 1m since 74h]
  args: --since 73h --capacity web=90
  reports: [&given "capacity: 90, given", "saves pods: true"]
  manifest: ["kind: Autoscaler", 'capacity: "90"', "maxUnserved: 0.1%", kubectl delete hpa web -n shop]
an objective that would save nothing:
  ran: *ten
  load: *steady
  args: --since 73h --capacity shop/web=52
  reports: ["capacity: 52, given", "note: An objective would save nothing."]
under three days of history:
  ran: *ten
  load: *steady
  args: --since 71h --capacity web=90
  reports: [*given, &tooShort "note: No objective was tried: that needs three days…"]
under a day of history:
  ran: *ten
  load: *steady
  args: --since 23h --capacity web=90
  reports: ["missing: the replay covers 23.0 hours, and a day is needed", *given]
no count on record:
  load: *steady
  args: --capacity web=90
  reports: ["missing: Prometheus has no record of its replica count…", *given]
a replay that is off by under 10%:
  ran: [11 every 1m since 26h]
  load: *steady
  args: --capacity web=90
  reports: [*given, *tooShort]
a replay that is off by more:
  ran: [12 every 1m since 26h]
  load: *steady
  args: --capacity web=90
  reports: [&mismatch "missing: the replay does not match what ran…", *given]
a replay that has the same hours at other times:
  ran: [8 every 1m since 25h until 751m, 12 every 1m since 750m]
  load: *steady
  args: --capacity web=90
  reports: [*mismatch, *given]
pods that never carried more than the target:
  ran: *ten
  load: *steady
  reports: [&unknown "missing: the capacity of a pod is not known…"]
pods that carried more below the maximum:
  ran: *ten
  load: [500 every 1m since 26h until 61m, 700 every 1m since 60m]
  reports: ["capacity: 70, observed", *tooShort]
what they carried at the maximum does not count:
  limits: "maxReplicas: 12"
  ran: [10 every 1m since 26h until 61m, 12 every 1m since 60m]
  load: [500 every 1m since 26h until 60m, 1200 every 1m since 59m]
  reports: ["warning AtMaximum: …", *unknown]
a backlog:
  metrics: '{type: External, external: {metric: {name: backlog}, target: {type: AverageValue, averageValue: "50"}}}'
  ran: *ten
  reports: ["missing: …sounds like a backlog…"]
a latency:
  metrics: '{type: External, external: {metric: {name: latency_seconds}, target: {type: Value, value: "1"}}}'
  ran: *ten
  reports: ["missing: …sounds like a latency…"]
a second metric with no history:
  metrics: >-
    {type: External, external: {metric: {name: load}, target: {type: AverageValue, averageValue: "50"}}},
    {type: External, external: {metric: {name: backlog}, target: {type: AverageValue, averageValue: "50"}}}
  ran: *ten
  load: *steady
  args: --capacity web=90
  reports: [*given, "note: No objective was tried: the past of backlog is not known…"]

a backlog that has set the count is replayed as it was:
  metrics: >-
    {type: External, external: {metric: {name: backlog}, target: {type: AverageValue, averageValue: "50"}}},
    {type: External, external: {metric: {name: load}, target: {type: AverageValue, averageValue: "50"}}}
  ran: [20 every 1m since 26h]
  load: *steady
  series: [backlog 1000 every 1m since 26h]
  args: --capacity web=90
  reports: [*given, "note: No objective was tried: backlog depends on the count…"]
of two autoscalers only the one that sets the count is given a saving:
  objects:
  - |
    kind: Autoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      maxReplicas: 40
      queries: [{name: own, query: sum(load)}]
      metrics: [{type: External, external: {metric: {name: own}, target: {type: AverageValue, averageValue: "50"}}}]
    status: {conditions: [{type: ScalingActive, status: "False", reason: Yielding}]}
  ran: *ten
  series: ['load{namespace="shop"} 500 every 1m since 74h']
  args: --since 73h --capacity web=90
  reports:
  - HorizontalPodAutoscaler web
  - *given
  - "saves pods: true"
  - Autoscaler web
  - "missing: another autoscaler has the same workload"
  - *given
  manifest: [It replaces the Autoscaler of the same name]
requests are left to a VPA:
  objects: ['{kind: VerticalPodAutoscaler, metadata: {name: web}, spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}']
  ran: *ten
  load: *steady
  args: --capacity web=90
  reports: [*given, *tooShort, "note: Its requests are left to VerticalPodAutoscaler web."]
or to one that the user may not list:
  replies: {/verticalpodautoscalers: "403", /shop/load: "403"}
  ran: *ten
  load: *steady
  args: --capacity web=90
  reports: ["warning: verticalpodautoscalers are left out…", *given, *tooShort, "note: Its requests are not sized: a VPA or a Resizer that you may not list…"]
