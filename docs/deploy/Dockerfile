# GoReleaser builds this beside the static binary; see docs/setup.md.
# Alpine brings CA certificates, and the tar with which kubectl cp fetches a recording.
FROM alpine:3
COPY stormtop /usr/bin/stormtop
USER 65534
ENTRYPOINT ["/usr/bin/stormtop"]
