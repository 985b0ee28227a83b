package io.canalconnect.schema;

import io.canalconnect.change.Entry;
import io.canalconnect.change.Hashes;
import io.canalconnect.change.Position;
import io.canalconnect.change.SchemaChange;
import io.canalconnect.change.SchemaChange.Change;
import io.canalconnect.change.SchemaChange.Kind;
import io.canalconnect.change.TableDefinition;
import io.canalconnect.change.TableId;
import io.canalconnect.change.Unsafe;
import io.canalconnect.ddl.DdlParser;
import io.canalconnect.ddl.Operation;
import io.canalconnect.ddl.Step;
import io.canalconnect.schema.History.Draft;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Applies one statement to the stored definitions, and collects its records. */
final class StatementEffect {
  private static final int MAX_MIGRATION_LENGTH = 64 * 1024;

  final List<SchemaChange> records = new ArrayList<>();
  final Set<TableId> touched = new LinkedHashSet<>();

  private final Tracking tracking;
  private final StateStore store;
  private final DdlParser parser;
  private final Entry.Statement statement;
  final DdlParser.Parsed parsed;
  private final TableState.Applied identity;
  private final String id;
  final long latest;
  private final boolean mariaDb;
  private final BooleanSupplier room;
  private int part;

  StatementEffect(
      Tracking tracking, DdlParser parser, Entry.Statement statement, DdlParser.Parsed parsed) {
    this.tracking = tracking;
    this.parser = parser;
    this.statement = statement;
    this.parsed = parsed;
    store = tracking.store();
    room = store.room();
    Position at = statement.position();
    String hash =
        Hashes.shortHash(
            at.serverId() + "\0" + statement.defaultDatabase() + "\0" + statement.sql(), 10);
    identity = new TableState.Applied(hash, at.timestamp());
    id = tracking.history().statementId(statement);
    latest = tracking.server().reach(at);
    mariaDb = tracking.server().isMariaDb().orElse(false);
  }

  void apply() {
    boolean unbroken = tracking.server().ranEarlier(identity, statement.position());
    for (Operation operation : parsed.operations()) {
      if (operation instanceof Operation.Write) {
        write(operation.table());
      } else if (store
          .get(subject(operation))
          .hasApplied(identity, statement.position(), latest, unbroken)) {
        parsed.operations().forEach(this::emptyAgain);
        return;
      }
    }
    tracking.server().noteApplied(identity, statement.position());
    for (Operation operation : parsed.operations()) {
      TableId table = subject(operation);
      if (operation instanceof Operation.Alter alter) {
        TableId name = alter.newName() == null ? table : newName(alter.newName());
        if (isTracked(table) || isTracked(name)) {
          alter(table, alter.steps(), name);
        }
      } else if (isTracked(table)) {
        if (operation instanceof Operation.Create create) {
          create(table, create);
        } else if (operation instanceof Operation.Drop) {
          drop(table);
        } else if (operation instanceof Operation.DefineDatabase define) {
          TableState state = store.get(table);
          state.dropped = false;
          state.table.charset = define.charset() != null ? define.charset() : state.table.charset;
          save(state, new Draft(table, null, List.of(Change.of(Kind.OTHER)), null, null, false));
        } else if (operation instanceof Operation.DropDatabase) {
          store.tables(table.database()).stream()
              .filter(known -> known.database().equals(table.database()))
              .forEach(this::drop);
          drop(table);
        }
      }
      part++;
    }
  }

  /**
   * A replay has published again the rows that its statement removed, so consumers must remove them
   * again. That is safe only if all the table's present rows are still to come.
   */
  private void emptyAgain(Operation operation) {
    TableId name = subject(operation);
    TableState state = store.get(name);
    if (!identity.equals(state.table.emptiedBy)
        || state.table.staleShape != null
        || touched.contains(name)) {
      return;
    }
    List<Change> changes =
        operation instanceof Operation.Create
            ? List.of(Change.of(Kind.DROP_TABLE), Change.of(Kind.CREATE_TABLE))
            : List.of(Change.of(state.dropped ? Kind.DROP_TABLE : Kind.TRUNCATE_TABLE));
    TableDefinition now = state.table.suspect ? null : state.table.definition;
    publish(state, new Draft(name, null, changes, now, now, true), parsed.sql());
    store.put(name, state);
    touched.add(name);
  }

  private void write(TableId table) {
    if (tracking.captures(table)) {
      TableId known = table.table().isEmpty() ? null : table;
      tracking.unsafe().check(Unsafe.STATEMENT, known, null, statement.position());
    }
  }

  private void create(TableId name, Operation.Create create) {
    TableState state = store.get(name);
    TableDefinition before = state.table.definition;
    // MySQL logs IF NOT EXISTS even when the table exists; MariaDB does not.
    boolean maybeOld = create.ifAbsent() && !mariaDb;
    if (maybeOld && store.has(name) && !state.table.parked) {
      save(state, new Draft(name, null, List.of(Change.of(Kind.OTHER)), before, before, false));
      return;
    }
    List<Change> changes = new ArrayList<>();
    boolean replaces = (create.replace() && !state.dropped) || state.table.parked;
    if (replaces) {
      changes.add(Change.of(Kind.DROP_TABLE));
    }
    changes.add(Change.of(Kind.CREATE_TABLE));
    state.supersede(latest);
    TableState.Table table = new TableState.Table();
    TableDefinition after = null;
    if (create.like() != null) {
      TableState.Table model = store.get(oldName(create.like())).table;
      after =
          model.definition == null || model.suspect
              ? null
              : model.definition.withName(name.table());
      table.charset = model.charset;
      table.exact = model.exact;
      table.labels = model.labels;
    } else if (create.steps().contains(Step.UNPARSED)) {
      changes.add(Change.of(Kind.UNPARSED));
    } else if (!create.steps().isEmpty()) {
      TableDefinition empty = new TableDefinition(name.table(), List.of(), List.of());
      List<Step> steps = new ArrayList<>(create.steps());
      if (steps.stream().noneMatch(Step.DefaultCharset.class::isInstance)) {
        steps.add(new Step.DefaultCharset(null, false));
      }
      Alteration built = alteration(name, empty, null, steps);
      after = built.after;
      table.charset = built.charset;
      table.exact = built.charset != null;
      if (!maybeOld || state.dropped) {
        table.labels.follow(steps);
      }
    }
    table.exact &= after != null && (!maybeOld || state.dropped);
    table.reloadLabel = tracking.settings().reloadLabel(name);
    table.aliases.inherit(state.table.aliases);
    table.emptiedBy = replaces || (state.dropped && !maybeOld) ? identity : null;
    state.table = table;
    state.dropped = false;
    save(
        state,
        new Draft(name, null, changes, replaces ? before : null, state.define(after), replaces));
  }

  private void drop(TableId name) {
    TableState state = store.get(name);
    TableId retired = state.table.retired;
    if (retired != null && store.get(retired).table.parked) {
      // No table took its place, so this was no cut-over.
      drop(retired);
    }
    TableDefinition before = state.table.definition;
    boolean existed = !state.dropped;
    Kind kind = existed && !name.table().isEmpty() ? Kind.DROP_TABLE : Kind.OTHER;
    vacate(state);
    state.table.emptiedBy = kind == Kind.DROP_TABLE ? identity : null;
    save(state, new Draft(name, null, List.of(Change.of(kind)), before, null, existed));
  }

  private void alter(TableId name, List<Step> steps, TableId newName) {
    boolean fromShadow = tracking.settings().isShadow(name);
    boolean toShadow = tracking.settings().isShadow(newName);
    TableState state = store.get(name);
    if (fromShadow != toShadow && steps.isEmpty()) {
      CutOver cutOver = new CutOver(this, tracking, parser);
      if (toShadow) {
        cutOver.park(name, state, newName);
      } else {
        cutOver.complete(name, state, newName);
      }
      return;
    }
    TableState.Table table = state.table;
    TableDefinition before = table.suspect ? null : table.definition;
    state.supersede(latest);
    state.dropped = false;
    Alteration alteration = applyTo(name, table, table.definition, steps, before != null);
    List<Change> changes = new ArrayList<>(alteration.changes);
    state.define(alteration.after == null ? null : alteration.after.withName(newName.table()));
    if (changes.contains(Change.of(Kind.TRUNCATE_TABLE))) {
      table.emptiedBy = identity;
    }
    if (fromShadow && !steps.isEmpty()) {
      table.migration.add(parsed.sql());
      if (String.join("", table.migration).length() > MAX_MIGRATION_LENGTH) {
        table.migration.remove(table.migration.size() - 1);
        table.suspect = true;
      }
    }
    if (!newName.equals(name)) {
      changes.add(Change.of(Kind.RENAME_TABLE));
      state = move(name, state, newName);
    } else if (changes.isEmpty()) {
      changes.add(Change.of(Kind.OTHER));
    }
    TableId from = newName.equals(name) ? null : name;
    save(
        state,
        new Draft(
            newName,
            from,
            changes,
            before,
            table.suspect ? null : table.definition,
            alteration.destructive));
  }

  /** Runs the steps, and notes in the table all that they change but its definition. */
  Alteration applyTo(
      TableId name,
      TableState.Table table,
      @Nullable TableDefinition definition,
      List<Step> steps,
      boolean trusted) {
    Alteration alteration = alteration(name, definition, table.charset, steps);
    tracking.followColumns(name, table, alteration.oldNames);
    table.charset = alteration.charset;
    table.labels.follow(steps);
    if (definition == null) {
      table.hints.add(alteration);
    }
    table.unconfirmed |= !Objects.equals(definition, alteration.after);
    table.suspect =
        definition != null && (!trusted || !alteration.fits || steps.contains(Step.UNPARSED));
    table.exact &= table.charset != null && statement.position().timestamp() >= table.readAt;
    return alteration;
  }

  /** Returns the state under the new name. */
  private TableState move(TableId name, TableState source, TableId newName) {
    TableState target = store.get(newName);
    target.supersede(latest);
    Aliases former = target.table.aliases;
    target.table = source.table;
    target.table.emptiedBy = null;
    target.schemaId = source.schemaId;
    target.dropped = false;
    vacate(source);
    save(name, source);
    target.table.aliases.inherit(former);
    if (tracking.selection().hidesColumns()) {
      target.table.aliases.renameTable(name);
      store.requireDurable();
    }
    return target;
  }

  /** Keeps the aliases, which a replayed row still needs. */
  void vacate(TableState state) {
    state.supersede(latest);
    Aliases aliases = state.table.aliases;
    state.table = new TableState.Table();
    state.table.aliases = aliases;
    state.dropped = true;
  }

  private Alteration alteration(
      TableId name, @Nullable TableDefinition before, @Nullable String charset, List<Step> steps) {
    return new Alteration(before, charset, () -> databaseCharset(name.database()), steps, mariaDb);
  }

  /** Canal drops ALTER DATABASE, so the database's word goes before the stream's. */
  private @Nullable String databaseCharset(String database) {
    return tracking
        .catalog()
        .ask(schema -> schema.charset(database))
        .orElse(store.get(new TableId(database, "")).table.charset);
  }

  private boolean isTracked(TableId table) {
    return tracking.captures(table)
        || store.has(table)
        || (tracking.settings().isShadow(table)
            && tracking.selection().capturesDatabase(table.database()));
  }

  private TableId subject(Operation operation) {
    boolean creates =
        operation instanceof Operation.Create || operation instanceof Operation.DefineDatabase;
    return creates ? newName(operation.table()) : oldName(operation.table());
  }

  private TableId newName(TableId spelled) {
    return tracking.server().foldsCase() ? StateStore.lower(spelled) : spelled;
  }

  /** Under lower_case_table_names, DDL can spell a name in any case, and rows use lower case. */
  private TableId oldName(TableId spelled) {
    TableId lower = StateStore.lower(spelled);
    return !store.has(spelled) && store.has(lower) ? lower : newName(spelled);
  }

  private void save(TableState state, Draft draft) {
    save(state, draft, parsed.sql());
  }

  void save(TableState state, Draft draft, String sql) {
    publish(state, draft, sql);
    save(draft.table(), state);
  }

  private void publish(TableState state, Draft draft, String sql) {
    // A statement that comes again can do so at the same offset, and its record needs a new id.
    String place = state.applied.contains(identity) ? part + "\0" + state.schemaId : "" + part;
    if (tracking.captures(draft.table())
        || (draft.renamedFrom() != null && tracking.captures(draft.renamedFrom()))) {
      tracking
          .history()
          .ofStatement(draft, state, statement, id, place, sql)
          .ifPresent(records::add);
    }
  }

  void save(TableId name, TableState state) {
    if (!state.dropped && tracking.captures(name)) {
      tracking.rewinds().onDdl(store.get(name), state, identity.timestamp());
    }
    state.noteApplied(identity, statement.position());
    boolean crowded = state.dropped && !room.getAsBoolean() && !name.table().isEmpty();
    if (crowded) {
      // One statement can drop any number of tables, and what is kept of them only serves replays.
      state.past.clear();
      state.applied.retainAll(List.of(identity));
    }
    if (crowded
        && touched.size() >= StateStore.KEPT_DROPS
        && state.table.aliases.isEmpty()
        && store.has(name)) {
      store.forget(name);
    } else {
      store.put(name, state);
    }
    touched.add(name);
  }
}
