VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X github.com/pfcd/pfcd/internal/version.stamped=$(VERSION)
TOOL    := go tool -modfile=tools/go.mod

# With the same flags everywhere, builds, tests and linters share what they compile.
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath)

# The race detector needs a C compiler. Nothing else does.
RACE := $(shell command -v "$$(go env CC)" >/dev/null && echo -race)

# The Go modules that hold code. Those under tools/ only pin versions.
MODULES := . deploy/grafana/generator test/otg

.PHONY: build build-otg demo test test-otg test-shipped test-race test-fallback test-dashboard
.PHONY: test-long test-long-e2e test-long-rest test-race-e2e test-release race-detector lint lint-scripts bench soak fuzz dashboard package test-package test-vm test-old-kernel clean

build:
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/pfcd ./cmd/pfcd

# Apart from build, since gRPC and the OTG messages take a minute to compile.
build-otg:
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/pfcd-otg ./cmd/pfcd-otg

demo: build
	@bin/pfcd demo

# The seed makes property tests repeatable: try others with make test SEED=7.
SEED ?= 1
# The race detector would sleep for a second at the end of each package.
TEST_ENV   = GORACE=atexit_sleep_ms=0 RAPID_SEED=$(SEED)
# make lint runs the whole of go vet.
TEST_FLAGS = -count=1 -timeout 12m -vet=off
PLAIN_TEST = $(TEST_ENV) CGO_ENABLED=0 go test $(TEST_FLAGS)
RACE_TEST  = $(TEST_ENV) CGO_ENABLED=$(if $(RACE),1,0) go test $(RACE) $(TEST_FLAGS)

# The race detector would only slow these down. They are pure logic, or run on
# one simulated thread, or drive another process.
UNRACED := ./cmd/pfcd-otg ./test/e2e ./test/nics ./test/seeds ./test/manual ./internal/job/send ./frame ./ledger \
  $(patsubst %,./internal/%/...,architecture dcb option otg page pcap report text) \
  $(patsubst %,./internal/suite/%/...,compare device discover measure verify)
RACED    = $(filter-out $(shell go list ./test/release $(UNRACED)),$(shell go list ./...))

# The end-to-end tests mostly wait, so the rest runs beside them.
test: race-detector
	@$(MAKE) --no-print-directory --keep-going --jobs=2 test-shipped test-race test-fallback test-dashboard

# Built as pfcd is shipped. Only then does the guard thread leave Go's scheduler.
test-shipped:
	$(PLAIN_TEST) -parallel 6 $(UNRACED) ./internal/host/rt/...

test-race:
	@$(RACE_TEST) $(RACED)

# What a version of Go gets whose runtime pfcd has not been tested with.
test-fallback:
	$(PLAIN_TEST) -tags plainruntime ./internal/host/rt/...

test-dashboard:
	cd deploy/grafana/generator && $(PLAIN_TEST) ./...

# With the real client, whose first compilation takes minutes and 5 GB.
test-otg:
	cd test/otg && $(PLAIN_TEST) -parallel 6 -ldflags '-s -w' .

# The end-to-end tests mostly wait. The rest takes the time that they leave.
LONG_FILES = $(shell grep -rlx --include='*_test.go' '//go:build long' .)
LONG_TEST  = $(PLAIN_TEST) -p 1 -parallel 4 -tags long -run '^TestLong'
test-long:
	@$(MAKE) --no-print-directory --keep-going --jobs=2 test-long-e2e test-long-rest

# As a prerequisite, the first step would make this wait for the other job.
test-long-e2e:
	@$(MAKE) --no-print-directory test-race-e2e
	$(LONG_TEST) ./test/e2e

test-long-rest:
	nice env $(LONG_TEST) $(filter-out ./test/e2e/,$(sort $(dir $(LONG_FILES))))

# The end-to-end tests in which pfcd has the most going on at once.
RACED_E2E := Service|Ctl|API|Reload|Port|Sink|Switch|Respond|Priority|Signals
test-race-e2e: race-detector
	CGO_ENABLED=$(if $(RACE),1,0) go build $(RACE) -buildvcs=false -o bin/race/pfcd ./cmd/pfcd
	PFCD_TEST_BINARY=$(CURDIR)/bin/race/pfcd $(RACE_TEST) -parallel 4 -run '$(RACED_E2E)' -skip Simulat ./test/e2e

# The golden files, on this tree and on the release, which is built from this repository's history.
test-release:
	$(PLAIN_TEST) ./test/release
	test/release/run-on-release
	test/release/apidiff

race-detector:
	@test -n '$(RACE)' || { echo 'No C compiler, so no race detector.'; test -z "$$PFCD_TEST_STRICT"; }

# LINTER=PATH names a golangci-lint, which spares the minutes that building one takes.
lint:
	@! grep -H '^func Test' $(LONG_FILES) | grep -vE ':func Test(Long|Main)' || { echo 'No target runs these: name them TestLong….'; false; }
	export CGO_ENABLED=0 && linter=$(or $(LINTER),$$($(TOOL) -n golangci-lint)) && for module in $(MODULES); do \
	  (cd $$module && go vet -tags long ./... && "$$linter" run) || exit; \
	done

lint-scripts:
	mypy --strict --cache-dir=/dev/null deploy/sonic/pfc_gen.py
	grep -rlE '^#!.*sh$$|^# shellcheck shell=' .ci deploy test tools | xargs shellcheck -x -P SCRIPTDIR

# For one suite, or fewer rounds: make bench SUITES="hold duty" ROUNDS=3
# With STORE=1 the results replace those in bench/results.json and in the docs.
ROUNDS ?= 5
bench: build $(if $(filter otg,$(or $(SUITES),otg)),build-otg)
	CGO_ENABLED=0 go build -o bin/bench ./bench
	bin/bench -rounds $(ROUNDS) $(if $(STORE),-store) $(SUITES)

# Half an hour.
soak:
	$(MAKE) bench SUITES=soak ROUNDS=1

# Each parser in turn. Unbounded, minimizing would take most of the time.
# For a short look: make fuzz FUZZTIME=20s
FUZZTIME ?= 10m
fuzz:
	for found in $$(grep -ro --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' . | sed 's/:func /:/'); do \
	  go test "$$(dirname $${found%:*})" -run '^$$' -fuzz "^$${found#*:}\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; \
	done

# Through a second file, so that a failure leaves the committed one whole.
dashboard:
	mkdir -p bin
	cd deploy/grafana/generator && go run . > ../../../bin/dashboard.json
	mv bin/dashboard.json deploy/grafana/dashboards/pfcd.json

# For fewer: make package ARCHES=amd64 FORMATS=deb
package:
	deploy/package/build '$(VERSION)' dist

test-package:
	test/package/run

# For some of test/vm/guest/checks: make test-vm CHECKS="reload watchdog"
test-vm:
	ARCHES=amd64 FORMATS=deb deploy/package/build 0.0.1 bin/vm/old
	ARCHES=amd64 FORMATS=deb deploy/package/build 0.0.2 bin/vm/new
	test/vm/run bin/vm/old/*.deb bin/vm/new/*.deb $(CHECKS)

# Debian 11 has Linux 5.10, where socket priority 7 needs CAP_NET_ADMIN.
test-old-kernel:
	VM_SUITE=bullseye $(MAKE) test-vm CHECKS=priority

clean:
	rm -rf bin dist
