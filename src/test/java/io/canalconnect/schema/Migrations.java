package io.canalconnect.schema;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes random DDL for a table's present columns. The server may refuse some of it. */
final class Migrations {
  private static final String[] NAMES = {
    "a",
    "b",
    "C",
    "d",
    "status",
    "comment",
    "date",
    "`order`",
    "`unit cost`",
    "`数量`",
    "first",
    "name",
    "text"
  };

  /** Each is a type, and then the defaults that suit it. */
  private static final String[] PLAIN_TYPES = {
    "INT|7|'8'|-1",
    "INTEGER(5) UNSIGNED|7",
    "BIGINT|0",
    "TINYINT(1)|1",
    "BOOL|TRUE|0",
    "SMALLINT ZEROFILL|3",
    "DECIMAL(8,2)|1|'2.5'|-0.125",
    "NUMERIC|4",
    "DOUBLE|1.5|1e3",
    "FLOAT(30)|2",
    "VARCHAR(20)|'x'|'it''s'|''|5|\"a\\\\b\"",
    "CHAR(4)|'ab'",
    "TEXT",
    "MEDIUMTEXT",
    "ENUM('1','it''s','p,q')|'it''s'",
    "SET('1','w')|'1,w'|''",
    "DATE|'2024-02-03'",
    "DATETIME(3)|NOW(3)|'2024-02-03'|'2024-02-03 04:05:06.7'",
    "TIME(2)|'10:00:00'",
    "YEAR|2024",
    "VARBINARY(6)",
    "BLOB",
    "BIT(5)|5|b'11'",
    "JSON"
  };

  private static final String[] RARE_TYPES = {
    "NATIONAL VARCHAR(5)|N'n'",
    "LONG VARCHAR",
    "LONG VARBINARY",
    "CHARACTER VARYING(7) CHARACTER SET latin1|'l'",
    "VARCHAR(9) COLLATE gbk_bin|'g'",
    "TEXT(70)",
    "TEXT(300) CHARSET latin1",
    "BLOB(70000)",
    "CHAR(2) ASCII",
    "CHAR(3) BINARY",
    "VARCHAR(6) CHARACTER SET binary",
    "TINYTEXT CHARACTER SET utf8",
    "REAL|0.5",
    "DOUBLE PRECISION(7,3)|1",
    "DEC(5)|9",
    "INT8|1",
    "MIDDLEINT",
    "TIMESTAMP|CURRENT_TIMESTAMP",
    "TIMESTAMP(6)|LOCALTIMESTAMP(6)",
    "POINT",
    "GEOMETRYCOLLECTION",
    "BINARY",
    "NCHAR",
    "UUID",
    "INET6"
  };

  private static final String[] CHARSETS = {"utf8mb4", "latin1", "utf8", "gbk"};

  private final Random random;
  private final boolean plain;
  private final Set<String> taken = new HashSet<>();

  /**
   * @param plain only what Canal can parse, on a table that keeps its key {@code id}
   */
  Migrations(long seed, boolean plain) {
    random = new Random(seed);
    this.plain = plain;
  }

  String create(String table) {
    List<String> names = new ArrayList<>(List.of(NAMES));
    Collections.shuffle(names, random);
    String columns =
        names.stream()
            .limit(2 + random.nextInt(4))
            .map(name -> name + " " + definition())
            .collect(Collectors.joining(",\n"));
    return "CREATE TABLE "
        + table
        + " (id INT, "
        + columns
        + ", PRIMARY KEY (id))"
        + (plain ? "" : maybe(" DEFAULT CHARSET=" + pick(CHARSETS)));
  }

  String alter(String table, List<String> columns) {
    String[] old =
        columns.stream()
            .filter(name -> !plain || !name.equals("id"))
            .map(name -> "`" + name + "`")
            .toArray(String[]::new);
    // Canal loses a column, and stalls, when one statement frees a name and takes it again.
    taken.clear();
    taken.addAll(columns);
    String clauses =
        IntStream.rangeClosed(0, random.nextInt(4))
            .mapToObj(i -> clause(old.length == 0 ? NAMES : old))
            .collect(Collectors.joining(", "));
    return maybe("/* step */ ") + "ALTER TABLE " + table + " " + clauses;
  }

  private String clause(String[] old) {
    String column = pick(old);
    return switch (random.nextInt(plain ? 8 : 17)) {
      case 0, 1 -> "ADD " + maybe("COLUMN ") + newName() + " " + definition() + place(old);
      case 2 -> "DROP " + maybe("COLUMN ") + column;
      case 3 -> "MODIFY " + column + " " + definition() + place(old);
      case 4 ->
          "CHANGE "
              + column
              + " "
              + (random.nextBoolean() ? column : newName())
              + " "
              + definition()
              + place(old);
      case 5 -> "RENAME COLUMN " + column + " TO " + newName();
      case 6 -> "ADD INDEX (" + column + ")";
      case 7 -> "ALTER COLUMN " + column + pick(" DROP DEFAULT", " SET DEFAULT '1'");
      case 8 ->
          "DROP PRIMARY KEY"
              + maybe(", ADD PRIMARY KEY (" + column + maybe(", " + pick(old)) + ")");
      case 9 -> "ADD PRIMARY KEY (" + column + ")";
      case 10 -> "CONVERT TO CHARACTER SET " + pick(CHARSETS);
      case 11 ->
          pick(
              "DEFAULT CHARSET = " + pick(CHARSETS),
              "COLLATE latin1_bin",
              "COMMENT 'a, b'",
              "ENGINE=InnoDB");
      case 12 ->
          "ADD (" + newName() + " " + definition() + ", " + newName() + " " + definition() + ")";
      case 13 -> "ADD IF NOT EXISTS " + newName() + " " + definition() + place(old);
      case 14 ->
          pick("DROP IF EXISTS " + newName(), "MODIFY IF EXISTS " + newName() + " " + definition());
      case 15 -> "/*!50100 ADD " + newName() + " " + definition() + " */";
      default ->
          "RENAME COLUMN "
              + column
              + " TO "
              + old[0]
              + ", RENAME COLUMN "
              + old[0]
              + " TO "
              + column;
    };
  }

  private String newName() {
    String name = pick(NAMES);
    if (!plain) {
      return name;
    }
    String bare = name.replace("`", "");
    return "`" + (taken.add(bare) ? bare : bare + random.nextInt(1000)) + "`";
  }

  private String definition() {
    String[] type = pick(plain || random.nextBoolean() ? PLAIN_TYPES : RARE_TYPES).split("\\|", -1);
    String defaultValue =
        type.length == 1 ? "" : maybe(" DEFAULT " + type[1 + random.nextInt(type.length - 1)]);
    return type[0]
        + pick("", " NULL", " NOT NULL")
        + defaultValue
        + pick("", "", " COMMENT 'a, DROP id; /* it''s */'");
  }

  private String place(String[] old) {
    return pick("", "", " FIRST", " AFTER " + pick(old));
  }

  private String maybe(String text) {
    return pick("", text);
  }

  private String pick(String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
