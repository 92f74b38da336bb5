GOLANGCI_LINT = go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# test-versions, test-mysql and test-integration keep their servers here. Root's run as another account, which cannot enter root's home.
PG_CACHE ?= $(if $(filter 0,$(shell id -u)),/var/cache,$(HOME)/.cache)/pgpour
PG_VERSIONS ?= 13 15 18
PACKAGES ?= ./...

.PHONY: build test test-long test-needs test-integration test-s3 test-mysql test-versions test-matrix lint cross bench reference manual release

build:
	CGO_ENABLED=0 go build -trimpath -o bin/pgpour ./cmd/pgpour

test: test-needs
	go test -vet=off -timeout 30m $(TESTFLAGS) $(PACKAGES)

# The property tests of the engine, for longer than CI has time for.
test-long: test-needs
	go test -vet=off -timeout 2h ./internal/engine -rapid.checks 1000

test-needs:
	@.ci/needs

# The packages that have tests behind the build tag, which need LibreOffice or an S3 server.
INTEGRATION = $(sort $(dir $(shell grep -rlE '^//go:build .*\<integration\>' --include='*_test.go' .)))
INTEGRATION_TEST = weed=$$(.ci/conda seaweedfs weed "$(PG_CACHE)/seaweedfs") && \
	CI=true PATH="$$weed:$$PATH" go test -vet=off -tags integration -count=1

test-integration:
	@.ci/needs integration
	$(INTEGRATION_TEST) $(TESTFLAGS) $(INTEGRATION)

# The part of test-integration that is quick to install.
test-s3: test-needs
	$(INTEGRATION_TEST) -run RealS3 $(TESTFLAGS) ./internal/portal

# The tests that read MySQL, on MySQL itself in place of MariaDB.
test-mysql: test-needs
	bin=$$(.ci/conda mysql-server mysqld "$(PG_CACHE)/mysql") && \
	PGPOUR_MYSQL_BIN="$$bin" go test -vet=off -count=1 ./internal/migrate ./internal/source/query $(TESTFLAGS)

test-versions: test-needs
	@set -e; for version in $(PG_VERSIONS); do \
		bin=$$(.ci/postgres $$version "$(PG_CACHE)"); \
		echo "PostgreSQL $$version: $$bin"; \
		PGPOUR_PG_BIN="$$bin" go test -vet=off -timeout 30m -count=1 $(TESTFLAGS) $(PACKAGES); \
	done

# Each version with its default settings, and with those of internal/pgtest/unusual.go.
test-matrix: test-versions
	PGPOUR_TEST_UNUSUAL=1 $(MAKE) test-versions

lint:
	go vet -tags integration ./...
	$(GOLANGCI_LINT) run ./...

cross:
	GOOS=darwin go build ./...
	GOOS=windows go build ./...

# For example: make bench BENCHFLAGS='-only first,merge -runs 5'
bench:
	go run ./bench $(BENCHFLAGS)

reference:
	go test ./cmd/pgpour -run TestReference -update

# The man page, shell completions and licences of dependencies that releases carry.
manual: build
	mkdir -p bin/share/man bin/share/completions
	for shell in bash fish zsh; do bin/pgpour completion $$shell > bin/share/completions/pgpour.$$shell; done
	awk -f docs/man/commands.awk docs/reference.md > bin/commands.1
	cat docs/man/head.1 bin/commands.1 docs/man/tail.1 > bin/share/man/pgpour.1
	gzip -9nf bin/share/man/pgpour.1
	GOOS=windows go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/pgpour > bin/modules
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/pgpour >> bin/modules
	sort -u bin/modules | while read -r module dir; do \
		printf '\n== %s ==\n\n' "$$module"; find "$$dir" -maxdepth 1 -type f \( -iname '*licen*' -o -iname 'notice*' -o -iname 'copying*' \) -exec cat {} +; \
	done > bin/share/THIRD-PARTY-LICENSES

# Archives and packages for every platform, in dist/. Needs goreleaser 2. Their
# version is the commit's tag, such as v1.2.3, and without one a snapshot's.
# For a tag, goreleaser wants the checkout to have a remote.
release:
	goreleaser release --clean $(if $(shell git tag --points-at HEAD 'v*'),,--snapshot)
