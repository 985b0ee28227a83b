package io.canalconnect.schema;

import static org.assertj.core.api.Assertions.assertThat;

import io.canalconnect.stack.Database;
import io.canalconnect.stack.Message;
import io.canalconnect.stack.Pipeline;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Run with {@code bin/test --chaos --only ScaleIT}. */
@Tag("chaos")
class ScaleIT {
  private static final int TABLES = 10_000;

  @Test
  void knowsEveryTableAfterARestart() {
    try (Database database = Database.start();
        Pipeline pipeline = new Pipeline("scale", database).start()) {
      for (int table = 0; table < TABLES; table++) {
        pipeline.sql(
            "CREATE TABLE t"
                + table
                + " (id INT PRIMARY KEY, a VARCHAR(20), b DATE) ENGINE=MEMORY");
      }
      List<Message> history = pipeline.history().await(TABLES);
      long start = System.nanoTime();
      pipeline.connector().restart();
      pipeline.sql("INSERT INTO t0 (id) VALUES (1)", "INSERT INTO t9999 (id) VALUES (1)");
      for (int table : new int[] {0, TABLES - 1}) {
        assertThat(pipeline.topic("t" + table).await(1).get(0).headers())
            .containsEntry("canal.schema.id", history.get(table).value().get("id").asText());
      }
      System.out.printf(
          "From the restart to the rows: %,d ms%n", (System.nanoTime() - start) / 1_000_000);
      assertThat(pipeline.history().read())
          .allMatch(record -> record.value().get("origin").asText().equals("ddl"));
    }
  }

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
      LongSummaryStatistics used = new LongSummaryStatistics();
      // The serial collector leaves no dead space only at every fourth collection.
      IntStream.range(0, 4)
          .forEach(
              i -> {
                System.gc();
                used.accept(Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory());
              });
      heap.add(used.getMin());
      System.out.printf(
          "%,d statements: %,d ms for the last %,d; %,d characters stored; heap %,d bytes%n",
          (round + 1) * TABLES, millis, TABLES, stored.get(round), heap.get(round));
    }
    assertThat(stored.get(9)).isLessThan(stored.get(2) * 11 / 10);
    assertThat(heap.get(9)).isLessThan(heap.get(2) * 12 / 10);
  }
}
