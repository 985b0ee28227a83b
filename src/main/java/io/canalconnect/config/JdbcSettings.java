package io.canalconnect.config;

import java.sql.SQLException;
import java.util.Properties;
import java.util.regex.Pattern;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.util.log.Loggers;

/** Reads the settings of a JDBC connection. */
public final class JdbcSettings {
  private static final Pattern SSL_MODE = Pattern.compile("(?i)[?&]sslMode=");

  static {
    // The driver logs each error that a server sends, and those quote row values.
    System.setProperty(Loggers.NO_LOGGER_PROPERTY, "true");
    Loggers.init();
    System.clearProperty(Loggers.NO_LOGGER_PROPERTY);
  }

  private JdbcSettings() {}

  /** Adds the user and the password, where they are set, to the driver's properties. */
  public static Properties account(
      Settings settings, String userKey, String secretKey, Properties properties) {
    if (!settings.text(userKey).isEmpty()) {
      properties.setProperty("user", settings.text(userKey));
    }
    if (!settings.secret(secretKey).isEmpty()) {
      properties.setProperty("password", settings.secret(secretKey));
    }
    return properties;
  }

  /** A {@code jdbc:mysql:} or {@code jdbc:mariadb:} URL, whose options win over the properties. */
  public static Configuration mariaDb(Settings settings, String urlKey, Properties properties) {
    properties.setProperty("allowLocalInfile", "false");
    // Neither the URL nor the driver's message is repeated: both can hold a password.
    InvalidSetting invalid =
        new InvalidSetting(
            urlKey,
            "it must look like jdbc:mysql://host:3306/, with MariaDB Connector/J's options.");
    String url = settings.text(urlKey).replaceFirst("(?i)^jdbc:(mysql|mariadb):", "jdbc:mariadb:");
    // The driver would demand a trusted certificate, which a stock server lacks. A default would
    // win over the URL's option if that is in other letter case.
    if (!SSL_MODE.matcher(url).find()) {
      properties.setProperty("sslMode", "disable");
    }
    try {
      Configuration parsed = Configuration.parse(url, properties);
      if (parsed == null) {
        throw invalid;
      }
      return parsed;
    } catch (SQLException | IllegalArgumentException e) {
      throw invalid;
    }
  }
}
