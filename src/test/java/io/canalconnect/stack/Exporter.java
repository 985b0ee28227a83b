package io.canalconnect.stack;

import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The Prometheus JMX exporter with the shipped rules, as an agent of one worker. */
public final class Exporter {
  private static final String ARTIFACT = "io.prometheus.jmx:jmx_prometheus_javaagent:1.0.1";

  private final String address = Ports.HOST + ":" + Ports.reserve();

  public String jvmOption() {
    Path home =
        Cache.directory(
            "exporter",
            ARTIFACT,
            directory ->
                Cache.run(
                    List.of(
                        "mvn",
                        "-B",
                        "-q",
                        "dependency:copy",
                        "-Dartifact=" + ARTIFACT,
                        "-Dmdep.stripVersion",
                        "-DoutputDirectory=" + directory)));
    return "-javaagent:%s=%s:%s"
        .formatted(
            home.resolve("jmx_prometheus_javaagent.jar"),
            address,
            Path.of("config/monitoring/jmx-exporter.yml").toAbsolutePath());
  }

  /** Each sample's value, under its name and labels. */
  public Map<String, Double> scrape() {
    return Unchecked.get(
        () -> {
          try (InputStream page =
              URI.create("http://" + address + "/metrics").toURL().openStream()) {
            return new String(page.readAllBytes(), StandardCharsets.UTF_8)
                .lines()
                .filter(line -> line.matches("(canal|kafka)_.*"))
                .collect(
                    Collectors.toMap(
                        line -> line.substring(0, line.lastIndexOf(' ')),
                        line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1))));
          }
        });
  }
}
