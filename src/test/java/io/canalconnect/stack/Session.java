package io.canalconnect.stack;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** One database connection. */
public record Session(Connection connection) implements AutoCloseable {
  /** Sends each statement as it is written. */
  public void execute(String... statements) {
    for (String sql : statements) {
      try (Statement statement = connection.createStatement()) {
        statement.setEscapeProcessing(false);
        statement.execute(sql);
      } catch (SQLException e) {
        throw new IllegalStateException(
            e.getMessage() + " in: " + sql.substring(0, Math.min(sql.length(), 2000)), e);
      }
    }
  }

  /** The rows as text, with null for NULL. */
  public List<List<String>> query(String sql) {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      List<List<String>> rows = new ArrayList<>();
      while (result.next()) {
        List<String> row = new ArrayList<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          row.add(result.getString(column));
        }
        rows.add(row);
      }
      return rows;
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage() + " in: " + sql, e);
    }
  }

  @Override
  public void close() {
    Unchecked.run(connection::close);
  }
}
