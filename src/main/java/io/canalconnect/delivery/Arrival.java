package io.canalconnect.delivery;

import io.canalconnect.change.Entry;
import io.canalconnect.change.Position;
import org.jspecify.annotations.Nullable;

/**
 * An entry that is not yet judged to be new or a replay.
 *
 * @param mark null for a marker
 * @param counted the entries that share its position were seen from the first, so its ordinal holds
 * @param shares it has the position of the entry before it, as within a compressed transaction
 * @param notedEnd a transaction end that Canal surely notes as its place to reconnect from
 */
record Arrival(
    Entry entry,
    @Nullable Mark mark,
    boolean counted,
    boolean shares,
    boolean notedEnd,
    long weight,
    Ledger.Fetched batch,
    boolean endsBatch) {

  /** Whether the next entry may share this one's position. */
  boolean mayLeadGroup() {
    return entry instanceof Entry.Begin || (shares && !(entry instanceof Entry.End));
  }

  /** Gives the entries of one epoch their marks. */
  static final class Marker {
    /** Canal gathers a transaction's rows in chunks of this many entries, or of a multiple. */
    private static final int CHUNK = 1024;

    /** The entries of the current chunks; negative if their start was not seen. */
    private long gathered = Long.MIN_VALUE;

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
      // Canal overlooks an end that is the first of its chunk, as after a filtered statement's SQL.
      boolean notedEnd = entry instanceof Entry.End && gathered > 0 && gathered % CHUNK != 0;
      gathered = entry instanceof Entry.Rows ? gathered + 1 : entry instanceof Entry.Begin ? 1 : 0;
      return new Arrival(entry, mark, counted, shares, notedEnd, weight, batch, endsBatch);
    }
  }
}
