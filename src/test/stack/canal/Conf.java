import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;

/** Canal's settings. A later file wins, and an empty value means the default. */
final class Conf {
  final Properties properties = new Properties();

  Conf(Path... files) {
    for (Path file : files) {
      try (Reader reader = Files.newBufferedReader(file)) {
        properties.load(reader);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  String text(String key, String fallback) {
    String value = properties.getProperty("canal." + key, "").strip();
    return value.isEmpty() ? fallback : value;
  }

  int number(String key, int fallback) {
    return Integer.parseInt(text(key, Integer.toString(fallback)));
  }

  Long optionalLong(String key) {
    String value = text(key, null);
    return value == null ? null : Long.valueOf(value);
  }

  boolean flag(String key, boolean fallback) {
    return Boolean.parseBoolean(text(key, Boolean.toString(fallback)));
  }
}
