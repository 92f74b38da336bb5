# docker build -t pgpour .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /pgpour ./cmd/pgpour

# The binary needs only certificates and /tmp. Alpine adds a shell and wget, for --on-failure.
FROM alpine:3
COPY --from=build /pgpour /usr/local/bin/pgpour
COPY LICENSE /usr/share/doc/pgpour/LICENSE
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["pgpour"]
