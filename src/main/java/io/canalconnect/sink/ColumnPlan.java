package io.canalconnect.sink;

import io.canalconnect.change.ColumnDefinition;
import io.canalconnect.change.ColumnType;
import io.canalconnect.change.ColumnType.Family;
import io.canalconnect.change.SchemaChange.Kind;
import io.canalconnect.change.TypeRanges;
import io.canalconnect.sink.ColumnMatch.Pair;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Works out what a history record does to a table's columns. It starts from the columns that the
 * target really has, so it asks for nothing that an operator has already done.
 */
final class ColumnPlan {
  static final String ORIGIN = "__origin";
  static final String KIND = "row_kind";
  static final String PARTITION = "__partition";
  static final String OFFSET = "__offset";

  /**
   * @param alters whether an existing table may change at all
   * @param mirrors whether columns may be dropped and narrowed
   * @param accepted whether to go without a type or default that cannot be mapped
   */
  record Rules(boolean alters, boolean mirrors, boolean accepted, boolean appends) {}

  final List<Version.Column> columns = new ArrayList<>();
  final TableChange change = new TableChange();
  final List<Integer> key = new ArrayList<>();

  /** For a merged table, what to SET in this shard's rows once the columns are there. */
  final List<String> assignments = new ArrayList<>();

  private final Dialect target;
  private final HistoryRecord record;
  private final Rules rules;
  private final boolean merged;
  private final boolean alters;
  private final Map<String, TargetTable.Column> actual;

  private final List<Version.Column> unmatched;
  private final Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final Set<String> leaving = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final List<String> targetKey = new ArrayList<>();
  private final ColumnMatch match;
  private final ColumnStops stops;

  ColumnPlan(
      Dialect target,
      HistoryRecord record,
      @Nullable Lineage lineage,
      boolean anew,
      @Nullable TargetTable table,
      Rules rules) {
    this.target = target;
    this.record = record;
    this.rules = rules;
    stops = new ColumnStops(record, rules.accepted);
    merged = record.origin() != null;
    alters = rules.alters || table == null;
    actual = table == null ? new TreeMap<>() : table.byName();
    match =
        new ColumnMatch(
            target,
            record,
            lineage == null || anew ? List.of() : lineage.columns,
            lineage == null ? 0 : lineage.lastNumber,
            actual,
            alters);
    List<Integer> oldKey = lineage == null || anew ? List.of() : lineage.last().key();
    unmatched = match.unmatched;
    List<Pair> pairs = match.pairs;
    // Renames happen together, so one whose column is gone shows that all have been done by hand.
    boolean renamed =
        pairs.stream()
            .anyMatch(
                pair ->
                    pair.renamed()
                        && present(pair.old()) == null
                        && actual.containsKey(target.name(pair.definition().name())));
    for (Pair pair : pairs) {
      TargetTable.Column old = present(pair.old());
      if (old != null && !(pair.renamed() && renamed)) {
        (pair.renamed() && alters ? leaving : taken).add(old.name());
      }
    }
    if (rules.mirrors && !renamed) {
      dropColumns();
    }
    for (Pair pair : pairs) {
      boolean inKey =
          record.columns() != null
              ? record.key().contains(pair.definition().name())
              : pair.old() != null && oldKey.contains(pair.old().number());
      place(pair, renamed && pair.renamed() ? null : present(pair.old()), inKey);
    }
    if (record.columns() != null) {
      key.sort(
          Comparator.comparing(
              number -> record.key().indexOf(numbered(number).definition().name())));
    } else {
      key.sort(Comparator.comparing(oldKey::indexOf));
    }
    key.stream()
        .map(number -> numbered(number).target())
        .filter(name -> name != null && !rules.appends)
        .forEach(targetKey::add);
    addOwnColumns();
    if (table == null
        || (alters
            && !Set.copyOf(targetKey).equals(keyAfterRenames(table))
            && (match.isFirst()
                ? table.key().isEmpty()
                : !Set.copyOf(key).equals(Set.copyOf(oldKey))))) {
      change.key = targetKey;
    }
    keepColumns(table);
  }

  private void dropColumns() {
    for (Version.Column old : List.copyOf(unmatched)) {
      if (old.field() != null && record.drops(old.definition().name())) {
        unmatched.remove(old);
        TargetTable.Column column = present(old);
        if (column != null) {
          change.drops.add(column.name());
          leaving.add(column.name());
        }
      }
    }
  }

  /** Decides which column of the target takes the source's, and how that must change. */
  private void place(Pair pair, TargetTable.@Nullable Column old, boolean inKey) {
    String name = target.name(pair.definition().name());
    TargetTable.Column holder = leaving.contains(name) ? null : actual.get(name);
    if (old != null && (!pair.renamed() || !alters)) {
      name = old.name();
    } else if (holder != null
        && (merged
            || (old == null
                && !taken.contains(name)
                && (!alters
                    || pair.renamed()
                    || unmatched.stream().noneMatch(gone -> holder.equals(present(gone))))))) {
      if (old != null) {
        assignments.add(target.quote(holder.name()) + " = " + target.quote(old.name()));
      }
      old = holder;
      name = holder.name();
    } else if (alters) {
      if (holder != null) {
        change.renames.put(
            holder.name(), target.name(holder.name() + "__" + record.id().substring(0, 8)));
      }
      if (old != null && !old.name().equals(name)) {
        change.renames.put(old.name(), name);
      }
    }
    Version.Column column =
        new Version.Column(
            pair.old() == null ? match.nextNumber() : pair.old().number(),
            pair.definition(),
            record
                .fields()
                .getOrDefault(
                    pair.definition().name(),
                    pair.old() != null && !pair.renamed() && record.columns() == null
                        ? pair.old().field()
                        : pair.definition().name()),
            name,
            false);
    boolean narrows =
        rules.mirrors
            && pair.old() != null
            && record.has(Kind.MODIFY_COLUMN, pair.definition().name());
    if (alters && old != null && pair.old() != null && pair.definition().type() != null) {
      boolean known = pair.old().definition().type() != null;
      ColumnType was = known ? pair.old().type() : old.type();
      if (known || record.has(Kind.MODIFY_COLUMN, pair.definition().name())) {
        stops.checkConversion(column, was);
      }
      if (narrows && !was.equals(column.type()) && old.type().family() != Family.OTHER) {
        stops.checkType(column, true);
      }
    }
    // The name of an unknown type must never reach a statement.
    narrows &= column.type().family() != Family.OTHER;
    if (pair.old() != null
        && !pair.old().type().equals(column.type())
        && (narrows || (alters && TypeRanges.holds(column.type(), pair.old().type())))) {
      column = new Version.Column(column.number(), column.definition(), column.field(), name, true);
    }
    // A column that was left out once stays out, until the operator adds it.
    if (old == null && (!alters || (pair.old() != null && pair.old().target() == null))) {
      column = column.withTarget(null);
    } else if (old == null && column.type().family() == Family.OTHER) {
      stops.checkType(column, false);
      column = column.withTarget(null);
    } else if (old == null) {
      change.columns.add(spec(column, name, null, inKey, true));
    } else if (alters && pair.definition().type() != null) {
      modify(pair, column, old, spec(column, name, old, inKey, narrows));
    }
    boolean fillsShard =
        merged && alters && column.target() != null && record.adds(pair.definition().name());
    if (!actual.isEmpty() && (fillsShard || (old == null && column.target() != null))) {
      stops.checkFill(column);
    }
    if (fillsShard) {
      Object fill =
          DefaultValue.of(pair.definition(), column.type())
              .forOldRows(column.type(), column.nullable())
              .value();
      assignments.add(
          target.quote(name)
              + " = "
              + (fill == null
                  ? "DEFAULT"
                  : target.literal(fill, target.storage(column.type(), false))));
    }
    taken.add(name);
    columns.add(column);
    if (inKey) {
      key.add(column.number());
    }
  }

  private void modify(Pair pair, Version.Column column, TargetTable.Column old, ColumnSpec spec) {
    ColumnDefinition was =
        pair.old() == null
            ? pair.definition()
            : pair.old().definition().withName(pair.definition().name());
    boolean redefined =
        pair.old() == null || pair.old().field() == null || !was.equals(pair.definition());
    boolean differs =
        !spec.type().equals(old.type())
            || spec.nullable() != old.nullable()
            || (old.charset() != null && !spec.key() && !old.charset().equals(spec.charset()));
    boolean described =
        !Objects.equals(was.defaultValue(), pair.definition().defaultValue())
            || !Objects.equals(was.comment(), pair.definition().comment());
    boolean trimmed = column.converts() && column.type().name().matches("char|binary");
    boolean moved = !redefined && record.has(Kind.MODIFY_COLUMN, pair.definition().name());
    boolean newKey =
        spec.key() && (old.nullable() || !old.exact()) && record.has(Kind.CHANGE_PRIMARY_KEY);
    if (old.type().family() != Family.OTHER
        && ((redefined && differs) || described || trimmed || moved || newKey)) {
      if (described) {
        stops.checkDefault(column, true);
      }
      change.columns.add(spec);
    }
  }

  /**
   * @param exactly false if the column must go on holding all that {@code old} can
   */
  private ColumnSpec spec(
      Version.Column column,
      String name,
      TargetTable.@Nullable Column old,
      boolean inKey,
      boolean exactly) {
    boolean isKey = inKey && !rules.appends;
    ColumnType type = target.storage(column.type(), isKey);
    boolean nullable = column.nullable() || merged || rules.appends || !rules.alters;
    String charset =
        merged ? "utf8mb4" : Objects.requireNonNullElse(column.definition().charset(), "utf8mb4");
    DefaultValue defaultValue = DefaultValue.of(column.definition(), column.type());
    if (old == null) {
      stops.checkDefault(column, false);
      // Without its default, the table's older rows have no value for it.
      nullable |= !actual.isEmpty() && defaultValue.form() == DefaultValue.Form.EXPRESSION;
    } else if (!exactly) {
      type =
          type.family() == Family.OTHER
              ? old.type()
              : target.storage(Conversion.common(old.type(), type), isKey);
      nullable |= old.nullable();
      charset = charset.equals(old.charset()) ? charset : "utf8mb4";
    }
    boolean placed =
        !merged
            && record.columns() != null
            && (old == null || record.has(Kind.MODIFY_COLUMN, column.definition().name()));
    String after =
        columns.stream()
            .map(Version.Column::target)
            .filter(Objects::nonNull)
            .reduce("", (first, second) -> second);
    return new ColumnSpec(
        name,
        old,
        type,
        old == null || column.converts() ? column.type() : null,
        nullable && !isKey,
        isKey,
        charset,
        defaultValue,
        column.definition().comment(),
        placed ? after : null);
  }

  private void addOwnColumns() {
    List<ColumnSpec> own = new ArrayList<>();
    if (merged) {
      own.add(ColumnSpec.own(ORIGIN, "varchar(255)", !targetKey.isEmpty()));
      targetKey.addAll(targetKey.isEmpty() ? List.of() : List.of(ORIGIN));
    }
    if (rules.appends) {
      own.addAll(
          List.of(
              ColumnSpec.own(KIND, "varchar(16)", false),
              ColumnSpec.own(PARTITION, "int", false),
              ColumnSpec.own(OFFSET, "bigint", false)));
    }
    for (ColumnSpec column : own) {
      if (taken.contains(column.name())) {
        throw new ConnectException(
            "Cannot apply %s: the sink needs the name of its column %s. Leave out the column at the source, or the table with %s."
                .formatted(record, column.name(), SinkSettings.EXCLUDE));
      }
      if (alters && !actual.containsKey(column.name())) {
        change.columns.add(column);
      }
    }
  }

  /** A column that the source no longer has keeps its values, and is null in newer rows. */
  private void keepColumns(@Nullable TargetTable table) {
    for (Version.Column gone : unmatched) {
      TargetTable.Column old = present(gone);
      String name = old == null ? "" : change.renames.getOrDefault(old.name(), old.name());
      if (table == null || old == null || taken.contains(name)) {
        continue;
      }
      columns.add(new Version.Column(gone.number(), gone.definition(), null, name, false));
      boolean hadDefault = gone.field() != null && gone.definition().defaultValue() != null;
      if (alters
          && (!old.nullable() || hadDefault)
          && old.type().family() != Family.OTHER
          && !(change.key == null && table.key().contains(old.name()))) {
        change.columns.add(
            new ColumnSpec(
                name,
                old,
                old.type(),
                null,
                true,
                false,
                old.charset(),
                DefaultValue.NONE,
                gone.definition().comment(),
                null));
      }
    }
  }

  /** A dropped column counts under a name that no key has. */
  private Set<String> keyAfterRenames(TargetTable table) {
    return table.key().stream()
        .map(name -> change.drops.contains(name) ? "" : change.renames.getOrDefault(name, name))
        .collect(Collectors.toSet());
  }

  private Version.Column numbered(int number) {
    return columns.stream().filter(column -> column.number() == number).findFirst().orElseThrow();
  }

  private TargetTable.@Nullable Column present(Version.@Nullable Column column) {
    return column == null || column.target() == null ? null : actual.get(column.target());
  }
}
