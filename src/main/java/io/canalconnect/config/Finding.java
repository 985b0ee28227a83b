package io.canalconnect.config;

/**
 * What validation found wrong with a server.
 *
 * @param key the setting that leads to the server, or that it refused
 * @param outage the setting may be right, and the server merely down
 */
public record Finding(String key, String problem, boolean outage) {
  public static Finding mistake(String key, String problem) {
    return new Finding(key, problem, false);
  }

  public static Finding outage(String key, String problem) {
    return new Finding(key, problem, true);
  }
}
