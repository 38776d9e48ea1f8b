{{- $annotations := dict }}
{{- if .Values.certManager.enabled }}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s-root-cert" (include "bellows.namespace" .) (include "bellows.fullname" .)) }}
{{- end }}
{{- range include "bellows.apiServices" . | fromJsonArray }}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
{{ include "bellows.metadata" (dict "root" $ "name" .name "clusterScoped" true "annotations" $annotations) }}
spec:
  group: {{ .group }}
  version: {{ .version }}
  groupPriorityMinimum: 100
  versionPriority: {{ .priority }}
  service:
    name: {{ include "bellows.fullname" $ | quote }}
    namespace: {{ include "bellows.namespace" $ | quote }}
    port: {{ $.Values.service.port }}
  {{- if and $.Values.tls.enable $.Values.tls.ca }}
  caBundle: {{ b64enc $.Values.tls.ca }}
  {{- else if not (or $.Values.tls.enable $.Values.certManager.enabled ($.Values.selfManagedTLS).enabled) }}
  insecureSkipTLSVerify: true
  {{- end }}
{{- end }}
