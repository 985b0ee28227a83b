package io.canalconnect.sink;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one history record does to the columns of an existing table, all at once. */
final class TableChange {

  final List<String> drops = new ArrayList<>();

  /** From the old name to the new one. */
  final Map<String, String> renames = new LinkedHashMap<>();

  /** The columns that are added or modified, in table order. */
  final List<ColumnSpec> columns = new ArrayList<>();

  /** The new primary key; null if it stays. */
  @Nullable List<String> key;
}
