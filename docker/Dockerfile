# Kafka Connect with the plugin. From the repository's root:
#   mvn package -DskipTests && docker build -f docker/Dockerfile -t kafka-connect-canal .
ARG KAFKA_VERSION=4.4.0

FROM busybox:1.37 AS unpacked
COPY target/components/packages/ /packages/
RUN mkdir /plugins && unzip -q /packages/canalconnect-kafka-connect-canal-*.zip -d /plugins

FROM apache/kafka:${KAFKA_VERSION}
COPY --from=unpacked /plugins/ /opt/kafka/plugins/
# Mount your own file over this one.
COPY docker/connect-distributed.properties /etc/kafka-connect/worker.properties
EXPOSE 8083
CMD ["/opt/kafka/bin/connect-distributed.sh", "/etc/kafka-connect/worker.properties"]
