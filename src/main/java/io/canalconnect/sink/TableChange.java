package io.canalconnect.sink;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one history record does to the columns of an existing table, all at once. */
final class TableChange {
  record Modification(TargetTable.Column old, ColumnSpec now) {}

  final List<String> drops = new ArrayList<>();

  /** From the old name to the new one. */
  final Map<String, String> renames = new LinkedHashMap<>();

  final List<ColumnSpec> additions = new ArrayList<>();
  final List<Modification> modifications = new ArrayList<>();

  /** The columns that are added or modified, in table order. */
  final List<ColumnSpec> defined = new ArrayList<>();

  /** The new primary key; null if it stays. */
  @Nullable List<String> key;

  void add(ColumnSpec column) {
    additions.add(column);
    defined.add(column);
  }

  void modify(TargetTable.Column old, ColumnSpec now) {
    modifications.add(new Modification(old, now));
    defined.add(now);
  }
}
