package io.canalconnect.schema;

import io.canalconnect.change.ColumnDefinition;
import io.canalconnect.change.ColumnType;
import io.canalconnect.change.SchemaChange.Change;
import io.canalconnect.change.SchemaChange.Kind;
import io.canalconnect.change.TableDefinition;
import io.canalconnect.change.TypeRanges;
import io.canalconnect.ddl.CharacterSets;
import io.canalconnect.ddl.DeclaredColumn;
import io.canalconnect.ddl.Defaults;
import io.canalconnect.ddl.Step;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Applies one statement's steps as the server does: drops and changes all name the old columns, and
 * AFTER and the key name the new ones. Where the table is unknown, it still tells the changes.
 */
final class Alteration {
  final List<Change> changes = new ArrayList<>();

  /** For {@link Aliases#renameColumns}. */
  final Map<String, List<String>> oldNames = new HashMap<>();

  final @Nullable TableDefinition after;
  @Nullable String charset;

  /** Null unless a step set or dropped the key. */
  @Nullable List<String> newKey;

  boolean destructive;

  /** False if the statement could not have run on this definition. */
  boolean fits = true;

  /** One column on its way. {@code old} is null for a new column and in an unknown table. */
  private static final class Slot {
    final @Nullable ColumnDefinition old;
    final @Nullable String oldName;
    @Nullable ColumnDefinition now;
    boolean redefined;
    boolean moved;

    Slot(@Nullable String oldName, @Nullable ColumnDefinition old, @Nullable ColumnDefinition now) {
      this.oldName = oldName;
      this.old = old;
      this.now = now;
    }
  }

  private final boolean known;
  private final boolean mariaDb;
  private final List<Slot> slots = new ArrayList<>();
  private final Map<String, Slot> byOldName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  /** What to report, in the statement's order. Columns are final only once all steps ran. */
  private final List<Runnable> reports = new ArrayList<>();

  private final Set<Slot> reported = new HashSet<>();
  private @Nullable String convertTo;
  private boolean converts;

  Alteration(
      @Nullable TableDefinition before,
      @Nullable String tableCharset,
      Supplier<@Nullable String> databaseCharset,
      List<Step> steps,
      boolean mariaDb) {
    this.mariaDb = mariaDb;
    known = before != null;
    charset = tableCharset;
    for (ColumnDefinition column :
        before == null ? List.<ColumnDefinition>of() : before.columns()) {
      Slot slot = new Slot(column.name(), column, column);
      slots.add(slot);
      byOldName.put(column.name(), slot);
    }
    boolean chosen = false;
    for (Step step : steps) {
      if (step instanceof Step.DefaultCharset option) {
        String name = option.name() != null ? option.name() : databaseCharset.get();
        // CONVERT TO sets the default only if no other clause does.
        charset = (option.convert() && chosen) ? charset : name;
        chosen |= !option.convert();
        convertTo = option.convert() ? name : convertTo;
        converts |= option.convert();
      }
    }
    IdentityHashMap<Step, Slot> targets = new IdentityHashMap<>();
    for (Step step : steps) {
      if (step instanceof Step.OnColumn onColumn) {
        targets.put(step, changeOld(onColumn));
      }
    }
    // SET DEFAULT can name a column that a later clause adds.
    steps.stream()
        .sorted(Comparator.comparing(Step.SetDefault.class::isInstance))
        .forEach(step -> place(step, targets.get(step)));
    List<String> key = key(before, steps);
    finish(key);
    reports.forEach(Runnable::run);
    List<ColumnDefinition> columns =
        slots.stream().map(slot -> slot.now).filter(Objects::nonNull).toList();
    after = before == null ? null : new TableDefinition(before.name(), columns, key);
  }

  /** Returns null if the step names no old column. */
  private @Nullable Slot changeOld(Step.OnColumn step) {
    Slot slot = byOldName.get(step.name());
    if (slot == null && !known && !(step instanceof Step.SetDefault)) {
      slot = new Slot(step.name(), null, ColumnDefinition.named(step.name()));
      slots.add(slot);
      byOldName.put(step.name(), slot);
    }
    if (slot == null || slot.now == null || step instanceof Step.SetDefault) {
      return null;
    }
    if (step instanceof Step.ChangeColumn change) {
      slot.now = define(change.column());
      slot.redefined = true;
    } else if (step instanceof Step.RenameColumn rename) {
      slot.now = slot.now.withName(rename.newName());
    } else {
      slot.now = null;
    }
    return slot;
  }

  private void place(Step step, @Nullable Slot target) {
    if (step instanceof Step.Note note) {
      destructive |= note.destructive();
      reports.add(() -> note(note.kind()));
    } else if (step instanceof Step.AddColumn add) {
      String name = add.column().name();
      Slot existing = find(name);
      if (add.optional() && (existing != null || byOldName.containsKey(name))) {
        return;
      }
      fits &= !slots.remove(existing);
      Slot slot = new Slot(null, null, define(add.column()));
      slots.add(slot);
      move(slot, add.after());
    } else if (step instanceof Step.SetDefault set) {
      Slot slot = find(set.name());
      if (slot == null && !known) {
        slot = new Slot(set.name(), null, ColumnDefinition.named(set.name()));
        slots.add(slot);
      }
      if (slot == null || slot.now == null) {
        fits &= set.optional();
        return;
      }
      String type = Objects.requireNonNullElse(slot.now.type(), "");
      slot.now =
          slot.now.withDefault(
              type.isEmpty() ? set.value() : Defaults.spell(set.value(), ColumnType.parse(type)));
      report(slot);
    } else if (target != null) {
      move(target, step instanceof Step.ChangeColumn change ? change.after() : null);
    } else if (step instanceof Step.OnColumn missing) {
      // MariaDB lets a statement change a column that it has just added.
      Slot added = find(missing.name());
      if (added != null && !missing.optional() && step instanceof Step.ChangeColumn change) {
        added.now = define(change.column());
        slots.remove(added);
        slots.add(added);
        move(added, change.after());
      } else if (!missing.optional()) {
        fits = false;
        String name = step instanceof Step.RenameColumn rename ? rename.newName() : missing.name();
        ColumnDefinition now =
            step instanceof Step.ChangeColumn change
                ? define(change.column())
                : step instanceof Step.DropColumn ? null : ColumnDefinition.named(name);
        Slot unknown = new Slot(missing.name(), null, now);
        unknown.redefined = step instanceof Step.ChangeColumn;
        report(unknown);
      }
    }
  }

  private void move(Slot slot, @Nullable String after) {
    report(slot);
    Slot anchor = after == null || after.isEmpty() ? null : find(after);
    if (after == null || slot == anchor) {
      return;
    }
    if (anchor == null && !after.isEmpty()) {
      fits &= !known;
      return;
    }
    int from = slots.indexOf(slot);
    slots.remove(from);
    int to = slots.indexOf(anchor) + 1;
    slots.add(to, slot);
    slot.moved = from != to;
  }

  private List<String> key(@Nullable TableDefinition before, List<Step> steps) {
    List<String> oldKey = before == null ? List.of() : before.primaryKey();
    List<String> key = new ArrayList<>();
    for (String name : oldKey) {
      Slot slot = byOldName.get(name);
      if (slot != null) {
        // A column that is dropped and added again stays in the key.
        slot = slot.now != null ? slot : find(name);
      }
      if (slot != null && slot.now != null) {
        key.add(slot.now.name());
      }
    }
    boolean changed = key.size() != oldKey.size();
    List<String> kept = List.copyOf(key);
    List<Step.PrimaryKey> keySteps =
        steps.stream()
            .filter(Step.PrimaryKey.class::isInstance)
            .map(Step.PrimaryKey.class::cast)
            .sorted(Comparator.comparing(step -> !step.columns().isEmpty()))
            .toList();
    for (Step.PrimaryKey step : keySteps) {
      if (step.columns().isEmpty() || !step.optional() || key.isEmpty()) {
        key.clear();
        for (String name : step.columns()) {
          Slot slot = find(name);
          key.add(slot == null || slot.now == null ? name : slot.now.name());
        }
      }
    }
    newKey = keySteps.isEmpty() ? null : key;
    if (changed || !key.equals(kept) || (!known && !keySteps.isEmpty())) {
      destructive = true;
      reports.add(() -> note(Kind.CHANGE_PRIMARY_KEY));
    }
    return key;
  }

  private void finish(List<String> key) {
    for (Slot slot : slots) {
      ColumnDefinition now = slot.now;
      if (now != null) {
        now = (key.contains(now.name()) && now.nullable() != null) ? now.withNullable(false) : now;
        slot.now = converts ? converted(now, slot.redefined || slot.old == null) : now;
        if (!slot.now.equals(slot.old)) {
          report(slot);
        }
      }
    }
    if (converts && !known) {
      destructive |= convertTo == null || !CharacterSets.fits("utf8mb4", convertTo);
    }
  }

  private ColumnDefinition converted(ColumnDefinition column, boolean declaredNow) {
    ColumnType type = ColumnType.parse(Objects.requireNonNullElse(column.type(), ""));
    if (type.family() != ColumnType.Family.TEXT && type.labels().isEmpty()) {
      return column;
    }
    String sql = type.sql();
    if (type.name().endsWith("text") && !declaredNow) {
      // The server picks a type that holds as many characters as before.
      sql =
          CharacterSets.textFor(
              TypeRanges.capacity(type) / CharacterSets.width(column.charset()), convertTo);
    }
    ColumnDefinition typed =
        new DeclaredColumn(column.name(), sql, convertTo, true, null, null).define(null, mariaDb);
    return new ColumnDefinition(
        column.name(),
        typed.type(),
        column.nullable(),
        column.defaultValue(),
        column.comment(),
        typed.charset());
  }

  private ColumnDefinition define(DeclaredColumn column) {
    return column.define(converts ? convertTo : charset, mariaDb);
  }

  private void report(Slot slot) {
    if (reported.add(slot)) {
      reports.add(() -> describe(slot));
    }
  }

  private void describe(Slot slot) {
    ColumnDefinition now = slot.now;
    String oldName = slot.oldName;
    if (now == null) {
      destructive = true;
      changes.add(new Change(Kind.DROP_COLUMN, oldName, slot.old, null));
    } else if (oldName == null) {
      oldNames.put(now.name(), List.of());
      changes.add(new Change(Kind.ADD_COLUMN, now.name(), null, now));
    } else {
      boolean renamed = !oldName.equals(now.name());
      ColumnDefinition old =
          slot.old == null && renamed ? ColumnDefinition.named(oldName) : slot.old;
      if (renamed) {
        oldNames.put(now.name(), List.of(oldName));
        changes.add(new Change(Kind.RENAME_COLUMN, now.name(), old, now));
      }
      boolean differs =
          slot.old == null
              ? slot.redefined || !renamed
              : !slot.old.withName(now.name()).equals(now);
      if (differs || slot.moved) {
        destructive |= slot.old == null ? slot.redefined : Differences.narrows(slot.old, now);
        changes.add(new Change(Kind.MODIFY_COLUMN, now.name(), old, now));
      }
    }
  }

  private void note(Kind kind) {
    Change change = Change.of(kind);
    if (kind == Kind.ADD_INDEX || kind == Kind.DROP_INDEX || !changes.contains(change)) {
      changes.add(change);
    }
  }

  private @Nullable Slot find(String name) {
    for (Slot slot : slots) {
      if (slot.now != null && slot.now.name().equalsIgnoreCase(name)) {
        return slot;
      }
    }
    return null;
  }
}
