{{- if (.Values.selfManagedTLS).enabled }}
{{- $name := print (include "bellows.fullname" .) "-serving-cert" }}
{{- /* Bellows fills it in. That the chart makes it spares Bellows the right to create Secrets. */}}
apiVersion: v1
kind: Secret
{{ include "bellows.metadata" (dict "root" . "name" $name) }}
type: Opaque
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "bellows.metadata" (dict "root" . "name" $name) }}
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ quote $name }}]
  verbs: [get, update]
---
{{ include "bellows.roleBinding" (dict "root" . "name" $name) }}
{{- $apiServices := list }}
{{- range include "bellows.apiServices" . | fromJsonArray }}{{ $apiServices = append $apiServices .name }}{{ end }}
{{- $webhook := (include "bellows.resizer" . | fromYaml).webhook }}
{{- if or $apiServices $webhook }}
{{- $bundles := print (include "bellows.name" .) "-ca-bundles" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "bellows.metadata" (dict "root" . "name" $bundles "clusterScoped" true) }}
rules:
{{- with $apiServices }}
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  resourceNames: {{ toJson . }}
  verbs: [update]
{{- end }}
{{- if $webhook }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [{{ include "bellows.fullname" . | quote }}]
  verbs: [get, update]
{{- end }}
---
{{ include "bellows.clusterRoleBinding" (dict "root" . "name" $bundles "role" $bundles) }}
{{- end }}
{{- end }}
{{- end }}
