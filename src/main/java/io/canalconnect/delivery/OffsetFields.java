package io.canalconnect.delivery;

import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** Reads a stored offset field by field. Any fault is an IllegalArgumentException that names it. */
final class OffsetFields {
  private final Map<String, ?> fields;

  OffsetFields(Map<String, ?> fields) {
    this.fields = fields;
    if (number("version") != Offset.VERSION) {
      throw new IllegalArgumentException(
          "it has format version "
              + number("version")
              + ", and this release reads version "
              + Offset.VERSION);
    }
  }

  boolean has(String name) {
    return fields.get(name) != null;
  }

  long number(String name) {
    return get(name, Number.class).longValue();
  }

  String text(String name) {
    return get(name, String.class);
  }

  boolean flag(String name) {
    return get(name, Boolean.class);
  }

  private <T> T get(String name, Class<T> type) {
    Object value = fields.get(name);
    if (!type.isInstance(value)) {
      throw new IllegalArgumentException(
          "its field '"
              + name
              + "' is missing or not a "
              + type.getSimpleName().toLowerCase(Locale.ROOT));
    }
    return type.cast(Objects.requireNonNull(value));
  }
}
