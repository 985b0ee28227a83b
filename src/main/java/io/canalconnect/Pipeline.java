package io.canalconnect;

import io.canalconnect.canal.CanalSession;
import io.canalconnect.capture.Capture;
import io.canalconnect.capture.PreparedTransactions;
import io.canalconnect.change.Batch;
import io.canalconnect.delivery.Delivery;
import io.canalconnect.delivery.Journal;
import io.canalconnect.delivery.Offset;
import io.canalconnect.delivery.OffsetStore;
import io.canalconnect.schema.SchemaTracker;
import io.canalconnect.snapshot.Snapshot;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.OffsetStorageReader;

/** One destination's parts, wired together. */
final class Pipeline implements AutoCloseable {
  private final SchemaTracker tracker;
  private final Delivery delivery;
  private final CanalSession session;
  private final Snapshot snapshot;
  private boolean streaming;
  private boolean busy;

  Pipeline(
      String connector,
      SourceConfig.Destination config,
      OffsetStorageReader reader,
      boolean wholeTransactions,
      Runnable onBatch) {
    OffsetStore store = new OffsetStore(config.name(), reader);
    Offset stored = store.readOffset();
    Journal journal = store.readJournal(stored);
    tracker =
        new SchemaTracker(
            config.name(),
            config.schema(),
            config.database(),
            config.selection(),
            config.unsafe(),
            journal);
    PreparedTransactions prepared = new PreparedTransactions();
    snapshot =
        new Snapshot(
            connector,
            config.name(),
            config.snapshot(),
            journal,
            config.format().types(),
            tracker::captures,
            prepared::rows,
            onBatch);
    Capture capture = new Capture(tracker, config.format(), config.unsafe(), prepared, snapshot);
    delivery = new Delivery(store, stored, journal, capture, wholeTransactions);
    session = new CanalSession(config.name(), config.canal(), stored.hasPosition(), onBatch);
  }

  List<SourceRecord> poll() {
    boolean closed = snapshot.hasClosedStream();
    if (!closed && !streaming) {
      session.start();
      streaming = true;
    } else if (closed && streaming) {
      session.close();
    }
    Batch batch = !closed && delivery.wantsBatch() ? session.poll() : null;
    if (batch != null) {
      delivery.receive(batch);
    }
    busy = batch != null && session.hasBatch();
    return delivery.poll(session::acknowledge);
  }

  /** Whether a batch waits that the next poll would take. */
  boolean isBusy() {
    return busy;
  }

  void committed(boolean onPollingThread) {
    delivery.committed(onPollingThread);
  }

  @Override
  public void close() {
    session.close();
    snapshot.close();
    tracker.close();
  }
}
