package io.canalconnect.format;

import io.canalconnect.change.Entry;
import io.canalconnect.change.Message;
import io.canalconnect.change.SchemaChange;
import org.jspecify.annotations.Nullable;

/** A format whose values are structs, for a converter to encode. */
abstract class StructFormat implements Format {
  final FormatSettings settings;
  private final HistoryFormat history;

  StructFormat(FormatSettings settings) {
    this.settings = settings;
    history = new HistoryFormat(settings);
  }

  @Override
  public final Message schemaChange(SchemaChange change, Entry.@Nullable Statement statement) {
    return history.schemaChange(change);
  }

  @Override
  public final Message heartbeat() {
    return history.heartbeat();
  }
}
