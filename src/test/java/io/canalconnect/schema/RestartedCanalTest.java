package io.canalconnect.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.canalconnect.change.SchemaChange;
import io.canalconnect.change.TableShape;
import org.junit.jupiter.api.Test;

/** Canal rebuilds its definitions by time, and so can fall back behind DDL that it had followed. */
class RestartedCanalTest {
  private static Feed afterADroppedColumn() {
    Feed feed = new Feed();
    feed.ddl("CREATE TABLE t (id INT PRIMARY KEY, gone INT, stamp BIGINT)");
    feed.insert("t", "*id int; gone int; stamp bigint");
    feed.ddl("ALTER TABLE t DROP gone");
    feed.insert("t", "*id int; stamp bigint");
    return feed;
  }

  @Test
  void valuesKeepTheirNamesWhileTheTableShowsThatNoDdlRan() {
    try (Feed feed = afterADroppedColumn()) {
      SchemaChange last = feed.last();
      assertThat(feed.insert("t", "*id int; gone int").shape().columns())
          .extracting(TableShape.Column::name)
          .containsExactly("id", "stamp");
      assertThat(feed.last()).isEqualTo(last);
    }
  }

  @Test
  void aNewTaskStopsInsteadOfGuessing() {
    try (Feed feed = afterADroppedColumn()) {
      feed.restart();
      assertThatThrownBy(() -> feed.insert("t", "*id int; gone int"))
          .hasMessageContaining("definition is stale");
    }
  }
}
