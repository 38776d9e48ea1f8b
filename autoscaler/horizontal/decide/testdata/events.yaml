# Pods are ordered ten minutes ahead here, since they take no time to start.
_metrics:
- &tenEach {type: External, external: {metric: {name: load}, target: {type: AverageValue, averageValue: 10}}}
_behavior: &atOnce {scaleDown: {stabilizationWindowSeconds: 0}}
_sale: &sale {name: sale, start: "2026-01-09T06:00:00Z", end: "2026-01-09T08:00:00Z", factor: 3}

the count before it is multiplied, more load still scales, and the end frees it:
  spec: {metrics: [*tenEach], behavior: *atOnce, events: [*sale]}
  replicas: 10
  passes:
  - {clock: "2026-01-09T05:49:59Z", values: [100], want: 10}
  - {clock: "2026-01-09T05:50:00Z", values: [100], want: 30, reasons: [Event]}
  - {clock: "2026-01-09T06:10:00Z", values: [400], want: 40}
  - {clock: "2026-01-09T06:10:20Z", values: [100], restart: true, want: 30, reasons: [Event]}
  - {clock: "2026-01-09T07:59:58Z", values: [100], want: 30, reasons: [Event]}
  - {clock: "2026-01-09T08:00:00Z", values: [100], want: 10}

neither a rate policy nor a failing metric makes its pods late:
  spec: {metrics: [*tenEach], events: [*sale], behavior: {scaleUp: {selectPolicy: Disabled}}}
  replicas: 10
  passes: [{clock: "2026-01-09T05:50:00Z", values: [null], want: 30, reasons: [MetricsFailing, Event]}]

events that overlap or follow closely do not multiply each other:
  spec:
    metrics: [*tenEach]
    behavior: *atOnce
    events:
    - *sale
    - {name: mail, start: "2026-01-09T08:00:00+01:00", end: "2026-01-09T07:30:00Z", factor: "4.5"}
    - {name: after, start: "2026-01-09T08:05:00Z", end: "2026-01-09T09:00:00Z", factor: 2}
  replicas: 10
  passes:
  - {clock: "2026-01-09T06:00:00Z", values: [100], want: 30, reasons: [Event]}
  - {clock: "2026-01-09T07:00:00Z", values: [100], want: 45, reasons: [Event]}
  - {clock: "2026-01-09T08:05:00Z", values: [100], want: 20, reasons: [Event]}

its maximum lasts an hour longer:
  spec: {metrics: [*tenEach], maxReplicas: 12, events: [{<<: *sale, maxReplicas: 25}]}
  replicas: 10
  passes:
  - {clock: "2026-01-09T06:00:00Z", values: [100], want: 25, reasons: [Event, TooManyReplicas]}
  - {clock: "2026-01-09T08:59:59Z", values: [250], want: 25}
  - {clock: "2026-01-09T09:00:00Z", want: 12, reasons: [TooManyReplicas]}

it does not lift a zero set by hand:
  spec: {metrics: [*tenEach], events: [*sale]}
  replicas: 0
  passes: [{clock: "2026-01-09T06:00:00Z", values: [0], want: 0, reasons: [ScalingDisabled]}]

it wakes a workload that has scaled to zero, and no cooldown ends that:
  spec: {metrics: [*tenEach], minReplicas: 0, zero: {wake: Always, cooldown: 0s}, behavior: *atOnce, events: [*sale]}
  replicas: 0
  passes:
  - {clock: "2026-01-09T05:50:00Z", values: [0], want: 3, reasons: [Event]}
  - {clock: "2026-01-09T05:50:20Z", values: [0], want: 3, reasons: [Event]}

with no factor it keeps nothing:
  spec: {metrics: [*tenEach], behavior: *atOnce, events: [{name: outage, start: "2026-01-09T06:00:00Z", end: "2026-01-09T08:00:00Z"}]}
  replicas: 10
  passes: [{clock: "2026-01-09T06:00:00Z", values: [20], want: 2}]

one with no time zone is left out:
  spec: {metrics: [*tenEach], events: [{name: sale, start: "2026-01-09T06:00:00", end: "2026-01-09T08:00:00Z", factor: 3}]}
  badSchedule: "spec.events[0].start"
  replicas: 10
  passes: [{clock: "2026-01-09T06:00:00Z", values: [100], want: 10}]
