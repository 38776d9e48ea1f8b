version: "2"
run:
  tests: true
  timeout: 30m
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, unconvert]
  settings:
    # The direction of imports. docs/architecture.md has the picture.
    depguard:
      rules:
        adapter:
          files: ["${base-path}/adapter/**", "!$test"]
          deny:
            - {pkg: github.com/bellows-k8s/bellows/autoscaler$, desc: the adapter knows no controller and no command}
            - {pkg: github.com/bellows-k8s/bellows/autoscaler/cluster, desc: the adapter knows no controller and no command}
            - {pkg: github.com/bellows-k8s/bellows/autoscaler/horizontal, desc: the adapter knows no controller and no command}
            - {pkg: github.com/bellows-k8s/bellows/autoscaler/vertical, desc: the adapter knows no controller and no command}
            - {pkg: github.com/bellows-k8s/bellows/internal/cli, desc: the adapter knows no controller and no command}
        autoscaler:
          files: ["${base-path}/autoscaler/**", "!$test"]
          deny:
            - {pkg: github.com/bellows-k8s/bellows/adapter, desc: the loop reaches metrics through metric.Source}
            - {pkg: github.com/bellows-k8s/bellows/rules, desc: the loop reaches metrics through metric.Source}
            - {pkg: github.com/bellows-k8s/bellows/internal/cli, desc: the loop reaches metrics through metric.Source}
        shared-by-controllers:
          files: ["${base-path}/autoscaler/{api,cluster,event,fleet,leader,podmodel,podsize,publish}/**", "!$test"]
          deny:
            - {pkg: github.com/bellows-k8s/bellows/autoscaler/horizontal, desc: what controllers share knows none of them}
            - {pkg: github.com/bellows-k8s/bellows/autoscaler/vertical, desc: what controllers share knows none of them}
        horizontal:
          files: ["${base-path}/autoscaler/horizontal/**", "!$test"]
          deny:
            - {pkg: github.com/bellows-k8s/bellows/autoscaler/vertical, desc: controllers meet only in the cluster}
        vertical:
          files: ["${base-path}/autoscaler/vertical/**", "!$test"]
          deny:
            - {pkg: github.com/bellows-k8s/bellows/autoscaler/horizontal, desc: controllers meet only in the cluster}
        pure:
          files: ["${base-path}/autoscaler/horizontal/{decide,forecast,latency,queue,saturation,wholeness}/**", "${base-path}/autoscaler/vertical/size/**", "${base-path}/autoscaler/reserve/room/**", "${base-path}/autoscaler/{event,fleet,podsize}/**", "${base-path}/rules/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go/kubernetes, desc: this package does no I/O}
            - {pkg: k8s.io/client-go/dynamic, desc: this package does no I/O}
            - {pkg: k8s.io/client-go/rest, desc: this package does no I/O}
            - {pkg: github.com/bellows-k8s/bellows/autoscaler/cluster, desc: this package does no I/O}
            - {pkg: github.com/bellows-k8s/bellows/internal/prom$, desc: this package does no I/O}
            - {pkg: github.com/bellows-k8s/bellows/adapter, desc: this package does no I/O}
        rules:
          files: ["${base-path}/rules/**", "!$test"]
          deny:
            - {pkg: github.com/bellows-k8s/bellows/internal/history, desc: rules render queries and know nothing that reads them}
            - {pkg: github.com/bellows-k8s/bellows/internal/metric, desc: rules render queries and know nothing that reads them}
        plumbing:
          files: ["${base-path}/internal/**", "!${base-path}/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/bellows-k8s/bellows/adapter, desc: plumbing knows nothing that uses it}
            - {pkg: github.com/bellows-k8s/bellows/autoscaler, desc: plumbing knows nothing that uses it}
            - {pkg: github.com/bellows-k8s/bellows/rules, desc: plumbing knows nothing that uses it}
            - {pkg: github.com/bellows-k8s/bellows/internal/cli, desc: plumbing knows nothing that uses it}
        product:
          files: ["${base-path}/**", "!${base-path}/test/**", "!${base-path}/**/*test/**", "!$test"]
          deny:
            - {pkg: github.com/bellows-k8s/bellows/test, desc: this is for tests}
            - {pkg: github.com/bellows-k8s/bellows/internal/casetest, desc: this is for tests}
            - {pkg: github.com/bellows-k8s/bellows/internal/cli/clitest, desc: this is for tests}
            - {pkg: github.com/bellows-k8s/bellows/internal/prom/promtest, desc: this is for tests}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
