{{- $policy := .Values.networkPolicy | default dict }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "bellows.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels:
      {{- include "bellows.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
  - ports: [{protocol: TCP, port: {{ int .Values.listenPort }}}]
    {{- with $policy.servingFrom }}
    from:
      {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- if .Values.metrics.enabled }}
  - ports: [{protocol: TCP, port: {{ int .Values.metrics.port }}}]
    from:
    {{- with $policy.metricsFrom }}
      {{- toYaml . | nindent 4 }}
    {{- else }}
    {{- $namespaces := list (include "bellows.namespace" .) }}
    {{- /* The host is SERVICE.NAMESPACE, or ends with .NAMESPACE.svc and perhaps the cluster's domain. */}}
    {{- $inCluster := `^[^/]+//(?:[^/]+\.([a-z0-9-]+)\.svc(?:\.[^/:?]*)?|[^/.]+\.([a-z0-9-]+))(?:[:/?].*)?$` }}
    {{- $url := include "bellows.prometheusURL" . }}
    {{- if regexMatch $inCluster $url }}{{ $namespaces = append $namespaces (regexReplaceAll $inCluster $url "${1}${2}") }}{{ end }}
    - namespaceSelector:
        matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ uniq $namespaces | toJson }}}
    {{- end }}
  {{- end }}
  {{- with $policy.egress }}
  egress:
    {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
