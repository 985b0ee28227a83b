package io.canalconnect.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.canalconnect.change.Entry;
import io.canalconnect.change.MemoryState;
import io.canalconnect.change.Position;
import io.canalconnect.change.Row;
import io.canalconnect.change.TableId;
import io.canalconnect.change.TableShape;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a rollback undoes, when Canal repeats or drops the end of a transaction. */
class PreparedTransactionsTest {
  private static final Position AT = new Position(1, "binlog.000001", 4, "", 0);
  private static final TableShape SHAPE = new TableShape(new TableId("shop", "t"), List.of());

  private final PreparedTransactions transactions = new PreparedTransactions(new MemoryState());

  /** A number is a captured row, and sql with no rows after it is a statement that Canal hides. */
  @ParameterizedTest
  @CsvSource({
    "end sql 1 end sql 2 sql 3 prepare, 3 2",
    "end 1 prepare prepare, 1",
    "end sql sql sql 1 sql prepare, 1",
    "end sql 1 sql uncaptured sql 2 prepare, 2 1",
    "begin sql 1 sql sql 2 prepare, 2 1",
    "end sql 1 sql sql 2 end sql 3 prepare, 3",
    "1 prepare prepare, unknown",
    "end sql 1 sql sql 2 prepare, unknown",
    "end sql 1 sql, unknown",
    "begin sql 1 sql begin sql 2 end, unknown",
    "end sql 1 sql sql uncaptured end uncaptured prepare, ''",
    "sql prepare sql 1 end sql, ''"
  })
  void aRollbackUndoesAllOfItsOwnRowsOrNone(String stream, String undone) {
    for (String word : stream.split(" ", -1)) {
      switch (word) {
        case "begin" -> transactions.follow(new Entry.Begin(AT));
        case "end" -> transactions.follow(new Entry.End(AT, null));
        case "prepare" -> transactions.follow(new Entry.End(AT, "x"));
        case "sql" -> transactions.follow(new Entry.Noise(AT));
        case "uncaptured" -> transactions.passOver();
        default -> transactions.follow(insert(word));
      }
    }
    List<Entry.Rows> inverse = transactions.inverse(new Entry.XaOutcome(AT, 1, "x", true));
    assertThat(inverse == null ? "unknown" : values(inverse)).isEqualTo(undone);
  }

  private static Entry.Rows insert(String value) {
    Row row = new Row(null, new Row.Image(SHAPE, new String[] {value}));
    return new Entry.Rows(AT, 1, SHAPE.table(), 1, List.of(row));
  }

  private static String values(List<Entry.Rows> events) {
    return events.stream()
        .map(event -> event.rows().get(0).image().values()[0])
        .collect(Collectors.joining(" "));
  }
}
