package io.canalconnect.capture;

import io.canalconnect.change.Outlet;
import io.canalconnect.change.Position;
import io.canalconnect.change.Row;
import io.canalconnect.change.SchemaChange;
import io.canalconnect.change.TableId;
import io.canalconnect.change.TableVersion;
import io.canalconnect.database.Chunk;
import io.canalconnect.ddl.Operation;
import io.canalconnect.format.Format;
import io.canalconnect.format.Format.TableWriter;
import io.canalconnect.schema.SchemaTracker;
import io.canalconnect.snapshot.Snapshot;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Joins a snapshot to the stream's definitions, DDL and format. */
final class SnapshotTarget {
  private final Snapshot snapshot;
  private final SchemaTracker tracker;
  private final Format format;
  private @Nullable TableVersion version;
  private @Nullable TableWriter writer;

  SnapshotTarget(Snapshot snapshot, SchemaTracker tracker, Format format) {
    this.snapshot = snapshot;
    this.tracker = tracker;
    this.format = format;
  }

  void follow(Operation operation, Position position) {
    TableId table = tracker.storedName(operation.table());
    snapshot.onDdl(table);
    if (operation instanceof Operation.Create create && tracker.surelyCreates(create)) {
      snapshot.onCreated(table);
    } else if (operation instanceof Operation.Drop || operation instanceof Operation.DropDatabase) {
      snapshot.onGone(table);
    } else if (operation instanceof Operation.Alter alter && alter.newName() != null) {
      TableId newName = tracker.storedName(alter.newName());
      // A gh-ost or pt-osc cut-over leaves the same rows under the same name.
      if (!newName.equals(table) && !tracker.isShadow(newName)) {
        snapshot.onDdl(newName);
        if (tracker.isShadow(table)) {
          snapshot.onGone(table);
        } else {
          snapshot.onRenamed(table, newName, position);
        }
      }
    }
  }

  boolean publish(
      Chunk chunk,
      List<@Nullable String[]> rows,
      @Nullable Position reached,
      boolean caughtUp,
      Consumer<SchemaChange> history,
      Outlet outlet) {
    Position position = chunk.source().end();
    TableVersion agreed =
        tracker.onChunk(
            chunk.shape(),
            Objects.requireNonNull(chunk.table()),
            reached == null ? position : reached,
            caughtUp,
            history);
    if (agreed == null) {
      return false;
    }
    if (writer == null || !agreed.equals(version)) {
      version = agreed;
      writer = format.writerFor(agreed);
    }
    boolean renamed = snapshot.followsRename(chunk.shape().table());
    for (int i = 0; i < rows.size(); i++) {
      writer.writeSnapshot(
          new Row.Image(agreed.shape(), rows.get(i)), i, position, renamed, outlet);
    }
    return true;
  }
}
