package io.canalconnect.change;

import com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * What Canal says of an entry beyond its position, for the formats that pass it on.
 *
 * @param eventType the number of Canal's type; for DDL, a guess from the first clause
 * @param table for DDL, the first that the statement names; either part can be empty
 * @param transactionGtid null unless Canal reads MySQL by GTID
 */
public record CanalHeader(
    ByteString encoded, int eventType, TableId table, @Nullable String transactionGtid) {
  public static final CanalHeader NONE =
      new CanalHeader(ByteString.EMPTY, 0, new TableId("", ""), null);
}
