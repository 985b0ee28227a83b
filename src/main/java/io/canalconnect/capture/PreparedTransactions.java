package io.canalconnect.capture;

import io.canalconnect.change.Entry;
import io.canalconnect.change.Row;
import io.canalconnect.change.StoredState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

  /**
   * Whether captured rows were ever prepared. Canal sends every outcome, even of a transaction that
   * it filtered out, and until then none of those can concern a topic.
   */
  boolean everPrepared() {
    return state.get(EVER_PREPARED) != null;
  }

  void add(Entry.Rows rows) {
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
  void boundary(@Nullable String xaId) {
    if (xaId != null) {
      if ((current == null || !current.isEmpty()) && !everPrepared()) {
        state.put(EVER_PREPARED, "");
        state.requireDurable();
      }
      decide(xaId);
      if (current != null) {
        prepared.put(xaId, new Prepared(current, currentBytes + 4 * BYTES_PER_VALUE));
        preparedBytes += currentBytes + 4 * BYTES_PER_VALUE;
      }
      // A one-phase commit sends no outcome, so the oldest go.
      while (preparedBytes > MAX_BYTES) {
        decide(prepared.keySet().iterator().next());
      }
    }
    current = new ArrayList<>();
    currentBytes = 0;
  }

  /** Forgets the transaction, and returns its captured rows if all of them are known. */
  @Nullable List<Entry.Rows> decide(String xaId) {
    Prepared transaction = prepared.remove(xaId);
    if (transaction == null) {
      return null;
    }
    preparedBytes -= transaction.bytes;
    return transaction.rows;
  }

  /** The rows of the undecided transactions. */
  public List<Entry.Rows> rows() {
    return prepared.values().stream().flatMap(transaction -> transaction.rows.stream()).toList();
  }

  boolean knows(String xaId) {
    return prepared.containsKey(xaId);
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
