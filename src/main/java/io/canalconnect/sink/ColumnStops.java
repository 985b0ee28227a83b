package io.canalconnect.sink;

import io.canalconnect.change.ColumnType;
import io.canalconnect.change.ColumnType.Family;
import org.apache.kafka.connect.errors.ConnectException;

/** Stops at a column that the target cannot make equal to the source's, unless that is accepted. */
record ColumnStops(HistoryRecord record, boolean accepted) {
  void checkType(Version.Column column, boolean exists) {
    if (column.type().family() == Family.OTHER) {
      stop(
          "the type of column %s, %s, has no safe equal at the target"
              .formatted(column.definition().name(), column.definition().type()),
          !exists,
          exists ? "with the type that the column has there" : "without that column");
    }
  }

  void checkDefault(Version.Column column, boolean exists) {
    if (form(column) == DefaultValue.Form.EXPRESSION) {
      stop(
          "the default of column %s, %s, has no safe equal at the target"
              .formatted(column.definition().name(), column.definition().defaultValue()),
          !exists,
          "without that default");
    }
  }

  /** For a column that older rows gain. */
  void checkFill(Version.Column column) {
    if (form(column) == DefaultValue.Form.NOW) {
      stop(
          "older rows got the source's clock in column %s, and would get the target's"
              .formatted(column.definition().name()),
          false,
          "with the target's, and then correct those rows");
    }
  }

  void checkConversion(Version.Column column, ColumnType from) {
    ColumnType to = column.type();
    boolean zoned = (from.family() == Family.TIMESTAMP) != (to.family() == Family.TIMESTAMP);
    if (zoned
        || (Values.isExactNumber(from) && !to.labels().isEmpty())
        || (Values.isExactNumber(to) && !from.labels().isEmpty())) {
      stop(
          "the source converted column %s from %s to %s %s, so older rows can differ at the target"
              .formatted(
                  column.definition().name(),
                  from.name(),
                  to.name(),
                  zoned
                      ? "in its session's time zone, where the target uses UTC"
                      : "by the positions of the labels"),
          false,
          "and then correct those rows");
    }
  }

  private static DefaultValue.Form form(Version.Column column) {
    return DefaultValue.of(column.definition(), column.type()).form();
  }

  private void stop(String problem, boolean byHand, String outcome) {
    if (!accepted) {
      throw new ConnectException(
          "Cannot apply %s: %s. %s %s to %s to go on %s."
              .formatted(
                  record,
                  problem,
                  byHand ? "Create the column there by hand and restart the task, or add" : "Add",
                  record.id(),
                  SinkSettings.ACCEPT,
                  outcome));
    }
  }
}
