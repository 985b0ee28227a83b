package io.canalconnect.capture;

import io.canalconnect.change.Entry;
import io.canalconnect.change.Row;
import io.canalconnect.change.StoredState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the rows of undecided XA transactions. Canal sends them at prepare, and they are published
 * then; a rollback must publish their inverse.
 */
public final class PreparedTransactions {
  /** Bounds the memory, for the current transaction and again for all the prepared ones. */
  private static final long MAX_BYTES = 16 << 20;

  private static final int BYTES_PER_VALUE = 48;

  private static final String EVER_PREPARED = "xa";

  private record Prepared(List<Entry.Rows> rows, long bytes) {}

  private final StoredState state;
  private final Map<String, Prepared> prepared = new LinkedHashMap<>();
  private final Set<String> recalled = new HashSet<>();
  private long preparedBytes;

  /**
   * MariaDB reveals an XA transaction only at its end, so every transaction is kept until then.
   * Null if this one is too large, or its start was not seen.
   */
  private @Nullable List<Entry.Rows> current;

  private long currentBytes;

  public PreparedTransactions(StoredState state) {
    this.state = state;
  }

  /** Takes each entry but the rows of tables that are not captured. */
  void follow(Entry entry) {
    if (entry instanceof Entry.Rows rows) {
      add(rows);
    } else if (entry instanceof Entry.End end) {
      boundary(end.xaId());
    } else if (entry instanceof Entry.XaOutcome outcome) {
      recalled.remove(outcome.xaId());
      forget(outcome.xaId());
      boundary(null);
    } else if (!(entry instanceof Entry.Noise)) {
      boundary(null);
    }
  }

  /** As {@link #follow}, for an entry that an earlier task delivered. */
  void recall(Entry entry) {
    if (entry instanceof Entry.End end && end.xaId() != null) {
      recalled.add(end.xaId());
    }
    follow(entry);
  }

  /** Whether this task published the transaction's rows, so that its snapshot knows of them. */
  boolean wasPublishedHere(String xaId) {
    return prepared.containsKey(xaId) && !recalled.contains(xaId);
  }

  /** The changes that undo a transaction, in order; null if its rows are no longer known. */
  @Nullable List<Entry.Rows> inverse(Entry.XaOutcome rollback) {
    Prepared transaction = prepared.get(rollback.xaId());
    if (transaction == null) {
      return everPrepared() ? null : List.of();
    }
    List<Entry.Rows> inverse = new ArrayList<>();
    for (Entry.Rows rows : transaction.rows) {
      List<Row> undone = new ArrayList<>(rows.rows());
      undone.replaceAll(Row::inverse);
      Collections.reverse(undone);
      inverse.add(
          new Entry.Rows(
              rollback.position(),
              rollback.fingerprint(),
              rows.table(),
              rows.tableMapId(),
              undone));
    }
    Collections.reverse(inverse);
    return inverse;
  }

  /** The rows of the undecided transactions. */
  public List<Entry.Rows> rows() {
    return prepared.values().stream().flatMap(transaction -> transaction.rows.stream()).toList();
  }

  /**
   * Whether captured rows were ever prepared. Canal sends every outcome, even of a transaction that
   * it filtered out, and until then none of those can concern a topic.
   */
  private boolean everPrepared() {
    return state.get(EVER_PREPARED) != null;
  }

  private void add(Entry.Rows rows) {
    if (current == null) {
      return;
    }
    current.add(rows);
    for (Row row : rows.rows()) {
      currentBytes += bytes(row.before()) + bytes(row.after());
    }
    if (currentBytes > MAX_BYTES) {
      current = null;
    }
  }

  /** What follows is a new transaction. With an id, what came before is prepared. */
  private void boundary(@Nullable String xaId) {
    if (xaId != null) {
      if ((current == null || !current.isEmpty()) && !everPrepared()) {
        state.put(EVER_PREPARED, "");
        state.requireDurable();
      }
      forget(xaId);
      if (current != null) {
        prepared.put(xaId, new Prepared(current, currentBytes + 4 * BYTES_PER_VALUE));
        preparedBytes += currentBytes + 4 * BYTES_PER_VALUE;
      }
      // A one-phase commit sends no outcome, so the oldest go.
      while (preparedBytes > MAX_BYTES) {
        forget(prepared.keySet().iterator().next());
      }
    }
    current = new ArrayList<>();
    currentBytes = 0;
  }

  private void forget(String xaId) {
    Prepared transaction = prepared.remove(xaId);
    preparedBytes -= transaction == null ? 0 : transaction.bytes;
  }

  private static long bytes(Row.@Nullable Image image) {
    long bytes = 0;
    if (image != null) {
      for (String value : image.values()) {
        bytes += BYTES_PER_VALUE + (value == null ? 0 : value.length());
      }
    }
    return bytes;
  }
}
