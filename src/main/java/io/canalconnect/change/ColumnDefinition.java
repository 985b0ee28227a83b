package io.canalconnect.change;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * A column as DDL defines it. What is unknown is null.
 *
 * @param type as {@link ColumnType#sql()} spells it
 * @param defaultValue SQL text
 */
public record ColumnDefinition(
    String name,
    @Nullable String type,
    @Nullable Boolean nullable,
    @JsonProperty("default") @Nullable String defaultValue,
    @Nullable String comment,
    @Nullable String charset) {}
