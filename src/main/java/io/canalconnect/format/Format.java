package io.canalconnect.format;

import io.canalconnect.change.Entry;
import io.canalconnect.change.Message;
import io.canalconnect.change.Outlet;
import io.canalconnect.change.Position;
import io.canalconnect.change.Row;
import io.canalconnect.change.SchemaChange;
import io.canalconnect.change.TableVersion;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One way to write changes as messages. */
public interface Format {
  /** Does the work that all rows of the version share. */
  TableWriter writerFor(TableVersion version);

  /**
   * @param statement null if the change was observed
   */
  Message schemaChange(SchemaChange change, Entry.@Nullable Statement statement);

  /** A statement's message for the topic of its table's rows, if the format puts one there. */
  default @Nullable Message besideRows(Entry.Statement statement, List<SchemaChange> changes) {
    return null;
  }

  Message heartbeat();

  /** Writes the rows of one table version. */
  interface TableWriter {
    /**
     * @param number the row's place in its entry
     */
    void write(Row row, int number, Entry.Rows entry, Outlet outlet);

    /**
     * Writes a row that was read from the database, as an insert that says so.
     *
     * @param renamed it was already published under the table's former name
     */
    void writeSnapshot(
        Row.Image image, int number, Position position, boolean renamed, Outlet outlet);
  }
}
