version: "2"

run:
  build-tags: [integration]

linters:
  default: none
  enable:
    - bodyclose
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - govet
    - ineffassign
    - nilnesserr
    - staticcheck
    - unused
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      exclude-functions: # these return their receiver
        - (*github.com/pgpour/pgpour/internal/report.Error).At
        - (*github.com/pgpour/pgpour/internal/report.Error).Try
    staticcheck:
      checks: ["SA*"]
    # Imports point one way. From the bottom: report and phrase; spec, catalog, record and session;
    # transform, source and convert; shape, write, ledger, rejects and sequence; journal; engine;
    # the front ends; the root package; cmd and bench, which as programs cannot be imported.
    depguard:
      rules:
        report:
          list-mode: lax
          files: ["**/internal/report/**", "**/internal/phrase/**", "**/internal/order/**", "!$test"]
          deny:
            - {pkg: github.com/pgpour/pgpour, desc: this is the lowest layer}
        contracts:
          list-mode: lax
          files: ["**/internal/spec/**", "**/internal/catalog/**", "**/internal/record/**", "**/internal/session/**", "!$test"]
          allow:
            - github.com/pgpour/pgpour/internal/report
            - github.com/pgpour/pgpour/internal/phrase
            - github.com/pgpour/pgpour/internal/catalog
            - github.com/pgpour/pgpour/internal/spec
            - github.com/pgpour/pgpour/internal/record
            - github.com/pgpour/pgpour/internal/session
          deny:
            - {pkg: github.com/pgpour/pgpour, desc: the types that cross stages know no stage}
        sources:
          list-mode: lax
          files: ["**/internal/source/**", "!$test"]
          deny:
            - {pkg: github.com/pgpour/pgpour/internal/convert, desc: a source knows no column's type}
            - {pkg: github.com/pgpour/pgpour/internal/catalog, desc: a source knows no table}
        input:
          list-mode: lax
          files: ["**/internal/transform/**", "**/internal/source/**", "**/internal/convert/**", "!$test"]
          allow:
            - github.com/pgpour/pgpour/internal/report
            - github.com/pgpour/pgpour/internal/phrase
            - github.com/pgpour/pgpour/internal/catalog
            - github.com/pgpour/pgpour/internal/spec
            - github.com/pgpour/pgpour/internal/record
            - github.com/pgpour/pgpour/internal/session
            - github.com/pgpour/pgpour/internal/transform
            - github.com/pgpour/pgpour/internal/source
            - github.com/pgpour/pgpour/internal/convert
          deny:
            - {pkg: github.com/pgpour/pgpour, desc: reading and converting know nothing of writing}
        stages:
          list-mode: lax
          files: ["**/internal/shape/**", "**/internal/write/**", "**/internal/ledger/**", "**/internal/schema/**", "**/internal/rejects/**", "**/internal/sequence/**", "!$test"]
          allow:
            - github.com/pgpour/pgpour/internal/report
            - github.com/pgpour/pgpour/internal/phrase
            - github.com/pgpour/pgpour/internal/catalog
            - github.com/pgpour/pgpour/internal/spec
            - github.com/pgpour/pgpour/internal/record
            - github.com/pgpour/pgpour/internal/session
            - github.com/pgpour/pgpour/internal/transform
            - github.com/pgpour/pgpour/internal/source
            - github.com/pgpour/pgpour/internal/convert
            - github.com/pgpour/pgpour/internal/shape
            - github.com/pgpour/pgpour/internal/write
            - github.com/pgpour/pgpour/internal/ledger
            - github.com/pgpour/pgpour/internal/schema
            - github.com/pgpour/pgpour/internal/rejects
            - github.com/pgpour/pgpour/internal/sequence
          deny:
            - {pkg: github.com/pgpour/pgpour, desc: a stage knows neither the engine nor the API}
        shaping:
          list-mode: lax
          files: ["**/internal/shape/**", "!$test"]
          deny:
            - {pkg: github.com/pgpour/pgpour/internal/write, desc: shaping comes before writing}
            - {pkg: github.com/pgpour/pgpour/internal/ledger, desc: shaping comes before writing}
        writing:
          list-mode: lax
          files: ["**/internal/write/**", "**/internal/ledger/**", "**/internal/schema/**", "**/internal/sequence/**", "!$test"]
          allow:
            - github.com/pgpour/pgpour/internal/source/temp
          deny:
            - {pkg: github.com/pgpour/pgpour/internal/source, desc: the writer sees only batches}
            - {pkg: github.com/pgpour/pgpour/internal/shape, desc: the writer sees only batches}
        journal:
          list-mode: lax
          files: ["**/internal/journal/**", "!$test"]
          deny:
            - {pkg: github.com/pgpour/pgpour/internal/engine, desc: the engine calls the journal}
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "**/internal/journal/**", "!$test"]
          allow:
            - github.com/pgpour/pgpour/internal/report
            - github.com/pgpour/pgpour/internal/phrase
            - github.com/pgpour/pgpour/internal/order
            - github.com/pgpour/pgpour/internal/catalog
            - github.com/pgpour/pgpour/internal/spec
            - github.com/pgpour/pgpour/internal/record
            - github.com/pgpour/pgpour/internal/session
            - github.com/pgpour/pgpour/internal/transform
            - github.com/pgpour/pgpour/internal/source
            - github.com/pgpour/pgpour/internal/convert
            - github.com/pgpour/pgpour/internal/shape
            - github.com/pgpour/pgpour/internal/write
            - github.com/pgpour/pgpour/internal/ledger
            - github.com/pgpour/pgpour/internal/schema
            - github.com/pgpour/pgpour/internal/rejects
            - github.com/pgpour/pgpour/internal/sequence
            - github.com/pgpour/pgpour/internal/journal
          deny:
            - {pkg: github.com/pgpour/pgpour, desc: the engine knows no front end}
        front-ends:
          list-mode: lax
          files: ["**/internal/poll/**", "**/internal/flags/**", "**/internal/migrate/**", "**/internal/queue/**", "**/internal/bench/**", "**/internal/jobs/**", "**/internal/schedule/**", "**/internal/folder/**", "!$test"]
          deny:
            - {pkg: github.com/pgpour/pgpour/internal/portal, desc: only the command starts the portal}
            - {pkg: github.com/pgpour/pgpour/internal/localdb, desc: a front end is given its database}
        migrate-parts:
          list-mode: lax
          files: ["**/internal/migrate/*/*.go", "!$test"]
          deny:
            - {pkg: github.com/pgpour/pgpour/internal/migrate$, desc: the parts of a migration know nothing of merging}
        library:
          list-mode: lax
          files: ["**/internal/**", "!$test"]
          deny:
            - {pkg: github.com/pgpour/pgpour$, desc: nothing internal imports the public package}
            - {pkg: github.com/spf13/cobra, desc: the library does not know the command}
        localdb:
          list-mode: lax
          files: ["**/internal/localdb/**", "!$test"]
          allow:
            - github.com/pgpour/pgpour/internal/report
            - github.com/pgpour/pgpour/internal/phrase
          deny:
            - {pkg: github.com/pgpour/pgpour, desc: the local database knows nothing of loads}
        test-support:
          list-mode: lax
          files: ["!$test"]
          deny:
            - {pkg: github.com/pgpour/pgpour/internal/pgtest, desc: only tests start test servers}
        mysql-support:
          list-mode: lax
          files: ["**/internal/**", "**/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/pgpour/pgpour/internal/mysqltest, desc: only tests and the benchmark start test servers}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
