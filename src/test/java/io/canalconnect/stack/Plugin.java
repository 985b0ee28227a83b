package io.canalconnect.stack;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** The zip that {@code mvn package} wrote. */
public final class Plugin {
  public static final String SOURCE = "io.canalconnect.CanalSourceConnector";
  public static final String SINK = "io.canalconnect.CanalJdbcSinkConnector";
  private static Path installed;

  private Plugin() {}

  /** The name that manifest.json gives it. */
  public static String name() {
    JsonNode manifest = Json.parse(Cache.read(Path.of("manifest.json")));
    return String.join(
        "-",
        manifest.at("/owner/username").asText(),
        manifest.get("name").asText(),
        manifest.get("version").asText());
  }

  /** A directory for plugin.path, into which the zip is unpacked. */
  public static synchronized Path path() {
    if (installed == null) {
      installed = Unchecked.get(() -> unpack(Workspace.newDirectory("plugins")));
    }
    return installed;
  }

  public static Path unpack(Path directory) throws IOException {
    try (ZipInputStream zip =
        new ZipInputStream(
            Files.newInputStream(Path.of("target/components/packages", name() + ".zip")))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        Path file = directory.resolve(entry.getName());
        if (!entry.isDirectory()) {
          Files.createDirectories(file.getParent());
          Files.copy(zip, file);
        }
      }
    }
    return directory;
  }
}
