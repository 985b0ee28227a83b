package io.canalconnect.schema;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Run with {@code bin/test --chaos --only ScaleIT}. */
@Tag("chaos")
class ScaleIT {
  private static final int TABLES = 10_000;

  @Test
  void keepsStateAndHeapFlatOverManyStatements() {
    Feed feed = new Feed().on(true);
    Migrations migrations = new Migrations(1, false);
    List<Long> stored = new ArrayList<>();
    List<Long> heap = new ArrayList<>();
    for (int round = 0; round < 10; round++) {
      long start = System.nanoTime();
      for (int table = 0; table < TABLES; table++) {
        feed.time += 100;
        if (round == 0) {
          feed.ddl(migrations.create("t" + table).replace("(id INT,", "(id INT, x INT,"));
        } else if (table % 10 == 0) {
          feed.ddl("DROP TABLE gone_" + round + "_" + table);
        } else {
          feed.ddl(
              "ALTER TABLE t"
                  + table
                  + " MODIFY x VARCHAR("
                  + round
                  + ") COMMENT 'round "
                  + round
                  + "'");
        }
        assertThat(feed.history)
            .hasSize(1)
            .allMatch(record -> !Feed.summary(record).contains("unparsed"));
        feed.history.clear();
      }
      long millis = (System.nanoTime() - start) / 1_000_000;
      stored.add(feed.state.values.values().stream().mapToLong(String::length).sum());
      System.gc();
      heap.add(Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory());
      System.out.printf(
          "%,d statements: %,d ms for the last %,d; %,d characters stored; heap %,d bytes%n",
          (round + 1) * TABLES, millis, TABLES, stored.get(round), heap.get(round));
    }
    assertThat(stored.get(9)).isLessThan(stored.get(2) * 11 / 10);
    assertThat(heap.get(9)).isLessThan(heap.get(2) * 12 / 10);
  }
}
