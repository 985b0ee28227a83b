package io.canalconnect.stack;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** What is slow to make, shared by every checkout on the machine. */
public final class Cache {
  static final Path ROOT =
      Path.of(System.getProperty("user.home"), ".cache", "kafka-connect-canal");
  static final Path SOURCES = Path.of("src", "test", "stack").toAbsolutePath();
  private static final Map<String, Object> LOCKS = new java.util.concurrent.ConcurrentHashMap<>();

  /** Fills an empty directory. */
  public interface Maker {
    void make(Path directory) throws Exception;
  }

  private Cache() {}

  /** The directory that {@code maker} filled, once for each distinct {@code inputs}. */
  public static Path directory(String name, String inputs, Maker maker) {
    String key = name + "-" + UUID.nameUUIDFromBytes(inputs.getBytes(StandardCharsets.UTF_8));
    Path directory = ROOT.resolve(key);
    synchronized (LOCKS.computeIfAbsent(key, unused -> new Object())) {
      Unchecked.run(
          () -> {
            try (FileChannel lock = lockFile(key)) {
              lock.lock();
              if (!Files.exists(directory)) {
                Path draft = Files.createDirectories(ROOT.resolve(key + ".draft"));
                Workspace.delete(draft, path -> !path.equals(draft));
                maker.make(draft);
                Files.move(draft, directory);
              }
            }
          });
    }
    return directory;
  }

  /**
   * The class path of a profile in src/test/stack/pom.xml. Options are Maven's, such as
   * -Dkafka.version=3.6.2.
   */
  public static String classPath(String profile, String... options) {
    Path pom = SOURCES.resolve("pom.xml");
    Path made =
        directory(
            profile,
            read(pom) + List.of(options),
            directory -> {
              List<String> command =
                  new ArrayList<>(
                      List.of(
                          "mvn",
                          "-B",
                          "-q",
                          "-f",
                          pom.toString(),
                          "-P" + profile,
                          "dependency:copy-dependencies",
                          "-Dmdep.prependGroupId",
                          "-DoutputDirectory=" + directory));
              command.addAll(List.of(options));
              run(command);
            });
    return made.resolve("*").toString();
  }

  static FileChannel lockFile(String name) throws IOException {
    Path file = Files.createDirectories(ROOT).resolve(name + ".lock");
    return FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
  }

  static String read(Path file) {
    return Unchecked.get(() -> Files.readString(file));
  }

  /** Runs a command to its end and returns its output. */
  static String run(List<String> command) {
    return Unchecked.get(
        () -> {
          Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
          String output =
              new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
          if (process.waitFor() != 0) {
            throw new IllegalStateException(String.join(" ", command) + " failed:\n" + output);
          }
          return output;
        });
  }
}
