VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
# The packages whose goroutines share state. They are tested with the race detector.
CONCURRENT = ./adapter/... $(addprefix ./internal/,fair history kube/... metric prom/... promql/...) \
	$(addprefix ./autoscaler/,cluster horizontal horizontal/observe horizontal/status leader podmodel publish reserve vertical vertical/usage)
# Tests that repeat on many seeds or objects what others do once. The race detector makes them ten times slower.
LARGE = NeverChangesAnAnswer|EveryStatusGets|AThousandObjectives|ALargeFleet|AnOutageGetsFewer
# The packages with a test that the run with the race detector skips or shortens.
WITH_LARGE = $(sort $(dir $(shell grep -rlE --include='*_test.go' 'testing.Short|$(LARGE)' .)))
# Runs a command in a network namespace that has only loopback. The lab's programs are installed first.
ISOLATED = for program in etcd kube-apiserver kubectl prometheus; do go run ./test/tools $$program >/dev/null || exit; done; \
	exec unshare --net --map-root-user sh -c 'ip link set lo up && exec "$$0" "$$@"'
# The tests are bound by two cores, and not by memory. Some wait, so more packages run at once. make lint runs go vet.
TEST = GOGC=300 go test -count=1 -vet=off -p=4
E2E = $(TEST) -timeout=40m -parallel=200 ./test/e2e

.PHONY: build dist demo lab test test-unit test-e2e test-dist test-oldest test-race test-backends test-peer test-thanos test-karpenter test-latency savings soak fuzz bench lint generate

build:
	go build -ldflags "-X main.version=$(VERSION)" -o bin/bellows ./cmd/bellows

dist:
	VERSION=$(VERSION) deploy/dist.sh

demo:
	go build -o bin/demo ./test/demo
	@exec bin/demo

lab:
	go build -o bin/demo ./test/demo
	@exec bin/demo --stay

test: test-unit test-e2e

test-unit:
	$(TEST) $$(go list ./... | grep -vxF "$$(go list ./test/e2e $(CONCURRENT))") $(WITH_LARGE)
	$(TEST) -race -short -skip '$(LARGE)' $(CONCURRENT)

test-e2e:
	$(E2E)

test-dist:
	BELLOWS_DIST=1 $(E2E) -run '^Test(Dist|GoInstall)'

# The lowest Kubernetes that Bellows supports.
test-oldest:
	BELLOWS_KUBERNETES=1.25.3 $(E2E)

# Each copy of Bellows that finds a race leaves a report in bin/races.
test-race:
	go build -race -o bin/race/bellows ./cmd/bellows
	rm -rf bin/races && mkdir bin/races
	BELLOWS_BINARY=$(CURDIR)/bin/race/bellows GORACE="log_path=$(CURDIR)/bin/races/race atexit_sleep_ms=0" $(E2E)
	@! grep -r '' bin/races

# Needs victoria-metrics on PATH; Prometheus 3 is built from tools/prometheus.
test-backends:
	for engine in prometheus2 prometheus3 victoriametrics; do \
		BELLOWS_ENGINE=$$engine $(E2E) -run '^Test(RuleCases|IstioTraffic|Backend|ResourceMetrics)' || exit; \
	done

# PEER is the path of a prometheus-adapter binary.
test-peer:
	BELLOWS_PEER=$(abspath $(or $(PEER),$(error set PEER to a prometheus-adapter binary))) $(E2E) -run '^TestPeer'

test-thanos:
	BELLOWS_ENGINE=thanos BELLOWS_THANOS=$(abspath $(or $(THANOS),$(error set THANOS to a thanos binary))) $(E2E) \
		-run '^Test(RuleCases|IstioTraffic|BackendsHistogram|ResourceMetricsFeed|Thanos)'

# KARPENTER and KWOK are checkouts, with their programs built as bin/karpenter and bin/kwok. It takes half an hour.
test-karpenter: build
	go test -c -o bin/e2e ./test/e2e
	export BELLOWS_KARPENTER=$(abspath $(or $(KARPENTER),$(error set KARPENTER))) BELLOWS_KWOK=$(abspath $(or $(KWOK),$(error set KWOK))); \
	$(ISOLATED) env -C test/e2e BELLOWS_BINARY=$(CURDIR)/bin/bellows ../../bin/e2e -test.v -test.timeout=50m -test.run '^TestKarpenter'

# TRACES is a folder of traces, as docs/performance.md describes. ONLY picks some sections.
savings:
	go -C tools/vpa build -o ../../bin/vpa
	go run ./test/savings --traces=$(TRACES) $(if $(ONLY),--only=$(ONLY))

# A latency objective beside the stock HPA, on real requests. It takes half an hour.
test-latency:
	BELLOWS_COMPARE=1 $(E2E) -v -run '^TestLatencyBeside'

soak:
	BELLOWS_SOAK=10m $(E2E) -v -run '^TestSoak'

FUZZTIME ?= 2m
fuzz:
	for package in $$(grep -rl --include='*_test.go' '^func Fuzz' . | xargs -n1 dirname | sort -u); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package || exit; \
		done; \
	done

# ROWS picks some of those that test/bench/main.go lists.
# PEER is a prometheus-adapter binary, and EARLIER an earlier build of Bellows.
# KEDA is a checkout, with its programs built as bin/keda and bin/keda-adapter.
# PROFILES is a folder for pprof files, and FLEET the size of the row fleet.
bench:
	go build -o bin/bench ./test/bench
	@$(if $(KEDA),$(ISOLATED),exec) bin/bench $(if $(PEER),--peer=$(abspath $(PEER))) $(if $(KEDA),--keda=$(abspath $(KEDA))) $(if $(FLEET),--fleet=$(FLEET)) \
		$(if $(EARLIER),--earlier=$(abspath $(EARLIER))) $(if $(ROWS),--rows=$(ROWS)) $(if $(PROFILES),--profiles=$(PROFILES))

lint:
	linter=$$(go run ./test/tools golangci-lint) && "$$linter" run ./...
	go vet ./...
	linter=$$(go run ./test/tools golangci-lint) && cd tools/vpa && "$$linter" run && go vet
	linter=$$(go run ./test/tools actionlint) && "$$linter" -shellcheck= -pyflakes= .github/workflows/*.yaml

generate:
	go -C tools/controller-gen build -o ../../bin/controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen
	bin/controller-gen object crd:allowDangerousTypes=true paths=./autoscaler/api/... output:crd:dir=deploy/chart/crds
	helm=$$(go run ./test/tools helm) && HELM="$$helm" deploy/render.sh
