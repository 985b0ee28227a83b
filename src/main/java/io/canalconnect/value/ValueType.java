package io.canalconnect.value;

import java.util.function.Supplier;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/**
 * How one column is published.
 *
 * @param schema makes a new builder for each field
 */
public record ValueType(Supplier<SchemaBuilder> schema, Reader reader) {
  /** Turns Canal's text into a value of the schema. */
  @FunctionalInterface
  public interface Reader {
    /**
     * @return null for a date that does not exist
     * @throws UnsafeValue if no truthful value can be had
     */
    @Nullable Object read(String text);
  }
}
