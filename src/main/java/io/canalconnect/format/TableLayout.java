package io.canalconnect.format;

import io.canalconnect.change.ColumnType.Family;
import io.canalconnect.change.Position;
import io.canalconnect.change.Row.Image;
import io.canalconnect.change.TableId;
import io.canalconnect.change.TableShape;
import io.canalconnect.change.TableVersion;
import io.canalconnect.change.Unsafe;
import io.canalconnect.value.CanalText;
import io.canalconnect.value.UnsafeValue;
import io.canalconnect.value.ValueType;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * What all formats share for one table version: its topic and key, the columns that are published,
 * and their values once they are checked and masked.
 */
final class TableLayout {
  private static final String ORIGIN_FIELD = "__origin";

  /** A published column, and its place in the table's shape. */
  record Column(int place, String name, ValueType type, boolean required) {
    Schema schema() {
      SchemaBuilder schema = type.schema().get();
      return (required ? schema : schema.optional()).build();
    }
  }

  /**
   * A row image, read.
   *
   * @param values by place in the shape; null for a column that is not published
   * @param unsafe why a value that was let through is not to be trusted
   */
  record Values(@Nullable Object[] values, @Nullable Unsafe unsafe) {}

  final TableVersion version;
  final Topics.Target target;
  final List<Column> valueColumns;
  final @Nullable Schema keySchema;

  /** A keyless table keeps its order by staying in one partition. */
  final @Nullable Integer partition;

  private final FormatSettings settings;
  private final List<Column> keyColumns;
  private final Column[] readColumns;

  /**
   * @param types the format's type for each place in the shape
   */
  TableLayout(TableVersion version, FormatSettings settings, IntFunction<ValueType> types) {
    this.version = version;
    this.settings = settings;
    settings.topics.claim(version.shape().table());
    TableShape shape = version.shape();
    target = settings.topics.of(shape.table());
    int[] key = settings.keyColumns.of(shape);
    List<Column> all =
        IntStream.range(0, shape.columns().size())
            .mapToObj(place -> column(place, types, Arrays.stream(key).anyMatch(k -> k == place)))
            .toList();
    keyColumns = Arrays.stream(key).mapToObj(all::get).toList();
    valueColumns =
        all.stream().filter(column -> !version.columns().get(column.place).excluded()).toList();
    readColumns =
        Stream.concat(valueColumns.stream(), keyColumns.stream()).distinct().toArray(Column[]::new);
    keySchema = key.length == 0 ? null : keySchema();
    partition = key.length == 0 ? 0 : null;
  }

  /** Starts a named struct of the columns. */
  SchemaBuilder struct(String role, List<Column> columns) {
    SchemaBuilder struct = SchemaBuilder.struct().name(settings.schemaName(target.topic(), role));
    columns.forEach(column -> struct.field(settings.fieldName(column.name), column.schema()));
    return struct;
  }

  Values read(Image image, Position position) {
    @Nullable String[] texts = image.values();
    @Nullable Object[] values = new Object[texts.length];
    Unsafe unsafe = null;
    long characters = 0;
    for (Column column : readColumns) {
      String text = texts[column.place];
      try {
        values[column.place] = read(column, text);
      } catch (UnsafeValue e) {
        unsafe = e.reason();
        values[column.place] = letThrough(column, e, position);
      }
      characters += text == null ? 0 : text.length();
    }
    if (settings.sizeLimit.concerns(characters)) {
      settings.sizeLimit.check(values, version.shape().table(), target.topic(), position);
    }
    return new Values(values, unsafe);
  }

  @Nullable Struct key(Values row) {
    if (keySchema == null) {
      return null;
    }
    Struct key = fill(keySchema, keyColumns, row);
    return target.origin() == null ? key : key.put(ORIGIN_FIELD, target.origin());
  }

  /** A struct whose first fields are the columns. */
  static Struct fill(Schema schema, List<Column> columns, Values row) {
    Struct struct = new Struct(schema);
    List<Field> fields = schema.fields();
    for (int i = 0; i < columns.size(); i++) {
      Object value = row.values[columns.get(i).place];
      if (value != null) {
        struct.put(fields.get(i), value);
      }
    }
    return struct;
  }

  boolean changesKey(Image before, Image after) {
    for (Column column : keyColumns) {
      if (!Objects.equals(before.values()[column.place], after.values()[column.place])) {
        return true;
      }
    }
    return false;
  }

  private Column column(int place, IntFunction<ValueType> types, boolean inKey) {
    TableShape.Column column = version.shape().columns().get(place);
    TableVersion.Column known = version.columns().get(place);
    ValueType type = types.apply(place);
    if (known.masked()) {
      if (settings.mask == null) {
        throw new ConnectException(
            "Column %s of table %s was masked under an earlier name. Set column.mask.secret again."
                .formatted(column.name(), version.shape().table()));
      }
      type = settings.mask.over(settings.types.asText().of(known.type(), column.textAsBytes()));
    }
    return new Column(place, column.name(), type, inKey && column.key());
  }

  private Schema keySchema() {
    SchemaBuilder key = struct("Key", keyColumns);
    if (target.origin() != null) {
      if (key.field(ORIGIN_FIELD) != null) {
        throw new ConnectException(
            "Table %s is merged with others, so its key gains %s, but has a column of that name. Choose another key with %s; Canal still holds the change."
                .formatted(version.shape().table(), ORIGIN_FIELD, KeyColumns.SETTING));
      }
      key.field(ORIGIN_FIELD, Schema.STRING_SCHEMA);
    }
    return key.build();
  }

  private @Nullable Object read(Column column, @Nullable String text) {
    Object value;
    try {
      value = text == null ? null : column.type.reader().read(text);
    } catch (IllegalArgumentException
        | ArithmeticException
        | IndexOutOfBoundsException
        | DateTimeException e) {
      // The cause is dropped, because its message quotes the value.
      throw new UnsafeValue(Unsafe.BAD_VALUE, null);
    }
    if (value == null && (column.required || (text != null && keyColumns.contains(column)))) {
      throw text == null
          ? new UnsafeValue(Unsafe.BAD_VALUE, null)
          : new UnsafeValue(Unsafe.ZERO_DATE_KEY, epoch(column));
    }
    TableVersion.Column known = version.columns().get(column.place);
    Unsafe damage = known.damage();
    if (damage != null && text != null && CanalText.isDamaged(text, known.type(), damage)) {
      throw new UnsafeValue(damage, value);
    }
    return value;
  }

  private @Nullable Object epoch(Column column) {
    boolean isDate = version.columns().get(column.place).type().family() == Family.DATE;
    return column.type.reader().read(isDate ? "1970-01-01" : "1970-01-01 00:00:00");
  }

  private @Nullable Object letThrough(Column column, UnsafeValue value, Position position) {
    TableId table = version.shape().table();
    settings.unsafe.check(value.reason(), table, column.name, position);
    if (value.bestGuess() == null && column.required) {
      throw new ConnectException(
          "Key column %s of table %s has no usable value at %s: %s"
              .formatted(column.name, table, position, value.reason().explanation()));
    }
    return value.bestGuess();
  }
}
