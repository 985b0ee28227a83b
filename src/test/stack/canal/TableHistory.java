import com.alibaba.fastjson2.JSON;
import com.alibaba.otter.canal.parse.inbound.mysql.tsdb.DatabaseTableMeta;
import com.alibaba.otter.canal.parse.inbound.mysql.tsdb.TableMetaTSDB;
import com.alibaba.otter.canal.parse.inbound.mysql.tsdb.TableMetaTSDBFactory;
import com.alibaba.otter.canal.parse.inbound.mysql.tsdb.dao.MetaHistoryDAO;
import com.alibaba.otter.canal.parse.inbound.mysql.tsdb.dao.MetaHistoryDO;
import com.alibaba.otter.canal.parse.inbound.mysql.tsdb.dao.MetaSnapshotDAO;
import com.alibaba.otter.canal.parse.inbound.mysql.tsdb.dao.MetaSnapshotDO;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Canal's table history (TSDB), in two files where a real install has two H2 tables. */
final class TableHistory implements TableMetaTSDBFactory {
  private final Path directory;
  private final DatabaseTableMeta meta = new DatabaseTableMeta();

  TableHistory(Path directory) {
    this.directory = directory;
  }

  @Override
  public TableMetaTSDB build(String destination, String springXml) {
    Table<MetaHistoryDO> statements =
        new Table<>(
            directory.resolve("history.jsonl"),
            MetaHistoryDO.class,
            row -> List.of(row.getBinlogMasterId(), row.getBinlogFile(), row.getBinlogOffest()));
    meta.setMetaHistoryDAO(
        new MetaHistoryDAO() {
          @Override
          public Long insert(MetaHistoryDO row) {
            return statements.insert(row);
          }

          @Override
          public List<MetaHistoryDO> findByTimestamp(String name, Long from, Long to) {
            return statements
                .rows()
                .filter(row -> row.getBinlogTimestamp() >= from && row.getBinlogTimestamp() <= to)
                .sorted(Comparator.comparing(MetaHistoryDO::getBinlogTimestamp))
                .toList();
          }
        });
    Table<MetaSnapshotDO> snapshots =
        new Table<>(
            directory.resolve("snapshots.jsonl"),
            MetaSnapshotDO.class,
            row -> List.of(row.getBinlogMasterId(), row.getBinlogFile(), row.getBinlogOffest()));
    meta.setMetaSnapshotDAO(
        new MetaSnapshotDAO() {
          @Override
          public Long insert(MetaSnapshotDO row) {
            return snapshots.insert(row);
          }

          @Override
          public MetaSnapshotDO findByTimestamp(String name, Long before) {
            return snapshots
                .rows()
                .filter(row -> row.getBinlogTimestamp() < before)
                .max(Comparator.comparing(MetaSnapshotDO::getBinlogTimestamp))
                .orElse(null);
          }
        });
    return meta;
  }

  @Override
  public void destory(String destination) {
    meta.destory();
  }

  /** Rows in the order of insertion, unique by key. */
  private static final class Table<T> {
    private final Map<List<?>, T> rows = new LinkedHashMap<>();
    private final Path file;
    private final Function<T, List<?>> key;

    Table(Path file, Class<T> type, Function<T, List<?>> key) {
      this.file = file;
      this.key = key;
      try {
        byte[] stored = Files.exists(file) ? Files.readAllBytes(file) : new byte[0];
        // A kill can cut the last line short.
        int end = stored.length;
        while (end > 0 && stored[end - 1] != '\n') {
          end--;
        }
        Files.write(file, Arrays.copyOf(stored, end));
        for (String line : Files.readAllLines(file, StandardCharsets.UTF_8)) {
          T row = JSON.parseObject(line, type);
          rows.put(key.apply(row), row);
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    synchronized Long insert(T row) {
      if (rows.putIfAbsent(key.apply(row), row) == null) {
        try {
          Files.writeString(file, JSON.toJSONString(row) + "\n", StandardOpenOption.APPEND);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
      return 1L;
    }

    synchronized Stream<T> rows() {
      return List.copyOf(rows.values()).stream();
    }
  }
}
