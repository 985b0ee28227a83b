package io.canalconnect.stack;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Loopback ports below the ephemeral range. A lock on one byte of a shared file keeps each for this
 * JVM, also while its server is down.
 */
public final class Ports {
  public static final String HOST = "127.0.0.1";
  private static final FileChannel LOCKS = Unchecked.get(() -> Cache.lockFile("ports"));
  private static int next = ThreadLocalRandom.current().nextInt(20_000, 30_000);

  private Ports() {}

  public static synchronized int reserve() {
    return Unchecked.get(
        () -> {
          while (LOCKS.tryLock(next, 1, false) == null || !isFree(next)) {
            next++;
          }
          return next++;
        });
  }

  private static boolean isFree(int port) throws IOException {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (BindException e) {
      return false;
    }
  }
}
