package io.canalconnect.delivery;

import io.canalconnect.change.Entry;
import io.canalconnect.change.StoredState;
import org.jspecify.annotations.Nullable;

/**
 * MariaDB marks no transaction's start, so a replay shows one only by the end before it. If Canal
 * has forgotten that end, this stores the first entry of the prepared XA transaction after it. A
 * new task then knows that it has all the rows to undo.
 */
final class XaOpener {
  private static final String KEY = "xa/opener";

  private final StoredState state;
  private boolean atBoundary;
  private long boundary;
  private @Nullable String opener;

  XaOpener(StoredState state) {
    this.state = state;
  }

  /**
   * @param forgotten the last sequence that Canal may have forgotten
   */
  void follow(Entry entry, long sequence, long forgotten) {
    if (Backlog.endsTransaction(entry)) {
      boolean prepared = entry instanceof Entry.End end && end.xaId() != null;
      if (prepared && opener != null && boundary <= forgotten) {
        state.put(KEY, opener);
      }
      atBoundary = true;
      boundary = sequence;
      opener = null;
    } else if (atBoundary && !(entry instanceof Entry.Noise)) {
      atBoundary = false;
      opener = nameOf(entry);
    }
  }

  /** Whether a transaction is known to start with this entry. */
  boolean is(Entry entry) {
    String stored = state.get(KEY);
    return stored != null && stored.equals(nameOf(entry));
  }

  private static @Nullable String nameOf(Entry entry) {
    return entry instanceof Entry.Rows rows ? Long.toHexString(rows.fingerprint()) : null;
  }
}
