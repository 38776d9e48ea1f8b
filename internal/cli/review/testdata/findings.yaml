# What bellows review finds. In a line of a report, … stands for any text.
with no Prometheus the objects are still checked:
  noPrometheus: true
  limits: "minReplicas: 3, maxReplicas: 3"
  args: --strict
  reports: [&noHistory "warning: no history is read…", "warning FixedCount: …", &noPrometheus "missing: there is no Prometheus…"]
a metric that fails:
  noPrometheus: true
  replies: {/shop/load: "500"}
  args: --strict
  exitsWith1: true
  reports: [*noHistory, "error MetricFails: …load…cannot be read…", *noPrometheus]
a metric that the user may not read is not called failing:
  noPrometheus: true
  replies: {/shop/load: "403"}
  reports: [*noHistory, *noPrometheus]
one workload's failure costs only its own figures, and errors rank first:
  noPrometheus: true
  objects: ['{kind: HorizontalPodAutoscaler, metadata: {name: zombie}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gone}, maxReplicas: 4}}']
  reports:
  - *noHistory
  - HorizontalPodAutoscaler zombie
  - "error MissingTarget: …"
  - "missing: its target does not exist"
  - *noPrometheus
  - HorizontalPodAutoscaler web
  - *noPrometheus
an invalid spec:
  noPrometheus: true
  limits: "minReplicas: 5, maxReplicas: 3"
  reports: [*noHistory, "error InvalidSpec: …", "missing: its spec is invalid"]
an Autoscaler that no loop has looked at:
  noPrometheus: true
  noHPA: true
  objects: ['{kind: Autoscaler, metadata: {name: web}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4}}']
  reports: [*noHistory, "error NotScaling: no loop has looked at it", *noPrometheus]
a fault that only the status shows:
  noPrometheus: true
  noHPA: true
  objects:
  - |
    kind: Autoscaler
    metadata: {name: web}
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4}
    status: {conditions: [{type: AbleToScale, status: "False", reason: FailedUpdateScale, message: denied}]}
  reports: [*noHistory, "error NotScaling: its status says FailedUpdateScale: denied", *noPrometheus]
a capacity for a name that is not there:
  noPrometheus: true
  args: --capacity wbe=100
  reports: [*noHistory, 'warning: a capacity was given for "wbe"…', *noPrometheus]
at the maximum for over 1% of the time:
  ran: [40 every 1m since 25h until 1483m, 10 every 1m since 1482m]
  reports: ["warning AtMaximum: …", &noLoad "missing: the past load of …is not known…"]
at the maximum for less:
  ran: [40 every 1m since 25h until 1487m, 10 every 1m since 1486m]
  reports: [*noLoad]
at a minimum above 1 for over half of the time:
  limits: "minReplicas: 2, maxReplicas: 40"
  ran: [2 every 1m since 25h until 741m, 10 every 1m since 740m]
  reports: ["warning AtMinimum: …", *noLoad]
at that minimum for less:
  limits: "minReplicas: 2, maxReplicas: 40"
  ran: [2 every 1m since 25h until 761m, 10 every 1m since 760m]
  reports: [*noLoad]
at a minimum of 1:
  ran: [1 every 1m since 25h]
  reports: [*noLoad]
FleetPolicies that the user may not list:
  replies: {/fleetpolicies: "403", /shop/load: "403"}
  noPrometheus: true
  reports: [*noHistory, "warning: fleetpolicies are left out, since they cannot be listed…", *noPrometheus]
a cluster with no CRD for them:
  replies: {/fleetpolicies: "404", /shop/load: "403"}
  noPrometheus: true
  reports: [*noHistory, *noPrometheus]
