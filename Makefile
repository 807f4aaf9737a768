# Run "make help" for the targets and variables.

# The suite and the programs that it builds share compiled packages only if they agree on this.
export CGO_ENABLED := 0

ARTIFACTS ?= artifacts
GINKGO_NODES ?= 0
GINKGO_TIMEOUT ?= 3h
SOAK_ROUNDS ?= 10
BENCH_SAMPLES ?= 3
IMAGE ?= aftermath.local/aftermath:dev
IMAGE_ARCH ?= $(shell go env GOARCH)
NODE_ARCHS ?= amd64 arm64
DIST_VERSION ?= $(shell git describe --tags --always)

# These reach the recipes through the environment, so that neither make nor the shell reads them.
TEXT_VARIABLES := E2E_CONF_FILE ARTIFACTS GINKGO_FOCUS GINKGO_SKIP GINKGO_LABEL_FILTER GINKGO_NODES GINKGO_TIMEOUT REQUIRE BASELINE
$(foreach name,$(TEXT_VARIABLES),$(eval override $(name) := $$(value $(name))))
export $(TEXT_VARIABLES) SKIP_RESOURCE_CLEANUP USE_EXISTING_CLUSTER SUDO

# A run ends with make, even if make is killed.
RUN := AFTERMATH_MAKE_PID=$$PPID exec

# Code that is only checked compiles sooner without optimisation.
NEVER_RUN := -gcflags='all=-N -l -dwarf=false'

GOLANGCI_LINT_VERSION := v2.12.2
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
# The linter's cache holds absolute paths. Shared with another checkout, it reads that one's nolint comments.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache$(CURDIR)
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF := bin/apidiff-$(APIDIFF_VERSION)/apidiff

HELM_VERSION := 4.2.0

.DEFAULT_GOAL := help
.PHONY: help build tools image dist forget-reports e2e test lint api-check helm vet arm64-programs unit contract test-endings test-cgroup-v2 known-bad track-record bench soak generate

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' Makefile
	@echo
	@echo "Variables: $(TEXT_VARIABLES)"
	@echo "  GINKGO_ARGS SKIP_RESOURCE_CLEANUP USE_EXISTING_CLUSTER SUDO (see docs/running.md)"

build: ## Build bin/aftermath
	@command -v go >/dev/null || { echo "There is no go on PATH. Install Go 1.26 or later; in place of 'sudo make', use 'make SUDO=1'." >&2; exit 2; }
	@test -x bin/aftermath || echo "Compiling the suite. With an empty Go cache this takes a few minutes."
	@go build -ldflags='-s -w' -o bin/aftermath ./cmd/aftermath

tools:
	@go build -ldflags='-s -w' -o bin/prove ./internal/cmd/prove

image: ## Write the suite's container image to bin/image.tar (IMAGE, IMAGE_ARCH, NODE_ARCHS)
	@GOOS=linux GOARCH=$(IMAGE_ARCH) go build -ldflags='-s -w' -o bin/linux-$(IMAGE_ARCH)/aftermath ./cmd/aftermath
	@go build -ldflags='-s -w' -o bin/image ./internal/cmd/image
	@bin/image -suite bin/linux-$(IMAGE_ARCH)/aftermath -arch $(IMAGE_ARCH) -node-archs '$(NODE_ARCHS)' -name '$(IMAGE)' -output bin/image.tar

dist: build ## Write an archive to dist/ with all that a default run needs (DIST_VERSION)
	@go build -ldflags='-s -w' -o bin/dist ./internal/cmd/dist
	@bin/dist -suite bin/aftermath -version '$(DIST_VERSION)' -output dist

# The build may fail or be interrupted. A run that is under way has no reports yet.
forget-reports:
	@for report in "$${ARTIFACTS:-artifacts}"/report.json "$${ARTIFACTS:-artifacts}"/report.html "$${ARTIFACTS:-artifacts}"/junit_aftermath.xml; do \
		[ "$$report" -ef "$$BASELINE" ] || rm -f -- "$$report" || exit; done

e2e: forget-reports build ## Set a cluster up and run every spec not labelled Slow
	@$(RUN) bin/aftermath run --focus "$$GINKGO_FOCUS" --skip "$$GINKGO_SKIP" --label-filter "$$GINKGO_LABEL_FILTER" \
		--procs "$$GINKGO_NODES" --timeout "$$GINKGO_TIMEOUT" --baseline "$$BASELINE" -- $(GINKGO_ARGS)

test: lint vet unit ## Lint, vet, and run the unit and integration tests

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...
	for module in track-record/*/*/go.mod; do (cd "$${module%/*}" && "$(CURDIR)/$(GOLANGCI_LINT)" run) || exit; done

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

api-check: $(APIDIFF) ## Check that the exported API is compatible with the released one
	.ci/api-check $(APIDIFF)

$(APIDIFF):
	GOBIN="$(CURDIR)/$(@D)" go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

helm: bin/helm ## Put Helm in bin/, from conda-forge if there is micromamba, and else from its source

bin/helm:
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix "$(CURDIR)/bin/conda" --channel conda-forge kubernetes-helm=$(HELM_VERSION) && ln -s conda/bin/helm $@; \
	else GOBIN="$(CURDIR)/bin" go install helm.sh/helm/v4/cmd/helm@v$(HELM_VERSION); fi

vet:
	go vet ./...
	GOOS=windows GOARCH=amd64 go vet $(NEVER_RUN) ./...
	GOOS=darwin GOARCH=arm64 go vet $(NEVER_RUN) ./...

arm64-programs: ## Check that the suite's programs for nodes compile for linux/arm64
	GOOS=linux GOARCH=arm64 go build $(NEVER_RUN) ./cmd/node-reaper $(addprefix ./internal/cmd/,probe signer launcher supervisor)

unit:
	AFTERMATH_INTEGRATION=1 go test -vet=off -ldflags='-s -w' ./...

contract: ## Check the provider in E2E_CONF_FILE against the proxy's contract
	AFTERMATH_CONTRACT=1 go test -vet=off -ldflags='-s -w' -count=1 -timeout 30m ./test/contract

test-endings: build ## End embedded runs at ENDING_POINTS seeded moments, and check that nothing is left
	AFTERMATH_CONTRACT=1 go test -vet=off -ldflags='-s -w' -count=1 -timeout 1h -v ./test/endings

test-cgroup-v2: build ## Run a requirement of each family on cgroup v2 under QEMU, with and without systemd
	AFTERMATH_CONTRACT=1 go test -vet=off -ldflags='-s -w' -count=1 -timeout 3h -v ./test/cgroupv2

known-bad: tools ## Show that each requirement fails on its known-bad subject
	@$(RUN) bin/prove --focus "$$GINKGO_FOCUS" known-bad

track-record: tools ## Show each reported upstream fault on a release that has it, and not on a fixed one
	@$(RUN) bin/prove --focus "$$GINKGO_FOCUS" track-record

bench: build tools helm ## Measure speed and memory
	@PATH="$(CURDIR)/bin:$$PATH" exec $$(docker info >/dev/null 2>&1 || echo .ci/with-dockerd) bin/prove --rounds $(BENCH_SAMPLES) bench

soak: tools ## Repeat the suite in random order, and report each requirement's rate
	@$(RUN) bin/prove --focus "$$GINKGO_FOCUS" --rounds $(SOAK_ROUNDS) soak

generate: ## Rewrite the files that come from the code
	go test ./e2e/config ./internal/catalogue ./internal/selftest/knownbad ./internal/selftest/trackrecord -update
