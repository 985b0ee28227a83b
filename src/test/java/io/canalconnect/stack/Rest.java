package io.canalconnect.stack;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.atomic.AtomicReference;

/** A worker's REST API. */
public record Rest(String url) {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  /** An error status. The message is the worker's. */
  public static final class Refused extends RuntimeException {
    private final int status;

    private Refused(int status, String message) {
      super(message);
      this.status = status;
    }

    public int status() {
      return status;
    }
  }

  public JsonNode call(String method, String path) {
    return send(method, path, "");
  }

  public JsonNode call(String method, String path, Object body) {
    return send(method, path, Json.write(body));
  }

  private JsonNode send(String method, String path, String body) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(url + path))
            .timeout(Wait.LIMIT)
            .header("Content-Type", "application/json")
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .build();
    AtomicReference<HttpResponse<String>> last = new AtomicReference<>();
    Wait.until(
        "the rebalance that holds up " + path,
        () -> {
          last.set(Unchecked.get(() -> CLIENT.send(request, HttpResponse.BodyHandlers.ofString())));
          String answer = last.get().body();
          return last.get().statusCode() == 409
              ? answer.contains("already exists")
              : !answer.contains("a rebalance is expected");
        });
    HttpResponse<String> response = last.get();
    if (response.statusCode() >= 400) {
      throw new Refused(
          response.statusCode(),
          Json.parse(response.body()).path("message").asText(response.body()));
    }
    return Json.parse(response.body());
  }
}
