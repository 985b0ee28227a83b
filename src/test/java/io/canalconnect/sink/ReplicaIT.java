package io.canalconnect.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.canalconnect.stack.Connector;
import io.canalconnect.stack.Json;
import io.canalconnect.stack.Pipeline;
import io.canalconnect.stack.Stack;
import io.canalconnect.stack.Unchecked;
import io.canalconnect.stack.Wait;
import io.canalconnect.stack.Worker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Random writes and migrations pass through Canal, Kafka and Connect, whose worker is killed
 * meanwhile.
 */
class ReplicaIT {
  private static final long SEED = Long.getLong("seed", 1);

  @Test
  void bothTargetsEndAsTheSource() {
    check(SEED, 1);
  }

  @Tag("chaos")
  @Test
  void throughManyKills() {
    check(SEED + 1, 6);
  }

  @OnEachTarget
  void aSnapshotArrivesAndARefusedRowReturnsOnceTheOffsetsAreReset(Target.Kind kind) {
    try (Target target = new Target(kind);
        Pipeline pipeline =
            Stack.pipeline("loaded").withDatabaseAccess().set("snapshot.mode", "initial")) {
      pipeline.set("table.include.list", pipeline.name() + "\\.t");
      String digits =
          "(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)";
      pipeline
          .sql(
              "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(20))",
              "INSERT INTO t SELECT a.n * 1000 + b.n * 100 + c.n * 10 + d.n, 'a' FROM # a, # b, # c, # d"
                  .replace("#", digits),
              "UPDATE t SET s = 'private value' WHERE id = 4321")
          .start();
      target.session.execute(
          "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(20), CONSTRAINT short CHECK (LENGTH(s) < 3))");
      target.settings.putAll(
          Map.of(
              "errors.tolerance",
              "all",
              "errors.deadletterqueue.topic.name",
              target.name,
              "errors.deadletterqueue.topic.replication.factor",
              "1"));
      try (Connector sink = sink(Stack.worker(), pipeline, target)) {
        awaitRows(sink, target, "9999");
        assertThat(Stack.broker().topic(target.name).await(1))
            .singleElement()
            .satisfies(letter -> assertThat(letter.key().get("id").asInt()).isEqualTo(4321));
        assertThat(Stack.worker().log()).doesNotContain("private value");

        sink.stop();
        target.session.execute("ALTER TABLE t DROP CONSTRAINT short");
        sink.resetOffsets();
        sink.resume();
        awaitRows(sink, target, "10000");
        target.assertHasRowsOf(pipeline.session(), "t");
      }
    }
  }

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
      try (Connector sink = sink(Stack.worker(), pipeline, target)) {
        awaitValue(sink, target, "3");
        Wait.until("the old topic", () -> target.rows("SELECT n FROM t").size() >= 4);
        assertThat(target.rows("SELECT n FROM t")).containsExactly("1", "1", "2", "3");
        assertThat(target.rows("SELECT topic FROM canal_sink_offsets"))
            .contains(pipeline.topic("old").name());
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
        Connector sink = sink(Stack.worker(), pipeline, target)) {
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

  @Test
  void aColumnThatIsNoLongerExcludedStopsTheSinkRatherThanInventOlderValues() {
    try (Target target = new Target(Target.Kind.MYSQL);
        Pipeline pipeline =
            Stack.pipeline("shown").set("column.exclude.list", ".*\\.late").start();
        Connector sink = sink(Stack.worker(), pipeline, target)) {
      pipeline.sql(
          "CREATE TABLE t (n INT PRIMARY KEY, late INT NOT NULL)", "INSERT INTO t VALUES (1, 7)");
      awaitValue(sink, target, "1");
      pipeline.connector().restartWith(Map.of("column.exclude.list", ""));
      pipeline.sql("INSERT INTO t VALUES (2, 8)");
      assertThat(sink.awaitFailure()).contains("now publishes column late", "load the table again");

      target.session.execute("ALTER TABLE t ADD late INT");
      sink.restartWith(Map.of());
      awaitValue(sink, target, "2");
      assertThat(target.rows("SELECT late FROM t WHERE n = 2")).containsExactly("8");
    }
  }

  private static void awaitValue(Connector sink, Target target, String n) {
    Wait.until(
        "row " + n,
        () -> {
          sink.checkNotFailed();
          return target.tables().contains("t") && target.rows("SELECT n FROM t").contains(n);
        });
  }

  private static void awaitRows(Connector sink, Target target, String count) {
    Wait.until(
        () -> count + " rows, not " + target.rows("SELECT COUNT(*) FROM t"),
        () -> {
          sink.checkNotFailed();
          return target.rows("SELECT COUNT(*) FROM t").contains(count);
        });
  }

  @Test
  void validationNamesTheSettingAndNoPassword() {
    try (Target target = new Target(Target.Kind.MYSQL)) {
      target.settings.putAll(Map.of("topics", "t", "connection.password", "private"));
      assertThat(Stack.worker().validate(target.settings))
          .containsOnlyKeys("connection.password")
          .allSatisfy((key, error) -> assertThat(error).doesNotContain("private"));
    }
    try (Target target = new Target(Target.Kind.POSTGRESQL)) {
      String url = target.settings.get("connection.url");
      target.settings.put("topics", "t");
      assertThat(Stack.worker().validate(target.settings)).isEmpty();
      Map<String, String> bare = new HashMap<>(target.settings);
      bare.put("value.converter", "org.apache.kafka.connect.json.JsonConverter");
      bare.put("value.converter.schemas.enable", "False");
      assertThat(Stack.worker().validate(bare)).containsOnlyKeys("value.converter.schemas.enable");
      List.of(
              Map.entry("connection.url", url + "_missing?password=private"),
                  Map.entry("connection.url", "jdbc:postgresql://u:private@127.0.0.1"),
              Map.entry("connection.url", "jdbc:mysql://127.0.0.1/?password=private"),
                  Map.entry("connection.url", "private"),
              Map.entry("write.mode", "merge"), Map.entry("table.name.template", "${topic}"))
          .forEach(
              wrong -> {
                Map<String, String> settings = new HashMap<>(target.settings);
                settings.put(wrong.getKey(), wrong.getValue());
                assertThat(Stack.worker().validate(settings))
                    .containsOnlyKeys(wrong.getKey())
                    .allSatisfy((key, error) -> assertThat(error).doesNotContain("private"));
              });
    }
  }

  private static void check(long seed, int kills) {
    try (Worker worker =
            Worker.builder(Stack.broker())
                .set("session.timeout.ms", "6000")
                .set("heartbeat.interval.ms", "1000")
                .start();
        Pipeline pipeline =
            Stack.pipeline("replicated")
                .on(worker)
                .set("topic.creation.default.partitions", "3")
                .set("topic.creation.default.replication.factor", "1")
                .start();
        Target mysql = new Target(Target.Kind.MYSQL);
        Target postgres = new Target(Target.Kind.POSTGRESQL);
        Connector first = sink(worker, pipeline, mysql);
        Connector second = sink(worker, pipeline, postgres)) {
      Workload workload = new Workload(pipeline.session(), seed, true);
      Runnable checkTasks =
          () -> List.of(pipeline.connector(), first, second).forEach(Connector::checkNotFailed);
      for (int kill = 0; kill < kills; kill++) {
        workload.run(120);
        List<String> applied = progress(postgres);
        workload.run(30);
        Wait.until(
            "the sink to write rows",
            () -> {
              checkTasks.run();
              workload.run(1);
              return !progress(postgres).equals(applied);
            });
        worker.killAndResume();
      }
      workload.run(120);
      for (Target target : List.of(mysql, postgres)) {
        AtomicReference<Throwable> difference = new AtomicReference<>();
        Wait.until(
            () -> "seed " + seed + " to end equal: " + difference.get(),
            () -> {
              checkTasks.run();
              difference.set(
                  org.assertj.core.api.Assertions.catchThrowable(
                      () -> target.assertEquals(pipeline.session())));
              return difference.get() == null;
            });
      }
      assertThat(first.status().get("tasks")).hasSize(2);
      assertThat(mysql.rows("SELECT DISTINCT part FROM canal_sink_offsets"))
          .containsExactly("0", "1", "2");
    }
  }

  private static List<String> progress(Target target) {
    return target.columns("canal_sink_keys").isEmpty()
        ? List.of()
        : target.rows("SELECT * FROM canal_sink_offsets");
  }

  /** The example, with only its addresses changed and a short wait for dead tasks. */
  private static Connector sink(Worker worker, Pipeline pipeline, Target target) {
    Map<String, String> settings =
        Json.toMap(
            Json.parse(Unchecked.get(() -> Files.readString(Path.of("config/canal-sink.json"))))
                .get("config"));
    settings.putAll(target.settings);
    settings.putAll(
        Map.of(
            "topics.regex",
            pipeline.name() + "\\..*",
            "schema.change.behavior",
            "evolve",
            "tasks.max",
            "2",
            "schema.change.wait.ms",
            "20000",
            "consumer.override.metadata.max.age.ms",
            "1000",
            "consumer.override.session.timeout.ms",
            "6000",
            "consumer.override.heartbeat.interval.ms",
            "500"));
    return worker.create(target.name, settings);
  }
}
