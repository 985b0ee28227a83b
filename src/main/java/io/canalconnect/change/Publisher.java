package io.canalconnect.change;

import org.jspecify.annotations.Nullable;

/** Turns one destination's entries into messages. An exception stops the task before the entry. */
public interface Publisher {
  void publish(Entry entry, Outlet outlet);

  /** An entry that was delivered before this task began. */
  void recall(Entry entry);

  /** Canal has had nothing to send since {@code last}, or ever. */
  void idle(@Nullable Position last, Outlet outlet);

  /**
   * Publishes rows from elsewhere than the stream, if any are ready.
   *
   * @param quietMillis for how long Canal has had nothing to send
   */
  void interleave(@Nullable Position last, long quietMillis, Outlet outlet);

  /** A message that only carries an offset. */
  Message heartbeat();
}
