{{- if and .Values.rbac.create .Values.rbac.aggregateRoles }}
{{- $name := include "bellows.name" . }}
{{- $apis := include "bellows.apis" . | fromYaml }}
{{- $tenants := include "bellows.tenantsEnabled" . }}
{{- $resizers := (include "bellows.resizer" . | fromYaml).enabled }}
{{- /* Viewers get no custom or external metrics: a rule of the rule file may show one tenant's series to another. */}}
{{- if or .Values.autoscaler.enabled $apis.resource $tenants }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "bellows.metadata" (dict "root" . "name" (print $name "-view") "clusterScoped" true "labels" (dict "rbac.authorization.k8s.io/aggregate-to-view" "true")) }}
rules:
{{- if .Values.autoscaler.enabled }}
- apiGroups: [autoscaling.bellows.io]
  resources: [autoscalers, autoscalers/status{{ if $resizers }}, resizers, resizers/status{{ end }}]
  verbs: [get, list, watch]
{{- end }}
{{- if $tenants }}
- apiGroups: [autoscaling.bellows.io]
  resources: [metricrules, metricrules/status]
  verbs: [get, list, watch]
{{- end }}
{{- if $apis.resource }}
- apiGroups: [metrics.k8s.io]
  resources: [nodes, pods]
  verbs: [get, list]
{{- end }}
{{- end }}
{{- if or .Values.autoscaler.enabled $tenants }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "bellows.metadata" (dict "root" . "name" (print $name "-edit") "clusterScoped" true "labels" (dict "rbac.authorization.k8s.io/aggregate-to-edit" "true")) }}
rules:
{{- if .Values.autoscaler.enabled }}
- apiGroups: [autoscaling.bellows.io]
  resources: [autoscalers{{ if $resizers }}, resizers{{ end }}]
  verbs: [create, update, patch, delete, deletecollection]
{{- end }}
{{- if $tenants }}
- apiGroups: [autoscaling.bellows.io]
  resources: [metricrules]
  verbs: [create, update, patch, delete, deletecollection]
{{- if .Values.rbac.editorsReadMetrics }}
# An editor can already read any of these values in the status of an HPA.
- apiGroups: [custom.metrics.k8s.io, external.metrics.k8s.io]
  resources: ["*"]
  verbs: [get, list]
{{- end }}
{{- end }}
{{- end }}
{{- end }}
