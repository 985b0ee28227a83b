package io.canalconnect.sink;

/** A row that cannot be put in its place among the newer ones. */
final class Unordered extends RuntimeException {
  Unordered(String reason) {
    super(reason);
  }
}
