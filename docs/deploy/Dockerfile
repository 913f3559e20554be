# From the repository's root: docker build -f docs/deploy/Dockerfile -t stormtop .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -tags nonvml -o /stormtop ./cmd/stormtop

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /stormtop /stormtop
USER 65534
ENTRYPOINT ["/stormtop"]
