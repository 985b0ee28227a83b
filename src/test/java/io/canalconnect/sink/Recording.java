package io.canalconnect.sink;

import io.canalconnect.CanalSourceTask;
import io.canalconnect.stack.Pipeline;
import io.canalconnect.stack.Session;
import io.canalconnect.stack.Stack;
import io.canalconnect.stack.Unchecked;
import io.canalconnect.stack.Wait;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;

/**
 * The records that the source task makes of real statements, in its order, with no broker. It
 * leaves out heartbeats, whose number and places depend on timing.
 */
final class Recording implements AutoCloseable {
  final List<SourceRecord> records = new ArrayList<>();
  private final Pipeline pipeline = new Pipeline("source", Stack.database());
  private final String markers = pipeline.name() + "_markers";
  private final CanalSourceTask task = new CanalSourceTask();
  private int marks;

  /** Settings are the source's, as keys and values in turn. */
  Recording(String... settings) {
    this(List.of(), settings);
  }

  /** The statements run before Canal starts. */
  Recording(List<String> earlier, String... settings) {
    earlier.forEach(pipeline::sql);
    pipeline.sql("CREATE DATABASE " + markers).destination();
    for (int i = 0; i < settings.length; i += 2) {
      pipeline.set(settings[i], settings[i + 1]);
    }
    OffsetStorageReader none = stub(OffsetStorageReader.class, Map.of("offsets", Map.of()));
    task.initialize(stub(SourceTaskContext.class, Map.of("offsetStorageReader", none)));
    task.start(pipeline.config());
  }

  String database() {
    return pipeline.name();
  }

  Session session() {
    return pipeline.session();
  }

  /** Runs the statements, and returns their records and those of any run in its session before. */
  List<SourceRecord> sql(String... statements) {
    String marker = "marker" + marks++;
    pipeline.sql(statements).sql("CREATE TABLE " + markers + "." + marker + " (n INT)");
    int from = records.size();
    Wait.until("the records of " + List.of(statements), () -> pollThrough(markers + "." + marker));
    return List.copyOf(records.subList(from, records.size()));
  }

  private boolean pollThrough(String markerKey) {
    boolean found = false;
    for (List<SourceRecord> polled;
        !found && (polled = Unchecked.get(task::poll)) != null;
        task.commit()) {
      for (SourceRecord record : polled) {
        task.commitRecord(
            record, new RecordMetadata(new TopicPartition(record.topic(), 0), 0, 0, 0, 0, 0));
        found |= markerKey.equals(record.key());
        if (!(record.key() instanceof String key && key.startsWith(markers))
            && !record.topic().endsWith(".heartbeat")) {
          records.add(record);
        }
      }
    }
    return found;
  }

  /** Its methods return the given values, or null. */
  private static <T> T stub(Class<T> type, Map<String, Object> results) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> results.get(method.getName())));
  }

  @Override
  public void close() {
    task.stop();
    pipeline.close();
  }
}
