package io.canalconnect.stack;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;

/** A one-node Kafka cluster. */
public final class Broker extends Server {
  private static final String CLUSTER_ID = "Y2FuYWwtY29ubmVjdC1pdA";

  private final int controllerPort = Ports.reserve();
  private final Map<String, String> overrides;
  private Admin admin;

  private Broker(Map<String, String> overrides) {
    super("broker");
    this.overrides = overrides;
  }

  /** Settings are keys of server.properties. */
  public static Broker start(Map<String, String> settings) {
    Broker broker = new Broker(settings);
    String classPath = Cache.classPath("broker");
    Path formatted =
        Cache.directory(
            "broker-data",
            classPath,
            data ->
                Cache.run(
                    Jvm.command(
                        classPath,
                        List.of(),
                        "kafka.tools.StorageTool",
                        "format",
                        "-t",
                        CLUSTER_ID,
                        "-c",
                        broker.settingsFile(data))));
    Workspace.copy(formatted, broker.directory.resolve("data"));
    broker.resume();
    return broker;
  }

  public synchronized Admin admin() {
    if (admin == null) {
      admin = Admin.create(Map.<String, Object>of("bootstrap.servers", address()));
    }
    return admin;
  }

  public Set<String> topics() {
    return new TreeSet<>(Unchecked.get(() -> admin().listTopics().names().get()));
  }

  public void createTopic(String name, int partitions, Map<String, String> settings) {
    Unchecked.run(
        () ->
            admin()
                .createTopics(List.of(new NewTopic(name, partitions, (short) 1).configs(settings)))
                .all()
                .get());
  }

  /** Reads what a read_committed consumer sees. The topic need not exist yet. */
  public Topic topic(String name) {
    return new Topic(this, name, "read_committed", () -> {}, () -> "");
  }

  @Override
  List<String> command() {
    return Jvm.command(
        Cache.classPath("broker"),
        List.of(
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info"),
        "kafka.Kafka",
        settingsFile(directory.resolve("data")));
  }

  private String settingsFile(Path data) {
    String controller = Ports.HOST + ":" + controllerPort;
    Map<String, String> settings =
        Workspace.readProperties(Cache.SOURCES.resolve("broker.properties"));
    settings.put("listeners", "PLAINTEXT://" + address() + ",CONTROLLER://" + controller);
    settings.put("controller.quorum.voters", "1@" + controller);
    settings.put("log.dirs", data.toString());
    settings.putAll(overrides);
    return Workspace.writeProperties(directory.resolve("server.properties"), settings).toString();
  }

  @Override
  void awaitReady() {
    awaitLog("Kafka Server started");
  }

  @Override
  public synchronized void close() {
    if (admin != null) {
      admin.close(Duration.ZERO);
    }
    super.close();
  }
}
