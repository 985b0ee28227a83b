package io.canalconnect.config;

import io.canalconnect.change.TableId;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An operator's request to do something once more: {@code label} or {@code label:table-regex}. */
public final class Reload {
  private final String label;
  private final Pattern tables;

  public Reload(Settings settings, String key) {
    String[] parts = settings.text(key).split(":", 2);
    label = parts[0].strip();
    tables = Settings.pattern(key, parts.length == 2 ? parts[1] : ".*");
  }

  /** Null unless the request is for this table. */
  public @Nullable String labelFor(TableId table) {
    return label.isEmpty() || !tables.matcher(table.toString()).matches() ? null : label;
  }
}
