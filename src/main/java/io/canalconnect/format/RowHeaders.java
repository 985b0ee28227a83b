package io.canalconnect.format;

import io.canalconnect.change.TableVersion;
import io.canalconnect.change.Unsafe;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.header.Header;
import org.jspecify.annotations.Nullable;

/** The headers of a table version's rows. Headers are immutable, so all records share them. */
final class RowHeaders {
  private final Map<RowKind, List<Header>> byKind = new EnumMap<>(RowKind.class);

  RowHeaders(TableVersion version, RowKind.Style style, boolean snapshot) {
    for (RowKind kind : RowKind.values()) {
      List<Header> headers = with(List.of(), "row_kind", kind.spelled(style));
      if (snapshot) {
        headers = with(headers, "canal.snapshot", "true");
      }
      byKind.put(
          kind,
          version.schemaId() == null
              ? headers
              : with(headers, "canal.schema.id", version.schemaId()));
    }
  }

  List<Header> of(RowKind kind, @Nullable Unsafe unsafe) {
    List<Header> headers = Objects.requireNonNull(byKind.get(kind));
    return unsafe == null ? headers : with(headers, "canal.unsafe", unsafe.label());
  }

  private static List<Header> with(List<Header> headers, String key, String value) {
    List<Header> more = new ArrayList<>();
    new ConnectHeaders(headers).addString(key, value).forEach(more::add);
    return List.copyOf(more);
  }
}
