# From the top of the checkout: docker build -f deploy/docker/Dockerfile -t tercet .
FROM debian:12-slim AS build
COPY deploy/packages.txt /tmp/
RUN apt-get update \
 && sed -n 's/^build //p' /tmp/packages.txt | xargs apt-get install -y --no-install-recommends
WORKDIR /src
COPY . .
RUN cmake -B build -DTERCET_TESTS=OFF && cmake --build build --parallel "$(nproc)"
# The packages of the libraries that the programs are linked with.
RUN readelf -d build/tercet build/tercet-worker \
  | sed -n "s|.*(NEEDED).*\[\(.*\)\]|*/$(gcc -print-multiarch)/\1|p" \
  | xargs dpkg -S | sed 's/: .*//' | sort -u > /tmp/libraries.txt

FROM debian:12-slim
COPY --from=build /tmp/libraries.txt /tmp/
RUN apt-get update \
 && xargs apt-get install -y --no-install-recommends tzdata libcairo2 fonts-dejavu-core \
    libbrotli1 libcurl4 libgeos-c1v5 libmicrohttpd12 libsnappy1v5 libssl3 libzmq5 \
    ca-certificates < /tmp/libraries.txt \
 && rm -r /var/lib/apt/lists/* /tmp/libraries.txt
COPY --from=build /src/build/tercet /src/build/tercet-worker /usr/local/bin/
USER 10001:10001
EXPOSE 7101 7201
CMD ["tercet", "--help"]
