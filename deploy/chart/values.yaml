# Every value of the prometheus-adapter chart means the same here. docs/values.md explains Bellows's own.

image:
  # No image is published: build one from the Dockerfile and name it here.
  repository: bellows
  # The chart's appVersion if empty.
  tag: ""
  # Such as sha256:4f2a…. It is used in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []
  # Allows an image whose name or tag looks like prometheus-adapter's.
  skipNameCheck: false

# The default backend. url is a Helm template. port is added unless it is 0 or empty, or url has a port
# or a path of its own. path comes after that.
prometheus:
  url: http://prometheus.default.svc
  port: 9090
  path: ""

# Named backends, which a rule picks with `backend`. They go into a ConfigMap: keep credentials in files.
backends: []

# Other metrics API servers, such as KEDA's, that Bellows passes requests on to. Bellows then registers their group.
# - name: keda
#   group: external.metrics.k8s.io
#   url: https://keda-operator-metrics-apiserver.keda.svc
#   metrics: ['s[0-9]+-.*', composite-metric]
#   ca: "-----BEGIN CERTIFICATE-----…"
providers: []

# The series from which pods are sized, if not cAdvisor's: backend, cpu, memory, namespaceLabel, podLabel, containerLabel.
usage: {}

# What teams' MetricRules and spec.queries may read. By default, the series of their own namespace on the default backend.
# enabled: true
# namespaceLabel: namespace
# namespaceLabels: [{series: 'nginx_ingress_controller_.+', label: exported_namespace, reportedBy: [edge]}]
# shared: ['kafka_consumergroup_lag{job="kafka"}']
# backends: [default]
# limits: {rules: 200, queries: 2000, range: 1d, queryLength: 8192}
tenants: {}

rules:
  # The catch-all rules of files/default-rules.yaml. Discovery is cheaper without them.
  default: true
  # Rules for custom.metrics.k8s.io. They follow the default ones, and so win a contested name.
  custom: []
  # Rules for external.metrics.k8s.io.
  external: []
  # Queries for metrics.k8s.io: cpu, memory and window.
  resource: {}
  # A ConfigMap of yours with the key config.yaml, used in place of all the above.
  existing: ""

# Rules are reloaded live. With this on, a change also replaces the pods, so that
# `helm upgrade --wait` fails on a rule file that does not parse.
restartOnRuleChange: false

# The API groups to register. Unset: if the values above have rules or a provider for it. true: always, as
# rules.existing or HPAs on MetricRules may need. false: never, which leaves the group to KEDA or metrics-server.
# loopOnly, for custom and external: never, but Autoscalers still read the group's rules.
apis:
  custom:
  external:
  resource:
  # Whether the custom group gets an APIService for v1beta2 as well as v1beta1.
  customV1beta2: true

autoscaler:
  # Off, the pods only serve metrics and get no right to scale anything.
  enabled: true
  # The only namespaces in which Bellows scales, resizes and writes status or events; all if empty.
  # It gets a Role in each, so they must exist.
  namespaces: []
  # Decide and report, but never scale or resize.
  dryRun: false
  # Run plain HPAs too. Only for clusters whose stock HPA controller is switched off.
  manageHPAs: false
  # Grants the right to patch pods, so that an Autoscaler with spec.busy can have its idle pods removed first.
  allowDeletionCost: false
  syncPeriod: 2s
  # The loop's limit on requests a second to the API server.
  qps: 100

# Resizers run in the autoscaler loop. With none of the three switches below, they only recommend.
resizer:
  enabled: true
  # Grants the right to resize pods, for the modes InPlace and InPlaceOrRecreate.
  allowResize: false
  # Grants the right to evict pods, for the mode InPlaceOrRecreate. It needs the webhook.
  allowEviction: false
  # Gives new pods their size, and admits them as they are if Bellows does not answer.
  webhook:
    enabled: false
    timeoutSeconds: 3
    # The namespaces whose new pods are sent to it; all if empty.
    namespaceSelector: {}

# NodeReserves run in the autoscaler loop. They cost nodes, so they are off unless asked for.
nodeReserve:
  # Makes the placeholders' PriorityClass, and grants the right to write Deployments and CapacityBuffers in the release's namespace.
  enabled: false
  # The placeholders' image. It does nothing, and must run as a user other than root.
  image: registry.k8s.io/pause:3.10

# Bellows's own metrics, over plain HTTP.
metrics:
  enabled: true
  port: 9764
  # A scrape needs the token of an account that may get the non-resource URL /metrics. Off, anyone reads every namespace's values.
  requireToken: true
  # This and alerts need the Prometheus Operator's CRDs. The ServiceMonitor comes with a token that is good for nothing else.
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
    relabelings: []
    metricRelabelings: []
  alerts:
    enabled: false
    # Labels of the PrometheusRule.
    labels: {}
    # Labels of each alert, such as severity or team.
    alertLabels: {}
    # The PromQL matchers that pick this release's series. The ServiceMonitor's job if empty.
    selector: ""
    # Names of alerts to leave out.
    disabled: []
  # A ConfigMap with the Grafana dashboard of files/dashboard.json, for Grafana's sidecar to pick up.
  dashboard:
    enabled: false
    # Where the sidecar looks; the release's namespace if empty.
    namespace: ""
    # The labels that the sidecar selects; grafana_dashboard: "1" if empty.
    labels: {}
    annotations: {}

# From 3 up, every request is logged.
logLevel: 0
metricsRelistInterval: 1m
listenPort: 6443
# These come last, so they beat the chart's own.
extraArguments: []
env: []

replicas: 2
revisionHistoryLimit: 10
strategy:
  type: RollingUpdate
  # Both limits default to 25%, so of two pods neither stops before its successor is ready.
  # On the host network maxUnavailable defaults to 1, since the successor may need that node's port.
  rollingUpdate: {}
# How long a stopping pod keeps serving, while the API server learns to go elsewhere.
shutdownDelaySeconds: 10

podDisruptionBudget:
  # Unset: on with more than one replica.
  enabled:
  # Beats maxUnavailable.
  minAvailable:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy:

livenessProbe:
  httpGet: {path: /livez, port: https, scheme: HTTPS}
  initialDelaySeconds: 30
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: https, scheme: HTTPS}
  periodSeconds: 5
  timeoutSeconds: 5
startupProbe: {}
# If empty: requests of 100m and 256Mi, and a memory limit of 2Gi. Yours replace all of those. GOMEMLIMIT follows the limit.
resources: {}

podSecurityContext:
  fsGroup: 10001
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
openshift:
  # Leaves the user and groups above out, for OpenShift's restricted policy to assign.
  enabled: false

networkPolicy:
  enabled: false
  # Who may reach listenPort, as NetworkPolicy peers. Anyone if empty: no selector matches an API server on every cluster.
  servingFrom: []
  # Who may reach metrics.port. If empty, the release's namespace and the one in prometheus.url.
  metricsFrom: []
  # Egress rules. They must let through DNS, the API server and each backend. Egress is not limited if empty.
  egress: []

nodeSelector: {}
affinity: {}
tolerations: []
# If this and affinity are both empty, the pods prefer different nodes.
topologySpreadConstraints: []
priorityClassName: ""

service:
  type: ClusterIP
  port: 443
  clusterIP: ""
  annotations: {}
  ipDualStack:
    enabled: false
    ipFamilies: [IPv6, IPv4]
    ipFamilyPolicy: PreferDualStack
# For control planes that cannot reach pod addresses. Set dnsPolicy to ClusterFirstWithHostNet with it.
hostNetwork:
  enabled: false
dnsPolicy: ""
dnsConfig: {}
mesh:
  # Keeps an Istio or Linkerd sidecar off listenPort: the API server is not in the mesh.
  excludeServingPort: true

# The API server verifies Bellows's certificate, which has one of three sources: selfManagedTLS, tls or certManager.
# Bellows makes and rotates a certificate, and keeps the CA bundles of its APIServices and webhook.
selfManagedTLS:
  # Unset: on, unless there is another source or rbac.create is false. With false and no other source, nothing is verified.
  enabled:
  lifetime: 8760h
# A serving certificate of yours, in PEM.
tls:
  enable: false
  ca: ""
  certificate: ""
  key: ""
certManager:
  enabled: false
  caCertDuration: 43800h0m0s
  certDuration: 8760h0m0s
  caCertRevisionHistoryLimit:
  certRevisionHistoryLimit:

rbac:
  create: true
  # Read the API server's client CAs through a ClusterRole, and so create nothing in kube-system.
  useAuthReaderClusterRole: false
  # The custom metrics that Bellows's own account may read.
  customMetrics:
    resources: ["*"]
  # The external metrics that the stock HPA controller is granted.
  externalMetrics:
    resources: ["*"]
  # Add Autoscalers, Resizers, MetricRules and `kubectl top` to the built-in view, edit and admin roles.
  aggregateRoles: true
  # Also let edit and admin read their namespace's custom and external metrics, unless tenants.enabled is false.
  editorsReadMetrics: true
  # More rules for Bellows's account, such as list and watch on what rules.existing names.
  extraRules: []
serviceAccount:
  create: true
  name: ""
  annotations: {}
  automountServiceAccountToken: true
automountServiceAccountToken: true

# Set nameOverride to prometheus-adapter to upgrade a release of that chart in place.
nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
# On every object, pods included.
customLabels: {}
customAnnotations: {}
podLabels: {}
podAnnotations: {}
deploymentAnnotations: {}

extraContainers: []
extraVolumes: []
extraVolumeMounts: []
# Objects to install with the release. Each is a Helm template.
extraManifests: []
