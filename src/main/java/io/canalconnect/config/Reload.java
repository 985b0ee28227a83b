package io.canalconnect.config;

import io.canalconnect.change.TableId;
import org.jspecify.annotations.Nullable;

/** An operator's request to do something once more: {@code label} or {@code label:table-regex}. */
public final class Reload {
  private final Scoped label;

  public Reload(Settings settings, String key) {
    label = Scoped.parse(key, settings.text(key));
  }

  /** Null unless the request is for this table. */
  public @Nullable String labelFor(TableId table) {
    return label.word().isEmpty() || !label.tables().matcher(table.toString()).matches()
        ? null
        : label.word();
  }
}
