package io.canalconnect.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.canalconnect.stack.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/** Waits for changes to flow, and steps in where something other than the connector needs it. */
final class Operator {
  /** Well past Canal's pause of up to 20 s before it reconnects to the database. */
  private static final Duration PATIENCE = Duration.ofSeconds(45);

  final List<String> interventions = new ArrayList<>();
  private final Rig rig;

  Operator(Rig rig) {
    this.rig = rig;
  }

  /** Until each lane has a record that it did not have before. */
  void awaitProgress() {
    Map<Lane, Integer> before = new HashMap<>();
    rig.lanes.forEach(lane -> before.put(lane, lane.progress()));
    await(lane -> lane.progress() > before.getOrDefault(lane, 0));
  }

  void await(Predicate<Lane> done) {
    for (Lane lane : rig.lanes) {
      AtomicLong since = new AtomicLong(System.nanoTime());
      AtomicInteger polls = new AtomicInteger();
      AtomicInteger logRead = new AtomicInteger(-1);
      Wait.until(
          () -> "progress of " + lane.name + ": " + lane.connector.status(),
          () -> {
            if (polls.incrementAndGet() % 20 == 0) {
              restartIfConnectFailed(lane);
              logRead.compareAndSet(-1, rig.canal.log().length());
            }
            if (System.nanoTime() - since.get() > PATIENCE.toNanos()) {
              restartCanalIfStuck(
                  lane, rig.canal.log().substring(Math.max(0, logRead.getAndSet(-1))));
              since.set(System.nanoTime());
            }
            return done.test(lane);
          });
    }
  }

  /**
   * Connect fails an exactly-once task whose transaction the broker lost. Any other failure is the
   * connector's.
   */
  private void restartIfConnectFailed(Lane lane) {
    for (String trace : lane.connector.status().findValuesAsText("trace")) {
      assertThat(trace).as("the failure of " + lane.name).doesNotContain("io.canalconnect");
      note(
          "restarted "
              + lane.name
              + ", which Connect failed: "
              + trace.lines().filter(line -> !line.startsWith("\t")).toList());
      lane.connector.restart();
    }
  }

  private void restartCanalIfStuck(Lane lane, String recentLog) {
    List<String> errors =
        recentLog
            .lines()
            .filter(
                line ->
                    line.contains("destination = " + lane.name) && line.contains("has an error"))
            .toList();
    if (errors.size() > 1) {
      note("restarted Canal, which kept failing to read for " + lane.name);
      rig.canal.killAndResume();
    }
  }

  private void note(String intervention) {
    interventions.add(intervention);
    System.out.println("  operator " + intervention);
  }
}
