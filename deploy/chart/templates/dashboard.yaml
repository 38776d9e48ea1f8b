{{- $dashboard := .Values.metrics.dashboard | default dict }}
{{- if $dashboard.enabled }}
{{- $labels := $dashboard.labels | default (dict "grafana_dashboard" "1") }}
{{- $name := print (include "bellows.fullname" .) "-dashboard" }}
apiVersion: v1
kind: ConfigMap
{{ include "bellows.metadata" (dict "root" . "name" $name "namespace" $dashboard.namespace "labels" $labels "annotations" $dashboard.annotations) }}
data:
  bellows.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
