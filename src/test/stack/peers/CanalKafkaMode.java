import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.JSONArray;
import com.alibaba.fastjson2.JSONObject;
import com.alibaba.otter.canal.connector.core.producer.MQDestination;
import com.alibaba.otter.canal.connector.core.util.Callback;
import com.alibaba.otter.canal.connector.core.util.CanalMessageSerializerUtil;
import com.alibaba.otter.canal.connector.kafka.producer.CanalKafkaProducer;
import com.alibaba.otter.canal.protocol.CanalEntry;
import com.alibaba.otter.canal.protocol.Message;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Passes entries through Canal's own Kafka producer, once for each set of settings, and packets
 * through Canal's own decoder. The records are collected instead of sent.
 */
public class CanalKafkaMode {
  public static void main(String[] files) throws Exception {
    JSONObject request = JSON.parseObject(Files.readString(Path.of(files[0])));
    List<CanalEntry.Entry> entries = new ArrayList<>();
    for (Object entry : request.getJSONArray("entries")) {
      entries.add(CanalEntry.Entry.parseFrom(Base64.getDecoder().decode((String) entry)));
    }
    CanalKafkaProducer canal = new CanalKafkaProducer();
    Properties properties = new Properties();
    properties.put("kafka.bootstrap.servers", request.getString("broker"));
    canal.init(properties);
    Field producer = CanalKafkaProducer.class.getDeclaredField("producer");
    producer.setAccessible(true);
    ((Producer<?, ?>) producer.get(canal)).close();

    JSONArray runs = new JSONArray();
    for (JSONObject settings : request.getList("settings", JSONObject.class)) {
      MockProducer<String, byte[]> kafka =
          new MockProducer<>(true, new StringSerializer(), new ByteArraySerializer());
      producer.set(canal, kafka);
      canal
          .getMqProperties()
          .setFlatMessage(settings.getString("record.format").equals("canal-json"));
      canal
          .getMqProperties()
          .setDatabaseHash(settings.getBooleanValue("canal.mq.database.hash", true));
      for (CanalEntry.Entry entry : entries) {
        canal.send(destination(settings), new Message(1, List.of(entry)), new Strict());
      }
      runs.add(
          kafka.history().stream()
              .map(
                  sent ->
                      Map.of(
                          "topic",
                          sent.topic(),
                          "partition",
                          sent.partition(),
                          "value",
                          base64(sent.value())))
              .toList());
    }
    JSONArray decoded = new JSONArray();
    for (Object packet : request.getJSONArray("packets")) {
      Message message =
          CanalMessageSerializerUtil.deserializer(Base64.getDecoder().decode((String) packet));
      decoded.add(message.getEntries().stream().map(entry -> base64(entry.toByteArray())).toList());
    }
    Files.writeString(
        Path.of(files[1]), JSON.toJSONString(Map.of("runs", runs, "decoded", decoded)));
    canal.stop();
  }

  private static MQDestination destination(JSONObject settings) {
    MQDestination destination = new MQDestination();
    destination.setTopic(settings.getString("canal.mq.topic"));
    destination.setDynamicTopic(settings.getString("canal.mq.dynamicTopic"));
    destination.setPartition(settings.getInteger("canal.mq.partition"));
    destination.setPartitionHash(settings.getString("canal.mq.partitionHash"));
    destination.setPartitionsNum(settings.getInteger("canal.mq.partitionsNum"));
    destination.setDynamicTopicPartitionNum(
        settings.getString("canal.mq.dynamicTopicPartitionNum"));
    return destination;
  }

  private static String base64(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  private static class Strict implements Callback {
    @Override
    public void commit() {}

    @Override
    public void rollback() {
      System.exit(1);
    }
  }
}
