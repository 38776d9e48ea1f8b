{{- if and .Values.autoscaler.enabled (.Values.nodeReserve).enabled }}
{{- $name := print (include "bellows.name" .) "-node-reserve" }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
{{ include "bellows.metadata" (dict "root" . "name" (print (include "bellows.name" .) "-placeholder") "clusterScoped" true) }}
# The Cluster Autoscaler adds no node for a lower priority.
value: -10
preemptionPolicy: Never
description: Pods that hold room on nodes, and give way to any other.
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "bellows.metadata" (dict "root" . "name" $name "clusterScoped" true) }}
rules:
- apiGroups: [autoscaling.bellows.io]
  resources: [nodereserves]
  verbs: [get, list, watch]
- apiGroups: [autoscaling.bellows.io]
  resources: [nodereserves/status]
  verbs: [update]
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
---
{{ include "bellows.clusterRoleBinding" (dict "root" . "name" $name "role" $name) }}
---
{{- $verbs := ternary "[get]" "[get, create, patch, delete]" (not (not .Values.autoscaler.dryRun)) }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "bellows.metadata" (dict "root" . "name" $name) }}
rules:
- apiGroups: [apps]
  resources: [deployments]
  verbs: {{ $verbs }}
- apiGroups: [autoscaling.x-k8s.io]
  resources: [capacitybuffers]
  verbs: {{ $verbs }}
- apiGroups: [""]
  resources: [podtemplates]
  verbs: {{ $verbs }}
---
{{ include "bellows.roleBinding" (dict "root" . "name" $name) }}
{{- end }}
{{- end }}
