package io.canalconnect.sink;

import java.sql.SQLException;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads records, and writes them in as few statements as their order allows. */
final class RowWriter {
  private static final Logger LOG = LoggerFactory.getLogger(RowWriter.class);
  private static final int MAX_LAYOUTS = 4096;

  /** Comparing schemas by their content would cost more than writing the row. */
  private record Shape(String id, @Nullable Schema key, @Nullable Schema value) {
    @Override
    @SuppressWarnings("ReferenceEquality")
    public boolean equals(@Nullable Object other) {
      return other instanceof Shape shape
          && id.equals(shape.id)
          && key == shape.key
          && value == shape.value;
    }

    @Override
    public int hashCode() {
      return id.hashCode() ^ System.identityHashCode(value);
    }
  }

  private record Epoch(long number, long lineage) {}

  private final SinkSettings settings;
  private final Ledger ledger;
  private final KeyOrder order;
  private final Map<Shape, Optional<RowLayout>> layouts = new HashMap<>();
  private final Map<TableName, TargetTable> tables = new HashMap<>();
  private final Set<Long> unmarked = new HashSet<>();
  private long seq;

  RowWriter(SinkSettings settings, Ledger ledger) {
    this.settings = settings;
    this.ledger = ledger;
    order = new KeyOrder(settings, ledger);
  }

  static @Nullable String header(SinkRecord record, String name) {
    Header header = record.headers().lastWithName(name);
    return header == null || header.value() == null ? null : Values.text(header.value());
  }

  /** Null if the record's table is not selected, or has been emptied since. */
  @Nullable RowLayout layout(SinkRecord record, Version version) throws SQLException {
    if (seq != ledger.seq() || layouts.size() > MAX_LAYOUTS) {
      seq = ledger.seq();
      layouts.clear();
      tables.clear();
      unmarked.clear();
    }
    if ((record.value() != null && !(record.value() instanceof Struct))
        || (!version.key().isEmpty() && !(record.key() instanceof Struct))) {
      throw new DataException(
          "its key or value is not a struct. The sink reads record.format=row, through converters that keep schemas.");
    }
    Shape shape =
        new Shape(
            version.id(),
            record.key() instanceof Struct key ? key.schema() : null,
            record.value() instanceof Struct value ? value.schema() : null);
    Optional<RowLayout> known = layouts.get(shape);
    if (known == null) {
      Lineage lineage = ledger.lineage(version);
      TableName name = lineage.table;
      boolean emptied =
          lineage.after(version).stream().anyMatch(later -> later.has(Version.Effect.EMPTIED));
      if (!emptied) {
        checkNotSelectedLate(version);
        checkNotSelectedLate(lineage.last());
      }
      known =
          name == null
                  || version.table() == null
                  || !(settings.selects(version.published())
                      || settings.selects(lineage.last().published()))
                  || emptied
              ? Optional.empty()
              : Optional.of(
                  new RowLayout(
                      lineage, version, describe(name), shape.key, shape.value, settings.appends));
      layouts.put(shape, known);
    }
    return known.orElse(null);
  }

  /** Null if the record adds nothing to its neighbours. */
  RowLayout.@Nullable Row read(SinkRecord record, RowLayout layout) {
    String kind = Objects.toString(header(record, "row_kind"), "");
    boolean removes =
        switch (kind) {
          case "+I", "+U", "INSERT", "UPDATE_AFTER" -> false;
          case "-U", "-D", "UPDATE_BEFORE", "DELETE" -> true;
          default -> throw new DataException("its row_kind header is missing, or names no kind.");
        };
    boolean byKey = layout.keyed && !settings.appends;
    boolean tombstone = record.value() == null;
    // Compaction can leave a tombstone without its -D.
    if (tombstone ? !byKey : byKey && (kind.equals("-U") || kind.equals("UPDATE_BEFORE"))) {
      return null;
    }
    try {
      return layout.read(record, kind, (removes || tombstone) && !settings.appends);
    } catch (ClassCastException | DateTimeException e) {
      throw new DataException("a field's value does not have the type of its schema.");
    }
  }

  /** Older epochs go first. Rows of different epochs are ordered by nothing but their marks. */
  void write(List<RowLayout.Row> rows) throws SQLException {
    Map<Epoch, List<RowLayout.Row>> epochs =
        new TreeMap<>(Comparator.comparingLong(Epoch::number).thenComparingLong(Epoch::lineage));
    rows.forEach(
        row ->
            epochs
                .computeIfAbsent(
                    new Epoch(row.layout().epoch, row.layout().version.lineage()),
                    epoch -> new ArrayList<>())
                .add(row));
    for (List<RowLayout.Row> epoch : epochs.values()) {
      RowLayout layout = epoch.get(0).layout();
      if (layout.barrier != null) {
        order
            .sift(layout, layout.barrier, epoch)
            .ifPresent(
                reason -> {
                  throw new RowLayout.Unordered(reason);
                });
      }
      boolean missed = false;
      if (layout.keyed && !settings.appends) {
        writeByKey(layout, epoch);
      } else {
        missed = writeInOrder(epoch);
      }
      if (layout.epoch > 0
          && !unmarked.contains(layout.version.lineage())
          && !order.mark(layout, epoch, missed)) {
        unmarked.add(layout.version.lineage());
      }
    }
  }

  private void writeByKey(RowLayout any, List<RowLayout.Row> rows) throws SQLException {
    Map<String, RowLayout.Row> last = new LinkedHashMap<>();
    rows.forEach(row -> last.put(row.identity(any.keySpace), row));
    List<@Nullable Object[]> deletes = new ArrayList<>();
    Map<RowLayout, List<@Nullable Object[]>> upserts = new LinkedHashMap<>();
    for (RowLayout.Row row : last.values()) {
      if (row.removes()) {
        deletes.add(row.at(row.layout().key));
      } else {
        upserts.computeIfAbsent(row.layout(), layout -> new ArrayList<>()).add(row.values());
      }
    }
    ledger.target.delete(any.table, any.columns(any.key), deletes);
    for (Map.Entry<RowLayout, List<@Nullable Object[]>> group : upserts.entrySet()) {
      ledger.target.insert(any.table, group.getKey().columns, group.getValue(), true);
    }
  }

  /**
   * For rows whose key is not the target's. Two of them that meet under the target's key fail,
   * where an upsert would lose one. Returns whether a delete found no row.
   */
  private boolean writeInOrder(List<RowLayout.Row> rows) throws SQLException {
    boolean missed = false;
    List<@Nullable Object[]> inserts = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      RowLayout.Row row = rows.get(i);
      RowLayout layout = row.layout();
      boolean repeatable =
          !settings.appends && !layout.keySpace.isEmpty() && !layout.version.key().isEmpty();
      if (row.removes() || repeatable) {
        missed |=
            !ledger.target.deleteOne(
                    layout.table, layout.columns(layout.match), row.at(layout.match))
                && !repeatable;
      }
      if (!row.removes()) {
        inserts.add(row.values());
      }
      if (repeatable
          || i + 1 == rows.size()
          || rows.get(i + 1).removes()
          || !rows.get(i + 1).layout().equals(layout)) {
        ledger.target.insert(layout.table, layout.columns, inserts, false);
        inserts.clear();
      }
    }
    if (missed) {
      LOG.warn(
          "Table {} lacks a row that the source deleted or updated, and has no key to find it by.",
          rows.get(0).layout().table.name());
    }
    return missed;
  }

  /** The ledger holds no columns for a table that was left out. */
  private void checkNotSelectedLate(Version version) {
    if (version.table() == null && settings.selects(version.published())) {
      throw new ConnectException(
          "Cannot write rows of %s: it was left out when its history record %s was applied. Leave it out again with %s, and copy it with a connector of another name."
              .formatted(version.published(), version.id(), SinkSettings.EXCLUDE));
    }
  }

  private TargetTable describe(TableName name) throws SQLException {
    if (tables.containsKey(name)) {
      return tables.get(name);
    }
    TargetTable table = ledger.target.describe(name);
    if (table == null) {
      throw new ConnectException(
          "The target has no table " + name + ". Create it by hand, then restart the task.");
    }
    List<String> hazards =
        settings.appends || table.key().isEmpty() ? List.of() : ledger.target.upsertHazards(table);
    if (!hazards.isEmpty()) {
      throw new ConnectException(
          "In table %s one row could overwrite another. At the target, %s. Then restart the task. Kafka still holds the rows."
              .formatted(name, String.join("; ", hazards)));
    }
    tables.put(name, table);
    return table;
  }
}
