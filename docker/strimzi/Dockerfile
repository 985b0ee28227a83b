# Strimzi's Connect image with the plugin. Pick the tag that matches your operator:
#   docker build -f docker/strimzi/Dockerfile --build-arg STRIMZI_TAG=0.49.1-kafka-4.1.1 -t YOUR_REGISTRY/kafka-connect-canal .
ARG STRIMZI_TAG=0.49.1-kafka-4.1.1

FROM busybox:1.37 AS unpacked
COPY target/components/packages/ /packages/
RUN mkdir /plugins && unzip -q /packages/canalconnect-kafka-connect-canal-*.zip -d /plugins

FROM quay.io/strimzi/kafka:${STRIMZI_TAG}
COPY --from=unpacked /plugins/ /opt/kafka/plugins/
USER 1001
