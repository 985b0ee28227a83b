package io.canalconnect.sink;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** A poll that arrives during a write is written once, and is not committed before that. */
class OverlapIT {
  @Test
  void theLastPollBeforeIdlenessIsWritten() {
    try (Scenario run = new Scenario(Target.Kind.MYSQL)) {
      TopicPartition rows = overlap(run);
      assertThat(run.rig.wantsPoll).isTrue();
      run.rig.poll(rows, 0);
      assertThat(run.target.rows("SELECT id FROM t")).containsExactly("1", "2", "3", "4", "5");
    }
  }

  @Test
  void theNextPollFollowsIt() {
    try (Scenario run = new Scenario(Target.Kind.MYSQL)) {
      run.rig.deliver(overlap(run), 1);
      run.assertEqual();
    }
  }

  @Test
  void aRebalanceDeliversItAgain() {
    try (Scenario run = new Scenario(Target.Kind.MYSQL)) {
      TopicPartition rows = overlap(run);
      run.rig.rebalance(rows);
      assertThat(run.rig.applied(rows)).isEqualTo(3);
      run.rig.drain();
      run.assertEqual();
    }
  }

  @Test
  void aFailedWriteHoldsBothPollsBackAndOutlivesARebalance() {
    try (Scenario run = new Scenario(Target.Kind.MYSQL)) {
      TopicPartition rows = overlap(run, "ALTER TABLE t ADD CONSTRAINT odd CHECK (id <> 2)");
      run.rig.rebalance(rows);
      assertThat(run.rig.applied(rows)).isEqualTo(1);
      assertThat(run.rig.failure()).contains("offset 1: table t refuses it");
      run.target.session.execute("ALTER TABLE t DROP CONSTRAINT odd");
      run.rig.restart().drain();
      run.assertEqual();
    }
  }

  /** Row 1 is written, 4 and 5 arrive while 2 and 3 wait for a lock, and 6 is still unread. */
  private static TopicPartition overlap(Scenario run, String... atTarget) {
    run.apply("CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)");
    run.target.session.execute(atTarget);
    run.rig.publish(run.source.sql("INSERT INTO t VALUES (2), (3), (4), (5), (6)"));
    TopicPartition rows = run.rig.unfinished().get(0);
    run.target.session.execute("BEGIN", "SELECT * FROM canal_sink_state FOR UPDATE");
    run.rig.poll(rows, 2);
    run.rig.poll(rows, 2);
    run.target.session.execute("COMMIT");
    return rows;
  }
}
