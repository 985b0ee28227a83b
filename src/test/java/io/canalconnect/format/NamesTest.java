package io.canalconnect.format;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class NamesTest {
  @Property(tries = 1000, seed = "1")
  void differentNamesBecomeDifferentLegalOnes(@ForAll String first, @ForAll String second) {
    assertThat(Names.topic(first)).matches("[a-zA-Z0-9._-]{1,249}");
    assertThat(Names.avro(first)).matches("[a-zA-Z_][a-zA-Z0-9_]*");
    assertThat(Names.topic(first).equals(Names.topic(second))).isEqualTo(first.equals(second));
    assertThat(Names.avro(first).equals(Names.avro(second))).isEqualTo(first.equals(second));
  }

  @Test
  void legalNamesStay() {
    assertThat(Names.topic("shop-1.eu.cart_v2")).isEqualTo("shop-1.eu.cart_v2");
    assertThat(Names.avro("_order2")).isEqualTo("_order2");
  }
}
