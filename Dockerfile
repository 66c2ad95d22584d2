FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --profile dist --locked

FROM debian:bookworm-slim
COPY --from=build /source/target/dist/batas /usr/local/bin/batas
# Any user may keep history in /state, so that `--user` can match the owner of the mounted files.
RUN mkdir /projects && mkdir --mode=1777 /state
ENV XDG_STATE_HOME=/state HOME=/nonexistent
VOLUME /state
USER 65534:65534
ENTRYPOINT ["batas"]
CMD ["/projects"]
