package io.canalconnect.canal;

import com.alibaba.otter.canal.protocol.CanalPacket.Messages;
import java.io.IOException;
import java.util.List;

/** A batch whose entries are not yet decoded. */
record Reply(long id, List<Span> entries, int bytes) {
  static Reply parse(Span body) throws IOException {
    return new Reply(
        body.number(Messages.BATCH_ID_FIELD_NUMBER),
        body.fields(Messages.MESSAGES_FIELD_NUMBER),
        body.length());
  }
}
