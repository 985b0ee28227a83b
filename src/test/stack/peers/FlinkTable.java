import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DeserializationFormatFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.RowKind;

/**
 * Rebuilds a table from a topic's values with one of Flink's formats, which must retract exactly.
 */
public class FlinkTable {
  public record Request(String format, Map<String, String> options, List<byte[]> values) {}

  private static final DataType TABLE =
      DataTypes.ROW(
          DataTypes.FIELD("id", DataTypes.INT()),
          DataTypes.FIELD("name", DataTypes.STRING()),
          DataTypes.FIELD("total", DataTypes.DECIMAL(12, 2)),
          DataTypes.FIELD("due", DataTypes.DATE()),
          DataTypes.FIELD("placed", DataTypes.TIMESTAMP(3)));

  public static void main(String[] files) throws Exception {
    ObjectMapper json = new ObjectMapper();
    Request request = json.readValue(Files.readAllBytes(Path.of(files[0])), Request.class);
    ClassLoader loader = FlinkTable.class.getClassLoader();
    // The formats ask the context only for type information.
    DynamicTableSource.Context context =
        (DynamicTableSource.Context)
            Proxy.newProxyInstance(
                loader,
                new Class<?>[] {DynamicTableSource.Context.class},
                (proxy, method, arguments) -> TypeInformation.of(RowData.class));
    DeserializationSchema<RowData> format =
        FactoryUtil.discoverFactory(loader, DeserializationFormatFactory.class, request.format)
            .createDecodingFormat(null, Configuration.fromMap(request.options))
            .createRuntimeDecoder(context, TABLE);
    format.open(null);

    List<List<String>> table = new ArrayList<>();
    for (byte[] value : request.values) {
      List<RowData> changes = new ArrayList<>();
      format.deserialize(value, new ListCollector<>(changes));
      for (RowData change : changes) {
        if (change.getRowKind() == RowKind.INSERT || change.getRowKind() == RowKind.UPDATE_AFTER) {
          table.add(text(change));
        } else if (!table.remove(text(change))) {
          throw new IllegalStateException("Retracted a row that was never added: " + text(change));
        }
      }
    }
    Files.write(Path.of(files[1]), json.writeValueAsBytes(table));
  }

  private static List<String> text(RowData row) {
    return Arrays.asList(
        Integer.toString(row.getInt(0)),
        row.isNullAt(1) ? null : row.getString(1).toString(),
        row.isNullAt(2) ? null : row.getDecimal(2, 12, 2).toString(),
        row.isNullAt(3) ? null : LocalDate.ofEpochDay(row.getInt(3)).toString(),
        row.isNullAt(4)
            ? null
            : "%tF %<tT.%<tL".formatted(row.getTimestamp(4, 3).toLocalDateTime()));
  }
}
