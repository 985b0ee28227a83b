package io.canalconnect.monitor;

import io.canalconnect.change.Batch;
import io.canalconnect.database.Binlog;
import io.canalconnect.database.DatabaseSettings;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports a stuck Canal. It asks the database only while Canal is silent, on a thread of its own.
 */
public final class StallWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(StallWatch.class);
  private static final long TICK_MILLIS = 3_000;

  private final String destination;
  private final DatabaseSettings database;
  private final Silence silence = new Silence(System.currentTimeMillis());
  private final Thread thread;
  private Binlog.@Nullable Activity previous;
  private long previousAt;
  private boolean blind;
  private volatile boolean stalled;

  public StallWatch(String destination, DatabaseSettings database) {
    this.destination = destination;
    this.database = database;
    thread = new Thread(this::run, "canal-watch-" + destination);
    thread.setDaemon(true);
  }

  public void onBatch(Batch batch) {
    silence.onBatch(batch, System.currentTimeMillis());
  }

  void start() {
    thread.start();
  }

  boolean isStalled() {
    return stalled;
  }

  long lagMillis() {
    return silence.lagMillis(System.currentTimeMillis());
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void run() {
    try {
      while (true) {
        Thread.sleep(TICK_MILLIS);
        if (database.isSet() && silence.isLong(System.currentTimeMillis())) {
          sample();
        }
        report(silence.isStalled(System.currentTimeMillis()));
      }
    } catch (InterruptedException e) {
      LOG.debug("Stopped watching destination {}", destination);
    }
  }

  private void sample() {
    long startedAt = System.currentTimeMillis();
    try {
      Binlog.Activity activity = Binlog.activity(database);
      if (previous != null && activity.hasRowsSince(previous)) {
        silence.onRowsLogged(previousAt, System.currentTimeMillis());
      }
      previous = activity;
      previousAt = startedAt;
      blind = false;
    } catch (SQLException e) {
      if (!blind) {
        LOG.warn(
            "A stall of destination {} may go unnoticed, since database.url cannot be read: {}",
            destination,
            e.getMessage());
      }
      blind = true;
    }
  }

  private void report(boolean isStalled) {
    if (isStalled && !stalled) {
      LOG.error(
          "Canal is stalled on destination {}: the binlog moves on, but Canal has sent nothing new since {}. Its log logs/{}/{}.log names the cause, often a table whose DDL it could not parse. The changes wait in the binlog.",
          destination,
          Objects.toString(silence.furthest(), "the task began"),
          destination,
          destination);
    } else if (stalled && !isStalled) {
      LOG.info("Destination {} no longer counts as stalled", destination);
    }
    stalled = isStalled;
  }
}
