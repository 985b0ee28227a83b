package io.canalconnect.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.canalconnect.change.ColumnType;
import org.junit.jupiter.api.Test;

class LabelsTest {
  @Test
  void labelsThatReadAlikeAreGarbled() {
    ColumnType moods = ColumnType.parse("enum('ok','?','?')");
    assertThat(CanalText.enumLabel("1", moods)).isEqualTo("ok");
    assertThatThrownBy(() -> CanalText.enumLabel("3", moods)).hasMessage("garbled_label");
    assertThatThrownBy(() -> CanalText.setLabels("3", ColumnType.parse("set('ok','?','?')")))
        .hasMessage("garbled_label");
  }

  @Test
  void aQuestionMarkAloneIsALabel() {
    assertThat(CanalText.enumLabel("2", ColumnType.parse("enum('why?','?')"))).isEqualTo("?");
  }
}
