FROM debian:13 AS build
WORKDIR /source
COPY . .
RUN ./setup package && scripts/crossface-get-weights /weights

FROM debian:13-slim
COPY --from=build /source/build-package/crossface_*.deb /tmp/
RUN apt-get update && apt-get install --yes --no-install-recommends /tmp/crossface_*.deb && \
    rm -r /tmp/crossface_*.deb /var/lib/apt/lists/* && \
    install -d -o 10001 -g 10001 -m 700 /var/lib/crossface && \
    printf '%s\n' 'listen = 0.0.0.0:8080' 'allow_plain_http = true' >>/etc/crossface/crossfaced.conf
COPY --from=build /weights /usr/share/crossface/weights
USER 10001:10001
VOLUME /var/lib/crossface
EXPOSE 8080
CMD ["crossfaced", "--config", "/etc/crossface/crossfaced.conf"]
