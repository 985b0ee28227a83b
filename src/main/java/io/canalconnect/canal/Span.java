package io.canalconnect.canal;

import com.google.protobuf.CodedInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.zip.CRC32C;

/** A protobuf field within a frame, read in place. */
record Span(byte[] bytes, int start, int length) {
  static final Span EMPTY = new Span(new byte[0], 0, 0);

  CodedInputStream reader() {
    return CodedInputStream.newInstance(bytes, start, length);
  }

  /** Steps this span's reader over a length-delimited field, and returns the field. */
  Span next(CodedInputStream reader) throws IOException {
    int size = reader.readRawVarint32();
    int at = start + reader.getTotalBytesRead();
    reader.skipRawBytes(size);
    return new Span(bytes, at, size);
  }

  ByteBuffer toBuffer() {
    return ByteBuffer.wrap(bytes, start, length);
  }

  String text() {
    return new String(bytes, start, length, StandardCharsets.UTF_8);
  }

  void addTo(CRC32C checksum) {
    checksum.update(bytes, start, length);
  }
}
