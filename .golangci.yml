version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, nilerr, unconvert, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
