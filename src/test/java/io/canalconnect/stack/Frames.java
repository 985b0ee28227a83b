package io.canalconnect.stack;

import com.alibaba.otter.canal.protocol.CanalPacket.Packet;
import com.alibaba.otter.canal.protocol.CanalPacket.PacketType;
import com.google.protobuf.MessageLite;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/** The packets of Canal's protocol, each after its length. */
public final class Frames {
  private Frames() {}

  public static Packet read(InputStream in) throws IOException {
    DataInputStream data = new DataInputStream(in);
    byte[] packet = new byte[data.readInt()];
    data.readFully(packet);
    return Packet.parseFrom(packet);
  }

  public static byte[] of(PacketType type, MessageLite body) {
    return of(Packet.newBuilder().setType(type).setBody(body.toByteString()).build());
  }

  public static byte[] of(Packet packet) {
    int length = packet.getSerializedSize();
    return ByteBuffer.allocate(Integer.BYTES + length)
        .putInt(length)
        .put(packet.toByteArray())
        .array();
  }
}
