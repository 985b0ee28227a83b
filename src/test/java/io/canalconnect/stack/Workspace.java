package io.canalconnect.stack;

import java.io.IOException;
import java.io.OutputStream;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** This JVM's files, under target/stack. Only the logs outlive it. */
public final class Workspace {
  private static final Path ROOT =
      Path.of("target", "stack", Long.toString(ProcessHandle.current().pid())).toAbsolutePath();
  private static final AtomicInteger COUNT = new AtomicInteger();

  static {
    Unchecked.run(() -> Files.createDirectories(ROOT));
    delete(ROOT, path -> !path.equals(ROOT));
    Runtime.getRuntime().addShutdownHook(new Thread(Workspace::clear));
  }

  private Workspace() {}

  public static Path root() {
    return ROOT;
  }

  /** A name that no other caller in this JVM gets. */
  public static String uniqueName(String stem) {
    return stem + COUNT.incrementAndGet();
  }

  public static Path newDirectory(String stem) {
    return Unchecked.get(() -> Files.createDirectories(ROOT.resolve(uniqueName(stem + "-"))));
  }

  public static Map<String, String> readProperties(Path file) {
    Properties properties = new Properties();
    try (Reader reader = Files.newBufferedReader(file)) {
      properties.load(reader);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Map<String, String> settings = new TreeMap<>();
    properties.forEach((key, value) -> settings.put((String) key, (String) value));
    return settings;
  }

  /** The file appears whole or not at all. */
  public static Path writeProperties(Path file, Map<String, String> settings) {
    Properties properties = new Properties();
    properties.putAll(settings);
    Path draft = file.resolveSibling("draft");
    return Unchecked.get(
        () -> {
          Files.createDirectories(file.getParent());
          try (OutputStream out = Files.newOutputStream(draft)) {
            properties.store(out, null);
          }
          return Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        });
  }

  static void copy(Path from, Path to) {
    for (Path path : walk(from)) {
      Unchecked.run(() -> Files.copy(path, to.resolve(from.relativize(path))));
    }
  }

  static void delete(Path tree, Predicate<Path> filter) {
    walk(tree).stream()
        .sorted(Comparator.reverseOrder())
        .filter(filter)
        .forEach(path -> path.toFile().delete());
  }

  private static List<Path> walk(Path tree) {
    try (Stream<Path> paths = Files.walk(tree)) {
      return paths.toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void clear() {
    Server.killAll();
    delete(ROOT, path -> !(ROOT.equals(path.getParent()) && path.toString().endsWith(".log")));
  }
}
