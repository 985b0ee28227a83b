package io.canalconnect.schema;

import io.canalconnect.change.ColumnDefinition;
import io.canalconnect.change.ColumnType;
import io.canalconnect.change.Entry;
import io.canalconnect.change.Hashes;
import io.canalconnect.change.Position;
import io.canalconnect.change.Row;
import io.canalconnect.change.SchemaChange;
import io.canalconnect.change.SchemaChange.Change;
import io.canalconnect.change.SchemaChange.Kind;
import io.canalconnect.change.TableDefinition;
import io.canalconnect.change.TableId;
import io.canalconnect.change.TableShape;
import io.canalconnect.change.TableVersion;
import io.canalconnect.change.Unsafe;
import io.canalconnect.database.DatabaseSettings;
import io.canalconnect.database.InformationSchema;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what it means that rows come in a shape that has not been checked yet. */
final class RowCheck {
  private static final Logger LOG = LoggerFactory.getLogger(RowCheck.class);

  /** Canal takes a statement that ends in one of these words for a transaction marker. */
  private static final Pattern SWALLOWED = Pattern.compile("(?is).*(begin|commit)");

  /** What this run of the task has seen of one table. */
  static final class Sighting {
    /** The shape that {@code version} is for; null after a change. */
    @Nullable TableShape shape;

    @Nullable TableVersion version;

    List<SignRepair> repairs = List.of();

    /** Of the last whole rows, if no DDL has come since. */
    long tableMapId = -1;

    long loneMarkers;

    /** The definition was right at some time in this run, so it misses no DDL that Canal knows. */
    boolean followed;
  }

  private final Tracking tracking;

  private final Entry.Rows rows;
  private final Sighting seen;
  private final Consumer<SchemaChange> publish;
  private final TableId id;
  private final Position position;
  private final TableShape shape;
  private final TableState state;
  private boolean asked;
  private InformationSchema.@Nullable Table read;

  RowCheck(Tracking tracking, Entry.Rows rows, Sighting seen, Consumer<SchemaChange> publish) {
    this.tracking = tracking;
    this.rows = rows;
    this.seen = seen;
    this.publish = publish;

    id = rows.table();
    position = rows.position();
    shape = rows.rows().get(0).image().shape();
    state = tracking.store().get(id);
  }

  /** Returns null if the rows are partial and may be skipped. */
  @Nullable TableVersion run() {
    List<TableShape.Column> columns = shape.columns();
    if (!allHave(rows, shape)
        || columns.isEmpty()
        || columns.get(columns.size() - 1).index() >= columns.size()) {
      return partial();
    }
    if (!tracking.store().has(id)) {
      adoptOtherSpelling();
    }
    TableState.Table table = state.table;
    TableDefinition known = table.definition;
    if (known != null && !table.suspect && Shapes.agree(shape, known)) {
      return accept(known, true);
    }
    if (known != null
        && shapeHash().equals(table.staleShape)
        && hasSameWidth(known)
        && !state.isNewerThan(position)) {
      return overrule();
    }
    TableVersion replayed = replayed();
    if (replayed != null) {
      return replayed;
    }
    if (known == null) {
      return firstRows();
    }
    TableDefinition shown = Shapes.define(shape, known, !table.suspect);
    if (position.timestamp() < table.readAt && !tracking.server().logsPartialRows()) {
      return accept(shown, false);
    }
    if (Shapes.lacksLastColumns(shape, known)) {
      return lastColumnsMissing(known, shown);
    }
    if (!table.suspect
        && hasSameWidth(known)
        && tracking.rewinds().mayHaveForgotten(state)
        && state.hasHad(Shapes.signatures(shape))) {
      return overrule();
    }
    boolean canalMayLag = table.unconfirmed && !table.suspect;
    if (shown.columns().size() < known.columns().size()
        && (rows.tableMapId() == seen.tableMapId || (canalMayLag && seen.followed))
        && !isAccepted(shown)) {
      doubt(Unsafe.PARTIAL_ROW, null, shown);
      return null;
    }
    if (canalMayLag && hasSameWidth(known)) {
      // Canal keeps reporting the old key after an ALTER replaces it.

      boolean onlyKeyDiffers = shown.columns().equals(known.columns());
      if (seen.followed
          || onlyKeyDiffers
          || table.staleShape != null
          || read().filter(now -> Differences.between(known, now).isEmpty()).isPresent()) {
        return overrule();
      }
      if (isFamiliar(known) && !databaseAgrees() && !isAccepted(shown)) {
        doubt(Unsafe.BAD_VALUE, null, shown);
      }
    } else if (!table.suspect
        && hasSameWidth(known)
        && !shown.columns().equals(known.columns())
        && isFamiliar(known)) {
      // A restarted Canal rebuilds its definitions up to its cursor's time. In a transaction that
      // began before some DDL and committed after it, that leaves the DDL out.
      if (rows.tableMapId() == seen.tableMapId
          || read().filter(now -> Differences.between(known, now).isEmpty()).isPresent()) {
        return overrule();
      }
      if (!databaseAgrees() && !isAccepted(shown)) {
        doubt(Unsafe.BAD_VALUE, null, shown);
      }
    }
    return accept(shown, true);
  }

  static boolean allHave(Entry.Rows rows, TableShape shape) {
    for (Row row : rows.rows()) {
      if (!has(row.before(), shape) || !has(row.after(), shape)) {
        return false;
      }
    }
    return true;
  }

  @SuppressWarnings("ReferenceEquality")
  private static boolean has(Row.@Nullable Image image, TableShape shape) {
    return image == null || image.shape() == shape || image.shape().equals(shape);
  }

  private @Nullable TableVersion firstRows() {
    if (read().filter(now -> Shapes.lacksLastColumns(shape, now)).isPresent()
        && tracking.server().logsPartialRows()) {
      return partial();
    }
    Hints hints = state.table.hints;
    TableDefinition shown = Shapes.define(shape, null, false);
    TableDefinition definition = hints.withKey(shown);
    Optional<String> ghost = hints.goneColumnIn(shown);
    if (ghost.isPresent() && !databaseAgrees() && !isAccepted(shown)) {
      Optional<TableDefinition> now = read().filter(this::hasSameWidth);
      if (now.isEmpty()) {
        doubt(Unsafe.BAD_VALUE, ghost.get(), shown);
      }
      definition = now.orElse(definition);
    }
    if (Shapes.agree(shape, definition)) {
      return accept(definition, true);
    }
    tracking.observe(id, state, definition, position, true).ifPresent(publish);
    return overrule();
  }

  /** The version of rows that are older than the definition, which they must not change. */
  private @Nullable TableVersion replayed() {
    TableState.Table table = state.table;
    // Once rows have shown the present shape, only a replay explains an earlier one.
    boolean confirmed = seen.tableMapId >= 0 && !table.unconfirmed;
    if (rows.tableMapId() == seen.tableMapId || (!confirmed && followsLastChange())) {
      return null;
    }
    List<String> signatures = Shapes.signatures(shape);
    for (TableState.Past past : state.past) {
      if (position.timestamp() <= past.until() && past.columns().equals(signatures)) {
        return tracking.versions().of(shape, table, past.schemaId());
      }
    }
    return state.isNewerThan(position) ? tracking.versions().of(shape, table, null) : null;
  }

  private boolean followsLastChange() {
    return state.changedAt != null
        && state.isFollowedBy(position)
        && position.timestamp() >= state.changedAt.timestamp();
  }

  /** A minimal row image and a DROP COLUMN that never arrived look the same. */
  private @Nullable TableVersion lastColumnsMissing(TableDefinition known, TableDefinition shown) {
    List<ColumnDefinition> missing =
        known.columns().subList(shown.columns().size(), known.columns().size());
    String column = missing.get(0).name();
    if (isAccepted(shown)) {
      return accept(shown, true);
    }
    boolean ddlRan = rows.tableMapId() != seen.tableMapId;
    if (ddlRan && databaseAgrees()) {
      return accept(shown, true);
    }
    Optional<TableDefinition> now = ddlRan ? read() : Optional.empty();
    if (now.isPresent() && hasSameWidth(now.get()) && isSwallowedDrop(known, now.get())) {
      // Canal missed the drop too, and gives the later columns the wrong names.
      tracking.observe(id, state, now.get(), position, true).ifPresent(publish);
      return overrule();
    }
    boolean stillThere =
        now.filter(definition -> Differences.byName(definition).containsKey(column)).isPresent();
    List<ColumnDefinition> swallowable =
        known.columns().stream().filter(RowCheck::isSwallowable).toList();
    boolean hinted = seen.tableMapId >= 0 || tracking.server().loneMarkers() > seen.loneMarkers;
    boolean dropped =
        swallowable.isEmpty()
            ? state.table.suspect || isFullImage(missing)
            : swallowable.equals(missing)
                && missing.size() == 1
                && (hinted || isFullImage(missing));
    if (ddlRan && dropped && !stillThere) {
      return accept(shown, true);
    }

    doubt(Unsafe.PARTIAL_ROW, column, shown);
    return null;
  }

  private static boolean isSwallowedDrop(TableDefinition known, TableDefinition now) {
    List<Change> changes = Differences.between(known, now);
    return changes.stream().allMatch(change -> change.kind() == Kind.DROP_COLUMN)
        && changes.stream()
            .map(Change::before)
            .filter(Objects::nonNull)
            .anyMatch(RowCheck::isSwallowable);
  }

  private static boolean isSwallowable(ColumnDefinition column) {
    return SWALLOWED.matcher(column.name()).matches();
  }

  /** MINIMAL logs only a key before the change, and NOBLOB leaves out only large columns. */
  private boolean isFullImage(List<ColumnDefinition> missing) {
    return rows.rows().get(0).before() != null
        && shape.columns().stream().anyMatch(TableShape.Column::key)
        && shape.columns().stream().anyMatch(column -> !column.key())
        && missing.stream()
            .anyMatch(
                column ->
                    column.type() != null
                        && !Shapes.isLarge(ColumnType.parse(column.type()))
                        && ColumnType.parse(column.type()).family() != ColumnType.Family.GEOMETRY);
  }

  /** Whether Canal seems to have missed or misread a change: it reports only familiar columns. */
  private boolean isFamiliar(TableDefinition known) {
    Set<String> familiar = new HashSet<>(state.table.formerColumns);
    familiar.addAll(Shapes.signatures(known));
    return familiar.containsAll(Shapes.signatures(shape));
  }

  private TableVersion overrule() {
    if (!shapeHash().equals(state.table.staleShape)) {
      LOG.warn(
          "Canal's definition of {} is out of date at {}. Its values are named by the DDL instead.",
          id,
          position);
      state.table.staleShape = shapeHash();
      state.table.unconfirmed = true;
      tracking.store().put(id, state);
    }
    return remember(tracking.versions().corrected(shape, state.table, state.schemaId));
  }

  /** The rows are right. The database adds the details, if it agrees with them. */
  private TableVersion accept(TableDefinition shown, boolean happened) {
    TableState.Table table = state.table;
    String stored = StateStore.write(state);
    TableDefinition definition = shown;
    if (!shown.equals(table.definition)) {
      table.exact = false;
      state.noteChange(position);
    }
    if (tracking.wantsReading(id, table) && databaseAgrees()) {
      InformationSchema.Table now = Objects.requireNonNull(read);
      tracking.noteRead(id, table, now);
      definition = now.definition();
    }
    boolean changed = !shown.equals(table.definition);
    tracking.observe(id, state, definition, position, happened).ifPresent(publish);
    if (changed) {
      // Canal itself reports this change, so no earlier column shows that it lags.
      table.formerColumns = new ArrayList<>();
    }
    table.unconfirmed = false;
    table.staleShape = null;
    table.readAt = 0;
    if (!stored.equals(StateStore.write(state))) {
      tracking.store().put(id, state);
    }
    return remember(tracking.versions().of(shape, table, state.schemaId));
  }

  private TableVersion remember(TableVersion version) {
    seen.shape = shape;
    seen.version = version;
    seen.repairs = SignRepair.between(shape, version.shape());
    seen.followed = true;
    return version;
  }

  /** Under lower_case_table_names, a table's rows do not spell its name as its CREATE did. */
  private void adoptOtherSpelling() {
    List<TableId> others = tracking.store().tables(id.database(), id.table());
    if (others.size() != 1 || !id.equals(StateStore.lower(id))) {
      return;
    }
    TableState other = tracking.store().get(others.get(0));
    TableDefinition before = other.table.definition;
    // Whichever table it is, what was hidden under that name stays hidden.
    state.table.aliases = other.table.aliases;
    if (before != null
        && Shapes.agree(shape, before)
        && tracking.catalog().ask(schema -> Optional.of(schema.server())).isEmpty()) {
      state.table = other.table;
      state.schemaId = other.schemaId;
      state.dropped = false;
      History.Draft draft =
          new History.Draft(
              id,
              others.get(0),
              List.of(Change.of(Kind.RENAME_TABLE)),
              before,
              state.define(before.withName(id.table())),
              false);
      tracking.history().observed(draft, state, position, false).ifPresent(publish);
      tracking.store().put(id, state);
      other.table = new TableState.Table();
      other.dropped = true;
      tracking.store().put(others.get(0), other);
    }
  }

  private @Nullable TableVersion partial() {
    tracking.unsafe().check(Unsafe.PARTIAL_ROW, id, null, position);
    return null;
  }

  /** Stops as for an unsafe change, with one more way out. */
  private void doubt(Unsafe cause, @Nullable String column, TableDefinition shown) {
    try {
      tracking.unsafe().check(cause, id, column, position);
    } catch (ConnectException e) {
      throw new ConnectException(
          ("%s If instead DDL that never arrived left the table with just the columns %s, in this"
                  + " order, add %s to %s, and nothing is lost. With %s set, the database settles most such doubts.")
              .formatted(
                  e.getMessage(),
                  shown.columns().stream().map(ColumnDefinition::name).toList(),
                  tracking.history().observedId(id, state, shown),
                  SchemaSettings.ACCEPT,
                  DatabaseSettings.URL));
    }
  }

  private boolean isAccepted(TableDefinition shown) {
    return tracking.history().isAccepted(tracking.history().observedId(id, state, shown));
  }

  private boolean hasSameWidth(TableDefinition definition) {
    return Shapes.columns(shape).size() == definition.columns().size();
  }

  private boolean databaseAgrees() {
    return read().filter(now -> Shapes.agree(shape, now)).isPresent();
  }

  private Optional<TableDefinition> read() {
    if (!asked) {
      asked = true;
      read = tracking.catalog().ask(schema -> schema.table(id)).orElse(null);
    }
    return Optional.ofNullable(read).map(InformationSchema.Table::definition);
  }

  private String shapeHash() {
    return Hashes.shortHash(Shapes.signatures(shape).toString(), 12);
  }
}
