package io.canalconnect.schema;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.canalconnect.change.ColumnDefinition;
import io.canalconnect.change.Position;
import io.canalconnect.change.StoredState;
import io.canalconnect.change.TableDefinition;
import io.canalconnect.change.TableId;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.ConnectException;

/** Keeps each table's state as JSON under its own key. */
final class StateStore {
  private static final String LIVE = "table/";
  private static final String DROPPED = "dropped/";

  /** How many dropped tables are remembered, and at times twice as many. */
  static final int KEPT_DROPS = 1000;

  /** All that one step writes travels in one offset, which must stay well under Kafka's 1 MB. */
  private static final int STEP_CHARS = 128 << 10;

  /** A history record holds a definition up to four times, and must stay under Kafka's 1 MB. */
  private static final int MAX_DEFINITION_BYTES = 150_000;

  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .visibility(PropertyAccessor.FIELD, Visibility.ANY)
          .defaultPropertyInclusion(JsonInclude.Value.construct(Include.NON_NULL, Include.NON_NULL))
          .withConfigOverride(
              boolean.class,
              flag ->
                  flag.setIncludeAsProperty(JsonInclude.Value.construct(Include.NON_DEFAULT, null)))
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .build();

  /** What is stored as JSON. The names of its fields are a format. */
  abstract static class Versioned {
    static final int VERSION = 1;

    int version = VERSION;
  }

  private final StoredState state;
  private int drops;
  private long written;

  StateStore(StoredState state) {
    this.state = state;
  }

  /** Whether the table is known to exist. */
  boolean has(TableId table) {
    return state.get(LIVE + key(table)) != null;
  }

  /** A copy to change and {@link #put} back; a blank one for an unknown name. */
  TableState get(TableId table) {
    String json = state.get(LIVE + key(table));
    json = json != null ? json : state.get(DROPPED + key(table));
    return json == null ? new TableState() : read(json);
  }

  void put(TableId table, TableState value) {
    String other = (value.dropped ? LIVE : DROPPED) + key(table);
    if (state.get(other) != null) {
      state.put(other, null);
    }
    String json = write(value);
    written += json.length();
    state.put((value.dropped ? DROPPED : LIVE) + key(table), json);
    if (value.dropped && drops++ % 100 == 0) {
      forgetOldDrops();
    }
  }

  void forget(TableId table) {
    state.put(LIVE + key(table), null);
  }

  /** Tells, from now on, whether one offset has room for more. */
  BooleanSupplier room() {
    long limit = written + STEP_CHARS;
    return () -> written < limit;
  }

  void requireDurable() {
    state.requireDurable();
  }

  /** The known tables whose names start with these parts, in any letter case. */
  List<TableId> tables(String... nameParts) {
    String prefix =
        Stream.of(nameParts).map(part -> lower(part) + "\0").collect(Collectors.joining());
    List<TableId> tables = new ArrayList<>();
    for (String key : state.keys(LIVE + prefix)) {
      String[] parts = key.substring(LIVE.length()).split("\0", -1);
      int exact = parts.length > 3 ? parts.length - 2 : 0;
      if (!parts[1].isEmpty()) {
        tables.add(new TableId(parts[exact], parts[exact + 1]));
      }
    }
    return tables;
  }

  /** Gives up the comments and defaults, and then the longest types, of a huge definition. */
  static TableDefinition fit(TableDefinition definition) {
    TableDefinition fitted = definition;
    for (int longestType : new int[] {Integer.MAX_VALUE, 32}) {
      if (write(fitted).getBytes(StandardCharsets.UTF_8).length > MAX_DEFINITION_BYTES) {
        List<ColumnDefinition> columns = new ArrayList<>();
        for (ColumnDefinition c : definition.columns()) {
          String type = c.type() == null || c.type().length() > longestType ? null : c.type();
          columns.add(new ColumnDefinition(c.name(), type, c.nullable(), null, null, c.charset()));
        }
        fitted = new TableDefinition(definition.name(), columns, definition.primaryKey());
      }
    }
    return fitted;
  }

  static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  static TableId lower(TableId table) {
    return new TableId(lower(table.database()), lower(table.table()));
  }

  static String write(Object value) {
    try {
      return JSON.writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }

  /** A dropped table is kept only to know its replays and its last record. */
  private void forgetOldDrops() {
    List<String> keys = state.keys(DROPPED);
    if (keys.size() > 2 * KEPT_DROPS) {
      Map<String, Long> times = new HashMap<>();
      for (String key : keys) {
        Position at = read(Objects.requireNonNull(state.get(key))).changedAt;
        times.put(key, at == null ? 0 : at.timestamp());
      }
      keys.stream()
          .sorted(Comparator.comparingLong(key -> times.getOrDefault(key, 0L)))
          .limit(keys.size() - KEPT_DROPS)
          .forEach(key -> state.put(key, null));
    }
  }

  /** Starts with the name in lower case, so that other spellings can be found. */
  private static String key(TableId table) {
    TableId lower = lower(table);
    String exact = lower.equals(table) ? "" : table.database() + "\0" + table.table();
    return lower.database() + "\0" + lower.table() + "\0" + exact;
  }

  private static TableState read(String json) {
    return read(json, TableState.class);
  }

  static <T extends Versioned> T read(String json, Class<T> type) {
    String problem =
        "A table definition in this connector's offsets is damaged, or comes from a newer version"
            + " of the plugin. Install that version, or reset the offsets.";
    try {
      T value = JSON.readValue(json, type);
      if (value.version != Versioned.VERSION) {
        throw new ConnectException(problem);
      }
      return value;
    } catch (JsonProcessingException e) {
      throw new ConnectException(problem, e);
    }
  }
}
