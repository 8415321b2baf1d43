FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /orderd ./cmd/orderd

# Alpine brings the root certificates for gateways, and wget for the health check.
FROM alpine:3.22
RUN addgroup -g 10001 orderd && adduser -D -H -u 10001 -G orderd orderd && install -d -o orderd -g orderd -m 700 /data
COPY --from=build /orderd /usr/local/bin/orderd
USER 10001:10001
ENV ORDERD_LISTEN=0.0.0.0:8080 ORDERD_DATA=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=60s CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["orderd"]
CMD ["serve"]
