{{- if .Values.rbac.create }}
{{- $name := print (include "bellows.fullname" .) "-writer" }}
{{- range .Values.autoscaler.namespaces | default list | uniq }}
{{- $object := dict "root" $ "name" $name "namespace" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "bellows.metadata" $object }}
rules:
{{- include "bellows.adapterWrites" $ }}
{{- if $.Values.autoscaler.enabled }}{{ include "bellows.autoscalerWrites" $ }}{{ end }}
{{- if (include "bellows.resizer" $ | fromYaml).enabled }}{{ include "bellows.resizerWrites" $ }}{{ end }}
---
{{ include "bellows.roleBinding" $object }}
{{- end }}
{{- end }}
