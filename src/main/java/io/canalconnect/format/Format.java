package io.canalconnect.format;

import io.canalconnect.change.Message;
import io.canalconnect.change.Outlet;
import io.canalconnect.change.Position;
import io.canalconnect.change.Row;
import io.canalconnect.change.SchemaChange;
import io.canalconnect.change.TableVersion;

/** One way to write changes as messages. */
public interface Format {
  /** Does the work that all rows of the version share. */
  TableWriter writerFor(TableVersion version);

  Message schemaChange(SchemaChange change);

  Message heartbeat();

  /** Writes the rows of one table version. */
  interface TableWriter {
    /**
     * @param number the row's place in its entry
     */
    void write(Row row, int number, Position position, Outlet outlet);

    /** Writes a row that was read from the database, as an insert that says so. */
    void writeSnapshot(Row.Image image, int number, Position position, Outlet outlet);
  }
}
