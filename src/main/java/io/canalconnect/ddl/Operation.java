package io.canalconnect.ddl;

import io.canalconnect.change.TableId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a statement does to one table or database. */
public sealed interface Operation {
  /** Its subject. A database has an empty table name. */
  TableId table();

  /** Also a rename, a truncation, and DDL on an index. */
  record Alter(TableId table, List<Step> steps, @Nullable TableId newName) implements Operation {}

  /** With neither {@code like} nor a column among its steps, the columns are unknown. */
  record Create(
      TableId table, List<Step> steps, @Nullable TableId like, boolean replace, boolean ifAbsent)
      implements Operation {}

  record Drop(TableId table) implements Operation {}

  /** CREATE or ALTER DATABASE, with the character set that it surely leaves as the default. */
  record DefineDatabase(TableId table, @Nullable String charset) implements Operation {}

  record DropDatabase(TableId table) implements Operation {}

  /** Rows written by a statement. An empty table name means that a stored function wrote them. */
  record Write(TableId table) implements Operation {}
}
