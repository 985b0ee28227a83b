package io.canalconnect.stack;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A child process with its own port, directory and log, which it keeps when it is started again.
 */
public abstract class Server implements AutoCloseable {
  /** The process is killed when its input closes, so it dies with this JVM however that ends. */
  private static final String WATCHDOG =
      "exec 3<&0; (read -r _ <&3; kill -9 $$ 2>/dev/null) & exec \"$@\" </dev/null 3<&-";

  private static final Set<Process> STARTED = ConcurrentHashMap.newKeySet();

  final Path directory;
  private final Path logFile;
  private final int port = Ports.reserve();
  private volatile Process process;
  private volatile int logStart;

  Server(String name) {
    directory = Workspace.newDirectory(name);
    logFile = directory.resolveSibling(directory.getFileName() + ".log");
  }

  abstract List<String> command();

  abstract void awaitReady();

  public final int port() {
    return port;
  }

  /** As host:port. */
  public final String address() {
    return Ports.HOST + ":" + port;
  }

  public final boolean isRunning() {
    return process != null && process.isAlive();
  }

  public final ProcessHandle process() {
    return process.toHandle();
  }

  /** Starts it after a kill or a stop, and returns once it serves. */
  public final void resume() {
    if (isRunning()) {
      throw new IllegalStateException(directory.getFileName() + " is already running");
    }
    List<String> command = new ArrayList<>(List.of("sh", "-c", WATCHDOG, "sh"));
    command.addAll(command());
    logStart = log().length();
    process =
        Unchecked.get(
            () ->
                new ProcessBuilder(command)
                    .directory(directory.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(logFile.toFile()))
                    .start());
    STARTED.add(process);
    awaitReady();
  }

  /** As kill -9. */
  public final void kill() {
    process.toHandle().destroyForcibly();
    Unchecked.run(process::waitFor);
  }

  /** As kill -9, at a moment at which the condition holds. */
  final void killWhen(String what, BooleanSupplier condition) {
    Wait.until(
        what,
        () -> {
          signal("STOP");
          boolean holds = condition.getAsBoolean();
          if (!holds) {
            signal("CONT");
          }
          return holds;
        });
    kill();
  }

  /** As kill -TERM, waiting for the exit. */
  public final void stop() {
    process.toHandle().destroy();
    Wait.until(directory.getFileName() + " to stop", () -> !isRunning());
  }

  /** Runs the action while the server is under kill -STOP. */
  public final void whileFrozen(Runnable action) {
    signal("STOP");
    try {
      action.run();
    } finally {
      signal("CONT");
    }
  }

  private void signal(String name) {
    Cache.run(List.of("sh", "-c", "kill -" + name + " " + process.pid()));
  }

  public final void killAndResume() {
    kill();
    resume();
  }

  public final Path logFile() {
    return logFile;
  }

  /** The output of all its runs. */
  public final String log() {
    return Files.exists(logFile)
        ? new String(Unchecked.get(() -> Files.readAllBytes(logFile)), StandardCharsets.UTF_8)
        : "";
  }

  final String lastLinesAbout(String name) {
    List<String> lines =
        log()
            .lines()
            .filter(Pattern.compile(name + "\\b").asPredicate())
            .filter(line -> !line.contains("INFO org.apache.kafka"))
            .toList();
    return lines.subList(Math.max(0, lines.size() - 10), lines.size()).stream()
        .map(line -> "%s: %.400s%n".formatted(directory.getFileName(), line))
        .collect(Collectors.joining());
  }

  /** Waits until the current run has logged the text. */
  public final void awaitLog(String text) {
    await("to log '" + text + "'", () -> currentLog().contains(text));
  }

  final String currentLog() {
    return log().substring(logStart);
  }

  final void await(String what, BooleanSupplier condition) {
    Wait.until(
        () -> describe(what),
        () -> {
          if (!isRunning()) {
            throw new AssertionError("The process exited while waiting for " + describe(what));
          }
          return condition.getAsBoolean();
        });
  }

  private String describe(String what) {
    String log = log();
    return "%s %s. %s ends:%n%s"
        .formatted(
            directory.getFileName(),
            what,
            logFile,
            log.substring(Math.max(0, log.length() - 4000)));
  }

  @Override
  public void close() {
    kill();
    Workspace.delete(directory, path -> true);
  }

  static void killAll() {
    STARTED.forEach(Process::destroyForcibly);
    STARTED.forEach(started -> Unchecked.run(started::waitFor));
  }
}
