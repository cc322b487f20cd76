# docker build -f docker/Dockerfile --target cpu -t synod .
# docker build -f docker/Dockerfile --target cuda -t synod:cuda .
# docker build -f docker/Dockerfile --target cuda-benchmark -t synod:cuda-benchmark .

FROM maven:3.10-eclipse-temurin-25 AS build
WORKDIR /source
COPY pom.xml ./
COPY src/main src/main
RUN mvn -B -q -Dlauncher compile jar:jar dependency:copy-dependencies -DoutputDirectory=/opt/synod \
    && cp target/launcher/synod.jar /opt/synod/

FROM eclipse-temurin:25-jre AS base
# Charts need a font.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fontconfig fonts-dejavu-core \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/synod /opt/synod
COPY settings.sh docker/synod /opt/synod/
WORKDIR /data
ENTRYPOINT ["/opt/synod/synod"]

# The NVIDIA Container Toolkit supplies the driver when the container runs.
FROM base AS cuda
ENV SYNOD_CACHE_DIR=/var/cache/synod NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN /opt/synod/synod setup cuda --skip-driver-check && rm -rf /tmp/djl
USER 1000

FROM build AS cuda-benchmark
ENV SYNOD_CACHE_DIR=/var/cache/synod NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=cuda /var/cache/synod /var/cache/synod
COPY . .
ENTRYPOINT ["benchmarks/run", "cuda"]

FROM base AS cpu
USER 1000
