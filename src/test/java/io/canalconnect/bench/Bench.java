package io.canalconnect.bench;

import io.canalconnect.stack.Database;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** What bin/bench runs: each kind of work, with its contenders in alternating rounds. */
public final class Bench {
  private static final int ROUNDS = Integer.getInteger("rounds", 3);
  private static final double SCALE = Double.parseDouble(System.getProperty("scale", "1"));
  private static final Pattern ONLY = Pattern.compile(System.getProperty("only", ""));
  private static final String DEBEZIUM = "Debezium, tuned";
  private static final String OURS = "This plugin, `row`";

  private final Rig rig = new Rig();
  private final Contenders contenders = new Contenders(rig);
  private final Report report = new Report();

  public static void main(String[] args) {
    try {
      Bench bench = new Bench();
      Map<String, Runnable> works = new LinkedHashMap<>();
      works.put("bulk", bench::bulk);
      works.put("single", bench::single);
      works.put("snapshot", bench::snapshot);
      works.put("sink", bench::sink);
      works.put("latency", bench::latency);
      works.put("shapes", bench::shapes);
      for (String work : args.length == 0 ? works.keySet() : List.of(args)) {
        Objects.requireNonNull(works.get(work), () -> work + " is not one of " + works.keySet())
            .run();
      }
    } catch (RuntimeException | AssertionError e) {
      System.err.println("The benchmark failed; the servers' logs are in target/stack. " + e);
      System.exit(1);
    }
    System.exit(0);
  }

  private void bulk() {
    Backlog backlog = Backlog.write(rig.database, Workload.bulk(scaled(400_000)));
    Map<String, Supplier<Run>> runs = common(backlog);
    runs.put(
        "This plugin, exactly-once",
        () -> contenders.ours(backlog, rig.exactlyOnce(), rig.canal, Rig.TUNED_PRODUCER, 1).run());
    runs.put(
        "This plugin, `debezium`",
        () -> contenders.ours(backlog, Map.of("record.format", "debezium")).run());
    for (String format : List.of("canal-json", "canal-protobuf")) {
      runs.put(
          "This plugin, `" + format + "`",
          () ->
              contenders
                  .ours(
                      backlog, Map.of("record.format", format, "value.converter", Contenders.BYTES))
                  .run());
    }
    runs.put("Canal's Kafka mode, flat JSON", () -> contenders.canalKafkaMode(backlog));
    addLimits(runs, backlog);
    compare(backlog, runs, true);
  }

  private void single() {
    Backlog backlog = Backlog.write(rig.database, Workload.single(scaled(150_000)));
    Map<String, Supplier<Run>> runs = common(backlog);
    addLimits(runs, backlog);
    compare(backlog, runs, true);
  }

  private void snapshot() {
    int rows = scaled(500_000);
    Backlog backlog = Backlog.write(rig.database, Workload.bulk(rows));
    Map<String, Supplier<Run>> runs = new LinkedHashMap<>();
    runs.put(DEBEZIUM, () -> contenders.debezium(backlog, true, true).run());
    runs.put(
        OURS,
        () ->
            contenders
                .ours(
                    backlog,
                    Map.of(
                        "snapshot.mode",
                        "initial",
                        "database.url",
                        rig.database.url(),
                        "database.user",
                        Database.READER,
                        "database.password",
                        Database.READER_PASSWORD))
                .run());
    report.rates("Snapshot", alternate(runs, run -> Stopwatch.steady(run, rows), true), true);
  }

  private void sink() {
    int rows = scaled(300_000);
    try (Sinks sinks = new Sinks(rig, Backlog.write(rig.database, Workload.bulk(rows)))) {
      Map<String, Supplier<Run>> runs = new LinkedHashMap<>();
      runs.put("Debezium's JDBC sink", sinks::debezium);
      runs.put("This plugin's sink", sinks::ours);
      report.rates("JDBC sink", alternate(runs, run -> Stopwatch.steady(run, rows), true), true);
    }
  }

  private void latency() {
    Map<String, Supplier<Latency.Result>> runs = new LinkedHashMap<>();
    runs.put(
        DEBEZIUM, () -> Latency.measure(rig, backlog -> contenders.debezium(backlog, true, false)));
    runs.put(OURS, () -> Latency.measure(rig, backlog -> contenders.ours(backlog, Map.of())));
    report.latencies(alternate(runs, Supplier::get, true));
  }

  /** Work that nothing was tuned for, at a usual size and at ten times that. */
  private void shapes() {
    for (int size : new int[] {1, 10}) {
      for (Workload workload :
          List.of(
              Workload.wide(scaled(4000 * size)),
              Workload.blobs(scaled(300 * size)),
              Workload.manyTables(scaled(300 * size)),
              Workload.updates(scaled(25_000 * size)),
              Workload.ddl(scaled(4000 * size)),
              Workload.filtered(scaled(1000 * size)))) {
        Backlog backlog = Backlog.write(rig.database, workload);
        report.rates(
            title(backlog),
            alternate(common(backlog), run -> Stopwatch.whole(run, workload.rows()), false),
            false);
      }
    }
    Backlog backlog = Backlog.write(rig.database, Workload.bulk(scaled(50_000)));
    Map<String, List<Stopwatch.Result>> results = new LinkedHashMap<>();
    for (int count : new int[] {1, 10}) {
      Supplier<Run> several =
          () -> contenders.ours(backlog, rig.worker, rig.canal, Rig.TUNED_PRODUCER, count).run();
      results.putAll(
          alternate(
              Map.of("This plugin, " + count + " in one task", several),
              run -> Stopwatch.whole(run, (long) count * backlog.workload().rows()),
              false));
    }
    report.rates("Destinations", results, false);
  }

  private Map<String, Supplier<Run>> common(Backlog backlog) {
    Map<String, Supplier<Run>> runs = new LinkedHashMap<>();
    runs.put(DEBEZIUM, () -> contenders.debezium(backlog, true, false).run());
    runs.put(OURS, () -> contenders.ours(backlog, Map.of()).run());
    return runs;
  }

  private void addLimits(Map<String, Supplier<Run>> runs, Backlog backlog) {
    runs.put("Canal drained, no Kafka", () -> Drain.start(rig, backlog));
    runs.put("Debezium, defaults", () -> contenders.debezium(backlog, false, false).run());
    runs.put("This plugin and Canal, defaults", () -> contenders.oursByDefault(backlog).run());
  }

  private void compare(Backlog backlog, Map<String, Supplier<Run>> runs, boolean drawn) {
    report.rates(
        title(backlog),
        alternate(runs, run -> Stopwatch.steady(run, backlog.workload().rows()), true),
        drawn);
  }

  private static <T, R> Map<String, List<R>> alternate(
      Map<String, Supplier<T>> runs, Function<Supplier<T>, R> measure, boolean warmUp) {
    Map<String, List<R>> results = new LinkedHashMap<>();
    for (int round = warmUp ? 0 : 1; round <= ROUNDS; round++) {
      for (Map.Entry<String, Supplier<T>> run : runs.entrySet()) {
        if (ONLY.matcher(run.getKey()).find()) {
          R result = measure.apply(run.getValue());
          System.err.printf(
              "%s, %s: %s%n", round == 0 ? "warm-up" : "round " + round, run.getKey(), result);
          if (round > 0) {
            results.computeIfAbsent(run.getKey(), name -> new ArrayList<>()).add(result);
          }
        }
      }
    }
    return results;
  }

  private static String title(Backlog backlog) {
    return String.format(
        Locale.ROOT, "%s, %,d rows", backlog.workload().title(), backlog.workload().rows());
  }

  private static int scaled(int size) {
    return Math.max(1, (int) (size * SCALE));
  }
}
