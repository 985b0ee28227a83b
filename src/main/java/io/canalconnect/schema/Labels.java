package io.canalconnect.schema;

import io.canalconnect.change.ColumnType;
import io.canalconnect.ddl.CharacterSets;
import io.canalconnect.ddl.DeclaredColumn;
import io.canalconnect.ddl.Step;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Tells which question marks in a table's ENUM and SET labels are real. The server prints one for
 * each character beyond U+FFFF, to Canal and to us alike.
 */
final class Labels {
  /** The labels that DDL gave, if any has a question mark, by the column's name in lower case. */
  Map<String, List<String>> declared = new TreeMap<>();

  static boolean hasQuestionMark(ColumnType type) {
    return type.labels().stream().anyMatch(label -> label.contains("?"));
  }

  static boolean hasEmoji(ColumnType type) {
    return type.labels().stream()
        .flatMapToInt(String::codePoints)
        .anyMatch(Character::isSupplementaryCodePoint);
  }

  boolean mayBeGarbled(String column, ColumnType type, @Nullable String charset) {
    return hasQuestionMark(type)
        && !hasEmoji(type)
        && (charset == null || charset.equals("binary") || CharacterSets.fits("utf8mb4", charset))
        && !type.labels().equals(declared.get(Names.lower(column)));
  }

  /** Follows one statement, whose clauses all name the old columns. */
  void follow(List<Step> steps) {
    Map<String, List<String>> arrived = new TreeMap<>();
    for (Step step : steps) {
      if (step instanceof Step.OnColumn old && !(step instanceof Step.SetDefault)) {
        List<String> labels = declared.remove(Names.lower(old.name()));
        if (labels != null && step instanceof Step.RenameColumn rename) {
          arrived.put(Names.lower(rename.newName()), labels);
        }
      }
      DeclaredColumn column =
          step instanceof Step.AddColumn add
              ? add.column()
              : step instanceof Step.ChangeColumn change ? change.column() : null;
      if (column != null && column.type().contains("?")) {
        arrived.put(Names.lower(column.name()), ColumnType.parse(column.type()).labels());
      }
    }
    declared.putAll(arrived);
  }
}
