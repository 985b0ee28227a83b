package io.canalconnect.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.config.ConfigDef;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.mariadb.jdbc.export.SslMode;

class JdbcSettingsTest {
  @ParameterizedTest
  @CsvSource({
    "'', DISABLE",
    "?useSSL=false, DISABLE",
    "?useSSL=true, VERIFY_FULL",
    "?sslMode=verify-full, VERIFY_FULL",
    "?tcpKeepAlive=true&sslmode=trust, TRUST"
  })
  void onlyTheUrlTurnsTlsOn(String options, SslMode mode) {
    ConfigDef definition =
        new ConfigDef().define("url", ConfigDef.Type.STRING, ConfigDef.Importance.HIGH, "");
    Settings settings =
        new Settings(definition, Map.of("url", "jdbc:mysql://127.0.0.1/" + options));
    assertThat(JdbcSettings.mariaDb(settings, "url", new Properties()).sslMode()).isEqualTo(mode);
  }
}
