package io.canalconnect.stack;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** A record in Kafka. JSON is read with or without JsonConverter's envelope. */
public record Message(ConsumerRecord<byte[], byte[]> raw) {
  /** A JSON null when there is no key. */
  public JsonNode key() {
    return payload(raw.key());
  }

  /** A JSON null for a tombstone. */
  public JsonNode value() {
    return payload(raw.value());
  }

  public JsonNode keySchema() {
    return parse(raw.key()).path("schema");
  }

  public JsonNode valueSchema() {
    return parse(raw.value()).path("schema");
  }

  public boolean isTombstone() {
    return raw.value() == null;
  }

  public Map<String, String> headers() {
    Map<String, String> headers = new LinkedHashMap<>();
    raw.headers().forEach(header -> headers.put(header.key(), text(header.value())));
    return headers;
  }

  public @Nullable String kind() {
    return headers().get("row_kind");
  }

  /**
   * Kind, key and value on one line, such as {@code +I {"id":1} {"id":1,"n":2}} or {@code tombstone
   * {"id":1}}.
   */
  public String summary() {
    return isTombstone()
        ? "tombstone " + Json.write(key())
        : kind() + " " + Json.write(key()) + " " + Json.write(value());
  }

  /** Everything in it, as text. */
  @Override
  public String toString() {
    return headers() + " " + text(raw.key()) + " " + text(raw.value());
  }

  private static JsonNode payload(byte @Nullable [] bytes) {
    JsonNode json = parse(bytes);
    return json.size() == 2 && json.has("schema") && json.has("payload")
        ? json.get("payload")
        : json;
  }

  private static JsonNode parse(byte @Nullable [] bytes) {
    return bytes == null ? NullNode.getInstance() : Json.parse(text(bytes));
  }

  private static String text(byte @Nullable [] bytes) {
    return bytes == null ? "null" : new String(bytes, StandardCharsets.UTF_8);
  }
}
