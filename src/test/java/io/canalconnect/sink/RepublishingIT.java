package io.canalconnect.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.canalconnect.stack.Connector;
import io.canalconnect.stack.Database;
import io.canalconnect.stack.Pipeline;
import io.canalconnect.stack.Stack;
import io.canalconnect.stack.Topic;
import io.canalconnect.stack.Wait;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The source publishes a table anew: under another name, or with other settings. */
class RepublishingIT {
  @OnEachTarget
  void theLoadAfterARenameDoesNotDoubleATableWithoutAKey(Target.Kind kind) {
    try (Target target = new Target(kind);
        Pipeline pipeline =
            Stack.pipeline("moved").withDatabaseAccess().set("snapshot.mode", "initial")) {
      pipeline
          .set("table.include.list", pipeline.name() + "\\.(old|middle|t)")
          .sql("CREATE TABLE old (n INT)", "INSERT INTO old VALUES (1), (1), (2)")
          .start()
          .topic("old")
          .await(3);
      pipeline.sql("RENAME TABLE old TO middle, middle TO t");
      assertThat(pipeline.topic("t").await(3))
          .allMatch(row -> row.headers().containsKey("canal.snapshot.renamed"));
      pipeline.sql("INSERT INTO t VALUES (3)");
      try (Connector sink = ReplicaIT.sink(Stack.worker(), pipeline, target)) {
        awaitValue(sink, target, "3");
        awaitTopic(target, pipeline.topic("old"));
        assertThat(target.rows("SELECT n FROM t")).containsExactly("1", "1", "2", "3");
      }
    }
  }

  @Test
  void aReloadThatWasAnsweredIsNotRepeatedByARenameToItsName() {
    try (Target target = new Target(Target.Kind.MYSQL);
        Pipeline pipeline =
            Stack.pipeline("rotated")
                .withDatabaseAccess()
                .set("snapshot.mode", "initial")
                .set("snapshot.reload", "monday:.*\\.t")) {
      startAndFinishLoading(pipeline);
      Stack.worker().awaitLog("All tables are loaded for destination " + pipeline.name());
      pipeline.sql(
          "CREATE TABLE stage (n INT)", "INSERT INTO stage VALUES (1)", "RENAME TABLE stage TO t");
      pipeline.topic("t").await(1);
      pipeline.sql("INSERT INTO t VALUES (2)");
      try (Connector sink = ReplicaIT.sink(Stack.worker(), pipeline, target)) {
        awaitValue(sink, target, "2");
        awaitTopic(target, pipeline.topic("stage"));
        assertThat(target.rows("SELECT n FROM t")).containsExactly("1", "2");
      }
    }
  }

  @OnEachTarget
  void theSinkFollowsSettingsThatHideColumnsOrAddFields(Target.Kind kind) {
    try (Target target = new Target(kind);
        Pipeline pipeline =
            Stack.pipeline("hidden")
                .set("column.mask.secret", "sixteen characters or more")
                .start();
        Connector sink = ReplicaIT.sink(Stack.worker(), pipeline, target)) {
      pipeline.sql(
          "CREATE TABLE t (n INT PRIMARY KEY, big TEXT NOT NULL, ssn INT)",
          "INSERT INTO t VALUES (1, 'a', 11)");
      awaitValue(sink, target, "1");
      pipeline
          .connector()
          .restartWith(
              Map.of(
                  "column.exclude.list",
                  ".*\\.big",
                  "column.mask.list",
                  ".*\\.ssn",
                  "row.metadata.fields",
                  "table:src"));
      pipeline.connector().awaitRunning();
      pipeline.sql("INSERT INTO t VALUES (2, 'b', 22)");
      awaitValue(sink, target, "2");
      assertThat(target.columns("t")).containsExactly("n", "big", "ssn");
      assertThat(target.rows("SELECT big, ssn FROM t WHERE n = 2"))
          .singleElement()
          .asString()
          .matches("null\\|[0-9a-f]{32,64}");
    }
  }

  @ParameterizedTest(name = "{0} to {1}")
  @CsvSource({
    "column.exclude.list=.*late, column.exclude.list=, DO 1, now publishes column late",
    "column.exclude.list=.*late, column.exclude.list=, ALTER TABLE t ADD INDEX (n), now publishes column late",
    "column.mask.list=, column.mask.list=.*id, DO 1, mask on column id",
    "column.mask.list=, column.mask.list=.*code, DO 1, mask on column code",
    "column.mask.list=.*code, column.mask.list=, DO 1, mask on column code",
    "column.mask.list=.*code, column.mask.secret=another one, DO 1, mask on column code",
    "column.mask.list=.*late, column.mask.list=, DO 1, 'column late, which it masked'",
    "column.mask.list=, column.mask.list=.*id, ALTER TABLE t MODIFY id BIGINT, mask on column id"
  })
  void aSettingThatWouldLeaveOlderRowsWrongStopsTheSink(
      String before, String after, String sql, String error) {
    try (Target target = new Target(Target.Kind.MYSQL);
        Pipeline pipeline =
            Stack.pipeline("shown")
                .set("column.mask.secret", "sixteen characters or more")
                .set(before.split("=", -1)[0], before.split("=", -1)[1])
                .start();
        Connector sink = ReplicaIT.sink(Stack.worker(), pipeline, target)) {
      pipeline.sql(
          "CREATE TABLE t (id INT, code VARCHAR(64), n INT, late INT NOT NULL, PRIMARY KEY (id, code))",
          "INSERT INTO t VALUES (1, 'a', 1, 7)");
      awaitValue(sink, target, "1");
      pipeline.connector().restartWith(Map.of(after.split("=", -1)[0], after.split("=", -1)[1]));
      pipeline.sql(sql, "INSERT INTO t VALUES (2, 'b', 2, 8)");
      String failure = sink.awaitFailure();
      assertThat(failure).contains(error, "again");

      accept(sink, failure);
      awaitValue(sink, target, "2");
      assertThat(target.rows("SELECT late FROM t WHERE n = 2")).containsExactly("8");
    }
  }

  @ParameterizedTest(name = "after the secrets {0}")
  @ValueSource(strings = {"one two reset three", "one two one reset two", "one two reset+three"})
  void aNewSecretStopsTheSinkThoughTheSourcesOffsetsWereDeleted(String steps) {
    List<String> secrets = List.of(steps.split(" "));
    try (Target target = new Target(Target.Kind.MYSQL);
        Pipeline pipeline =
            maskingCode("rotating", secrets.get(0))
                .sql("CREATE TABLE t (code INT PRIMARY KEY, n INT)")
                .start();
        Connector sink = ReplicaIT.sink(Stack.worker(), pipeline, target)) {
      pipeline.sql("INSERT INTO t VALUES (0, 0)");
      awaitValue(sink, target, "0");
      Connector source = pipeline.connector();
      for (int n = 1; n < secrets.size(); n++) {
        // The history tells records apart by the binlog's seconds.
        pipeline.sql("DO SLEEP(1)");
        String secret = secrets.get(n).replaceFirst("reset\\+?", "");
        source.restartWith(
            secret.isEmpty() ? Map.of() : Map.of("column.mask.secret", secret),
            secrets.get(n).startsWith("reset") ? source::resetOffsets : () -> {});
        pipeline.sql("INSERT INTO t VALUES (%d, %1$d)".formatted(n));
        if (!secret.isEmpty()) {
          String failure = sink.awaitFailure();
          assertThat(failure).contains("mask on column code");
          accept(sink, failure);
        }
        awaitValue(sink, target, "" + n);
      }
    }
  }

  @Test
  void aMaskCanChangeWithATruncationThatTheSinkMirrors() {
    try (Target target = new Target(Target.Kind.MYSQL);
        Pipeline pipeline = maskingCode("afresh", "sixteen characters or more").start()) {
      target.settings.put("schema.change.behavior", "evolve");
      try (Connector sink = ReplicaIT.sink(Stack.worker(), pipeline, target)) {
        pipeline.sql("CREATE TABLE t (code INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 1)");
        awaitValue(sink, target, "1");
        pipeline.connector().restartWith(Map.of("column.mask.list", ""));
        pipeline.sql("TRUNCATE t", "INSERT INTO t VALUES (7, 2)");
        awaitValue(sink, target, "2");
        assertThat(target.rows("SELECT code, n FROM t")).containsExactly("7|2");
      }
    }
  }

  @Test
  void bookkeepingOfTheFirstReleaseOpensThoughItNamesNoMasks() {
    try (Target target = new Target(Target.Kind.MYSQL);
        Pipeline pipeline = maskingCode("older", "sixteen characters or more").start();
        Connector sink = ReplicaIT.sink(Stack.worker(), pipeline, target)) {
      pipeline.sql(
          "CREATE TABLE t (code INT, n INT, PRIMARY KEY (code, n))", "INSERT INTO t VALUES (1, 1)");
      awaitValue(sink, target, "1");
      Runnable forgetMasks =
          () -> {
            target.session.execute(
                "UPDATE canal_sink_history SET version = REGEXP_REPLACE(version, ',\"mask\":\"[0-9a-f]*\"', '')");
            assertThat(target.rows("SELECT version FROM canal_sink_history"))
                .isNotEmpty()
                .noneMatch(version -> version.contains("\"mask\""));
            sink.restartWith(Map.of());
          };

      forgetMasks.run();
      pipeline.sql("ALTER TABLE t ADD INDEX (n)", "INSERT INTO t VALUES (2, 2)");
      awaitValue(sink, target, "2");

      forgetMasks.run();
      pipeline.connector().restartWith(Map.of("column.mask.list", ".*\\.(code|n)"));
      pipeline.sql("INSERT INTO t VALUES (3, 3)");
      assertThat(sink.awaitFailure()).contains("mask on column n");
    }
  }

  @Test
  void aTableThatPassedThroughAnExcludedNameKeepsTheRowsOfThatTime() {
    try (Target target = new Target(Target.Kind.MYSQL);
        Pipeline pipeline =
            Stack.pipeline("passed").withDatabaseAccess().set("snapshot.mode", "initial")) {
      target.settings.put("table.exclude.list", ".*\\.hidden");
      startAndFinishLoading(pipeline);
      pipeline.sql(
          "CREATE TABLE a (n INT)", "RENAME TABLE a TO hidden", "INSERT INTO hidden VALUES (2)");
      pipeline.topic("hidden").await(1);
      try (Connector sink = ReplicaIT.sink(Stack.worker(), pipeline, target)) {
        awaitTopic(target, pipeline.topic("hidden"));
        pipeline.sql("RENAME TABLE hidden TO t");
        awaitValue(sink, target, "2");
        assertThat(target.rows("SELECT n FROM t")).containsOnly("2");
      }
    }
  }

  @Test
  void aTableThatMariaDbCreatedIfAbsentNeedsNoLoad() {
    assumeFalse(Database.MYSQL, "MySQL logs the statement even if the table exists");
    try (Target target = new Target(Target.Kind.MYSQL);
        Pipeline pipeline =
            Stack.pipeline("absent").withDatabaseAccess().set("snapshot.mode", "initial")) {
      startAndFinishLoading(pipeline);
      pipeline
          .sql(
              "CREATE TABLE IF NOT EXISTS a (n INT)",
              "INSERT INTO a VALUES (1)",
              "RENAME TABLE a TO t")
          .topic("t")
          .await(1);
      pipeline.sql("INSERT INTO t VALUES (2)");
      try (Connector sink = ReplicaIT.sink(Stack.worker(), pipeline, target)) {
        awaitValue(sink, target, "2");
        awaitTopic(target, pipeline.topic("a"));
        assertThat(target.rows("SELECT n FROM t")).containsExactly("1", "2");
      }
    }
  }

  private static Pipeline maskingCode(String name, String secret) {
    return Stack.pipeline(name)
        .set("column.mask.secret", secret)
        .set("column.mask.list", ".*\\.code");
  }

  private static void accept(Connector sink, String failure) {
    sink.restartWith(
        Map.of("schema.change.accept", failure.replaceFirst("(?s).*?change (\\w+) to.*", "$1")));
  }

  /** Tables that are created afterwards are not in the first load's list. */
  private static void startAndFinishLoading(Pipeline pipeline) {
    pipeline
        .set("table.include.list", pipeline.name() + "\\..*")
        .sql("CREATE TABLE first (id INT PRIMARY KEY)", "INSERT INTO first VALUES (1)")
        .start()
        .topic("first")
        .await(1);
  }

  /** Waits until the sink has applied a batch of the topic. */
  private static void awaitTopic(Target target, Topic topic) {
    Wait.until(
        "the sink to read " + topic.name(),
        () ->
            !target.columns("canal_sink_keys").isEmpty()
                && target.rows("SELECT topic FROM canal_sink_offsets").contains(topic.name()));
  }

  private static void awaitValue(Connector sink, Target target, String n) {
    Wait.until(
        "row " + n,
        () -> {
          sink.checkNotFailed();
          return target.tables().contains("t") && target.rows("SELECT n FROM t").contains(n);
        });
  }
}
