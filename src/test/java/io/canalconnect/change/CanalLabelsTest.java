package io.canalconnect.change;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CanalLabelsTest {
  @Test
  void aBackslashFromCanalIsNoEscape() {
    assertThat(ColumnType.fromCanal("ENUM('a\\b','end\\','it\\''s')").labels())
        .containsExactly("a\\b", "end\\", "it\\'s");
  }
}
