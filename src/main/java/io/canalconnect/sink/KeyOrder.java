package io.canalconnect.sink;

import io.canalconnect.change.Hashes;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Orders a table's rows across a change that moved its keys to other partitions. For a while, each
 * key that a newer row writes is marked with that row's epoch. An older row that finds a later mark
 * is superseded, and one that finds none is not.
 */
final class KeyOrder {
  private static final String OF_TABLE = " WHERE connector = ? AND lineage = ?";
  private static final int LOOKUPS = 1000;

  /** Marks are complete from the version {@code since} on. */
  private record Window(long since, long until) {}

  private final SinkSettings settings;
  private final Ledger ledger;

  KeyOrder(SinkSettings settings, Ledger ledger) {
    this.settings = settings;
    this.ledger = ledger;
  }

  void open(Version barrier) throws SQLException {
    extend(barrier, window(barrier).map(Window::since).orElse(barrier.seq()));
  }

  /**
   * Takes out the older rows that newer ones have superseded. It needs the exclusive lock.
   *
   * @return why the rows cannot be ordered, if they cannot
   */
  Optional<String> sift(RowLayout layout, Version barrier, List<RowLayout.Row> rows)
      throws SQLException {
    Window window = window(barrier).orElse(null);
    if (window == null || window.since > barrier.seq()) {
      return Optional.of("it came later than " + SinkSettings.WINDOW + " allows");
    }
    extend(barrier, window.since);
    String known =
        Dialect.join(List.copyOf(layout.keySpaces.keySet()), space -> ", '" + space + "'", "");
    if (layout.lacksKeySpace
        && !ledger
            .target
            .query(
                "SELECT 1 FROM canal_sink_keys"
                    + OF_TABLE
                    + " AND epoch > ? AND key_space NOT IN (''"
                    + known
                    + ") LIMIT 1",
                row -> true,
                ledger.connector,
                barrier.lineage(),
                layout.epoch)
            .isEmpty()) {
      return Optional.of("newer rows were written that no key relates to it");
    }
    List<String> hashes = rows.stream().flatMap(KeyOrder::hashes).distinct().toList();
    Set<String> superseded = new HashSet<>();
    for (int from = 0; from < hashes.size(); from += LOOKUPS) {
      String some =
          Dialect.join(
              hashes.subList(from, Math.min(from + LOOKUPS, hashes.size())),
              hash -> "'" + hash + "'",
              ",");
      superseded.addAll(
          ledger.target.query(
              "SELECT key_hash FROM canal_sink_keys"
                  + OF_TABLE
                  + " AND epoch > ? AND key_hash IN ("
                  + some
                  + ")",
              row -> row.getString(1),
              ledger.connector,
              barrier.lineage(),
              layout.epoch));
    }
    rows.removeIf(row -> !superseded.isEmpty() && hashes(row).anyMatch(superseded::contains));
    return Optional.empty();
  }

  /**
   * Returns false once marks are no longer kept for the table.
   *
   * @param missed whether a delete found no row. Without a key, nothing else depends on the order
   */
  boolean mark(RowLayout layout, List<RowLayout.Row> rows, boolean missed) throws SQLException {
    long lineage = layout.version.lineage();
    Window window = window(layout.version).orElse(null);
    if (window == null) {
      return false;
    }
    if (window.until < System.currentTimeMillis()) {
      ledger.target.update("DELETE FROM canal_sink_windows" + OF_TABLE, ledger.connector, lineage);
      ledger.target.update("DELETE FROM canal_sink_keys" + OF_TABLE, ledger.connector, lineage);
    } else if (!layout.keySpace.isEmpty()) {
      ledger.put(
          "keys",
          rows.stream()
              .map(row -> hash(row, layout.keySpace))
              .distinct()
              .sorted()
              .map(hash -> List.<Object>of(lineage, hash, layout.epoch, layout.keySpace))
              .toList());
    } else if (missed) {
      ledger.put(
          "keys", List.of(List.of(lineage, "missed " + layout.epoch, layout.epoch, "missed")));
    }
    return true;
  }

  private Optional<Window> window(Version version) throws SQLException {
    return ledger
        .target
        .query(
            "SELECT since_seq, until_ms FROM canal_sink_windows" + OF_TABLE,
            row -> new Window(row.getLong(1), row.getLong(2)),
            ledger.connector,
            version.lineage())
        .stream()
        .findFirst();
  }

  private void extend(Version version, long since) throws SQLException {
    ledger.put(
        "windows",
        List.of(
            List.of(
                version.lineage(),
                since,
                System.currentTimeMillis() + Math.min(settings.windowMillis, Long.MAX_VALUE / 2))));
  }

  private static Stream<String> hashes(RowLayout.Row row) {
    return row.layout().keySpaces.keySet().stream().map(space -> hash(row, space));
  }

  private static String hash(RowLayout.Row row, String space) {
    return Hashes.shortHash(space + row.identity(space), 32);
  }
}
