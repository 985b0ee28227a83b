package io.canalconnect.stack;

import java.util.concurrent.Callable;

/** In a test, any checked exception is a failure. */
public final class Unchecked {
  /** A step that may throw. */
  public interface Action {
    void run() throws Exception;
  }

  private Unchecked() {}

  public static <T> T get(Callable<T> action) {
    try {
      return action.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  public static void run(Action action) {
    get(
        () -> {
          action.run();
          return true;
        });
  }
}
