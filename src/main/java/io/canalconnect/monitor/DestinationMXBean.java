package io.canalconnect.monitor;

/** One destination over JMX. Counts begin when the task does. docs/monitoring.md explains each. */
public interface DestinationMXBean {
  boolean isConnected();

  boolean isStalled();

  long getLagMillis();

  long getUnacknowledgedBatches();

  long getReconnects();

  long getRowsInserted();

  long getRowsUpdated();

  long getRowsDeleted();

  long getSchemaChanges();

  long getDestructiveSchemaChanges();

  long getUnsafeChanges();

  long getSkippedReplays();
}
