GOLANGCI_LINT = go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# test-versions keeps its servers here. Root's run as another account, which cannot enter root's home.
PG_CACHE ?= $(if $(filter 0,$(shell id -u)),/var/cache,$(HOME)/.cache)/pgpour
PG_VERSIONS ?= 13 15 18

.PHONY: build test test-needs test-versions lint bench

build:
	CGO_ENABLED=0 go build -trimpath -o bin/pgpour ./cmd/pgpour

test: test-needs
	go test $(TESTFLAGS) ./...

test-needs:
	@.ci/needs

test-versions: test-needs
	@set -e; for version in $(PG_VERSIONS); do \
		bin=$$(.ci/postgres $$version "$(PG_CACHE)"); \
		echo "PostgreSQL $$version: $$bin"; \
		PGPOUR_PG_BIN="$$bin" go test -count=1 $(TESTFLAGS) ./...; \
	done

lint:
	go vet ./...
	$(GOLANGCI_LINT) run ./...
	GOOS=darwin go build ./...
	GOOS=windows go build ./...

# For example: make bench BENCHFLAGS='-only first,merge -runs 5'
bench:
	go run ./bench $(BENCHFLAGS)
