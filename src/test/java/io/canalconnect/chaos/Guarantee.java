package io.canalconnect.chaos;

/** What a connector promises, each including those before it. */
enum Guarantee {
  AT_LEAST_ONCE,
  EXACTLY_ONCE,
  WHOLE_TRANSACTIONS
}
