package io.canalconnect.sink;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies whatever the heads of the partitions allow, over one connection. */
final class Applier {
  private static final Logger LOG = LoggerFactory.getLogger(Applier.class);
  private static final String HEARTBEAT = "io.canalconnect.Heartbeat";
  static final String SCHEMA_ID = "canal.schema.id";

  private record Taken(TopicPartition partition, SinkRecord record, @Nullable Version version) {}

  final Ledger ledger;
  private final SinkSettings settings;
  private final Migrator migrator;
  private final RowWriter writer;
  private final @Nullable ErrantRecordReporter reporter;
  private final Set<SinkRecord> rejected = Collections.newSetFromMap(new IdentityHashMap<>());

  /** Halves after a failure, until the record at fault stands alone. */
  private int limit = Integer.MAX_VALUE;

  Applier(SinkSettings settings, Dialect target, @Nullable ErrantRecordReporter reporter) {
    this.settings = settings;
    this.reporter = reporter;
    ledger = new Ledger(target, settings.connector);
    migrator = new Migrator(settings, ledger);
    writer = new RowWriter(settings, ledger);
  }

  static boolean isHistory(SinkRecord record) {
    return isNamed(record, HistoryRecord.SCHEMA);
  }

  /** Removes the records that it has applied. */
  void apply(Map<TopicPartition, Deque<SinkRecord>> held) throws SQLException {
    for (Deque<SinkRecord> queue : held.values()) {
      while (!queue.isEmpty()
          && (isNamed(queue.getFirst(), HEARTBEAT)
              || (isHistory(queue.getFirst()) && migrate(queue.getFirst())))) {
        queue.removeFirst();
      }
    }
    boolean more = true;
    while (more
        && held.values().stream()
            .anyMatch(queue -> !queue.isEmpty() && !isHistory(queue.getFirst()))) {
      more = writeRows(held, false);
    }
  }

  private boolean migrate(SinkRecord record) throws SQLException {
    HistoryRecord change = HistoryRecord.read((Struct) record.value());
    if (change != null && !migrator.apply(change)) {
      return false;
    }
    Offsets offsets = new Offsets(ledger);
    offsets.advance(
        new TopicPartition(record.originalTopic(), record.originalKafkaPartition()), record, 0);
    offsets.save();
    ledger.target.connection.commit();
    return true;
  }

  /** One transaction. Returns false if every row must wait. */
  private boolean writeRows(Map<TopicPartition, Deque<SinkRecord>> held, boolean exclusive)
      throws SQLException {
    Connection connection = ledger.target.connection;
    ledger.lock(exclusive);
    List<Taken> taken = ledger.pending() == null ? take(held) : List.of();
    if (taken.isEmpty()) {
      connection.rollback();
      return false;
    }
    Offsets offsets = new Offsets(ledger);
    offsets.lock(taken.stream().map(Taken::partition).collect(Collectors.toSet()));
    List<RowLayout.Row> rows = new ArrayList<>();
    for (Taken each : taken) {
      if (offsets.advance(
              each.partition, each.record, each.version == null ? 0 : each.version.lineage())
          && !rejected.contains(each.record)) {
        Optional.ofNullable(read(each)).ifPresent(rows::add);
      }
    }
    if (!exclusive && rows.stream().anyMatch(row -> row.layout().barrier != null)) {
      connection.rollback();
      return writeRows(held, true);
    }
    try {
      writer.write(rows);
      offsets.save();
      connection.commit();
    } catch (SQLException | RowLayout.Unordered e) {
      if (e instanceof SQLException failure
          && (rows.isEmpty() || !Failures.concernsData(failure))) {
        throw failure;
      }
      connection.rollback();
      limit = Math.max(1, taken.size() / 2);
      if (taken.size() == 1) {
        refuse(taken.get(0).record, rows.get(0).layout(), e);
      }
      return true;
    }
    taken.forEach(
        each -> rejected.remove(Objects.requireNonNull(held.get(each.partition)).removeFirst()));
    limit = (int) Math.min(2L * limit, Integer.MAX_VALUE);
    return true;
  }

  /** The records before the first of each partition whose history record is not applied yet. */
  private List<Taken> take(Map<TopicPartition, Deque<SinkRecord>> held) {
    List<Taken> taken = new ArrayList<>();
    held.forEach(
        (partition, queue) -> {
          for (SinkRecord record : queue) {
            String id = RowWriter.header(record, SCHEMA_ID);
            Version version = ledger.version(id);
            if (taken.size() == limit || isHistory(record) || (id != null && version == null)) {
              break;
            }
            taken.add(new Taken(partition, record, version));
          }
        });
    return taken;
  }

  private RowLayout.@Nullable Row read(Taken taken) throws SQLException {
    RowLayout layout = null;
    try {
      if (taken.version == null && !isNamed(taken.record, HEARTBEAT)) {
        throw new DataException(
            "it is no history record, and has no "
                + SCHEMA_ID
                + " header. The sink needs converters that keep schemas, and a source that publishes its schema changes.");
      }
      layout = taken.version == null ? null : writer.layout(taken.record, taken.version);
      return layout == null ? null : writer.read(taken.record, layout);
    } catch (DataException e) {
      report(taken.record, String.valueOf(e.getMessage()));
    } catch (RowLayout.Unordered e) {
      refuse(taken.record, Objects.requireNonNull(layout), e);
    }
    return null;
  }

  private void refuse(SinkRecord record, RowLayout layout, Exception cause) {
    String reason =
        cause instanceof SQLException e
            ? Failures.ofRows(
                e, layout.table.columns().stream().map(TargetTable.Column::name).toList())
            : cause.getMessage();
    Version barrier = layout.barrier;
    if (barrier == null || (cause instanceof SQLException e && !Failures.isDuplicate(e))) {
      report(
          record,
          "table %s refuses it: %s. Mend the table and restart the task."
              .formatted(layout.table.name(), reason));
    } else if (settings.accepts(barrier.id())) {
      LOG.warn(
          "Skipping {}, which is older than change {}: {}.", name(record), barrier.id(), reason);
      rejected.add(record);
    } else {
      throw new ConnectException(
          "Cannot put %s in order: it is older than change %s, which renamed table %s or changed its key, and %s. Add %s to %s to skip such rows. That loses nothing if the source only repeated them; otherwise copy the table again."
              .formatted(
                  name(record),
                  barrier.id(),
                  layout.table.name(),
                  cause instanceof SQLException ? "another row has its new key" : reason,
                  barrier.id(),
                  SinkSettings.ACCEPT));
    }
  }

  private void report(SinkRecord record, String problem) {
    DataException error =
        new DataException(
            "Cannot write "
                + name(record)
                + ": "
                + problem
                + " With errors.tolerance=all and a dead-letter topic, such records go there.");
    if (reporter == null) {
      throw error;
    }
    try {
      // The target is about to record this offset as done.
      reporter.report(record, error).get();
      rejected.add(record);
    } catch (ExecutionException e) {
      throw new ConnectException("Cannot write " + name(record) + " to the dead-letter topic.", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ConnectException(e);
    }
  }

  static String name(SinkRecord record) {
    return "the record at %s-%d offset %d"
        .formatted(
            record.originalTopic(), record.originalKafkaPartition(), record.originalKafkaOffset());
  }

  private static boolean isNamed(SinkRecord record, String schema) {
    return record.value() instanceof Struct value && schema.equals(value.schema().name());
  }
}
