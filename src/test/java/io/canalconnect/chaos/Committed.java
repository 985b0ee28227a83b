package io.canalconnect.chaos;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the database has committed, as its clients know it without the binlog. */
final class Committed {
  private final Map<String, List<Change>> lines = new HashMap<>();
  private int changes;

  synchronized void add(List<Change> transaction) {
    transaction.forEach(
        change -> lines.computeIfAbsent(change.line(), line -> new ArrayList<>()).add(change));
    changes += transaction.size();
  }

  synchronized int changes() {
    return changes;
  }

  /** To be read once the workload has stopped. */
  synchronized Map<String, List<Change>> lines() {
    return lines;
  }
}
