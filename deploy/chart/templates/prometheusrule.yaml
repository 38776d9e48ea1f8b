{{- $alerts := .Values.metrics.alerts }}
{{- if $alerts.enabled }}
{{- $selector := $alerts.selector | default (printf "job=%q" (include "bellows.metricsServiceName" .)) }}
{{- $rules := list }}
{{- range .Files.Get "files/alerts.yaml" | fromYamlArray }}
  {{- $loopIsOff := and (regexMatch "^Bellows(Autoscaler|Resizer|NodeReserve)" .alert) (not $.Values.autoscaler.enabled) }}
  {{- $certificateIsNotOwn := and (hasPrefix "BellowsCertificate" .alert) (not (include "bellows.selfManaged" $)) }}
  {{- $reservesAreOff := and (hasPrefix "BellowsNodeReserve" .alert) (not ($.Values.nodeReserve).enabled) }}
  {{- if not (or $reservesAreOff $loopIsOff $certificateIsNotOwn (has .alert ($alerts.disabled | default list))) }}
    {{- $_ := set . "expr" (replace "SELECTOR" $selector .expr) }}
    {{- $_ := set . "labels" (mergeOverwrite .labels ($alerts.alertLabels | default dict)) }}
    {{- $rules = append $rules . }}
  {{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "bellows.metadata" (dict "root" . "labels" $alerts.labels) }}
spec:
  groups:
  - name: bellows
    rules:
    {{- toYaml $rules | nindent 4 }}
{{- end }}
