package io.canalconnect.stack;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Other tools, each on a class path of its own from src/test/stack/pom.xml. */
public final class Peers {
  private static Worker worker;

  private Peers() {}

  /** A worker that also has Debezium's source and sink, and Apicurio's converter. */
  public static synchronized Worker worker() {
    if (worker == null) {
      Path plugins = plugins("debezium-source", "debezium-sink", "apicurio");
      Unchecked.run(() -> declareAvroConverter(plugins.resolve("apicurio/manifest.jar")));
      worker = Worker.builder(Stack.broker()).pluginPath(plugins).start();
    }
    return worker;
  }

  /** A directory for plugin.path, with one plugin for each profile. */
  public static Path plugins(String... profiles) {
    Path plugins = Workspace.newDirectory("peers");
    for (String profile : profiles) {
      Unchecked.run(
          () ->
              Files.createSymbolicLink(
                  Files.createDirectory(plugins.resolve(profile)).resolve("lib"), jars(profile)));
    }
    return plugins;
  }

  /** As Kafka's connect-plugin-path.sh would, which spares the worker a scan of every class. */
  private static void declareAvroConverter(Path jar) throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(jar, Map.of("create", "true"))) {
      Files.writeString(
          Files.createDirectories(zip.getPath("META-INF/services"))
              .resolve("org.apache.kafka.connect.storage.Converter"),
          "io.apicurio.registry.utils.converter.AvroConverter");
    }
  }

  public static Path jars(String profile) {
    return Path.of(Cache.classPath(profile)).getParent();
  }

  /** Runs a program of src/test/stack/peers, which reads one JSON file and writes another. */
  public static JsonNode run(String profile, String program, Object request) {
    Path directory = Workspace.newDirectory(profile);
    Path in = directory.resolve("request.json");
    Path out = directory.resolve("reply.json");
    Unchecked.run(() -> Files.writeString(in, Json.write(request)));
    String source = Cache.SOURCES.resolve("peers/" + program + ".java").toString();
    Cache.run(
        Jvm.command(Cache.classPath(profile), List.of(), source, in.toString(), out.toString()));
    return Json.parse(Cache.read(out));
  }
}
