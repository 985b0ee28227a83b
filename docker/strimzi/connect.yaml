# Strimzi 0.49 or later. First:
#   kubectl create secret generic canal --from-literal=password=...
#   kubectl create configmap canal-metrics --from-file=config/monitoring/jmx-exporter.yml
apiVersion: kafka.strimzi.io/v1
kind: KafkaConnect
metadata:
  name: canal-connect
  annotations:
    strimzi.io/use-connector-resources: "true"
spec:
  image: YOUR_REGISTRY/kafka-connect-canal
  replicas: 2
  bootstrapServers: my-cluster-kafka-bootstrap:9092
  groupId: canal-connect
  configStorageTopic: canal-connect-configs
  offsetStorageTopic: canal-connect-offsets
  statusStorageTopic: canal-connect-status
  config:
    exactly.once.source.support: enabled
    config.providers: env
    config.providers.env.class: org.apache.kafka.common.config.provider.EnvVarConfigProvider
  metricsConfig:
    type: jmxPrometheusExporter
    valueFrom:
      configMapKeyRef: {name: canal-metrics, key: jmx-exporter.yml}
  template:
    connectContainer:
      env:
        - name: CANAL_PASSWORD
          valueFrom:
            secretKeyRef: {name: canal, key: password}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaConnector
metadata:
  name: canal-source
  labels:
    strimzi.io/cluster: canal-connect
spec:
  class: io.canalconnect.CanalSourceConnector
  tasksMax: 1
  config:
    canal.servers: canal:11111
    canal.destinations: example
    canal.username: connect
    canal.password: ${env:CANAL_PASSWORD}
    canal.time.zone: UTC
    topic.prefix: canal
    topic.creation.default.replication.factor: -1
    topic.creation.default.partitions: -1
    topic.creation.groups: history
    topic.creation.history.include: .*\.schema-history
    topic.creation.history.partitions: 1
    topic.creation.history.retention.ms: -1
