package io.canalconnect.schema;

import io.canalconnect.change.ColumnDefinition;
import io.canalconnect.change.ColumnType;
import io.canalconnect.change.ColumnType.Family;
import io.canalconnect.change.SchemaChange.Change;
import io.canalconnect.change.SchemaChange.Kind;
import io.canalconnect.change.TableDefinition;
import io.canalconnect.ddl.CharacterSets;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Compares definitions where no statement tells what happened. */
final class Differences {
  private Differences() {}

  /** A rename cannot be told from a drop and an add. Learning or losing a fact is no change. */
  static List<Change> between(TableDefinition before, TableDefinition after) {
    Map<String, ColumnDefinition> olds = byName(before);
    Map<String, ColumnDefinition> news = byName(after);
    List<Change> changes = new ArrayList<>();
    List<ColumnDefinition> kept = new ArrayList<>();
    for (ColumnDefinition old : before.columns()) {
      if (news.containsKey(old.name())) {
        kept.add(old);
      } else {
        changes.add(new Change(Kind.DROP_COLUMN, old.name(), old, null));
      }
    }
    for (ColumnDefinition now : after.columns()) {
      ColumnDefinition old = olds.get(now.name());
      if (old == null) {
        changes.add(new Change(Kind.ADD_COLUMN, now.name(), null, now));
        continue;
      }
      if (kept.indexOf(old) != 0 || differ(old, now)) {
        changes.add(new Change(Kind.MODIFY_COLUMN, now.name(), old, now));
      }
      kept.remove(old);
    }
    if (!Shapes.lowerSet(before.primaryKey()).equals(Shapes.lowerSet(after.primaryKey()))) {
      changes.add(Change.of(Kind.CHANGE_PRIMARY_KEY));
    }
    return changes;
  }

  static boolean isDestructive(List<Change> changes) {
    return changes.stream()
        .anyMatch(
            change ->
                change.kind() == Kind.DROP_COLUMN
                    || change.kind() == Kind.CHANGE_PRIMARY_KEY
                    || (change.before() != null
                        && change.after() != null
                        && narrows(change.before(), change.after())));
  }

  /** For {@link Aliases#renameColumns}: any added column may be any dropped one, renamed. */
  static Map<String, List<String>> possibleRenames(List<Change> changes) {
    List<String> dropped = columns(changes, Kind.DROP_COLUMN);
    Map<String, List<String>> oldNames = new HashMap<>();
    if (!dropped.isEmpty()) {
      columns(changes, Kind.ADD_COLUMN).forEach(added -> oldNames.put(added, dropped));
    }
    return oldNames;
  }

  /** Whether some value of the old column may not survive in the new one. */
  static boolean narrows(ColumnDefinition old, ColumnDefinition now) {
    if ((Boolean.TRUE.equals(old.nullable()) && Boolean.FALSE.equals(now.nullable()))
        || (old.charset() != null
            && now.charset() != null
            && !CharacterSets.fits(old.charset(), now.charset()))) {
      return true;
    }
    return old.type() != null
        && now.type() != null
        && !old.type().equals(now.type())
        && !holds(ColumnType.parse(now.type()), ColumnType.parse(old.type()));
  }

  /** Characters or bytes. */
  static long capacity(ColumnType type) {
    String name = type.name();
    int bits =
        name.startsWith("tiny")
            ? 8
            : name.startsWith("medium") ? 24 : name.startsWith("long") ? 32 : 16;
    return type.length() >= 0 ? type.length() : (1L << bits) - 1;
  }

  static Map<String, ColumnDefinition> byName(@Nullable TableDefinition definition) {
    Map<String, ColumnDefinition> columns = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    if (definition != null) {
      definition.columns().forEach(column -> columns.put(column.name(), column));
    }
    return columns;
  }

  private static boolean holds(ColumnType wide, ColumnType type) {
    Family from = type.family();
    boolean same = from == wide.family();
    boolean signFits = type.unsigned() || !wide.unsigned();
    return switch (wide.family()) {
      case INTEGER ->
          same
              && signFits
              && wide.bits() - type.bits() >= (type.unsigned() == wide.unsigned() ? 0 : 1);
      case DECIMAL ->
          (same || from == Family.INTEGER)
              && signFits
              && wide.scale() >= type.scale()
              && wholeDigits(wide) >= wholeDigits(type);
      case FLOAT, DOUBLE ->
          signFits
              && (same
                  || from == Family.FLOAT
                  || (from == Family.INTEGER
                      && type.bits() <= (wide.family() == Family.FLOAT ? 24 : 32)))
              && (wide.scale() < 0
                  || (type.scale() >= 0
                      && wide.scale() >= type.scale()
                      && wholeDigits(wide) >= wholeDigits(type)));
      case BIT, TIME, TIMESTAMP -> same && wide.length() >= type.length();
      case DATETIME ->
          (same || from == Family.DATE || from == Family.TIMESTAMP)
              && wide.length() >= type.length();
      case ENUM, SET -> same && new HashSet<>(wide.labels()).containsAll(type.labels());
      case GEOMETRY -> same && wide.name().equals("geometry");
      case TEXT, BINARY -> {
        // A TEXT's size counts bytes, and a VARCHAR's counts characters.
        boolean toBytes = from == Family.TEXT && type.length() >= 0 && (wide.length() < 0 || !same);
        boolean fromBytes =
            wide.family() == Family.TEXT && (from == Family.BINARY || from == Family.GEOMETRY);
        yield !fromBytes && capacity(wide) >= textLength(type) * (toBytes ? 4 : 1);
      }
      case YEAR, DATE, JSON, OTHER -> false;
    };
  }

  private static long textLength(ColumnType type) {
    return switch (type.family()) {
      case TEXT, BINARY -> capacity(type);
      case ENUM -> type.labels().stream().mapToInt(String::length).max().orElse(0);
      case SET -> String.join(",", type.labels()).length();
      case INTEGER, DECIMAL -> wholeDigits(type) + (type.scale() > 0 ? type.scale() + 2L : 1L);
      case JSON, GEOMETRY -> (1L << 32) - 1;
      default -> 45;
    };
  }

  private static int wholeDigits(ColumnType type) {
    return type.family() == Family.INTEGER
        ? BigInteger.ONE.shiftLeft(type.bits() - (type.unsigned() ? 0 : 1)).toString().length()
        : type.length() - type.scale();
  }

  private static boolean differ(ColumnDefinition old, ColumnDefinition now) {
    // Without its nullability, a column was only seen in rows.
    if (old.nullable() == null || now.nullable() == null) {
      return old.type() != null
          && now.type() != null
          && !Shapes.alike(ColumnType.parse(old.type()), ColumnType.parse(now.type()));
    }
    return !old.nullable().equals(now.nullable())
        || !Objects.equals(old.type(), now.type())
        || !Objects.equals(old.defaultValue(), now.defaultValue())
        || !Objects.equals(old.comment(), now.comment())
        || (old.charset() != null && !old.charset().equals(now.charset()));
  }

  private static List<String> columns(List<Change> changes, Kind kind) {
    return changes.stream()
        .filter(c -> c.kind() == kind)
        .map(c -> Objects.requireNonNull(c.column()))
        .toList();
  }
}
