import com.alibaba.otter.canal.common.alarm.LogAlarmHandler;
import com.alibaba.otter.canal.common.zookeeper.ZkClientx;
import com.alibaba.otter.canal.filter.aviater.AviaterRegexFilter;
import com.alibaba.otter.canal.instance.core.AbstractCanalInstance;
import com.alibaba.otter.canal.instance.core.CanalMQConfig;
import com.alibaba.otter.canal.meta.CanalMetaManager;
import com.alibaba.otter.canal.meta.FileMixedMetaManager;
import com.alibaba.otter.canal.meta.PeriodMixedMetaManager;
import com.alibaba.otter.canal.meta.ZooKeeperMetaManager;
import com.alibaba.otter.canal.parse.ha.HeartBeatHAController;
import com.alibaba.otter.canal.parse.inbound.mysql.MysqlEventParser;
import com.alibaba.otter.canal.parse.index.FailbackLogPositionManager;
import com.alibaba.otter.canal.parse.index.MemoryLogPositionManager;
import com.alibaba.otter.canal.parse.index.MetaLogPositionManager;
import com.alibaba.otter.canal.parse.support.AuthenticationInfo;
import com.alibaba.otter.canal.protocol.position.EntryPosition;
import com.alibaba.otter.canal.sink.entry.EntryEventSink;
import com.alibaba.otter.canal.store.memory.MemoryEventStoreWithBuffer;
import com.alibaba.otter.canal.store.model.BatchMode;
import java.net.InetSocketAddress;
import java.nio.file.Path;

/** One destination, made of Canal's own parts, with the keys and defaults of a real install. */
final class Instance extends AbstractCanalInstance {
  private final Conf conf;

  Instance(String name, Conf conf, Path directory, ZkClientx zooKeeper) {
    this.conf = conf;
    destination = name;
    mqConfig = new CanalMQConfig();
    mqConfig.setTopic(conf.text("mq.topic", name));
    mqConfig.setPartition(0);
    alarmHandler = new LogAlarmHandler();
    metaManager = zooKeeper == null ? fileCursor(directory) : zooKeeperCursor(zooKeeper);

    MemoryEventStoreWithBuffer store = new MemoryEventStoreWithBuffer();
    store.setBufferSize(conf.number("instance.memory.buffer.size", 16384));
    store.setBufferMemUnit(conf.number("instance.memory.buffer.memunit", 1024));
    store.setBatchMode(BatchMode.valueOf(conf.text("instance.memory.batch.mode", "MEMSIZE")));
    store.setDdlIsolation(conf.flag("instance.get.ddl.isolation", false));
    store.setRaw(conf.flag("instance.memory.rawEntry", true));
    eventStore = store;

    EntryEventSink sink = new EntryEventSink();
    sink.setEventStore(store);
    sink.setFilterTransactionEntry(conf.flag("instance.filter.transaction.entry", false));
    eventSink = sink;

    MysqlEventParser parser =
        new MysqlEventParser() {
          /** The last step before the dump: the start position and the definitions are fixed. */
          @Override
          protected boolean processTableMeta(EntryPosition position) {
            boolean done = super.processTableMeta(position);
            if (done) {
              System.out.println("## dumping " + name + ".");
            }
            return done;
          }
        };
    parser.setDestination(name);
    parser.setEventSink(sink);
    parser.setAlarmHandler(alarmHandler);
    parser.setLogPositionManager(
        new FailbackLogPositionManager(
            new MemoryLogPositionManager(), new MetaLogPositionManager(metaManager)));
    parser.setTableMetaTSDBFactory(new TableHistory(directory.resolve(name)));
    parser.setTsdbJdbcUrl("");
    parser.setTsdbJdbcUserName("");
    parser.setTsdbJdbcPassword("");
    parser.setEnableTsdb(conf.flag("instance.tsdb.enable", true));
    configureSource(parser);
    configureParsing(parser);
    eventParser = parser;
  }

  private CanalMetaManager fileCursor(Path directory) {
    FileMixedMetaManager manager = new FileMixedMetaManager();
    manager.setDataDir(directory.toString());
    manager.setPeriod(conf.number("file.flush.period", 1000));
    return manager;
  }

  private CanalMetaManager zooKeeperCursor(ZkClientx zooKeeper) {
    ZooKeeperMetaManager stored = new ZooKeeperMetaManager();
    stored.setZkClientx(zooKeeper);
    PeriodMixedMetaManager manager = new PeriodMixedMetaManager();
    manager.setZooKeeperMetaManager(stored);
    manager.setPeriod(conf.number("zookeeper.flush.period", 1000));
    return manager;
  }

  private void configureSource(MysqlEventParser parser) {
    parser.setSlaveId(conf.number("instance.mysql.slaveId", 0));
    parser.setMasterInfo(login("master"));
    parser.setMasterPosition(position("master"));
    parser.setStandbyInfo(login("standby"));
    parser.setStandbyPosition(position("standby"));
    parser.setIsGTIDMode(conf.flag("instance.gtidon", false));
    parser.setFallbackIntervalInSeconds(conf.number("instance.fallbackIntervalInSeconds", 60));
    parser.setAutoResetLatestPosMode(conf.flag("auto.reset.latest.pos.mode", false));
    parser.setReceiveBufferSize(conf.number("instance.network.receiveBufferSize", 16384));
    parser.setSendBufferSize(conf.number("instance.network.sendBufferSize", 16384));
    parser.setDefaultConnectionTimeoutInSeconds(conf.number("instance.network.soTimeout", 30));
    parser.setDetectingEnable(conf.flag("instance.detecting.enable", false));
    parser.setDetectingSQL(conf.text("instance.detecting.sql", "select 1"));
    parser.setDetectingIntervalInSeconds(conf.number("instance.detecting.interval.time", 3));
    HeartBeatHAController failover = new HeartBeatHAController();
    failover.setDetectingRetryTimes(conf.number("instance.detecting.retry.threshold", 3));
    failover.setSwitchEnable(conf.flag("instance.detecting.heartbeatHaEnable", false));
    parser.setHaController(failover);
  }

  private void configureParsing(MysqlEventParser parser) {
    parser.setConnectionCharset(conf.text("instance.connectionCharset", "UTF-8"));
    parser.setTransactionSize(conf.number("instance.transaction.size", 1024));
    parser.setSupportBinlogFormats(conf.text("instance.binlog.format", "ROW,STATEMENT,MIXED"));
    parser.setSupportBinlogImages(conf.text("instance.binlog.image", "FULL,MINIMAL,NOBLOB"));
    parser.setParallel(conf.flag("instance.parser.parallel", true));
    parser.setParallelBufferSize(conf.number("instance.parser.parallelBufferSize", 256));
    Long threads = conf.optionalLong("instance.parser.parallelThreadSize");
    parser.setParallelThreadSize(threads == null ? null : threads.intValue());
    parser.setEventFilter(new AviaterRegexFilter(conf.text("instance.filter.regex", ".*\\..*")));
    parser.setEventBlackFilter(
        new AviaterRegexFilter(conf.text("instance.filter.black.regex", ""), false));
    parser.setFieldFilter(conf.text("instance.filter.field", ""));
    parser.setFieldBlackFilter(conf.text("instance.filter.black.field", ""));
    parser.setUseDruidDdlFilter(conf.flag("instance.filter.druid.ddl", true));
    parser.setFilterQueryDml(conf.flag("instance.filter.query.dml", false));
    parser.setFilterQueryDcl(conf.flag("instance.filter.query.dcl", false));
    parser.setFilterQueryDdl(conf.flag("instance.filter.query.ddl", false));
    parser.setFilterDmlInsert(conf.flag("instance.filter.dml.insert", false));
    parser.setFilterDmlUpdate(conf.flag("instance.filter.dml.update", false));
    parser.setFilterDmlDelete(conf.flag("instance.filter.dml.delete", false));
    parser.setFilterRows(conf.flag("instance.filter.rows", false));
    parser.setFilterTableError(conf.flag("instance.filter.table.error", false));
  }

  private AuthenticationInfo login(String role) {
    AuthenticationInfo login = new AuthenticationInfo();
    String address = conf.text("instance." + role + ".address", null);
    if (address != null) {
      String[] parts = address.split(":");
      login.setAddress(new InetSocketAddress(parts[0], Integer.parseInt(parts[1])));
    }
    login.setUsername(conf.text("instance.dbUsername", "canal"));
    login.setPassword(conf.text("instance.dbPassword", "canal"));
    login.setDefaultDatabaseName(conf.text("instance.defaultDatabaseName", ""));
    return login;
  }

  private EntryPosition position(String role) {
    String prefix = "instance." + role + ".";
    EntryPosition position = new EntryPosition();
    position.setJournalName(conf.text(prefix + "journal.name", ""));
    position.setPosition(conf.optionalLong(prefix + "position"));
    position.setTimestamp(conf.optionalLong(prefix + "timestamp"));
    position.setGtid(conf.text(prefix + "gtid", ""));
    return position;
  }
}
