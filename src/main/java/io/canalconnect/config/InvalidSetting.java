package io.canalconnect.config;

import org.apache.kafka.common.config.ConfigException;

/** A setting that cannot be used, with its key, so that validation can put the error on it. */
public final class InvalidSetting extends ConfigException {
  private final String key;

  public InvalidSetting(String key, String problem) {
    super("Invalid " + key + ": " + problem);
    this.key = key;
  }

  public String key() {
    return key;
  }
}
