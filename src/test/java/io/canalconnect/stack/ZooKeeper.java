package io.canalconnect.stack;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A ZooKeeper server whose sessions expire after at most 10 s, so that a failover is quick. */
public final class ZooKeeper extends Server {
  private ZooKeeper() {
    super("zookeeper");
  }

  public static ZooKeeper start() {
    ZooKeeper zooKeeper = new ZooKeeper();
    zooKeeper.resume();
    return zooKeeper;
  }

  public void awaitNode(String path) {
    var client =
        Unchecked.get(() -> new org.apache.zookeeper.ZooKeeper(address(), 10_000, event -> {}));
    try {
      Wait.until(path, () -> Unchecked.get(() -> client.exists(path, false)) != null);
    } finally {
      Unchecked.run(client::close);
    }
  }

  @Override
  List<String> command() {
    Path file =
        Workspace.writeProperties(
            directory.resolve("zoo.cfg"),
            Map.of(
                "clientPortAddress",
                Ports.HOST,
                "clientPort",
                Integer.toString(port()),
                "dataDir",
                directory.resolve("data").toString(),
                "tickTime",
                "500",
                "admin.enableServer",
                "false",
                "forceSync",
                "no",
                "preAllocSize",
                "1024"));
    return Jvm.command(
        Cache.classPath("zookeeper"),
        List.of(),
        "org.apache.zookeeper.server.ZooKeeperServerMain",
        file.toString());
  }

  @Override
  void awaitReady() {
    awaitLog("Using checkIntervalMs");
  }
}
