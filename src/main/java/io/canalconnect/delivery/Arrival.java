package io.canalconnect.delivery;

import io.canalconnect.change.Entry;
import io.canalconnect.change.Position;
import org.jspecify.annotations.Nullable;

/**
 * An entry that is not yet judged to be new or a replay.
 *
 * @param mark null for a marker
 * @param counted the entries that share its position were seen from the first, so its ordinal holds
 */
record Arrival(
    Entry entry,
    @Nullable Mark mark,
    boolean counted,
    long weight,
    Ledger.Fetched batch,
    boolean endsBatch) {

  /** Whether the next entry may share this one's position. */
  boolean mayLeadGroup() {
    return entry instanceof Entry.Begin || (mark != null && mark.ordinal() > 0);
  }

  /** Gives the entries of one epoch their marks. */
  static final class Marker {
    private @Nullable Position position;
    private boolean counted;
    private int sharing;
    private int previous;

    Arrival arrive(Entry entry, long weight, Ledger.Fetched batch, boolean endsBatch) {
      // A statement that repeats the position of other content is a replay, not part of a group.
      boolean shares =
          position != null
              && entry.position().sharesPlace(position)
              && !(entry instanceof Entry.Statement && sharing > 0);
      if (!shares || entry instanceof Entry.Begin) {
        counted = position != null || entry instanceof Entry.Begin;
        sharing = 0;
      }
      position = entry.position();
      Mark mark = null;
      if (entry instanceof Entry.Content content) {
        sharing++;
        mark = new Mark(content.fingerprint(), previous, shares ? sharing : 0);
        previous = (int) content.fingerprint();
      }
      return new Arrival(entry, mark, counted, weight, batch, endsBatch);
    }
  }
}
