package io.canalconnect.snapshot;

import java.util.Map;

/** A destination's snapshot over JMX. The maps have the tables that this task has worked on. */
public interface SnapshotMXBean {
  int getTablesWaiting();

  Map<String, Long> getRowsDone();

  /** From 0 to 1, by the server's estimate of the table's size. */
  Map<String, Double> getEstimatedShare();
}
