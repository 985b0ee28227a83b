package io.canalconnect.ddl;

/** SQL that is not understood. It carries no text, which could hold a password. */
final class Unparsable extends RuntimeException {
  Unparsable() {
    super(null, null, false, false);
  }
}
