package io.canalconnect.sink;

import org.jspecify.annotations.Nullable;

/** A table at the target; without a schema, in the connection's own. */
record TableName(@Nullable String schema, String table) {
  @Override
  public String toString() {
    return schema == null ? table : schema + "." + table;
  }
}
