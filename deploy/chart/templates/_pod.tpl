{{/* prometheus.port is added only to a URL that ends with its host. One with a port or a path is whole. */}}
{{- define "bellows.prometheusURL" -}}
{{- $settings := .Values.prometheus }}
{{- $url := tpl $settings.url . }}
{{- $base := regexFind "^[^?]*" $url }}
{{- $query := trimPrefix $base $url }}
{{- if and $settings.port (regexMatch `^[^/]+//([^/]*@)?(\[[^/]*\]|[^/:@]+)/?$` $base) }}
  {{- $base = print (trimSuffix "/" $base) ":" $settings.port }}
{{- end }}
{{- with $settings.path }}{{ $base = print (trimSuffix "/" $base) "/" (trimPrefix "/" .) }}{{ end }}
{{- print $base $query }}
{{- end }}

{{- define "bellows.args" -}}
{{- $v := .Values }}
{{- $args := list
  "--config=/etc/adapter/config.yaml"
  (print "--prometheus-url=" (include "bellows.prometheusURL" .))
  (print "--metrics-relist-interval=" $v.metricsRelistInterval)
  (print "--secure-port=" $v.listenPort)
  "--cert-dir=/tmp/cert"
  "--profiling=false"
  (print "--shutdown-delay-duration=" (int $v.shutdownDelaySeconds) "s")
  (print "--v=" $v.logLevel) }}
{{- if include "bellows.hasCertificate" . }}
  {{- $args = concat $args (list "--tls-cert-file=/var/run/serving-cert/tls.crt" "--tls-private-key-file=/var/run/serving-cert/tls.key") }}
{{- end }}
{{- $certificate := include "bellows.certificate" . | fromJson }}
{{- $service := printf "%s/%s" (include "bellows.namespace" .) (include "bellows.fullname" .) }}
{{- with $certificate.source }}{{ $args = append $args (print "--certificate-source=" .) }}{{ end }}
{{- if include "bellows.selfManaged" . }}
  {{- $args = concat $args (list
    (print "--self-managed-tls-service=" $service)
    (print "--self-managed-tls-lifetime=" (($v.selfManagedTLS).lifetime | default "8760h"))) }}
{{- else if $certificate.handover }}
  {{- $args = append $args (print "--certificate-handover-service=" $service) }}
  {{- with $certificate.caKey }}{{ $args = append $args (print "--certificate-handover-ca-file=/var/run/serving-cert/" .) }}{{ end }}
{{- end }}
{{- with $v.autoscaler.namespaces }}
  {{- $args = append $args (print "--autoscaler-namespaces=" (join "," .)) }}
{{- end }}
{{- if and $v.rbac.create $v.providers }}
  {{- $args = append $args (print "--provider-service-account=" $service "-providers") }}
{{- end }}
{{- if $v.metrics.enabled }}
  {{- $args = append $args (print "--metrics-address=:" $v.metrics.port) }}
  {{- if not (include "bellows.metricsNeedToken" .) }}
    {{- $args = append $args "--metrics-require-token=false" }}
  {{- else if $v.metrics.serviceMonitor.enabled }}
    {{- $args = append $args (printf "--metrics-reader=system:serviceaccount:%s:%s" (include "bellows.namespace" .) (include "bellows.scraperName" .)) }}
  {{- end }}
{{- end }}

{{- /* A group that is merely not registered stays on: its APIService may be the user's own. */}}
{{- range $api := list "custom" "external" "resource" }}
  {{- if eq (get $v.apis $api | toString) "false" }}
    {{- $args = append $args (printf "--%s-metrics=false" $api) }}
  {{- end }}
{{- end }}

{{- if $v.autoscaler.enabled }}
  {{- $args = concat $args (list
    (print "--autoscaler-sync-period=" $v.autoscaler.syncPeriod)
    (print "--autoscaler-qps=" $v.autoscaler.qps)
    (print "--leader-election-namespace=" (include "bellows.namespace" .))
    (print "--leader-election-id=" (include "bellows.fullname" .))) }}
  {{- if $v.autoscaler.dryRun }}{{ $args = append $args "--autoscaler-dry-run" }}{{ end }}
  {{- if $v.autoscaler.manageHPAs }}{{ $args = append $args "--manage-hpas" }}{{ end }}
  {{- $resizer := include "bellows.resizer" . | fromYaml }}
  {{- if not $resizer.enabled }}{{ $args = append $args "--resizer=false" }}{{ end }}
  {{- if $resizer.webhook }}{{ $args = append $args "--resizer-webhook" }}{{ end }}
  {{- if ($v.nodeReserve).enabled }}
  {{- $args = concat $args (list
    "--node-reserve"
    (print "--node-reserve-image=" (required "nodeReserve.image is not set; upgrade with --reset-then-reuse-values" $v.nodeReserve.image))
    (print "--node-reserve-priority-class=" (include "bellows.name" .) "-placeholder")) }}
  {{- end }}
{{- else }}
  {{- $args = append $args "--autoscaler=false" }}
{{- end }}
{{- concat $args ($v.extraArguments | default list) | toYaml }}
{{- end }}

{{- define "bellows.metricsNeedToken" -}}
{{- if ne (toString .Values.metrics.requireToken) "false" }}true{{ end }}
{{- end }}

{{/*
The container's resources. The defaults are not in values.yaml, where Helm would merge them with the user's
and could put a request above its limit. The limit covers the largest fleet in docs/performance.md.
*/}}
{{- define "bellows.resources" -}}
{{- $defaults := dict "requests" (dict "cpu" "100m" "memory" "256Mi") "limits" (dict "memory" "2Gi") }}
{{- .Values.resources | default $defaults | toYaml }}
{{- end }}

{{/*
The container's variables. GOMEMLIMIT is nine tenths of the memory limit, since Go does not count all that the kernel does.
Where the values give no limit, or one such as 1e9, the kubelet fills in the limit that the container gets.
*/}}
{{- define "bellows.env" -}}
{{- $env := .Values.env | default list }}
{{- $limit := get ((include "bellows.resources" . | fromYaml).limits | default dict) "memory" }}
{{- $limit = kindIs "float64" $limit | ternary (int64 $limit) $limit | toString }}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 }}
{{- $number := regexFind `^[0-9]+(\.[0-9]+)?` $limit }}
{{- $mebibytes := divf (mulf ($number | default 0) (get $units (trimPrefix $number $limit) | default 0) 0.9) 1048576 | int64 }}
{{- $variable := dict "name" "GOMEMLIMIT" "valueFrom" (dict "resourceFieldRef" (dict "resource" "limits.memory" "divisor" "1")) }}
{{- if $mebibytes }}{{ $variable = dict "name" "GOMEMLIMIT" "value" (print $mebibytes "MiB") }}{{ end }}
{{- range $env }}{{ if eq .name "GOMEMLIMIT" }}{{ $variable = dict }}{{ end }}{{ end }}
{{- append $env $variable | compact | toYaml }}
{{- end }}

{{- define "bellows.podAnnotations" -}}
{{- $annotations := mergeOverwrite dict (.Values.podAnnotations | default dict) (.Values.customAnnotations | default dict) }}
{{- if .Values.mesh.excludeServingPort }}
  {{- range list "traffic.sidecar.istio.io/excludeInboundPorts" "config.linkerd.io/skip-inbound-ports" }}
    {{- $ports := get $annotations . | default "" | nospace | splitList "," }}
    {{- $_ := set $annotations . (append $ports (toString $.Values.listenPort) | compact | uniq | join ",") }}
  {{- end }}
{{- end }}
{{- if .Values.restartOnRuleChange }}
  {{- $_ := set $annotations "checksum/config" (include "bellows.ruleFile" . | sha256sum) }}
{{- end }}
{{- with $annotations }}{{ toYaml . }}{{ end }}
{{- end }}

{{- define "bellows.strategy" -}}
{{- $strategy := .Values.strategy | default dict -}}
type: {{ $strategy.type | default "RollingUpdate" }}
{{- if ne ($strategy.type | toString) "Recreate" }}
{{- $limits := dict "maxSurge" "25%" "maxUnavailable" "25%" }}
{{- if and .Values.hostNetwork.enabled (gt (int .Values.replicas) 1) }}
  {{- $_ := set $limits "maxUnavailable" 1 }}
{{- end }}
{{- range $key, $limit := $strategy.rollingUpdate | default dict }}{{ $_ := set $limits $key $limit }}{{ end }}
rollingUpdate:
  {{- toYaml $limits | nindent 2 }}
{{- end }}
{{- end }}

{{- define "bellows.image" -}}
{{- $image := .Values.image }}
{{- if $image.digest }}{{ $image.repository }}@{{ $image.digest }}
{{- else }}{{ print $image.repository ":" ($image.tag | default .Chart.AppVersion) }}
{{- end }}
{{- end }}

{{/* The entries of a dict that are not empty, as YAML. */}}
{{- define "bellows.nonEmpty" -}}
{{- $kept := dict }}
{{- range $key, $value := . }}{{ if $value }}{{ $_ := set $kept $key $value }}{{ end }}{{ end }}
{{- with $kept }}{{ toYaml . }}{{ end }}
{{- end }}
