package io.canalconnect.stack;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Polling, with a limit that is generous enough for a busy machine. */
public final class Wait {
  public static final Duration LIMIT = Duration.ofSeconds(Long.getLong("stack.timeout", 180));

  private Wait() {}

  public static void until(String what, BooleanSupplier condition) {
    until(() -> what, condition);
  }

  public static void until(Supplier<String> what, BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start > LIMIT.toNanos()) {
        throw new AssertionError("Waited " + LIMIT.toSeconds() + " s for " + what.get());
      }
      Unchecked.run(() -> Thread.sleep(100));
    }
  }
}
