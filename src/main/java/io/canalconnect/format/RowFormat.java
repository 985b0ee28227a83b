package io.canalconnect.format;

import io.canalconnect.change.Message;
import io.canalconnect.change.Outlet;
import io.canalconnect.change.Position;
import io.canalconnect.change.Row;
import io.canalconnect.change.Row.Image;
import io.canalconnect.change.SchemaChange;
import io.canalconnect.change.TableVersion;
import java.util.List;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.header.Header;
import org.jspecify.annotations.Nullable;

/** The {@code row} format: each state of a row is a flat struct. */
final class RowFormat implements Format {
  private static final int OLD_ROW = 0;
  private static final int TOMBSTONE = 1;
  private static final int NEW_ROW = 2;

  private final FormatSettings settings;
  private final HistoryFormat history;

  RowFormat(FormatSettings settings) {
    this.settings = settings;
    history = new HistoryFormat(settings);
  }

  @Override
  public TableWriter writerFor(TableVersion version) {
    return new Writer(version);
  }

  @Override
  public Message schemaChange(SchemaChange change) {
    return history.schemaChange(change);
  }

  @Override
  public Message heartbeat() {
    return history.heartbeat();
  }

  private final class Writer implements TableWriter {
    private final TableLayout layout;
    private final RowHeaders streamHeaders;
    private final RowHeaders snapshotHeaders;
    private final Schema schema;
    private final @Nullable Field kindField;

    Writer(TableVersion version) {
      layout =
          new TableLayout(
              version,
              settings,
              place ->
                  settings.types.of(
                      version.columns().get(place).type(),
                      version.shape().columns().get(place).textAsBytes()));
      streamHeaders = new RowHeaders(version, settings.kindStyle, false);
      snapshotHeaders = new RowHeaders(version, settings.kindStyle, true);
      SchemaBuilder struct = layout.struct("Value", layout.valueColumns);
      String kindName = settings.kindField.isEmpty() ? "" : settings.fieldName(settings.kindField);
      if (struct.fields().stream().anyMatch(field -> field.name().equalsIgnoreCase(kindName))) {
        throw new ConnectException(
            "Table %s has a column named %s. Set %s to another name; Canal still holds the change."
                .formatted(version.shape().table(), kindName, FormatSettings.KIND_FIELD));
      }
      schema = (kindName.isEmpty() ? struct : struct.field(kindName, Schema.STRING_SCHEMA)).build();
      kindField = schema.field(kindName);
    }

    @Override
    public void write(Row row, int number, Position position, Outlet outlet) {
      Image before = row.before();
      Image after = row.after();
      boolean update = before != null && after != null && !layout.changesKey(before, after);
      if (before != null) {
        write(
            update ? RowKind.UPDATE_BEFORE : RowKind.DELETE,
            before,
            streamHeaders,
            number,
            OLD_ROW,
            position,
            outlet);
      }
      if (after != null) {
        write(
            update ? RowKind.UPDATE_AFTER : RowKind.INSERT,
            after,
            streamHeaders,
            number,
            NEW_ROW,
            position,
            outlet);
      }
    }

    @Override
    public void writeSnapshot(Image image, int number, Position position, Outlet outlet) {
      write(RowKind.INSERT, image, snapshotHeaders, number, NEW_ROW, position, outlet);
    }

    private void write(
        RowKind kind,
        Image image,
        RowHeaders headers,
        int number,
        int step,
        Position position,
        Outlet outlet) {
      if (!settings.kinds.contains(kind)) {
        return;
      }
      TableLayout.Values values = layout.read(image, position);
      Struct key = layout.key(values);
      Struct value = TableLayout.fill(schema, layout.valueColumns, values);
      if (kindField != null) {
        value.put(kindField, kind.spelled(settings.kindStyle));
      }
      List<Header> rowHeaders = headers.of(kind, values.unsafe());
      String topic = layout.target.topic();
      outlet.add(
          number,
          step,
          new Message(topic, layout.partition, layout.keySchema, key, schema, value, rowHeaders));
      if (kind == RowKind.DELETE && key != null && settings.tombstones) {
        outlet.add(
            number,
            TOMBSTONE,
            new Message(topic, layout.partition, layout.keySchema, key, null, null, rowHeaders));
      }
    }
  }
}
