# Every chart value of format version 1, as helm get values --all gives them. Never edit it.
image:
  repository: bellows
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []
  skipNameCheck: false
prometheus:
  url: http://prometheus.default.svc
  port: 9090
  path: ""
backends: []
rules:
  default: true
  custom: []
  external: []
  resource: {}
  existing: ""
restartOnRuleChange: false
apis:
  custom:
  external:
  resource:
  customV1beta2: true
autoscaler:
  enabled: true
  dryRun: false
  manageHPAs: false
  syncPeriod: 2s
  qps: 100
metrics:
  enabled: true
  port: 9764
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
    relabelings: []
    metricRelabelings: []
  alerts:
    enabled: false
    labels: {}
    alertLabels: {}
    selector: ""
    disabled: []
logLevel: 4
metricsRelistInterval: 1m
listenPort: 6443
extraArguments: []
env: []
replicas: 2
revisionHistoryLimit: 10
strategy:
  type: RollingUpdate
  rollingUpdate: {}
shutdownDelaySeconds: 10
podDisruptionBudget:
  enabled:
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
nodeSelector: {}
affinity: {}
tolerations: []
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
hostNetwork:
  enabled: false
dnsPolicy: ""
dnsConfig: {}
mesh:
  excludeServingPort: true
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
  useAuthReaderClusterRole: false
  customMetrics:
    resources: ["*"]
  externalMetrics:
    resources: ["*"]
  aggregateRoles: true
  extraRules: []
serviceAccount:
  create: true
  name: ""
  annotations: {}
  automountServiceAccountToken: true
automountServiceAccountToken: true
nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
customLabels: {}
customAnnotations: {}
podLabels: {}
podAnnotations: {}
deploymentAnnotations: {}
extraContainers: []
extraVolumes: []
extraVolumeMounts: []
extraManifests: []
