import com.alibaba.otter.canal.common.zookeeper.ZkClientx;
import com.alibaba.otter.canal.common.zookeeper.ZookeeperPathUtils;
import com.alibaba.otter.canal.common.zookeeper.running.ServerRunningData;
import com.alibaba.otter.canal.common.zookeeper.running.ServerRunningListener;
import com.alibaba.otter.canal.common.zookeeper.running.ServerRunningMonitor;
import com.alibaba.otter.canal.common.zookeeper.running.ServerRunningMonitors;
import com.alibaba.otter.canal.connector.core.spi.CanalMQProducer;
import com.alibaba.otter.canal.instance.core.CanalInstance;
import com.alibaba.otter.canal.server.CanalMQStarter;
import com.alibaba.otter.canal.server.embedded.CanalServerWithEmbedded;
import com.alibaba.otter.canal.server.exception.CanalServerException;
import com.alibaba.otter.canal.server.netty.CanalServerWithNetty;
import com.google.common.collect.MigrateMap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Runs Canal's server as its deployer does, which is not on Maven Central. The argument is a conf
 * directory: canal.properties, and NAME/instance.properties for each destination, which starts when
 * that file appears and stops when it goes. Lines that begin with "##" tell the tests of progress.
 */
public final class Launcher {
  private final CanalServerWithEmbedded server = CanalServerWithEmbedded.instance();
  private final CanalServerWithNetty netty = CanalServerWithNetty.instance();
  private final Set<String> destinations = ConcurrentHashMap.newKeySet();
  private final Path directory;
  private final String address;
  private final ZkClientx zooKeeper;
  private CanalMQStarter kafkaMode;
  private boolean stopped;

  public static void main(String[] args) throws Exception {
    Launcher launcher = new Launcher(Path.of(args[0]));
    launcher.server.start();
    launcher.startKafkaModeIfSet();
    launcher.scan();
    launcher.netty.start();
    Runtime.getRuntime().addShutdownHook(new Thread(launcher::stop));
    System.out.println("## listening");
    while (true) {
      Thread.sleep(100);
      launcher.scan();
    }
  }

  private Launcher(Path directory) {
    this.directory = directory;
    Conf conf = new Conf(directory.resolve("canal.properties"));
    String ip = conf.text("ip", "127.0.0.1");
    int port = conf.number("port", 11111);
    address = ip + ":" + port;
    String zkServers = conf.text("zkServers", null);
    zooKeeper = zkServers == null ? null : ZkClientx.getZkClient(zkServers);
    register(ZookeeperPathUtils.getCanalClusterNode(address));
    server.setUser(conf.text("user", null));
    server.setPasswd(conf.text("passwd", null));
    server.setCanalInstanceGenerator(this::instance);
    netty.setIp(ip);
    netty.setPort(port);
    ServerRunningMonitors.setServerData(new ServerRunningData(address));
    ServerRunningMonitors.setRunningMonitors(MigrateMap.makeComputingMap(this::monitor));
  }

  private void startKafkaModeIfSet() throws ReflectiveOperationException {
    Conf conf = new Conf(directory.resolve("canal.properties"));
    if (conf.text("serverMode", "tcp").equals("kafka")) {
      // By name, since only this mode has it on the class path.
      CanalMQProducer producer =
          (CanalMQProducer)
              Class.forName("com.alibaba.otter.canal.connector.kafka.producer.CanalKafkaProducer")
                  .getConstructor()
                  .newInstance();
      producer.init(conf.properties);
      kafkaMode = new CanalMQStarter(producer);
      kafkaMode.start("");
    }
  }

  private CanalInstance instance(String name) {
    if (!destinations.contains(name)) {
      throw new CanalServerException("can't find destination:" + name);
    }
    Conf conf = new Conf(directory.resolve("canal.properties"), instanceFile(name));
    return new Instance(name, conf, directory, zooKeeper);
  }

  private Path instanceFile(String name) {
    return directory.resolve(name).resolve("instance.properties");
  }

  private synchronized void scan() throws IOException {
    if (stopped) {
      return;
    }
    List<String> present;
    try (Stream<Path> paths = Files.list(directory)) {
      present =
          paths
              .map(path -> path.getFileName().toString())
              .filter(name -> Files.exists(instanceFile(name)))
              .toList();
    }
    for (String name : destinations) {
      if (!present.contains(name)) {
        destinations.remove(name);
        if (kafkaMode != null) {
          kafkaMode.stopDestination(name);
        }
        ServerRunningMonitors.getRunningMonitor(name).stop();
        System.out.println("## removed " + name + ".");
      }
    }
    for (String name : present) {
      if (destinations.add(name)) {
        ServerRunningMonitor monitor = ServerRunningMonitors.getRunningMonitor(name);
        // A client's request starts it too, and stops it again if the destination was unknown.
        synchronized (monitor) {
          if (!monitor.isStart()) {
            monitor.start();
          }
        }
        if (kafkaMode != null) {
          kafkaMode.startDestination(name);
        }
        System.out.println("## " + (server.isStart(name) ? "active " : "standby ") + name + ".");
      }
    }
  }

  private synchronized void stop() {
    stopped = true;
    netty.stop();
    for (String name : destinations) {
      ServerRunningMonitors.getRunningMonitor(name).stop();
    }
    if (zooKeeper != null) {
      zooKeeper.close();
    }
  }

  private ServerRunningMonitor monitor(String name) {
    String node = ZookeeperPathUtils.getDestinationClusterNode(name, address);
    ServerRunningMonitor monitor = new ServerRunningMonitor(ServerRunningMonitors.getServerData());
    monitor.setDestination(name);
    monitor.setZkClient(zooKeeper);
    monitor.setListener(
        new ServerRunningListener() {
          @Override
          public void processStart() {
            register(node);
          }

          @Override
          public void processStop() {
            if (zooKeeper != null) {
              zooKeeper.delete(node);
            }
          }

          @Override
          public void processActiveEnter() {
            server.start(name);
          }

          @Override
          public void processActiveExit() {
            server.stop(name);
          }
        });
    monitor.init();
    return monitor;
  }

  /** The node of a killed predecessor stays until its session expires. */
  private void register(String node) {
    if (zooKeeper != null && !zooKeeper.exists(node)) {
      zooKeeper.createPersistent(node.substring(0, node.lastIndexOf('/')), true);
      zooKeeper.createEphemeral(node);
    }
  }
}
