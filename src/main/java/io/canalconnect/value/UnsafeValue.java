package io.canalconnect.value;

import io.canalconnect.change.Unsafe;
import org.jspecify.annotations.Nullable;

/** A value that cannot be converted truthfully. It never carries the value in its message. */
public final class UnsafeValue extends RuntimeException {
  private final Unsafe reason;
  private final transient @Nullable Object bestGuess;

  public UnsafeValue(Unsafe reason, @Nullable Object bestGuess) {
    super(reason.label(), null, false, false);
    this.reason = reason;
    this.bestGuess = bestGuess;
  }

  public Unsafe reason() {
    return reason;
  }

  /** What to publish if the operator lets the value through. */
  public @Nullable Object bestGuess() {
    return bestGuess;
  }
}
