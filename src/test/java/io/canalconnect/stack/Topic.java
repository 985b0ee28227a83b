package io.canalconnect.stack;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads a topic from its start, on every call. Order holds within a partition. */
public final class Topic {
  private final Broker broker;
  private final String name;
  private final String isolation;
  private final Runnable guard;
  private final Supplier<String> evidence;

  Topic(Broker broker, String name, String isolation, Runnable guard, Supplier<String> evidence) {
    this.evidence = evidence;
    this.broker = broker;
    this.name = name;
    this.isolation = isolation;
    this.guard = guard;
  }

  public String name() {
    return name;
  }

  public Topic uncommitted() {
    return new Topic(broker, name, "read_uncommitted", guard, evidence);
  }

  /** Ends a wait early, with the trace, when a task of the connector fails. */
  public Topic writtenBy(Connector connector) {
    return new Topic(broker, name, isolation, connector::checkNotFailed, evidence);
  }

  /** Adds to a time-out's message, which may be all that is left of a run on another machine. */
  Topic explainedBy(Supplier<String> logs) {
    return new Topic(broker, name, isolation, guard, logs);
  }

  /** What it holds now; nothing if it does not exist. */
  public List<Message> read() {
    return await(0);
  }

  /** All that it holds, once that is at least {@code count} records. */
  public List<Message> await(int count) {
    return await(count + " records", messages -> messages.size() >= count);
  }

  /** All that it holds, once that meets the condition. */
  public List<Message> await(String what, Predicate<List<Message>> condition) {
    List<Message> messages = new ArrayList<>();
    try (KafkaConsumer<byte[], byte[]> consumer = consumer()) {
      Wait.until(
          () ->
              "%s in %s, which has %d, ending %s%n%s"
                  .formatted(
                      what,
                      name,
                      messages.size(),
                      messages.subList(Math.max(0, messages.size() - 10), messages.size()),
                      evidence.get()),
          () -> {
            readToEnd(consumer, messages::add);
            if (condition.test(messages)) {
              return true;
            }
            guard.run();
            return false;
          });
    }
    return messages;
  }

  /**
   * For topics too large to keep in memory: hands over each record, until there is no more and
   * {@code done}.
   */
  public void stream(Consumer<Message> action, BooleanSupplier done) {
    try (KafkaConsumer<byte[], byte[]> consumer = consumer()) {
      AtomicBoolean finished = new AtomicBoolean();
      while (!finished.get()) {
        AtomicBoolean moved = new AtomicBoolean();
        Wait.until(
            "the next record of " + name,
            () -> {
              guard.run();
              readToEnd(consumer, action.andThen(message -> moved.set(true)));
              finished.set(done.getAsBoolean());
              return finished.get() || moved.get();
            });
      }
    }
  }

  private void readToEnd(KafkaConsumer<byte[], byte[]> consumer, Consumer<Message> action) {
    if (consumer.assignment().isEmpty()) {
      consumer.assign(
          consumer.partitionsFor(name).stream()
              .map(info -> new TopicPartition(name, info.partition()))
              .toList());
    }
    Map<TopicPartition, Long> ends = consumer.endOffsets(consumer.assignment());
    while (ends.entrySet().stream()
        .anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
      consumer.poll(Duration.ofMillis(100)).forEach(record -> action.accept(new Message(record)));
    }
  }

  private KafkaConsumer<byte[], byte[]> consumer() {
    return new KafkaConsumer<>(
        Map.<String, Object>of(
            "bootstrap.servers",
            broker.address(),
            "isolation.level",
            isolation,
            "auto.offset.reset",
            "earliest",
            "allow.auto.create.topics",
            false,
            "enable.metrics.push",
            false,
            "fetch.max.wait.ms",
            20,
            "max.poll.records",
            10_000),
        new ByteArrayDeserializer(),
        new ByteArrayDeserializer());
  }
}
