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
    {{- $host := (include "bellows.prometheusURL" . | urlParse).hostname }}
    {{- if regexMatch `^[^.]+\.[^.]+(\.svc(\..*)?)?$` $host }}{{ $namespaces = append $namespaces (splitList "." $host | rest | first) }}{{ end }}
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
