package io.canalconnect.stack;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Stands in for Apicurio Registry, whose server is not on Maven Central. It only keeps schemas
 * under ids, and checks no compatibility.
 */
public final class SchemaRegistry implements AutoCloseable {
  private static final Pattern BY_ID = Pattern.compile(".*/ids/globalIds/(\\d+)/?");

  private final List<String> schemas = new ArrayList<>();
  private final HttpServer server =
      Unchecked.get(
          () -> HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));

  public SchemaRegistry() {
    server.createContext("/", this::answer);
    server.start();
  }

  public String url() {
    return "http://" + Ports.HOST + ":" + server.getAddress().getPort() + "/apis/registry/v2";
  }

  private void answer(HttpExchange exchange) throws IOException {
    Matcher byId = BY_ID.matcher(exchange.getRequestURI().getPath());
    String reply = "[]";
    if (exchange.getRequestMethod().equals("POST")) {
      String body = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
      schemas.add(Json.parse(body).path("content").asText(body));
      String artifact = exchange.getRequestHeaders().getFirst("X-Registry-ArtifactId");
      reply =
          Json.write(
              Map.of(
                  "id",
                  artifact,
                  "version",
                  "1",
                  "type",
                  "AVRO",
                  "globalId",
                  schemas.size(),
                  "contentId",
                  schemas.size()));
    } else if (byId.matches()) {
      reply = schemas.get(Integer.parseInt(byId.group(1)) - 1);
    }
    byte[] bytes = reply.getBytes(StandardCharsets.UTF_8);
    exchange.getResponseHeaders().add("Content-Type", "application/json");
    exchange.sendResponseHeaders(200, bytes.length);
    try (OutputStream out = exchange.getResponseBody()) {
      out.write(bytes);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
