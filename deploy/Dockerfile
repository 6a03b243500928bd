# Build it from the repository's root: docker build --file deploy/Dockerfile --tag duan .
FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN DUAN_REQUIRE_ISLANDS=1 cargo build --profile dist --locked --package duan

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home duan \
    && install --directory --owner duan --mode 700 /data
COPY --from=build /source/target/dist/duan /usr/local/bin/
USER 10001
# The port is 8080, or with --tls 443 and 80. Docker lets any user bind those.
ENV DUAN_LISTEN=0.0.0.0 DUAN_DATA_DIR=/data
VOLUME /data
EXPOSE 8080 443 80
HEALTHCHECK --interval=10s --timeout=3s \
    CMD curl --fail --silent http://127.0.0.1:8080/-/ready || curl --fail --silent http://127.0.0.1/-/ready
ENTRYPOINT ["duan"]
