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

  /** The link also breaks once, with a batch on its way. Returns whether that has happened. */
  static AtomicBoolean beginOn(Link link, String destination) {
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
            if (id > 0 && !struck.getAndSet(true)) {
              return;
            }
            client.write(Frames.of(reply));
          }
        });
    return struck;
  }
}
