package io.canalconnect.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.canalconnect.stack.Wait;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/** Waits for changes to flow, and steps in where something other than the connector needs it. */
final class Operator {
  /** The database's answer to a position that Canal took down under a stale binlog name. */
  private static final String BAD_POSITION = "errno = 1236";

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
      AtomicInteger polls = new AtomicInteger();
      Wait.until(
          () -> "progress of " + lane.name + ": " + lane.connector.status(),
          () -> {
            if (polls.incrementAndGet() % 20 == 0) {
              restartIfConnectFailed(lane);
              restartCanalIfStuck();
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
      rig.note(
          "restarted "
              + lane.name
              + ", which Connect failed: "
              + trace.lines().filter(line -> !line.startsWith("\t")).toList());
      lane.connector.restart();
    }
  }

  /** The stored cursor is sound, since the connector acknowledges no such position. */
  private void restartCanalIfStuck() {
    String log = rig.canal.log();
    if (log.indexOf(BAD_POSITION, log.lastIndexOf("## listening")) >= 0) {
      rig.note("restarted Canal, whose position the database refused");
      rig.killAndResume(rig.canal);
    }
  }
}
