package io.canalconnect.canal;

import com.alibaba.otter.canal.protocol.CanalEntry.Column;
import com.alibaba.otter.canal.protocol.CanalEntry.EventType;
import com.alibaba.otter.canal.protocol.CanalEntry.RowData;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import io.canalconnect.change.BoundedCache;
import io.canalconnect.change.ColumnType;
import io.canalconnect.change.ColumnType.Family;
import io.canalconnect.change.Row;
import io.canalconnect.change.Row.Image;
import io.canalconnect.change.TableId;
import io.canalconnect.change.TableShape;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Reads rows straight from the wire. Canal repeats every column's name and type in every row; these
 * are only compared with the table's last shape, never turned into strings again.
 */
final class RowDecoder {
  /** A field's place in the frame. Unlike a {@link Span} it is reused, since a row has many. */
  private static final class Field {
    int start;
    int length;

    void read(CodedInputStream in, Span row) throws IOException {
      length = in.readRawVarint32();
      start = row.start() + in.getTotalBytesRead();
      in.skipRawBytes(length);
    }

    void clear() {
      start = 0;
      length = 0;
    }

    boolean is(byte[] expected, byte[] frame) {
      return Arrays.equals(expected, 0, expected.length, frame, start, start + length);
    }

    byte[] copy(byte[] frame) {
      return Arrays.copyOfRange(frame, start, start + length);
    }
  }

  /** A column as it lies in the frame. Instances are reused for every row. */
  private static final class Cell {
    final Field name = new Field();
    final Field type = new Field();
    final Field value = new Field();
    int index;
    boolean key;
    boolean blob;
    boolean isNull;
  }

  private record KnownColumn(TableShape.Column column, byte[] name, byte[] type, boolean isText) {
    boolean describes(Cell cell, byte[] frame) {
      return cell.index == column.index()
          && cell.key == column.key()
          && (!isText || cell.blob == column.textAsBytes())
          && cell.name.is(name, frame)
          && cell.type.is(type, frame);
    }
  }

  private record KnownShape(TableShape shape, List<KnownColumn> columns) {}

  private final Map<TableId, KnownShape> shapes = new BoundedCache<>();
  private final List<Cell> cells = new ArrayList<>();

  /** Reads one row, and adds its values to the checksum. */
  Row decode(TableId table, int eventType, Span row, CRC32C checksum) throws IOException {
    CodedInputStream in = row.reader();
    int count = 0;
    int beforeCount = 0;
    for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
      int field = WireFormat.getTagFieldNumber(tag);
      if (field != RowData.BEFORECOLUMNS_FIELD_NUMBER
          && field != RowData.AFTERCOLUMNS_FIELD_NUMBER) {
        in.skipField(tag);
        continue;
      }
      if (count == cells.size()) {
        cells.add(new Cell());
      }
      int outerLimit = in.pushLimit(in.readRawVarint32());
      read(in, row, cells.get(count++), checksum);
      in.popLimit(outerLimit);
      // Protobuf writes fields in order, so the old image comes first.
      beforeCount += field == RowData.BEFORECOLUMNS_FIELD_NUMBER ? 1 : 0;
    }
    return new Row(
        eventType == EventType.INSERT_VALUE ? null : image(table, row.bytes(), 0, beforeCount),
        eventType == EventType.DELETE_VALUE ? null : image(table, row.bytes(), beforeCount, count));
  }

  private static void read(CodedInputStream in, Span row, Cell cell, CRC32C checksum)
      throws IOException {
    cell.name.clear();
    cell.type.clear();
    cell.value.clear();
    cell.isNull = false;
    cell.index = 0;
    cell.key = false;
    cell.blob = false;
    for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
      switch (WireFormat.getTagFieldNumber(tag)) {
        case Column.INDEX_FIELD_NUMBER -> cell.index = in.readInt32();
        case Column.SQLTYPE_FIELD_NUMBER -> cell.blob = in.readInt32() == Types.BLOB;
        case Column.NAME_FIELD_NUMBER -> cell.name.read(in, row);
        case Column.ISKEY_FIELD_NUMBER -> cell.key = in.readBool();
        case Column.ISNULL_FIELD_NUMBER -> cell.isNull = in.readBool();
        case Column.VALUE_FIELD_NUMBER -> cell.value.read(in, row);
        case Column.MYSQLTYPE_FIELD_NUMBER -> cell.type.read(in, row);
        default -> in.skipField(tag);
      }
    }
    checksum.update(row.bytes(), cell.value.start, cell.value.length);
    // Neither byte occurs in UTF-8.
    checksum.update(cell.isNull ? 0xfe : 0xff);
  }

  private Image image(TableId table, byte[] frame, int from, int to) {
    KnownShape known = shapes.get(table);
    boolean same = known != null && known.columns.size() == to - from;
    @Nullable String[] values = new String[to - from];
    for (int i = 0; i < values.length; i++) {
      Cell cell = cells.get(from + i);
      values[i] =
          cell.isNull
              ? null
              : new String(frame, cell.value.start, cell.value.length, StandardCharsets.UTF_8);
      same = same && known != null && known.columns.get(i).describes(cell, frame);
    }
    if (known == null || !same) {
      List<KnownColumn> columns =
          cells.subList(from, to).stream().map(cell -> learn(cell, frame)).toList();
      known =
          new KnownShape(
              new TableShape(table, columns.stream().map(KnownColumn::column).toList()), columns);
      shapes.put(table, known);
    }
    return new Image(known.shape, values);
  }

  private static KnownColumn learn(Cell cell, byte[] frame) {
    byte[] name = cell.name.copy(frame);
    byte[] type = cell.type.copy(frame);
    String mysqlType = new String(type, StandardCharsets.UTF_8);
    ColumnType parsed = ColumnType.fromCanal(mysqlType);
    boolean isText = parsed.family() == Family.TEXT || parsed.family() == Family.JSON;
    // Canal strips a name's quotes but leaves the back-ticks within it doubled.
    String realName = new String(name, StandardCharsets.UTF_8).replace("``", "`");
    return new KnownColumn(
        new TableShape.Column(
            cell.index, realName, mysqlType, parsed, cell.key, isText && cell.blob),
        name,
        type,
        isText);
  }
}
