{{- $resizer := include "bellows.resizer" . | fromYaml }}
{{- if and .Values.rbac.create $resizer.enabled }}
{{- $name := print (include "bellows.name" .) "-resizer" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "bellows.metadata" (dict "root" . "name" $name "clusterScoped" true) }}
rules:
- apiGroups: [autoscaling.bellows.io]
  resources: [resizers]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [limitranges, nodes, resourcequotas]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list, watch]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
  verbs: [list, watch]
- apiGroups: [autoscaling.k8s.io]
  resources: [verticalpodautoscalers]
  verbs: [list, watch]
{{- if not .Values.autoscaler.namespaces }}{{ include "bellows.resizerWrites" . }}{{ end }}
---
{{ include "bellows.clusterRoleBinding" (dict "root" . "name" $name "role" $name) }}
{{- end }}
