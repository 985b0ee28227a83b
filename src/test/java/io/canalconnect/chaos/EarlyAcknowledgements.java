package io.canalconnect.chaos;

import com.alibaba.otter.canal.protocol.CanalPacket.ClientAck;
import com.alibaba.otter.canal.protocol.CanalPacket.Messages;
import com.alibaba.otter.canal.protocol.CanalPacket.Packet;
import com.alibaba.otter.canal.protocol.CanalPacket.PacketType;
import io.canalconnect.stack.Frames;
import io.canalconnect.stack.Link;
import java.util.concurrent.atomic.AtomicBoolean;

/** Breaks the acknowledgement rule in the proxy: Canal forgets each batch as it hands it out. */
final class EarlyAcknowledgements {
  private EarlyAcknowledgements() {}

  /**
   * The link also breaks with each batch on its way, until Canal has no more: the first ones may
   * hold only what was delivered before. Returns whether that is over.
   */
  static AtomicBoolean beginOn(Link link, String destination) {
    AtomicBoolean dropped = new AtomicBoolean();
    AtomicBoolean struck = new AtomicBoolean();
    link.tamper(
        (client, canal, back) -> {
          while (true) {
            Packet request = Frames.read(client);
            if (request.getType() != PacketType.CLIENTACK) {
              canal.write(Frames.of(request));
            }
          }
        },
        (canal, client, back) -> {
          while (true) {
            Packet reply = Frames.read(canal);
            long id =
                reply.getType() == PacketType.MESSAGES
                    ? Messages.parseFrom(reply.getBody()).getBatchId()
                    : -1;
            if (id > 0) {
              back.write(
                  Frames.of(
                      PacketType.CLIENTACK,
                      ClientAck.newBuilder()
                          .setDestination(destination)
                          .setClientId("1001")
                          .setBatchId(id)
                          .build()));
            }
            if (id > 0 && !struck.get()) {
              dropped.set(true);
              return;
            }
            if (reply.getType() == PacketType.MESSAGES && dropped.get()) {
              struck.set(true);
            }
            client.write(Frames.of(reply));
          }
        });
    return struck;
  }
}
