package io.canalconnect.stack;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;

/** One instance of a Canal server. Closing it stops it, and leaves its cursor and table history. */
public record Destination(Canal canal, String name) implements AutoCloseable {
  /** The cursor, outside HA mode. */
  public Path cursorFile() {
    return settingsFile().resolveSibling("meta.dat");
  }

  /** Until a client's cursor is on disk, a Canal that restarts skips to the binlog's end. */
  public void awaitCursor() {
    Wait.until(
        "a cursor in " + cursorFile(),
        () -> Files.exists(cursorFile()) && Cache.read(cursorFile()).contains("journalName"));
  }

  /**
   * The stored position, with journalName and position. Missing if there is none, or it is being
   * written.
   */
  public JsonNode cursor() {
    String text = Files.exists(cursorFile()) ? Cache.read(cursorFile()) : "";
    return Json.parse(text.endsWith("}") ? text : "{}").findPath("postion");
  }

  /** The runbook's remedy for DDL that Canal forgot. The destination must not be running. */
  public void setCursorTime(long millis) {
    String cursor = Cache.read(cursorFile());
    String moved = cursor.replaceFirst("\"timestamp\":\\d+", "\"timestamp\":" + millis);
    Unchecked.run(() -> Files.writeString(cursorFile(), moved));
  }

  Path settingsFile() {
    return canal.directory.resolve(name).resolve("instance.properties");
  }

  @Override
  public void close() {
    canal.remove(this);
  }
}
