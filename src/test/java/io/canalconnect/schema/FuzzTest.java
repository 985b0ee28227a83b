package io.canalconnect.schema;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

class FuzzTest {
  private static final String[] ACCOUNTS = {
    "CREATE USER u IDENTIFIED BY 'hunter2'",
    "CREATE OR REPLACE USER `table` IDENTIFIED VIA ed25519 USING PASSWORD('hunter2')",
    "ALTER USER u IDENTIFIED WITH caching_sha2_password AS 'hunter2'",
    "GRANT ALTER, CREATE ON TABLE t TO u IDENTIFIED BY 'hunter2'",
    "SET PASSWORD FOR u = 'hunter2'",
    "ALTER SERVER s OPTIONS (PASSWORD 'hunter2')"
  };
  private static final String[] GAPS = {
    " ",
    "\n",
    "/* DROP TABLE t */",
    " -- ALTER TABLE t\n",
    " #TABLE t\n",
    " /*!*/ ",
    "/*M!100100 */"
  };
  private static final String[] SCRAPS =
      ("( ) , . ; ' \" ` \\ /* */ /*! -- = 1e999999999 0x 99999999999 \0 \ud83d NULL DEFAULT TABLE LIKE"
              + " PARTITION RENAME TO AS SELECT FIRST AFTER PRIMARY KEY CHARSET COLLATE ENUM() _t_gho t")
          .split(" ", -1);

  private final Feed feed =
      new Feed(
          "unsafe.change.allow", "statement,partial_row,bad_value", "column.mask.list", ".*\\.a");

  @Property(tries = 4000, seed = "1", shrinking = ShrinkingMode.OFF)
  void survivesMangledDdl(@ForAll Random random) {
    Migrations migrations = new Migrations(random.nextLong(), false);
    String[] statements = {
      migrations.create("t"),
      migrations.alter("t", List.of("id", "a", "b")),
      migrations.alter("_t_gho", List.of("id", "a")),
      "RENAME TABLE t TO _t_del , _t_gho TO t",
      "CREATE TABLE _t_gho LIKE t",
      "UPDATE t JOIN u USING ( id ) SET a = 1"
    };
    List<String> words =
        new ArrayList<>(List.of(statements[random.nextInt(statements.length)].split(" ", -1)));
    for (int edits = random.nextInt(4); edits > 0 && !words.isEmpty(); edits--) {
      int at = random.nextInt(words.size());
      switch (random.nextInt(4)) {
        case 0 -> words.remove(at);
        case 1 -> words.subList(at, words.size()).clear();
        case 2 -> Collections.swap(words, at, random.nextInt(words.size()));
        default -> words.add(at, SCRAPS[random.nextInt(SCRAPS.length)]);
      }
    }
    assertThat(feed.ddl(String.join(" ", words)))
        .allSatisfy(record -> assertThat(record.changes()).isNotEmpty());
    feed.insert("t", "*id int; a int");
    feed.history.clear();
  }

  @Property(tries = 1000, seed = "2")
  void publishesNoAccountStatementHoweverItIsWritten(@ForAll Random random) {
    StringBuilder sql =
        new StringBuilder(random.nextBoolean() ? "" : "SET STATEMENT a='FOR DROP TABLE t' FOR ");
    for (String word : ACCOUNTS[random.nextInt(ACCOUNTS.length)].split(" ", -1)) {
      sql.append(GAPS[random.nextInt(GAPS.length)])
          .append(random.nextInt(5) == 0 ? "/*!50001 " + word + " */" : word);
    }
    assertThat(feed.ddl(sql.toString())).isEmpty();
    assertThat(feed.state.values.toString()).doesNotContain("hunter2");
  }
}
