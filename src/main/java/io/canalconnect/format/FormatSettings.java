package io.canalconnect.format;

import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.PASSWORD;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.canalconnect.config.InvalidSetting;
import io.canalconnect.config.Selection;
import io.canalconnect.config.Settings;
import io.canalconnect.config.UnsafePolicy;
import io.canalconnect.value.Mask;
import io.canalconnect.value.RowTypes;
import java.nio.charset.Charset;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/** What one destination's records look like. */
public final class FormatSettings {
  private static final String ZONE = "canal.time.zone";
  private static final String FORMAT = "record.format";
  private static final String MASK_SECRET = "column.mask.secret";
  private static final String FIELD_NAMES = "field.name.adjustment.mode";
  private static final String KINDS = "row.kinds";
  private static final String KIND_STYLE = "row.kind.style";
  static final String KIND_FIELD = "row.kind.field";
  private static final String TOMBSTONES = "tombstones.on.delete";
  private static final String DECIMALS = "decimal.handling.mode";
  private static final String TIMES = "time.handling.mode";

  private enum RecordFormat {
    ROW
  }

  private enum NameMode {
    NONE,
    AVRO
  }

  final String destination;
  final Topics topics;
  final KeyColumns keyColumns;
  final SizeLimit sizeLimit;
  final UnsafePolicy unsafe;
  final RowTypes types;
  final @Nullable Mask mask;
  final Set<RowKind> kinds;
  final RowKind.Style kindStyle;
  final String kindField;
  final boolean tombstones;
  private final RecordFormat format;
  private final NameMode nameMode;

  public static void define(ConfigDef definition) {
    Topics.define(definition);
    SizeLimit.define(definition);
    definition
        .define(
            ZONE,
            STRING,
            "",
            HIGH,
            "Required. The time zone of the Canal server's JVM, not the database's. Canal prints TIMESTAMP values in it and never says so.")
        .define(FORMAT, STRING, "row", HIGH, "`row`.")
        .define(
            KeyColumns.SETTING,
            STRING,
            "",
            MEDIUM,
            "Keys other than the primary key, as `database.table:column,column`, with `;` between tables. Names are regular expressions.")
        .define(
            MASK_SECRET, PASSWORD, "", MEDIUM, "The key of the hash that replaces masked values.")
        .define(
            FIELD_NAMES, STRING, "none", LOW, "`avro` makes field and schema names legal for Avro.")
        .define(
            KINDS,
            STRING,
            "+I,-U,+U,-D",
            MEDIUM,
            "The kinds of record to publish, in either spelling, or `none`.")
        .define(
            KIND_STYLE,
            STRING,
            "short",
            LOW,
            "`short` spells a kind as `+I`, and `full` as `INSERT`.")
        .define(
            KIND_FIELD,
            STRING,
            "",
            LOW,
            "Also put the kind in a field of this name, for append-only targets.")
        .define(
            TOMBSTONES,
            BOOLEAN,
            null,
            MEDIUM,
            "Whether a null value follows each delete. By default it does, unless `row.kind.field` is set.")
        .define(
            DECIMALS,
            STRING,
            "precise",
            MEDIUM,
            "DECIMAL as `precise` (Connect's Decimal), `string` or `double`.")
        .define(
            TIMES,
            STRING,
            "typed",
            MEDIUM,
            "Dates and times as `typed` values, or as ISO-8601 `string`s.");
  }

  public FormatSettings(
      Settings settings,
      String destination,
      boolean severalDestinations,
      Charset canalCharset,
      UnsafePolicy unsafe) {
    this.destination = destination;
    this.unsafe = unsafe;
    types =
        new RowTypes(
            zone(settings).getRules(),
            canalCharset,
            settings.choice(DECIMALS, RowTypes.DecimalMode.class),
            settings.choice(TIMES, RowTypes.TimeMode.class));
    topics = new Topics(settings, destination, severalDestinations);
    keyColumns = new KeyColumns(settings);
    sizeLimit = new SizeLimit(settings);
    String secret = settings.secret(MASK_SECRET);
    if (secret.isEmpty() && !settings.items(Selection.COLUMN_MASK).isEmpty()) {
      throw new InvalidSetting(
          MASK_SECRET,
          "it is required with "
              + Selection.COLUMN_MASK
              + ". Without a secret, anyone could hash guesses and compare.");
    }
    mask = secret.isEmpty() ? null : new Mask(secret);
    format = settings.choice(FORMAT, RecordFormat.class);
    nameMode = settings.choice(FIELD_NAMES, NameMode.class);
    kinds = RowKind.parse(settings, KINDS);
    kindStyle = settings.choice(KIND_STYLE, RowKind.Style.class);
    kindField = settings.text(KIND_FIELD);
    tombstones = Objects.requireNonNullElse(settings.getBoolean(TOMBSTONES), kindField.isEmpty());
  }

  public Format newFormat() {
    return switch (format) {
      case ROW -> new RowFormat(this);
    };
  }

  public RowTypes types() {
    return types;
  }

  /** Whether a row's new state is published, however it came about. */
  public boolean publishesUpdates() {
    return kinds.contains(RowKind.UPDATE_AFTER);
  }

  /** Whether any row is published at all. */
  public boolean publishesRows() {
    return !kinds.isEmpty();
  }

  String fieldName(String column) {
    return nameMode == NameMode.AVRO ? Names.avro(column) : column;
  }

  String schemaName(String topic, String role) {
    return (nameMode == NameMode.AVRO ? Names.avroPath(topic) : topic) + "." + role;
  }

  private static ZoneId zone(Settings settings) {
    String hint =
        "Give the zone of the Canal server's JVM, such as UTC, Asia/Shanghai (Canal's Docker image) or +08:00.";
    String name = settings.required(ZONE, hint);
    try {
      return ZoneId.of(
          ZoneId.getAvailableZoneIds().stream()
              .filter(name::equalsIgnoreCase)
              .findFirst()
              .orElse(name.toUpperCase(Locale.ROOT)));
    } catch (DateTimeException e) {
      throw new InvalidSetting(ZONE, "'" + name + "' is not a time zone. " + hint);
    }
  }
}
