package io.canalconnect.canal;

import com.alibaba.otter.canal.protocol.CanalPacket.Messages;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A batch whose entries are not yet decoded. */
record Reply(long id, List<Span> entries, int bytes) {
  static Reply parse(Span body) throws IOException {
    CodedInputStream in = body.reader();
    long id = -1;
    List<Span> entries = new ArrayList<>();
    for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
      switch (WireFormat.getTagFieldNumber(tag)) {
        case Messages.BATCH_ID_FIELD_NUMBER -> id = in.readInt64();
        case Messages.MESSAGES_FIELD_NUMBER -> entries.add(body.next(in));
        default -> in.skipField(tag);
      }
    }
    return new Reply(id, entries, body.length());
  }
}
