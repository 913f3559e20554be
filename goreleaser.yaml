# goreleaser release --snapshot --clean
version: 2
project_name: stormtop

before:
  hooks:
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/stormtop completion $shell >completions/stormtop.$shell; done'

builds:
  # NVML is loaded at run time, which needs glibc's loader but no C compiler.
  - &build
    id: stormtop
    main: ./cmd/stormtop
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  # For Alpine and empty containers.
  - <<: *build
    id: static
    goos: [linux]
    tags: [nonvml]
  - <<: *build
    id: bedrock
    main: ./cmd/stormtop-bedrock
    binary: stormtop-bedrock

archives:
  - &archive
    id: stormtop
    ids: [stormtop]
    files: [LICENSE, README.md, CHANGELOG.md, docs, completions]
  - <<: *archive
    id: static
    ids: [static]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}_static"
  - id: bedrock
    ids: [bedrock]
    files: [LICENSE, docs/probe.md]
    name_template: "{{ .ProjectName }}-bedrock_{{ .Version }}_{{ .Os }}_{{ .Arch }}"

nfpms:
  - ids: [stormtop]
    formats: [deb, rpm]
    description: Diagnoses overload and retry loops on LLM serving nodes
    maintainer: The stormtop authors
    license: Apache-2.0
    section: admin
    contents:
      - {src: completions/stormtop.bash, dst: /usr/share/bash-completion/completions/stormtop}
      - {src: completions/stormtop.fish, dst: /usr/share/fish/vendor_completions.d/stormtop.fish}
      - {src: completions/stormtop.zsh, dst: /usr/share/zsh/vendor-completions/_stormtop, packager: deb}
      - {src: completions/stormtop.zsh, dst: /usr/share/zsh/site-functions/_stormtop, packager: rpm}
      # Installed but not enabled.
      - {src: docs/deploy/stormtop-serve.service, dst: /usr/lib/systemd/system/stormtop-serve.service}
      - {src: docs/deploy/stormtop-record.service, dst: /usr/lib/systemd/system/stormtop-record.service}
      - {src: LICENSE, dst: /usr/share/doc/stormtop/copyright}
      - {src: CHANGELOG.md, dst: /usr/share/doc/stormtop/CHANGELOG.md}
      - {src: README.md, dst: /usr/share/doc/stormtop/README.md}
      - {src: docs, dst: /usr/share/doc/stormtop/docs, type: tree}

# Images need Docker, so they are built only when STORMTOP_IMAGE gives their name.
dockers:
  - &image
    id: amd64
    ids: [static]
    goarch: amd64
    dockerfile: docs/deploy/Dockerfile
    image_templates: ['{{ with envOrDefault "STORMTOP_IMAGE" "" }}{{ . }}:{{ $.Version }}-amd64{{ end }}']
    build_flag_templates: [--platform=linux/amd64]
  - <<: *image
    id: arm64
    goarch: arm64
    image_templates: ['{{ with envOrDefault "STORMTOP_IMAGE" "" }}{{ . }}:{{ $.Version }}-arm64{{ end }}']
    build_flag_templates: [--platform=linux/arm64]

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .ShortCommit }}"

# The project is published nowhere, so a release only fills dist/.
release:
  disable: true
changelog:
  disable: true
