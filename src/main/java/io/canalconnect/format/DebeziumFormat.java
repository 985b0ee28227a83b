package io.canalconnect.format;

import static org.apache.kafka.connect.data.Schema.INT32_SCHEMA;
import static org.apache.kafka.connect.data.Schema.INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_STRING_SCHEMA;
import static org.apache.kafka.connect.data.Schema.STRING_SCHEMA;

import io.canalconnect.change.Entry;
import io.canalconnect.change.Position;
import io.canalconnect.change.Row.Image;
import io.canalconnect.change.TableVersion;
import io.canalconnect.value.DebeziumTypes;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Header;
import org.jspecify.annotations.Nullable;

/** The {@code debezium} format: the envelope of Debezium's MySQL and MariaDB connectors. */
final class DebeziumFormat extends StructFormat {
  /** The values of {@code debezium.connector}. */
  enum Connector {
    MYSQL,
    MARIADB
  }

  private static final String VERSION =
      Objects.toString(DebeziumFormat.class.getPackage().getImplementationVersion(), "unknown");
  private static final Schema SNAPSHOT =
      DebeziumTypes.labelled(
              "Enum",
              "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental")
          .optional()
          .defaultValue("false")
          .build();
  private static final Schema TRANSACTION =
      SchemaBuilder.struct()
          .name("event.block")
          .version(1)
          .optional()
          .field("id", STRING_SCHEMA)
          .field("total_order", INT64_SCHEMA)
          .field("data_collection_order", INT64_SCHEMA)
          .build();

  private final DebeziumTypes types;
  private final String connector;
  private final Schema sourceSchema;

  DebeziumFormat(FormatSettings settings) {
    super(settings);
    types = new DebeziumTypes(settings.types, settings.bigints);
    connector = settings.debeziumConnector.name().toLowerCase(Locale.ROOT);
    sourceSchema =
        SchemaBuilder.struct()
            .name("io.debezium.connector." + connector + ".Source")
            .version(1)
            .field("version", STRING_SCHEMA)
            .field("connector", STRING_SCHEMA)
            .field("name", STRING_SCHEMA)
            .field("ts_ms", INT64_SCHEMA)
            .field("snapshot", SNAPSHOT)
            .field("db", STRING_SCHEMA)
            .field("sequence", OPTIONAL_STRING_SCHEMA)
            .field("ts_us", OPTIONAL_INT64_SCHEMA)
            .field("ts_ns", OPTIONAL_INT64_SCHEMA)
            .field("table", OPTIONAL_STRING_SCHEMA)
            .field("server_id", INT64_SCHEMA)
            .field("gtid", OPTIONAL_STRING_SCHEMA)
            .field("file", STRING_SCHEMA)
            .field("pos", INT64_SCHEMA)
            .field("row", INT32_SCHEMA)
            .field("thread", OPTIONAL_INT64_SCHEMA)
            .field("query", OPTIONAL_STRING_SCHEMA)
            .build();
  }

  @Override
  public TableWriter writerFor(TableVersion version) {
    return new Writer(version);
  }

  private Struct source(ChangeWriter.Change change) {
    Entry.Rows entry = change.entry();
    Position position = entry.position();
    return new Struct(sourceSchema)
        .put("version", VERSION)
        .put("connector", connector)
        .put("name", settings.topics.prefix)
        .put("ts_ms", position.timestamp())
        .put("snapshot", Boolean.toString(change.snapshot()))
        .put("db", entry.table().database())
        .put("ts_us", position.timestamp() * 1000)
        .put("ts_ns", position.timestamp() * 1_000_000)
        .put("table", entry.table().table())
        .put("server_id", position.serverId())
        .put("gtid", position.gtid().isEmpty() ? null : gtid(entry))
        .put("file", position.file())
        .put("pos", position.offset())
        .put("row", change.number());
  }

  /** The transaction's own GTID. On MariaDB Canal gives only the last of each domain. */
  private static String gtid(Entry.Rows entry) {
    return Objects.requireNonNullElse(entry.header().transactionGtid(), entry.position().gtid());
  }

  private final class Writer extends ChangeWriter {
    private final Schema rowSchema;
    private final Schema envelope;

    Writer(TableVersion version) {
      super(new TableLayout(version, settings, types::of), settings);
      rowSchema = layout.struct("Value", layout.valueColumns).optional().build();
      envelope =
          layout
              .struct("Envelope", List.of())
              .version(2)
              .field("before", rowSchema)
              .field("after", rowSchema)
              .field("source", sourceSchema)
              .field("transaction", TRANSACTION)
              .field("op", STRING_SCHEMA)
              .field("ts_ms", OPTIONAL_INT64_SCHEMA)
              .field("ts_us", OPTIONAL_INT64_SCHEMA)
              .field("ts_ns", OPTIONAL_INT64_SCHEMA)
              .build();
    }

    @Override
    Struct value(Change change) {
      String op = change.before() == null ? "c" : change.after() == null ? "d" : "u";
      Instant now = Instant.now();
      long nanos = now.getEpochSecond() * 1_000_000_000 + now.getNano();
      return new Struct(envelope)
          .put("before", row(change.before()))
          .put("after", row(change.after()))
          .put("source", source(change))
          .put("op", change.snapshot() ? "r" : op)
          .put("ts_ms", nanos / 1_000_000)
          .put("ts_us", nanos / 1000)
          .put("ts_ns", nanos);
    }

    @Override
    List<Header> linkHalves(List<Header> headers, Change half, Image other) {
      String name = half.after() == null ? "__debezium.newkey" : "__debezium.oldkey";
      Struct key = layout.key(layout.readKey(other, half.entry().position()));
      return RowHeaders.with(headers, name, new SchemaAndValue(layout.keySchema, key));
    }

    private @Nullable Struct row(TableLayout.@Nullable Values values) {
      return values == null ? null : TableLayout.fill(rowSchema, layout.valueColumns, values);
    }
  }
}
