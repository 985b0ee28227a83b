package io.canalconnect.bench;

import io.canalconnect.stack.Server;
import io.canalconnect.stack.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One contender at work.
 *
 * @param progress rises with the work, in any unit
 * @param complete checks that every row has arrived
 * @param worker null if no Connect worker takes part
 * @param canal a sink's target in its place, or null if Canal takes no part
 */
record Run(
    LongSupplier progress,
    BooleanSupplier complete,
    @Nullable Server worker,
    @Nullable Server canal,
    Runnable stop) {
  private static final long SAMPLE_MILLIS = 50;
  private static final long SETTLED_NANOS = TimeUnit.MILLISECONDS.toNanos(1000);

  /** CPU is in microseconds a row. */
  record Result(double rowsPerSecond, double workerCpu, double canalCpu) {}

  private record Sample(long nanos, long progress, long workerCpu, long canalCpu) {}

  /** Times the work from its first tenth, which leaves out the start-up, to its end. */
  Result measure(long rows) {
    List<Sample> rises = new ArrayList<>(List.of(sample()));
    try {
      while (true) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(SAMPLE_MILLIS));
        Sample now = sample();
        Sample last = rises.get(rises.size() - 1);
        if (now.progress > last.progress) {
          rises.add(now);
        } else if (now.progress > 0
            && now.nanos - last.nanos > SETTLED_NANOS
            && complete.getAsBoolean()) {
          break;
        } else if (now.nanos - last.nanos > Wait.LIMIT.toNanos()) {
          throw new IllegalStateException("Rows are missing, and none has come for " + Wait.LIMIT);
        }
      }
    } finally {
      stop.run();
    }
    Sample end = rises.get(rises.size() - 1);
    Sample start =
        rises.stream()
            .filter(sample -> sample.progress >= end.progress / 10)
            .findFirst()
            .orElseThrow();
    double timed = (double) rows * (double) (end.progress - start.progress) / (double) end.progress;
    return new Result(
        timed * 1e9 / (double) (end.nanos - start.nanos),
        (double) (end.workerCpu - start.workerCpu) / 1000 / timed,
        (double) (end.canalCpu - start.canalCpu) / 1000 / timed);
  }

  static long cpuNanos(@Nullable Server server) {
    return server == null ? 0 : server.process().info().totalCpuDuration().orElseThrow().toNanos();
  }

  private Sample sample() {
    long reached = progress.getAsLong();
    return new Sample(System.nanoTime(), reached, cpuNanos(worker), cpuNanos(canal));
  }
}
