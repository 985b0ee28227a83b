package io.canalconnect.stack;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Command lines of the stack's JVMs. They are tuned to start quickly, unless
 * -Dstack.benchmark=true.
 */
final class Jvm {
  static final boolean BENCHMARK = Boolean.getBoolean("stack.benchmark");

  private Jvm() {}

  static String tool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }

  static List<String> command(String classPath, List<String> options, String... mainAndArguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                tool("java"),
                "-Xmx1g",
                "-Dfile.encoding=UTF-8",
                "-Dorg.slf4j.simpleLogger.showDateTime=true",
                "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS"));
    if (!BENCHMARK) {
      command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    }
    command.addAll(options);
    command.addAll(List.of("-cp", classPath));
    command.addAll(List.of(mainAndArguments));
    return command;
  }
}
