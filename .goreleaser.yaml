version: 2
project_name: pgpour

before:
  hooks:
    - make manual

builds:
  - main: ./cmd/pgpour
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [LICENSE, README.md, CHANGELOG.md, docs/*.*, docs/recipes, examples, { src: bin/share, dst: share }]
    format_overrides:
      - { goos: windows, formats: [zip] }

nfpms:
  - formats: [deb, rpm]
    description: Merges files, paginated APIs and MySQL databases into live PostgreSQL tables
    homepage: https://github.com/pgpour/pgpour
    maintainer: The pgpour authors
    license: MIT
    section: database
    recommends: [ca-certificates]
    suggests: [postgresql]
    contents:
      - { src: bin/share/man/pgpour.1.gz, dst: /usr/share/man/man1/pgpour.1.gz }
      - { src: bin/share/completions/pgpour.bash, dst: /usr/share/bash-completion/completions/pgpour }
      - { src: bin/share/completions/pgpour.fish, dst: /usr/share/fish/vendor_completions.d/pgpour.fish }
      - { src: bin/share/completions/pgpour.zsh, dst: /usr/share/zsh/vendor-completions/_pgpour, packager: deb }
      - { src: bin/share/completions/pgpour.zsh, dst: /usr/share/zsh/site-functions/_pgpour, packager: rpm }
      - { dst: /usr/share/doc/pgpour, type: dir }
      - { src: LICENSE, dst: /usr/share/doc/pgpour/LICENSE }
      - { src: LICENSE, dst: /usr/share/doc/pgpour/copyright, packager: deb }
      - { src: bin/share/THIRD-PARTY-LICENSES, dst: /usr/share/doc/pgpour/THIRD-PARTY-LICENSES }
      - { src: README.md, dst: /usr/share/doc/pgpour/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/pgpour/CHANGELOG.md }
      - { dst: /usr/share/doc/pgpour/docs, type: dir }
      - { src: docs/*.*, dst: /usr/share/doc/pgpour/docs/ }
      - { src: docs/recipes, dst: /usr/share/doc/pgpour/docs/recipes, type: tree }
      # Slim systems drop /usr/share/doc, and the README's first command needs the examples.
      - { dst: /usr/share/pgpour, type: dir }
      - { src: examples, dst: /usr/share/pgpour/examples, type: tree }
      - { src: ../../pgpour/examples, dst: /usr/share/doc/pgpour/examples, type: symlink }

changelog:
  disable: true # CHANGELOG.md is written for users

release:
  disable: true # it builds, and publishes nothing
